"""What all live trackers share: a reading thread that reconnects, and the recent samples."""

import math
import threading
from abc import ABC, abstractmethod
from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Generator, Sequence
from contextlib import closing
from dataclasses import dataclass
from typing import Self

import numpy as np

from chromind.errors import ChromindError
from chromind.gaze.live.clock import now_ms
from chromind.gaze.samples import Samples
from chromind.gaze.screen import Screen

# Our clock's time, then x and y as fractions of the screen from its top left, NaN where lost.
Sample = tuple[float, float, float]

DROPOUT_MS = 300.0  # some trackers send nothing during a blink
KEPT_MS = 300_000.0
POLL_S = 0.05

_RECONNECT_AFTER_MS = 2000.0
_RETRY_S = 0.25


@dataclass(frozen=True)
class GazeWindow:
    """The samples of a span of time, and whether they can be trusted."""

    samples: Samples
    longest_gap_ms: float  # with no sample at all, lost or not

    @property
    def dropped_out(self) -> bool:
        """Whether the tracker fell silent."""
        return self.longest_gap_ms > DROPOUT_MS or not len(self.samples)

    @property
    def seen_share(self) -> float:
        """The part of the samples in which the tracker saw the eyes."""
        return float(np.isfinite(self.samples.x_px).sum() / max(len(self.samples), 1))

    @property
    def scorable(self) -> bool:
        """If false, little dwell says nothing about what the person likes."""
        return not self.dropped_out and self.seen_share >= 0.5


class Tracker(ABC):
    """A tracker that is read in the background, from `start` to `close` or in a `with` block.

    Its methods may be called from any thread. `latency_ms` is the time from the eye to a
    sample's timestamp, where the maker states it; it is subtracted.
    """

    def __init__(self, name: str, latency_ms: float = 0) -> None:
        self.name = name
        self._latency_ms = latency_ms
        self._columns = array("d"), array("d"), array("d")
        self._arrival_ms = -math.inf
        self._failure: Exception | None = None
        self._news = threading.Condition()
        self._closing = threading.Event()
        self._thread: threading.Thread | None = None

    @abstractmethod
    def _receive(self) -> Generator[Sequence[Sample], None, None]:
        """Connect, then yield what has arrived, if anything, at least every `POLL_S`.

        Raise OSError where another attempt may work, and ChromindError for a wrong setting.
        """

    def start(self, timeout_s: float | None = 10) -> Self:
        """Wait for the first sample, or raise. With None, return at once and keep trying."""
        if self._thread is None:
            self._closing.clear()
            self._failure = None
            self._thread = threading.Thread(target=self._read_until_closed, daemon=True)
            self._thread.start()
        if timeout_s is not None:
            with self._news:
                self._news.wait_for(
                    lambda: self.streaming or isinstance(self._failure, ChromindError), timeout_s
                )
            if problem := self.problem:
                self.close()
                raise ChromindError(problem)
        return self

    def close(self) -> None:
        """Disconnect. The samples so far can still be read."""
        self._closing.set()
        if thread := self._thread:
            thread.join()
        self._thread, self._arrival_ms = None, -math.inf

    def __enter__(self) -> Self:
        return self.start()

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def streaming(self) -> bool:
        """Whether samples are arriving now. Pause the experiment while they are not."""
        return now_ms() - self._arrival_ms < DROPOUT_MS

    @property
    def problem(self) -> str | None:
        """Why no samples are arriving, for the experimenter."""
        if self.streaming:
            return None
        cause = getattr(self._failure, "strerror", None) or self._failure or "it sends no samples"
        return f"{self.name}: {str(cause).rstrip('.')}."

    def window(
        self, start_ms: float, end_ms: float, screen: Screen, *, timeout_s: float = 0.5
    ) -> GazeWindow:
        """The samples between two times of `now_ms`, in the screen's pixels.

        Waits up to `timeout_s` for those still on their way. The last five minutes are kept.
        """
        if not -math.inf < start_ms < end_ms < math.inf:
            raise ChromindError(f"A window must end after it starts, not {start_ms} to {end_ms}.")
        times = self._columns[0]
        with self._news:
            self._news.wait_for(lambda: times and times[-1] >= end_ms, timeout_s)
            span = slice(bisect_left(times, start_ms), bisect_right(times, end_ms))
            time, x, y = (np.array(column[span]) for column in self._columns)
        gap = np.diff(time, prepend=start_ms, append=end_ms).max()
        return GazeWindow(Samples(time, x * screen.width_px, y * screen.height_px), float(gap))

    def _read_until_closed(self) -> None:
        while not self._closing.is_set():
            try:
                self._read_one_connection()
            except Exception as error:  # whatever went wrong, `problem` reports it
                with self._news:
                    self._failure = error
                    self._news.notify_all()
            self._closing.wait(_RETRY_S)

    def _read_one_connection(self) -> None:
        heard_ms = None
        with closing(self._receive()) as batches:
            for batch in batches:
                if self._closing.is_set():
                    return
                if batch or heard_ms is None:
                    heard_ms = now_ms()
                if batch:
                    self._keep(batch)
                elif now_ms() - heard_ms > _RECONNECT_AFTER_MS:
                    # A pulled cable closes no connection.
                    raise TimeoutError("it is connected, but sends no samples")

    def _keep(self, batch: Sequence[Sample]) -> None:
        times, xs, ys = self._columns
        with self._news:
            self._arrival_ms, self._failure = now_ms(), None
            for time, x, y in batch:
                # A revised clock offset must not put samples out of order, or in the future.
                time = min(time - self._latency_ms, self._arrival_ms)
                times.append(max(time, times[-1]) if times else time)
                seen = math.isfinite(x + y)
                xs.append(x if seen else math.nan)
                ys.append(y if seen else math.nan)
            if times[-1] - times[0] > 2 * KEPT_MS:
                old = bisect_left(times, times[-1] - KEPT_MS)
                del times[:old], xs[:old], ys[:old]
            self._news.notify_all()
