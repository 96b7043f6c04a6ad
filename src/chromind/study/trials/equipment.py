"""The lab's devices and the study's clock."""

import threading
import time
from collections import deque
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from chromind import gaze
from chromind.study.errors import Refused
from chromind.study.settings import MarkerSettings, TrackerSettings
from chromind.study.trials.markers import marker_code
from chromind.study.trials.messages import AccuracyCheck, Onset, View
from chromind.tables import plain_data

_RESERVED_MS = 20_000  # a browser that has the equipment asks the time every few seconds


class Equipment:
    """A tracker and a marker stream, either of which may be absent. They serve one person."""

    def __init__(
        self,
        tracker: gaze.Tracker | None,
        markers: gaze.MarkerOutlet | None,
        display_delay_ms: float,
        accuracy_deg: float,
    ) -> None:
        self.tracker, self.markers = tracker, markers
        self._delay_ms, self._accuracy_deg = display_delay_ms, accuracy_deg
        self._epoch_ms = 1000 * time.time() - gaze.now_ms()
        self._user: int | None = None
        self._heard_ms = 0.0
        self._sent: deque[Onset] = deque(maxlen=100)
        self._lock = threading.Lock()

    @property
    def in_use(self) -> bool:
        return bool(self.tracker or self.markers)

    def time_ms(self) -> float:
        """The study's clock: the devices' steady clock, set to the date at the start."""
        return gaze.now_ms() + self._epoch_ms

    def status(self) -> dict[str, Any]:
        """For the monitor: None for a device that is not used."""
        return {
            "tracker": self.tracker and {"problem": self.tracker.problem},
            "markers": self.markers and {"recorder": self.markers.has_recorder},
        }

    def reserve(self, participant: int, keep: bool = True) -> None:
        """Refuse a second person, who would be given the first one's gaze and EEG."""
        with self._lock:
            taken = self._user not in (None, participant)
            if self.in_use and taken and gaze.now_ms() - self._heard_ms < _RESERVED_MS:
                raise Refused("Someone else is using the lab's equipment.", "busy")
            self._user, self._heard_ms = participant if keep else None, gaze.now_ms()

    def release(self, participant: int) -> None:
        with self._lock:
            if self._user == participant:
                self._user = None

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
            raise Refused("This study has no tracker.")
        shift = self._epoch_ms - self._delay_ms
        found = self.tracker.window(start_ms - shift, end_ms - shift, screen_of(view))
        x, y = found.samples.x_px, found.samples.y_px
        samples = gaze.Samples(found.samples.time_ms + shift - start_ms, x, y)
        return gaze.GazeWindow(samples, found.longest_gap_ms)

    def accuracy(self, check: AccuracyCheck) -> dict[str, Any]:
        start, screen = check.dots[0].start_ms, screen_of(check.view)
        samples = self.window(start, check.dots[-1].end_ms, check.view).samples
        dots = [
            gaze.Target(dot.x_px, dot.y_px, dot.start_ms - start, dot.end_ms - start)
            for dot in check.dots
        ]
        found = gaze.check_accuracy(samples, dots, screen, limit_deg=self._accuracy_deg)
        return plain_data({"error_deg": found.mean_error_deg, "problem": found.problem})


def screen_of(view: View, stretch: float = 1) -> gaze.Screen:
    """The participant's screen, or one `stretch` times as large and as far, with equal angles."""
    mm = stretch / view.px_per_mm
    width, height = view.width_px, view.height_px
    return gaze.Screen(width, height, width * mm, height * mm, 10 * view.distance_cm * stretch)


@contextmanager
def open_equipment(tracking: TrackerSettings, marking: MarkerSettings) -> Iterator[Equipment]:
    """Start the study's devices. A tracker that is not there yet is waited for."""
    with ExitStack() as stack:
        if tracker := _tracker(tracking):
            stack.callback(tracker.start(None).close)
        markers = stack.enter_context(gaze.MarkerOutlet(marking.stream)) if marking.send else None
        yield Equipment(tracker, markers, marking.display_delay_ms, tracking.accuracy_deg)


def _tracker(given: TrackerSettings) -> gaze.Tracker | None:
    if given.kind == "opengaze":
        return gaze.OpenGazeTracker(given.host, given.port, latency_ms=given.latency_ms)
    if given.kind == "lsl":
        return gaze.LslTracker(
            given.stream, channels=given.channels, edges=given.edges, latency_ms=given.latency_ms
        )
    return None
