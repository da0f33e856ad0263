"""The files that a command line asks for, and what they need computed."""

from argparse import Namespace
from collections.abc import Callable
from pathlib import Path

from engine.export.predictions import new_source, predict_table
from engine.export.result_json import SECTIONS, result_bytes
from engine.export.script import script_files
from engine.export.split_csv import split_bytes
from engine.pipeline.results import Results
from engine.pipeline.sources import load_table
from engine.runtime.errors import InputError
from engine.runtime.files import check_writable
from engine.runtime.jobs import finish
from engine.study.file import SUFFIX, paths_of, study_bytes
from engine.study.schema import Study

Reporter = Callable[[Results, str], bytes]

REPORTS = (".html", ".pdf")
SUFFIXES = (".json", *REPORTS, ".py", SUFFIX)


def check_destinations(options: Namespace, study: Study) -> None:
    """Refuse before the work, not after it."""
    for path in options.out:
        if path.suffix.lower() not in SUFFIXES:
            raise InputError(f"--out {path} names no format. End it in {', '.join(SUFFIXES)}.")
    source, predictions = options.predict or (None, None)
    taken = {Path(path).resolve() for path in filter(None, (*paths_of(study), source))}
    for path in map(Path, filter(None, (*options.out, options.split_out, predictions))):
        check_writable(path)
        if path.resolve() in taken:
            raise InputError(f"{path} is also an input or another output. Choose another name.")
        taken.add(path.resolve())


def parts_for(options: Namespace) -> tuple[str, ...] | None:
    """None for every part."""
    suffixes = {path.suffix.lower() for path in options.out}
    if suffixes & set(REPORTS):
        return None
    printed = ["diagnosis", "checks", "comparison"]
    sections = options.only or (SECTIONS if ".json" in suffixes else printed)
    parts = [part for section in sections for part in SECTIONS[section].needs]
    if options.split_out or options.reveal_test:
        parts.append("plan")
    if ".py" in suffixes or options.predict:
        parts += ["evaluation", "final"]
    return (*parts, "table") if options.file else tuple(parts)


def files_for(options: Namespace, results: Results, reporter: Reporter) -> dict[Path, bytes]:
    files: dict[Path, bytes] = {}
    for path in options.out:
        suffix = path.suffix.lower()
        if suffix == ".json":
            files[path] = result_bytes(results, options.only or SECTIONS)
        elif suffix == ".py":
            named = script_files(results, path.name).items()
            files |= {path.with_name(name): content for name, content in named}
        elif suffix == SUFFIX:
            files[path] = study_bytes(path, results.study, results.tables, results.reveals)
        else:
            files[path] = reporter(results, suffix)
    if options.split_out:
        if results.plan is None:
            raise InputError("A model trained elsewhere has no split to write.")
        files[options.split_out] = split_bytes(results.plan)
    if options.predict:
        source, path = options.predict
        table = finish(load_table(new_source(results.study, source)))
        files[Path(path)] = finish(predict_table(results, table))
    return files
