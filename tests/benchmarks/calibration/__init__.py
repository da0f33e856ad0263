"""How often the diagnosis is right, on problems whose truth is known.

`FITLENS_CALIBRATION_SEEDS` lists first seeds, each of a set of tables; keep them 10,000 apart.
`tests.benchmarks.recording` has the settings for processes and records.
"""

import os
import tempfile
from functools import partial
from pathlib import Path

from threadpoolctl import threadpool_limits

from tests.benchmarks.calibration.cases import overtuned_records, table_records
from tests.benchmarks.calibration.scoring import figures
from tests.benchmarks.goals import goal_rows
from tests.benchmarks.recording import run_tables

SEEDS = "6000000"  # The engine was tuned on seeds below this.
# The group, the family and the number of tables.
TABLES = (
    ("polynomial", "polynomial", 51),
    ("classifier", "polynomial", 18),
    ("other families", "neighbours", 12),
    ("other families", "tree", 8),
    ("over-tuning", "polynomial", 16),
    ("small tables", "polynomial", 15),
    ("rotated columns", "polynomial", 10),
    ("weak and mixed", "polynomial", 12),
    ("time split", "polynomial", 9),
    ("group split", "polynomial", 8),
)


def jobs(first_seed, tables=TABLES):
    """By each table's seed, the call that yields its records."""
    return {
        str(seed): partial(_records, group, model, seed)
        for at, (group, model, count) in enumerate(tables)
        for seed in range(first_seed + 1000 * at, first_seed + 1000 * at + count)
    }


def _records(group, model, seed):
    with tempfile.TemporaryDirectory() as folder, threadpool_limits(1):
        if group == "over-tuning":
            yield from overtuned_records(seed, Path(folder))
        else:
            yield from table_records(group, model, seed, Path(folder))


def measure():
    tables = {}
    for seed in os.environ.get("FITLENS_CALIBRATION_SEEDS", SEEDS).split(","):
        tables |= jobs(int(seed))
    return goal_rows(figures(run_tables("calibration", tables)))
