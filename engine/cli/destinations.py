"""The files that a command line asks for, and what they need computed."""

from argparse import Namespace
from collections.abc import Callable
from pathlib import Path

from engine.export.guard import ExportGuard, script_companions
from engine.export.predictions import predict_file
from engine.export.result_json import SECTIONS, result_bytes
from engine.export.script import script_files
from engine.export.split_csv import split_bytes
from engine.pipeline.results import Results
from engine.runtime.errors import InputError
from engine.runtime.files import same_file
from engine.runtime.jobs import finish
from engine.study.file import SUFFIX, is_study, paths_of
from engine.study.schema import Study

Reporter = Callable[[Results, str], bytes]

REPORTS = (".html", ".pdf")
SUFFIXES = (".json", *REPORTS, ".py", SUFFIX)


def guard_for(options: Namespace, study: Study) -> ExportGuard:
    """The guard for this command's files. Their paths are checked now, before any work."""
    for path in options.out:
        if path.suffix.lower() not in SUFFIXES:
            raise InputError(f"--out {path} names no format. End it in {', '.join(SUFFIXES)}.")
    new_rows, predictions = options.predict or (None, None)
    named = [Path(each) for each in (*options.out, options.split_out, predictions) if each]
    scripts = (path for path in options.out if path.suffix.lower() == ".py")
    companions = [each for script in scripts for each in script_companions(script)]
    inputs = (*paths_of(study), new_rows, None if saves_in_place(options) else options.file)
    guard = ExportGuard(
        inputs=tuple(Path(each) for each in inputs if each),
        confirmed=(*named, *(companions if options.overwrite else ())),
        remedy="Choose another name for the script, or add --overwrite.",
    )
    guard.check((*named, *companions))
    return guard


def saves_in_place(options: Namespace) -> bool:
    """Whether --out saves the study to the file that it was opened from."""
    if options.errors or not options.file:  # With --errors, FILE is not opened.
        return False
    return any(is_study(path) and same_file(path, Path(options.file)) for path in options.out)


def parts_for(options: Namespace) -> tuple[str, ...] | None:
    """The parts of the results to compute, or None for all of them."""
    suffixes = {path.suffix.lower() for path in options.out}
    if suffixes & set(REPORTS):
        return None
    printed = ["diagnosis", "checks", "comparison"]
    sections = options.only or (SECTIONS if ".json" in suffixes else printed)
    parts = [part for section in sections for part in SECTIONS[section].needs]
    if options.split_out or options.reveal_test:
        parts.append("plan")
    if SUFFIX in suffixes:  # A study file records its reveals and each table's fingerprint.
        parts += ["reveals", "deploy_table", "logs"]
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
            files |= script_files(results, path)
        elif suffix == SUFFIX:
            files[path] = results.study_file(path)
        else:
            files[path] = reporter(results, suffix)
    if options.split_out:
        files[options.split_out] = split_bytes(results)
    if options.predict:
        source, path = options.predict
        files[Path(path)] = finish(predict_file(results, source))
    return files
