import math

import pytest

from chromind import ChromindError
from chromind.parallel import run_each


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
