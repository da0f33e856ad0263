"""Plots and the report as the content of files.

Qt draws on the window's thread only, so these jobs run there, in steps too short to notice.
Whatever needs no Qt is done on another thread.
"""

from collections.abc import Mapping
from functools import partial
from pathlib import Path

from engine.export.figure_csv import as_csv
from engine.pipeline.results import Results
from engine.present.figures.catalogue import figure_named, figures_of
from engine.present.figures.figure import Figure
from engine.runtime.errors import InputError
from engine.runtime.jobs import BUSY, Job, Progress, finish, in_thread
from gui.plots.pictures import PRINT_DENSITY, Picture, png_bytes

Files = Mapping[Path, bytes]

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


def plot_file(key: str, results: Results, path: Path) -> Job[Files]:
    return {path: (yield from figure_bytes(figure_named(results, key), path.suffix))}


def plot_files(suffix: str, results: Results, folder: Path) -> Job[Files]:
    """Every plot, numbered in reading order."""
    figures = yield from in_thread(partial(figures_of, results))
    if not figures:
        raise InputError("This study has no plot to export.")
    files = {}
    for at, figure in enumerate(figures):
        yield Progress(at / len(figures))
        path = folder / f"{at + 1:02}_{figure.key}{suffix}"
        files[path] = yield from figure_bytes(figure, suffix)
    return files


def _report_steps(results: Results, suffix: str) -> Job[bytes]:
    # Imported late: the template engine is slow to load, and the first window needs none of it.
    from engine.present.report.content import report_of
    from gui.documents.report import html_report, pdf_report

    render = html_report if _format(suffix, REPORT_FORMATS) == ".html" else pdf_report
    return (yield from render((yield from in_thread(partial(report_of, results)))))


def report_file(results: Results, path: Path) -> Job[Files]:
    return {path: (yield from _report_steps(results, path.suffix))}


def report_bytes(results: Results, suffix: str) -> bytes:
    return finish(_report_steps(results, suffix))
