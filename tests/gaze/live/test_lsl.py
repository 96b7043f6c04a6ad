import importlib.util
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from own_network import in_own_network
from planted_gaze import SCREEN
from simulated_trackers import LslGazeOutlet, wait_until

from chromind import ChromindError
from chromind.gaze import LslTracker, MarkerOutlet, now_ms

pytestmark = pytest.mark.skipif(not importlib.util.find_spec("pylsl"), reason="needs the extra lsl")


@pytest.fixture
def shifted_clock(monkeypatch):
    """On Linux our clock happens to equal LSL's, which would hide a missing conversion."""
    real = time.perf_counter
    monkeypatch.setattr(time, "perf_counter", lambda: real() + 1234.5)


@in_own_network
def test_gaze_keeps_its_own_time_and_survives_a_drop_out(shifted_clock):
    def next_window():
        start = now_ms()
        return tracker.window(start, start + 300, SCREEN, timeout_s=20)

    eye = LslGazeOutlet(lambda time_ms: (time_ms % 1920 / 1920, 0.25), delay_ms=80)
    with eye, LslTracker().start(30) as tracker:
        samples = next_window().samples
        late = (samples.time_ms - samples.x_px + 960) % 1920 - 960
        assert np.abs(late).max() < 3
        assert len(samples) == pytest.approx(45, abs=1)

        before = now_ms()
        eye.stop()
        with LslGazeOutlet(lambda _: (0.5, 0.5), name="Next door"):
            wait_until(lambda: "not found" in (p := tracker.problem or "") and "Next door" in p)
            eye.start()
            wait_until(lambda: tracker.streaming)
            assert tracker.window(before, now_ms(), SCREEN).dropped_out
            assert (next_window().samples.y_px == 270).all()

            with pytest.raises(ChromindError, match="there are several"):
                LslTracker().start(30)
            with pytest.raises(ChromindError, match="no channel 'x'"):
                LslTracker("Next door", channels=["x", "y"]).start(30)

        eye.position = lambda _: None
        window = next_window()
        assert (window.seen_share, window.dropped_out) == (0, False)


@in_own_network
def test_a_marker_carries_its_onset_and_not_its_arrival(shifted_clock):
    import pylsl

    assert len(Path("/proc/net/route").read_text().splitlines()) <= 1, "there is a way out"
    with MarkerOutlet("Test markers") as markers:
        [info] = pylsl.resolve_byprop("type", "Markers", timeout=20)
        assert not markers.has_recorder
        recorder = pylsl.StreamInlet(info)
        recorder.info(20)
        recorder.open_stream(20)
        wait_until(lambda: markers.has_recorder)
        before = pylsl.local_clock()
        onset_ms = now_ms() - 1500
        after = pylsl.local_clock()
        markers.send("picture/blå 7", onset_ms)
        marker, stamp = recorder.pull_sample(20)
        for number in range(50):
            markers.send(str(number), now_ms())
    assert len(recorder.pull_chunk(20, 50)[0]) == 50, "closing must not lose the last markers"
    assert marker == ["picture/blå 7"]
    assert before - 0.001 < stamp + 1.5 < after + 0.001
    with pytest.raises(ChromindError, match="closed"):
        markers.send("late", now_ms())


def test_the_simulated_stream_will_not_start_on_the_real_network():
    with pytest.raises(AssertionError, match="in_own_network"):
        LslGazeOutlet(lambda _: None)


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "pylsl", None)
    with pytest.raises(ChromindError, match=r"\.\[lsl\]"):
        LslTracker()
