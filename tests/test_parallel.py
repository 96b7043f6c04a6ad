import math
import threading

import pytest

from chromind import ChromindError
from chromind.parallel import run_each, watcher


@pytest.mark.parametrize("options", [{"jobs": 1}, {"jobs": 3}, {"jobs": 2, "processes": True}])
def test_results_come_in_order(options):
    assert list(run_each(math.isqrt, range(99), **options)) == [math.isqrt(n) for n in range(99)]


def test_work_stays_near_the_reader_and_stops_with_it():
    started = []
    results = run_each(started.append, range(10_000), jobs=2)
    next(results)
    results.close()
    assert len(started) <= 16


def test_no_workers_is_refused():
    with pytest.raises(ChromindError, match="jobs must be"):
        list(run_each(abs, [1], jobs=0))


def test_unordered_results_do_not_wait_for_a_slow_task():
    release = threading.Event()
    results = run_each(lambda n: n or release.wait(), [0, 5], jobs=2, ordered=False)
    assert next(results) == 5
    release.set()
    assert list(results) == [True]


def test_a_watcher_follows_the_work_and_can_cancel_it():
    seen = []

    def watch(*step):
        seen.append(step)
        if len(seen) == 2:
            raise InterruptedError

    token = watcher.set(watch)
    with pytest.raises(InterruptedError):
        list(run_each(abs, range(9), label="Counting"))
    watcher.reset(token)
    assert seen == [("Counting", 1, 9), ("Counting", 2, 9)]
