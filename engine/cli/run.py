"""From the command line to printed results and files."""

import io
import os
import sys
import traceback
from argparse import Namespace
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from engine.cli.destinations import Reporter, files_for, guard_for, parts_for, saves_in_place
from engine.cli.options import make_parser
from engine.cli.remarks import cleared_settings, missing_fits, refuse_misspelt, unused_options
from engine.cli.studies import study_from
from engine.cli.summary import printable, summary
from engine.pipeline.improving import Improvement
from engine.pipeline.results import Results, look
from engine.pipeline.scheduler import compute
from engine.pipeline.store import Store
from engine.runtime import workers
from engine.runtime.errors import InputError
from engine.runtime.files import content_of
from engine.study.ledger import record_reveal
from engine.study.schema import Study

CLEAR_LINE = "\r\x1b[K"


def run(arguments: list[str], reporter: Reporter) -> int:
    """`reporter` draws the report, which the engine cannot do without Qt."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")  # A legacy console lacks λ.
    options = make_parser().parse_args(arguments)
    try:
        _show(_analyse(options, reporter))
    except InputError as error:
        _say(str(error))
        return 2
    except KeyboardInterrupt:
        _say("Cancelled.")
        return 130
    except Exception as error:
        _say("Fitlens met a fault of its own. Please report this:")
        traceback.print_exception(error)
        return 1
    finally:
        workers.shut_down()
    return 0


def _show(text: str) -> None:
    try:
        print(text, flush=True)
    except BrokenPipeError:  # As with `| head`. Redirect, or the flush at exit fails too.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _say(text: str) -> None:
    print(f"{CLEAR_LINE * sys.stderr.isatty()}fitlens: {printable(text)}", file=sys.stderr)


def _analyse(options: Namespace, reporter: Reporter) -> str:
    store, in_place = Store(), saves_in_place(options)
    as_opened = in_place and content_of(Path(options.file))
    study, saved = study_from(options, store)
    guard = guard_for(options, study)
    parts = parts_for(options)
    if parts is None or "diagnosis" in parts or options.improve:
        workers.warm_up()
    asked, improvement = study, _improved(study, store) if options.improve else None
    study = improvement.study if improvement else study
    results = compute(study, options.reveal_test, parts, store, _progress())
    if unsuitable := results.failures.get("metric"):  # With --only, nothing else may raise it.
        raise unsuitable
    refuse_misspelt(options, results)
    if options.reveal_test:
        _count_reveal(results)
        results = look(study, store, revealed=True)
    results = replace(results, improvement=improvement)
    files = files_for(options, results, reporter)
    if in_place and content_of(Path(options.file)) != as_opened:
        raise InputError(
            f"{options.file} was changed by another program meanwhile, so no file is written. "
            "Run again, or save the study under another name."
        )
    guard.write(files)
    remarks = [*unused_options(options, results), *missing_fits(results)]
    if saved:
        remarks[:0] = *results.changed_tables(saved), *cleared_settings(options, saved.study, asked)
    for remark in remarks:
        _say(remark)
    failures = (error for part, error in results.failures.items() if parts is None or part in parts)
    for failure in dict.fromkeys(map(str, failures)):  # One cause often fails several parts.
        _say(failure)
    print(CLEAR_LINE * sys.stderr.isatty(), end="", file=sys.stderr, flush=True)
    return summary(results)


def _improved(study: Study, store: Store) -> Improvement | None:
    if study.outside is not None:
        raise InputError("--improve needs a model that Fitlens trains. Give it the table instead.")
    results = compute(study, False, ["improvement"], store, _progress())
    if failure := results.failures.get("improvement"):
        raise failure
    return results.improvement


def _count_reveal(results: Results) -> None:
    plan, outside = results.plan, results.outside
    if not (len(plan.test) if plan else outside and outside.test_rows):
        _say("There is no test set to reveal. Give the test a share of the split.")
    elif results.reveals:
        record_reveal(results.reveals.fingerprint, results.study)


def _progress() -> Callable[[Results], None] | None:
    def show(results: Results) -> None:
        if progress := results.progress:
            share = "" if progress.fraction is None else f" ({progress.fraction:.0%})"
            line = printable(f"{progress.text}{share}")[:70]
            print(CLEAR_LINE + line, end="", file=sys.stderr, flush=True)

    return show if sys.stderr.isatty() else None
