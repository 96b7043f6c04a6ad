import numpy as np
import pytest

from chromind.gaze.live.clock import RemoteClock


@pytest.mark.parametrize("drift", [-1e-4, 0, 1e-4])
def test_an_hour_of_drift_jitter_and_a_stall_stays_aligned(drift):
    true = np.arange(0, 3_600_000, 50.0)
    arrival = true + 0.5 + np.random.default_rng(0).exponential(8, len(true))
    arrival[1000:1100] = arrival[1100]  # five seconds held up, then all at once
    clock = RemoteClock()
    remote = 712_000 + true * (1 + drift)
    local = np.array([clock.to_local(*pair) for pair in zip(remote, arrival, strict=True)])
    assert np.abs(local - true)[200:].max() < 5


def test_a_clock_that_starts_again_is_followed():
    clock = RemoteClock()
    assert clock.to_local(90_000, 1000) == 1000
    assert clock.to_local(0, 1020) == 1020
    assert clock.to_local(10, 1038) == pytest.approx(1030, abs=0.01)
