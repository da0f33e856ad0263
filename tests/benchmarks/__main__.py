"""Prints the speed table. Run it alone: `./run benchmark [NAME…]`."""

import os
import subprocess
import sys
import tempfile
from importlib import import_module

from engine.runtime.formatting import number

BENCHMARKS = ("grid", "logistic", "families", "loading", "window")


def line(row):
    if row.theirs is None:
        return f"| {row.work} | | {row.ours:.3g} {row.unit} | | | | | {row.note} |"
    goal = f"{'≤' if row.at_most else '≥'} {row.goal:,g}×"
    figures = (f"{float(f'{value:.3g}'):,g} {row.unit}" for value in (row.ours, row.theirs))
    ratio = number(float(f"{row.ratio:.3g}"))
    cells = [
        row.work,
        row.against,
        *figures,
        f"{ratio}×",
        goal,
        "yes" if row.met else "**no**",
        row.note,
    ]
    return f"| {' | '.join(cells)} |"


def main(names):
    if names[:1] == ["--rows"]:
        for row in import_module(f"tests.benchmarks.{names[1]}").measure():
            print(line(row), flush=True)
        return
    print("| Work | Against | Fitlens | Other | Ratio | Goal | Met | Note |")
    print("|---|---|--:|--:|--:|--:|---|---|", flush=True)
    with tempfile.TemporaryDirectory() as state:
        for name in names or BENCHMARKS:
            # A process each, so that one's worker pools and memory do not weigh on the next.
            command = [sys.executable, "-m", "tests.benchmarks", "--rows", name]
            ended = subprocess.run(command, env=os.environ | {"FITLENS_STATE": state})
            if ended.returncode:
                sys.exit(ended.returncode)


if __name__ == "__main__":
    main(sys.argv[1:])
