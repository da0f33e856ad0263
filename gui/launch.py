"""From the command line to the window, or to `fitlens run`. Qt is imported late, if at all."""

import gc
import sys
from argparse import ArgumentParser
from typing import TYPE_CHECKING

from engine import VERSION
from engine.runtime.errors import InputError
from gui.system import missing_for_window, missing_libraries

if TYPE_CHECKING:
    from engine.pipeline.results import Results


def launch(arguments: list[str]) -> int:
    if arguments[:1] == ["run"]:
        from engine.cli.run import run

        return run(arguments[1:], _draw_report)
    parser = ArgumentParser(
        prog="fitlens",
        description="See what limits your model: bias, variance, data mismatch or over-tuning.",
        epilog="To work without a window, see: fitlens run --help",
    )
    parser.add_argument("file", nargs="?", metavar="FILE", help="a table or a saved study")
    parser.add_argument("--version", action="version", version=f"Fitlens {VERSION}")
    path = parser.parse_args(arguments).file
    if problem := missing_for_window():
        print(f"fitlens: {problem}", file=sys.stderr)
        return 2
    gc.disable()  # Imports make little garbage. Later, the window collects on a timer.
    from gui.app import main

    return main(path)


def _draw_report(results: Results, suffix: str) -> bytes:
    if problem := missing_libraries():
        raise InputError(problem)
    from gui.documents.rendering import report_bytes

    return report_bytes(results, suffix)
