import socket

import numpy as np
import pytest
from planted_gaze import SCREEN
from simulated_trackers import OpenGazeServer, wait_until

from chromind import ChromindError
from chromind.gaze import OpenGazeTracker, now_ms


def sweep(time_ms):
    """A position that tells the time: 1 px a millisecond."""
    return time_ms % 1920 / 1920, 0.25


@pytest.fixture
def server():
    with OpenGazeServer(sweep) as server:
        yield server


def next_window(tracker, duration_ms=300):
    start = now_ms()
    return tracker.window(start, start + duration_ms, SCREEN, timeout_s=20)


@pytest.mark.parametrize("latency_ms", [0, 30])
def test_samples_are_on_our_clock(server, latency_ms):
    with OpenGazeTracker(port=server.port, latency_ms=latency_ms) as tracker:
        next_window(tracker)
        window = next_window(tracker)
    samples = window.samples
    late = (samples.time_ms - samples.x_px + 960) % 1920 - 960
    assert np.median(late) == pytest.approx(-latency_ms, abs=5)
    assert len(samples) == pytest.approx(45, abs=2)
    assert (samples.y_px == 270).all()
    assert window.scorable


def test_closed_eyes_are_lost_but_no_drop_out(server):
    server.position = lambda _: None
    with OpenGazeTracker(port=server.port) as tracker:
        window = next_window(tracker)
    assert (window.seen_share, window.dropped_out, window.scorable) == (0, False, False)


def test_a_drop_out_is_noticed_and_the_tracker_comes_back_with_a_new_clock(server):
    with OpenGazeTracker(port=server.port) as tracker:
        next_window(tracker)
        before = now_ms()
        server.stop()
        wait_until(lambda: "refused" in (tracker.problem or ""))
        wait_until(lambda: now_ms() > before + 600)
        server.start()
        wait_until(lambda: tracker.streaming)
        assert tracker.window(before, now_ms(), SCREEN).dropped_out
        next_window(tracker)
        assert next_window(tracker).scorable


def test_a_silent_connection_is_a_drop_out(server):
    with OpenGazeTracker(port=server.port) as tracker:
        server.silent = True
        wait_until(lambda: "connected, but sends no samples" in (tracker.problem or ""))
        assert tracker.window(now_ms() - 100, now_ms(), SCREEN, timeout_s=0).dropped_out
        server.silent = False
        wait_until(lambda: tracker.problem is None)


def test_only_recent_samples_are_kept(server, monkeypatch):
    monkeypatch.setattr("chromind.gaze.live.tracker.KEPT_MS", 100)
    start = now_ms()
    with OpenGazeTracker(port=server.port) as tracker:
        next_window(tracker, 700)
    window = tracker.window(start, now_ms(), SCREEN, timeout_s=0)
    assert 0 < np.ptp(window.samples.time_ms) <= 200
    assert window.dropped_out


def test_other_lines_are_passed_over(server):
    with OpenGazeTracker(port=server.port) as tracker:
        start = now_ms()
        server.inject = b'<CAL ID="CALIB_START_PT" PT="1" />\r\n<REC TIME="x" BPOGX="\xff\r\n\r\n'
        window = tracker.window(start, start + 300, SCREEN, timeout_s=20)
    assert not server.inject
    assert window.seen_share == 1
    assert not window.dropped_out


def test_a_refusal_is_reported(server):
    with OpenGazeTracker(port=server.port) as tracker:

        def refuse(time_ms):
            server.inject = b'<NACK ID="ENABLE_SEND_POG_BEST" />\r\n'

        server.position = refuse
        wait_until(lambda: "refused ENABLE_SEND_POG_BEST" in (tracker.problem or ""))


def test_no_tracker_is_an_error_that_names_the_address():
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))  # ours, and not listening
        port = reserved.getsockname()[1]
        with pytest.raises(ChromindError, match=rf"127\.0\.0\.1:{port}"):
            OpenGazeTracker(port=port).start(timeout_s=0.3)
