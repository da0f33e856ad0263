"""From the command line to the window. Qt is imported only once it is known that it can start."""

import sys
from argparse import ArgumentParser

from engine import VERSION
from gui.system import missing_for_window


def launch(arguments: list[str]) -> int:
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
    from gui.app import main

    return main(path)
