"""How often the diagnosis is right, on problems whose truth is known.

`FITLENS_CALIBRATION_SEEDS` lists first seeds, each of a set of tables; keep them 10,000 apart.
Each set's records are left in the temporary folder.
"""

import json
import os
import tempfile
from pathlib import Path

from threadpoolctl import threadpool_limits

from tests.benchmarks.calibration.cases import overtuned_records, table_records
from tests.benchmarks.calibration.scoring import figures
from tests.benchmarks.timing import Row

SEEDS = "4000000"  # The engine was tuned on seeds below this.
# The group, the family and the number of tables.
TABLES = (
    ("polynomial", "polynomial", 51),
    ("classifier", "polynomial", 18),
    ("other families", "neighbours", 12),
    ("other families", "tree", 8),
    ("over-tuning", "polynomial", 16),
    ("small tables", "polynomial", 15),
)


class GoalRow(Row):
    """A share beside its goal, where other benchmarks have two times."""

    @property
    def ratio(self):
        return self.ours / self.theirs if self.theirs else 1 + self.ours


def records(first_seed, tables=TABLES):
    with tempfile.TemporaryDirectory() as folder, threadpool_limits(1):
        for at, (group, model, count) in enumerate(tables):
            for seed in range(first_seed + 1000 * at, first_seed + 1000 * at + count):
                if group == "over-tuning":
                    yield from overtuned_records(seed, Path(folder))
                else:
                    yield from table_records(group, model, seed, Path(folder))


def measure():
    os.environ.setdefault("FITLENS_WORKERS", "0")
    found = []
    for seed in os.environ.get("FITLENS_CALIBRATION_SEEDS", SEEDS).split(","):
        own = list(records(int(seed)))
        Path(tempfile.gettempdir(), f"fitlens-calibration-{seed}.json").write_text(json.dumps(own))
        found += own
    for group, measured in figures(found).items():
        for each in measured:
            shares = 100 * each.share, 100 * each.goal
            note = f"{each.cases} cases"
            yield GoalRow(f"{each.name} ({group})", "its goal", *shares, 1, each.at_most, "%", note)
