"""The checks that a real table raises: whole and in its file's order, and in shuffled samples."""

import tempfile
from pathlib import Path

import numpy as np

from engine.pipeline.scheduler import compute
from engine.present.sentences import say
from engine.study.schema import Source, Study
from engine.study.settings import changed
from tests.benchmarks.real.tables import entries, in_file_order

MOST_ROWS = 6000  # A longer table is thinned at random, and keeps its order.
SIZES, SEEDS = (100, 320, 2000), (0, 1)


def records_of(name):
    frame = in_file_order(name)
    thinned = np.sort(np.random.default_rng(0).permutation(len(frame))[:MOST_ROWS])
    yield _record(name, frame.iloc[thinned], whole=True)
    for size in SIZES:
        for seed in SEEDS:
            rows = np.random.default_rng([seed, size]).permutation(len(frame))[:size]
            yield _record(name, frame.iloc[rows], whole=False)


def _record(name, frame, whole):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, f"{name}.csv")
        frame.to_csv(path, index=False)
        study = changed(Study(Source(str(path))), {"target": entries()[name]["target"]})
        results = compute(study, parts=["checks"])
    alarms = [
        {"kind": each.kind, "columns": each.columns, "text": say(each.reason)}
        for each in results.checks
    ]
    return {"table": name, "rows": len(frame), "whole": whole, "alarms": alarms}
