"""How often the diagnosis is right on samples of real tables, judged on their other rows.

FITLENS_TEST_DATA     the folder that holds real.json
FITLENS_REAL_HALF     "reported" (the default), or "development", the only half to tune on
FITLENS_REAL_TABLES   some names from that half, parted by commas, for a trial
FITLENS_REAL_SEEDS    how many samples of each size to draw from each table (default: 1)
FITLENS_REAL_SPLITS   how many study seeds each sample's verdict is compared over (default: 5)

`tests.benchmarks.recording` has the settings for processes and records.
"""

import os
from functools import partial

from tests.benchmarks.goals import goal_rows
from tests.benchmarks.real.cases import noise_records, sample_records
from tests.benchmarks.real.scoring import figures
from tests.benchmarks.real.tables import entries
from tests.benchmarks.recording import run_tables

HALVES = ("development", "reported")
SIZES = (320, 2000)


def measure():
    half = os.environ.get("FITLENS_REAL_HALF", "reported")
    if half not in HALVES:
        raise SystemExit(f"FITLENS_REAL_HALF is “{half}”. Choose {' or '.join(HALVES)}.")
    names = list(entries())[HALVES.index(half) :: 2]
    chosen = os.environ.get("FITLENS_REAL_TABLES", ",".join(names)).split(",")
    if not set(chosen) <= set(names):
        raise SystemExit(f"FITLENS_REAL_TABLES must choose from the {half} half: {','.join(names)}")
    splits, jobs = int(os.environ.get("FITLENS_REAL_SPLITS", "5")), {}
    for seed in range(int(os.environ.get("FITLENS_REAL_SEEDS", "1"))):
        for name in chosen:
            for size in SIZES:
                jobs[f"{name}-{size}-{seed}"] = partial(sample_records, name, size, seed, splits)
            if name in names[::2]:
                jobs[f"{name}-noise-{seed}"] = partial(noise_records, name, SIZES[0], seed)
    return goal_rows(figures(run_tables(f"real-{half}", jobs)))
