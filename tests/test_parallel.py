import math
import subprocess
import sys
import threading

import pytest

from chromind import ChromindError
from chromind.parallel import run_each


@pytest.mark.parametrize("options", [{"jobs": 1}, {"jobs": 3}, {"jobs": 2, "processes": True}])
def test_results_come_in_order(options):
    assert list(run_each(math.isqrt, range(99), **options)) == [math.isqrt(n) for n in range(99)]


def test_work_stops_with_its_reader():
    started = []
    release = threading.Event()
    results = run_each(lambda n: n and (started.append(n), release.wait()), range(999), jobs=2)
    next(results)
    results.close()
    release.set()
    assert len(started) <= 2


def test_no_workers_is_refused():
    with pytest.raises(ChromindError, match="`jobs=` must be"):
        list(run_each(abs, [1], jobs=0))


def test_unordered_results_do_not_wait_for_a_slow_task():
    release = threading.Event()
    results = run_each(lambda n: n or release.wait(), [0, 5], jobs=2, ordered=False)
    assert next(results) == 5
    release.set()
    assert list(results) == [True]


def test_progress_follows_the_work_and_can_cancel_it():
    seen = []

    def watch(*step):
        seen.append(step)
        if len(seen) == 3:
            raise InterruptedError

    with pytest.raises(InterruptedError):
        list(run_each(abs, range(9), progress=watch, label="Counting"))
    assert seen == [("Counting", 0, 9), ("Counting", 1, 9), ("Counting", 2, 9)]


def test_python_does_not_exit_under_a_running_task():
    program = """
import threading, time
from chromind.parallel import run_each
began = threading.Event()
def task(n):
    return (began.set(), time.sleep(0.5), print("finished")) if n else began.wait()
next(run_each(task, [0, 1], jobs=2))
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "finished\n"
