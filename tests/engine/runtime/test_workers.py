import os
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

import numpy as np
import psutil
import pytest
from threadpoolctl import threadpool_info

from engine.runtime import workers
from engine.runtime.jobs import Progress, finish
from engine.runtime.workers import CallError, Done, Failed


@pytest.fixture(scope="module", autouse=True)
def two_workers():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("FITLENS_WORKERS", "2")
        workers.shut_down()
        yield
        workers.shut_down()


def outcomes(stream):
    found = []
    for item in stream:
        if isinstance(item, Progress):
            time.sleep(0.002)
        else:
            found.append(item)
    return sorted(found, key=lambda outcome: outcome.position)


def wait_for(condition, *streams):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        for stream in streams:
            assert isinstance(next(stream), Progress)
        time.sleep(0.005)


def sign(path):
    path.with_suffix(".part").write_text(str(os.getpid()))
    path.with_suffix(".part").rename(path)


def stuck(path):
    """Like a fit inside compiled code, this cannot be interrupted."""
    sign(path)
    time.sleep(600)


def until(path, release):
    try:
        sign(path)
        while not release.exists():
            time.sleep(0.001)
    finally:
        path.unlink()
    return "released"


def address(array):
    return os.getpid(), array.ctypes.data, array.sum()


def thread_pools():
    return threadpool_info()  # Importing this module has loaded numpy's.


def has_scikit_learn():
    return "sklearn.ensemble" in sys.modules


def slow_clock():
    time.sleep(0.03)
    return time.time()


def has_ended(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.parametrize("count", ["0", "2"])
def test_every_call_is_answered_once_and_an_error_fails_only_its_own(count, monkeypatch):
    monkeypatch.setenv("FITLENS_WORKERS", count)
    first, *rest = outcomes(workers.run(partial(divmod, 100, each) for each in range(50)))
    assert isinstance(first, Failed)
    assert "ZeroDivisionError" in first.reason
    assert [done.value for done in rest] == [divmod(100, each) for each in range(1, 50)]


def test_a_call_that_cannot_be_pickled_fails_and_a_print_does_no_harm():
    unsent, printed = outcomes(workers.run([lambda: 1, partial(print, "noise", flush=True)]))
    assert isinstance(unsent, Failed)
    assert isinstance(printed, Done)


def test_a_first_call_does_not_wait_for_scikit_learn_which_an_idle_worker_loads():
    workers.shut_down()
    assert not finish(workers.call(has_scikit_learn))
    wait_for(lambda: finish(workers.call(has_scikit_learn)))


def test_workers_use_one_thread_at_a_lower_priority():
    pools = finish(workers.call(thread_pools))
    assert {pool["num_threads"] for pool in pools} == {1}
    if sys.platform != "win32":
        assert finish(workers.call(partial(os.nice, 0))) >= min(os.nice(0) + 1, 19)


def test_a_large_array_reaches_each_worker_once():
    array = np.ones(100_000)
    found = {done.value for done in outcomes(workers.run([partial(address, array)] * 20))}
    assert len(found) == len({pid for pid, _, _ in found})


def test_a_new_array_is_not_mistaken_for_a_freed_one():
    for value in range(20):
        *_, total = finish(workers.call(partial(address, np.full(10_000, value))))
        assert total == 10_000 * value


def test_closing_ends_a_stuck_call_and_spares_other_jobs(tmp_path):
    mine, theirs, release = tmp_path / "mine", tmp_path / "theirs", tmp_path / "release"
    other = workers.run([partial(until, theirs, release)])
    cancelled = workers.run([partial(stuck, mine)] * 3)
    wait_for(theirs.exists, other)
    wait_for(mine.exists, cancelled)
    cancelled.close()
    wait_for(lambda: has_ended(int(mine.read_text())), other)
    release.touch()
    assert [done.value for done in outcomes(other)] == ["released"]


def test_a_call_that_can_be_interrupted_keeps_its_worker(tmp_path, monkeypatch):
    monkeypatch.setattr(workers, "GRACE_SECONDS", 60)
    mine = tmp_path / "mine"
    stream = workers.run([partial(until, mine, tmp_path / "never")])
    wait_for(mine.exists, stream)
    pid = int(mine.read_text())
    stream.close()
    wait_for(lambda: not mine.exists())
    wait_for(lambda: pid in [done.value for done in outcomes(workers.run([os.getpid] * 4))])


def test_a_killed_worker_is_reported_and_replaced():
    for _ in range(2):
        with pytest.raises(CallError, match="killed"):
            finish(workers.call(partial(os._exit, 9)))
    pids = set()
    wait_for(lambda: pids.add(finish(workers.call(os.getpid))) or len(pids) == 2)


def test_a_later_job_overtakes_a_long_queue():
    long = workers.run([slow_clock] * 16)
    while isinstance(next(long), Progress):
        time.sleep(0.002)
    overtaking = finish(workers.call(time.time))
    assert sum(done.value > overtaking for done in outcomes(long)) >= 6


def test_a_job_is_not_shut_out_by_the_long_calls_of_another(tmp_path):
    signs = [tmp_path / "first", tmp_path / "second"]
    long = workers.run([partial(until, path, tmp_path / "never") for path in signs])
    wait_for(lambda: all(path.exists() for path in signs), long)
    assert finish(workers.call(partial(abs, -3))) == 3
    long.close()


@pytest.mark.parametrize("ending", ["os._exit(0)", "sys.exit()"])
def test_workers_end_with_the_app_and_say_nothing(ending):
    program = f"""
import functools, os, sys, time
from engine.runtime import jobs, workers
print(jobs.finish(workers.call(os.getpid)), flush=True)
stream = workers.run([functools.partial(time.sleep, 600)])
next(stream)
time.sleep(0.1)
{ending}"""
    ended = subprocess.run(
        [sys.executable, "-W", "error", "-c", program],
        cwd=Path(workers.__file__).parents[2],
        env=os.environ | {"FITLENS_WORKERS": "1"},
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert ended.stderr == ""
    wait_for(lambda: has_ended(int(ended.stdout)))
