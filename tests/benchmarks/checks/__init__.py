"""How often each check raises a false alarm on real tables, whole and in samples.

FITLENS_TEST_DATA     the folder that holds real.json
FITLENS_CHECKS_HALF   "development", the only half to tune on, or "reported" (default: both)

`tests.benchmarks.recording` has the settings for processes and records.
"""

import os
from functools import partial

from tests.benchmarks.checks.cases import records_of
from tests.benchmarks.checks.scoring import figures
from tests.benchmarks.goals import goal_rows
from tests.benchmarks.real import HALVES
from tests.benchmarks.real.tables import entries
from tests.benchmarks.recording import run_tables


def measure():
    chosen = os.environ.get("FITLENS_CHECKS_HALF")
    if chosen not in (None, *HALVES):
        raise SystemExit(f"FITLENS_CHECKS_HALF is “{chosen}”. Choose {' or '.join(HALVES)}.")
    for half in [chosen] if chosen else HALVES:
        names = list(entries())[HALVES.index(half) :: 2]
        jobs = {name: partial(records_of, name) for name in names}
        yield from goal_rows(figures(half, run_tables(f"checks-{half}", jobs)))
