"""Loading CSV files: time beside pandas, growth, peak memory and responsiveness."""

import subprocess
import sys
import tempfile
import threading
import time
from functools import partial
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl

from engine.runtime.jobs import finish
from engine.study.schema import Reading
from engine.tables.load import read_file
from tests.benchmarks.timing import Row, seconds

MILLION = 1_000_000

# Run in a fresh process, after a small file has brought in the libraries and their threads.
PEAK = """
import sys, threading, time, psutil
from engine.runtime.jobs import finish
from engine.tables.load import read_file
from engine.study.schema import Reading

finish(read_file(sys.argv[1], Reading()))
process = psutil.Process()
idle = peak = process.memory_info().rss
loading = threading.Thread(target=finish, args=[read_file(sys.argv[2], Reading())])
loading.start()
while loading.is_alive():
    peak = max(peak, process.memory_info().rss)
    time.sleep(0.002)
print((peak - idle) / 1e6)
"""


def floats(rows, columns):
    rng = np.random.default_rng(0)
    return pl.DataFrame({f"x{at}": rng.normal(size=rows) for at in range(columns)})


def mixed(rows):
    """Ten columns: numbers with gaps, two categories, a date and a distinct id for each row."""
    rng = np.random.default_rng(0)
    row = pl.int_range(rows)
    return floats(rows, 6).with_columns(
        pl.when(row % 20 > 0).then(pl.all().round(4)).name.keep(),
        city=pl.Series(["Rome", "Oslo", "New York, NY"]).gather(rng.integers(3, size=rows)),
        grade=pl.Series(list("ABCDEFG")).gather(rng.integers(7, size=rows)),
        moment=(row * 60_000_000).cast(pl.Datetime).dt.to_string("%F %T"),
        id="id-" + pl.Series(rng.permutation(rows)).cast(pl.String),
    )


def load(path):
    return finish(read_file(str(path), Reading()))


def peak_megabytes(small, path):
    root = Path(__file__).parents[2]
    return float(subprocess.check_output([sys.executable, "-c", PEAK, small, path], cwd=root))


def longest_waits(path):
    """The longest time between the job's steps, and the longest that another thread was held."""
    steps, ticks = [time.perf_counter()], []
    job = read_file(str(path), Reading())
    loading = threading.Thread(target=lambda: steps.extend(time.perf_counter() for _ in job))
    loading.start()
    while loading.is_alive():
        ticks.append(time.perf_counter())
        time.sleep(0.001)
    return [max(b - a for a, b in pairwise(times)) for times in (steps, ticks)]


def measure():
    with tempfile.TemporaryDirectory() as folder:

        def saved(name, frame, **dialect):
            frame.write_csv(path := Path(folder, f"{name}.csv"), **dialect)
            return path

        large, small = saved("large", floats(MILLION, 10)), saved("small", floats(400, 10))
        varied = saved("mixed", mixed(MILLION), null_value="NA")
        commas = saved("commas", floats(MILLION, 10), separator=";", decimal_comma=True)
        ours = {}
        for work, path, options in (
            ("Load 1,000,000 × 10 CSV", large, {}),
            ("The same with decimal commas", commas, {"sep": ";", "decimal": ","}),
            (
                "The same with gaps, categories, dates and ids",
                varied,
                {"parse_dates": ["moment"], "dtype": dict.fromkeys(["city", "grade"], "category")},
            ),
        ):
            ours[path] = seconds(partial(load, path))
            theirs = seconds(partial(pd.read_csv, path, **options))
            yield Row(work, "pandas.read_csv", ours[path], theirs, 2, at_most=True)
        tenth = seconds(partial(load, saved("tenth", floats(MILLION // 10, 10))))
        yield Row("Load ten times the rows", "100,000 rows", ours[large], tenth, 11, at_most=True)
        yield Row("Load 400 × 10 CSV", "a frame", seconds(partial(load, small)), 1 / 60, 1, True)

        peak = peak_megabytes(small, saved("nine", floats(MILLION, 9)))
        tenth = peak_megabytes(small, saved("tenth", floats(MILLION // 10, 9)))
        work = "Peak memory loading 1,000,000 × 9"
        yield Row(work, "the table as float64", peak, 72, 3, at_most=True, unit="MB")
        yield Row(work, "100,000 rows", peak, tenth, 11, at_most=True, unit="MB")

        step, stall = np.max([longest_waits(path) for path in (large, varied)], axis=0)
        yield Row("Longest wait to cancel loading", "a quarter second", step, 0.25, 1, True)
        yield Row("Longest stall while loading", "50 ms", stall, 0.05, 1, at_most=True)
