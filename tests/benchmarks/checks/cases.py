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
OF_DEPLOYMENT = ("shift", "new_classes")  # Only deployment data can raise these.


def records_of(name):
    frame = in_file_order(name)
    thinned = np.sort(np.random.default_rng(0).permutation(len(frame))[:MOST_ROWS])
    yield _record(name, "whole", frame.iloc[thinned])
    for size in SIZES:
        for seed in SEEDS:
            rows = np.random.default_rng([seed, size]).permutation(len(frame))
            sample = frame.iloc[rows[:size]]
            yield _record(name, "sample", sample)
            yield _record(name, "deployed", sample, frame.iloc[rows[size:][: size // 2]])


def _record(name, case, frame, deployed=None):
    """`deployed` rows come from the same table, so they differ from the others by chance alone."""
    with tempfile.TemporaryDirectory() as folder:
        path, settings = Path(folder, "main.csv"), {"target": entries()[name]["target"]}
        frame.to_csv(path, index=False)
        if deployed is not None:
            deployed.to_csv(live := Path(folder, "live.csv"), index=False)
            settings["deploy"] = Source(str(live))
        part = "checks" if deployed is None else "table_checks"
        results = compute(changed(Study(Source(str(path))), settings), parts=[part])
    alarms = [
        {"kind": each.kind, "columns": each.columns, "text": say(each.reason)}
        for each in getattr(results, part)
        if deployed is None or each.kind in OF_DEPLOYMENT
    ]
    return {"table": name, "case": case, "rows": len(frame), "alarms": alarms}
