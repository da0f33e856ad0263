"""Runs a benchmark's tables, and leaves each one's records in a JSON file as it finishes.

FITLENS_BENCHMARK_PROCESSES  how many tables run at once, on one thread each (default: 2)
FITLENS_BENCHMARK_RESUME     if set, tables that have a file are not run again, only scored
FITLENS_BENCHMARK_EVIDENCE   a folder to use in place of the temporary one. Each case's evidence is
                             pickled there too, so that other verdict rules can be tried on it.
"""

import copyreg
import json
import os
import pickle
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from io import BytesIO
from multiprocessing import get_context
from pathlib import Path

from engine.analyses.intervals import Bootstrap, bootstrap
from engine.runtime.reasons import Reason

THREAD_LIMITS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "POLARS_MAX_THREADS")


def run_tables(benchmark, jobs):
    """All records. `jobs` has, by each table's name, a picklable call that yields its records."""
    root = os.environ.get("FITLENS_BENCHMARK_EVIDENCE") or tempfile.gettempdir()
    folder = Path(root, f"fitlens-{benchmark}")
    folder.mkdir(parents=True, exist_ok=True)
    paths = {name: folder / f"{name}.json" for name in jobs}
    resume = os.environ.get("FITLENS_BENCHMARK_RESUME")
    left = [name for name in jobs if not (resume and paths[name].exists())]
    os.environ.update(dict.fromkeys(THREAD_LIMITS, "1"), FITLENS_WORKERS="0")
    processes = int(os.environ.get("FITLENS_BENCHMARK_PROCESSES", "2"))
    with ProcessPoolExecutor(processes, get_context("spawn")) as pool:
        list(pool.map(_write_records, map(jobs.get, left), map(paths.get, left)))
    return [record for path in paths.values() for record in json.loads(path.read_text())]


def _write_records(job, path):
    start, records = time.process_time(), list(job())
    for at, record in enumerate(records):
        if evidence := record.pop("evidence", None):
            record["evidence"] = f"{path.stem}-{at}.pickle"
            path.with_name(record["evidence"]).write_bytes(evidence)
    path.write_text(json.dumps(records))
    print(f"{path.stem}: {time.process_time() - start:.0f} CPU seconds", file=sys.stderr)


def findings(diagnosis):
    """What a record keeps of a diagnosis."""
    forecasts = diagnosis.learning and diagnosis.learning.forecasts
    return {
        "verdict": diagnosis.verdict,
        "errors": dict(diagnosis.errors),
        "gaps": {name: (gap.value, gap.low, gap.high) for name, gap in diagnosis.gaps.items()},
        "budget": diagnosis.budget.parts,
        "forecast": forecasts[0].error if forecasts else None,
    }


def kept_evidence(results):
    """A record's "evidence": the pickle, if one is wanted."""
    if not os.environ.get("FITLENS_BENCHMARK_EVIDENCE"):
        return None
    stream = BytesIO()
    pickler = pickle.Pickler(stream)
    pickler.dispatch_table = copyreg.dispatch_table | {
        # Its weights take megabytes, so loading draws them again from the same seed.
        Bootstrap: lambda _: (bootstrap, (results.plan.units, results.plan.seed)),
        # By default it would be rebuilt without its code.
        Reason: lambda reason: (Reason, (reason.code,), vars(reason)),
    }
    # A copy has no cached properties, which would carry today's rules into a later trial.
    pickler.dump(replace(results.evidence))
    return stream.getvalue()
