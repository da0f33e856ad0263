"""Plots and the report as files.

Qt draws on the window's thread only, so these jobs run there, in steps too short to notice.
Whatever needs no Qt is done aside.
"""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

from engine.export.figure_csv import as_csv
from engine.pipeline.results import Results
from engine.present.figures.catalogue import figure_named, figures_of
from engine.present.figures.figure import Figure
from engine.runtime.errors import InputError
from engine.runtime.files import write_all, write_failure
from engine.runtime.jobs import BUSY, Job, Progress, finish
from engine.runtime.threads import in_thread
from gui.plots.pictures import PRINT_DENSITY, Picture, png_bytes

PLOT_FORMATS = {
    ".png": "PNG picture",
    ".svg": "SVG drawing",
    ".pdf": "PDF drawing",
    ".csv": "Numbers as CSV",
}
REPORT_FORMATS = {".html": "Web page", ".pdf": "PDF document"}


def _format(suffix: str, formats: Mapping[str, str]) -> str:
    if suffix.lower() not in formats:
        raise InputError(f"“{suffix}” names no format. End the name in {', '.join(formats)}.")
    return suffix.lower()


def figure_bytes(figure: Figure, suffix: str) -> Job[bytes]:
    suffix = _format(suffix, PLOT_FORMATS)
    if suffix == ".csv":
        return (yield from in_thread(partial(as_csv, figure)))
    picture = Picture(figure)
    yield BUSY
    if suffix == ".png":
        return (yield from in_thread(partial(png_bytes, picture.image(PRINT_DENSITY))))
    return picture.svg() if suffix == ".svg" else picture.pdf()


def export_plot(results: Results, path: Path, key: str) -> Job[None]:
    content = yield from figure_bytes(figure_named(results, key), path.suffix)
    yield from in_thread(partial(write_all, {path: content}))


def export_plots(results: Results, folder: Path, suffixes: Sequence[str]) -> Job[None]:
    """All or none. The files are numbered in reading order."""
    figures = yield from in_thread(partial(figures_of, results))
    if not figures:
        raise InputError("This study has no plot to export.")
    files = {}
    for at, figure in enumerate(figures):
        yield Progress(at / len(figures))
        for suffix in suffixes:
            path = folder / f"{at + 1:02}_{figure.key}{suffix}"
            files[path] = yield from figure_bytes(figure, suffix)
    yield from in_thread(partial(_fill, folder, files))


def _fill(folder: Path, files: Mapping[Path, bytes]) -> None:
    new = not folder.exists()
    try:
        folder.mkdir(exist_ok=True)
    except OSError as error:
        raise write_failure(folder, error.strerror or str(error)) from error
    try:
        write_all(files)
    except InputError:
        if new:
            with suppress(OSError):
                folder.rmdir()
        raise


def _report(results: Results, suffix: str) -> Job[bytes]:
    # Imported late: the template engine is slow to load, and the first window needs none of it.
    from engine.present.report.content import report_of
    from gui.documents.report import html_report, pdf_report

    render = html_report if _format(suffix, REPORT_FORMATS) == ".html" else pdf_report
    return (yield from render((yield from in_thread(partial(report_of, results)))))


def export_report(results: Results, path: Path) -> Job[None]:
    content = yield from _report(results, path.suffix)
    yield from in_thread(partial(write_all, {path: content}))


def report_bytes(results: Results, suffix: str) -> bytes:
    return finish(_report(results, suffix))
