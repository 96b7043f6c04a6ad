"""The lab's devices and the study's clock."""

import threading
import time
from collections import deque
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from fastapi import HTTPException

from chromind import gaze
from chromind.errors import ChromindError
from chromind.gaze.live.clock import now_ms
from chromind.study import RatingStudy, Study
from chromind.study.search.settings import TrackerSettings
from chromind.study.trials.markers import marker_code
from chromind.study.trials.messages import AccuracyCheck, Onset, View
from chromind.tables import plain_data

_SEAT_KEPT_MS = 20_000  # a browser at the station asks the time every few seconds


class Station:
    """A tracker and a marker stream, either of which may be absent. They serve one person."""

    def __init__(
        self,
        tracker: gaze.Tracker | None = None,
        markers: gaze.MarkerOutlet | None = None,
        display_delay_ms: float = 0,
    ) -> None:
        self.tracker, self.markers, self._delay_ms = tracker, markers, display_delay_ms
        self._epoch_ms = 1000 * time.time() - now_ms()
        self._seated: int | None = None
        self._heard_ms = 0.0
        self._sent: deque[Onset] = deque(maxlen=100)
        self._lock = threading.Lock()

    @property
    def in_use(self) -> bool:
        return bool(self.tracker or self.markers)

    def time_ms(self) -> float:
        """The study's clock: the devices' steady one, set by the date when the server started."""
        return now_ms() + self._epoch_ms

    def status(self) -> dict[str, Any]:
        """For the monitor: None for a device that is not used."""
        return {
            "tracker": self.tracker and {"problem": self.tracker.problem},
            "markers": self.markers and {"recorder": self.markers.has_recorder},
        }

    def seat(self, participant: int, keep: bool = True) -> None:
        """Refuse a second person, who would be given the first one's gaze and brain."""
        with self._lock:
            taken = self._seated not in (None, participant)
            if self.in_use and taken and now_ms() - self._heard_ms < _SEAT_KEPT_MS:
                raise HTTPException(423, "Someone else is using the lab's equipment.")
            self._seated, self._heard_ms = participant if keep else None, now_ms()

    def leave(self, participant: int) -> None:
        with self._lock:
            if self._seated == participant:
                self._seated = None

    def mark(self, onset: Onset) -> None:
        """Send an event's marker, once however often the browser tells of it."""
        with self._lock:
            if self.markers and onset not in self._sent:
                self._sent.append(onset)
                delay = self._delay_ms * (onset.event != "response")
                code = marker_code(onset.event, onset.number)
                self.markers.send(str(code), onset.onset_ms - self._epoch_ms + delay)

    def window(self, start_ms: float, end_ms: float, view: View) -> gaze.GazeWindow:
        """The gaze of a span of the study's clock, timed from its start. This may block."""
        if not self.tracker:
            raise ChromindError("This study has no tracker.")
        shift = self._epoch_ms - self._delay_ms
        found = self.tracker.window(start_ms - shift, end_ms - shift, screen_of(view))
        x, y = found.samples.x_px, found.samples.y_px
        samples = gaze.Samples(found.samples.time_ms + shift - start_ms, x, y)
        return gaze.GazeWindow(samples, found.longest_gap_ms)

    def accuracy(self, check: AccuracyCheck, limit_deg: float) -> dict[str, Any]:
        start, screen = check.dots[0].start_ms, screen_of(check.view)
        samples = self.window(start, check.dots[-1].end_ms, check.view).samples
        dots = [
            gaze.Target(dot.x_px, dot.y_px, dot.start_ms - start, dot.end_ms - start)
            for dot in check.dots
        ]
        found = gaze.check_accuracy(samples, dots, screen, limit_deg=limit_deg)
        return plain_data({"error_deg": found.mean_error_deg, "problem": found.problem})


def screen_of(view: View, stretch: float = 1) -> gaze.Screen:
    """The participant's screen, or one `stretch` times as large and as far, with equal angles."""
    mm = stretch / view.px_per_mm
    width, height = view.width_px, view.height_px
    return gaze.Screen(width, height, width * mm, height * mm, 10 * view.distance_cm * stretch)


@contextmanager
def open_station(study: Study | RatingStudy) -> Iterator[Station]:
    """Start the study's devices. A tracker that is not there yet is waited for."""
    with ExitStack() as stack:
        tracker = _tracker(study.settings.tracker) if isinstance(study, Study) else None
        if tracker:
            stack.callback(tracker.start(None).close)
        given = study.settings.markers
        markers = stack.enter_context(gaze.MarkerOutlet(given.stream)) if given.send else None
        yield Station(tracker, markers, given.display_delay_ms)


def _tracker(given: TrackerSettings) -> gaze.Tracker | None:
    if given.kind == "opengaze":
        return gaze.OpenGazeTracker(given.host, given.port, latency_ms=given.latency_ms)
    if given.kind == "lsl":
        return gaze.LslTracker(
            given.stream, channels=given.channels, edges=given.edges, latency_ms=given.latency_ms
        )
    return None
