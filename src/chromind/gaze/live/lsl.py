"""Lab Streaming Layer: gaze in, markers out."""

import math
import socket
import time
from collections.abc import Generator, Sequence
from typing import Any, Self

import numpy as np

from chromind.errors import ChromindError, abridged, import_extra
from chromind.gaze.live.channels import Edges, describe_channels, map_channels
from chromind.gaze.live.clock import now_ms
from chromind.gaze.live.tracker import POLL_S, Sample, Tracker

_TYPES = ("gaze", "eyetracker")
_ANSWER_S = 3.0
_SEARCH_S = 0.6
_LINGER_S = 0.5
_MOST_SKEW_MS = 10_000.0


def _lsl_ahead_ms(pylsl: Any) -> float:
    """LSL's clock minus ours, from the reading that was least interrupted."""
    readings = [(now_ms(), pylsl.local_clock() * 1000, now_ms()) for _ in range(3)]
    before, theirs, after = min(readings, key=lambda reading: reading[2] - reading[0])
    return theirs - (before + after) / 2


class LslTracker(Tracker):
    """A gaze stream on Lab Streaming Layer.

    Parameters
    ----------
    stream
        Its name. By default, the only stream of type `Gaze` or `Eyetracker`.
    channels
        The labels, or numbers from 0, of x and y, and optionally of a confidence from 0 to 1.
        By default, the channels of type `ScreenX`, `ScreenY` and `Confidence`, of either eye.
    edges
        The stream's values at the screen's left, top, right and bottom, such as
        (0, 0, 1920, 1080). Needed unless the channels' unit is `normalized` or `screencoords`.
    """

    def __init__(
        self,
        stream: str | None = None,
        *,
        channels: Sequence[str | int] | None = None,
        edges: Edges | None = None,
        latency_ms: float = 0,
    ) -> None:
        super().__init__(f"The LSL gaze stream{f' {stream!r}' if stream else ''}", latency_ms)
        if channels is not None and len(channels) not in (2, 3):
            raise ChromindError("Give two or three channels: x, y and perhaps a confidence.")
        if edges is not None and (len(edges) != 4 or edges[0] == edges[2] or edges[1] == edges[3]):
            raise ChromindError("The edges are four numbers: left, top, right and bottom.")
        self._pylsl = import_extra("pylsl", "lsl")
        self._stream, self._channels, self._edges = stream, channels, edges
        self._found: tuple[str, str] | None = None

    def _receive(self) -> Generator[Sequence[Sample], None, None]:
        # With the default chunk length of 0, the sender's holds: 1,200 samples in Tobii's app.
        inlet = self._pylsl.StreamInlet(self._find(), max_buflen=30, max_chunklen=1, recover=False)
        try:
            described = describe_channels(inlet.info(_ANSWER_S).as_xml())
            mapping = map_channels(described, self._channels, self._edges)
            inlet.time_correction(_ANSWER_S)  # the first takes a while, so do it before the data
            inlet.open_stream(_ANSWER_S)
            checked = False
            while True:
                rows, stamps = inlet.pull_chunk(timeout=POLL_S / 5)
                if not len(stamps):
                    yield []
                    continue
                times = (np.array(stamps) + inlet.time_correction(_ANSWER_S)) * 1000
                times -= _lsl_ahead_ms(self._pylsl)
                if not checked and not abs(times[-1] - now_ms()) < _MOST_SKEW_MS:
                    raise ChromindError("its timestamps are not on its computer's LSL clock")
                checked = True
                yield list(zip(times, *mapping.fractions(np.array(rows, float)), strict=True))
        finally:
            inlet.close_stream()

    def _find(self) -> Any:
        everything = self._pylsl.resolve_streams(_SEARCH_S)
        matches = {
            info.uid(): info
            for info in everything
            if (info.name() == self._stream if self._stream else info.type().lower() in _TYPES)
            # After a drop-out, the tracker in the next room is no substitute.
            and self._found in (None, (info.name(), info.hostname()))
        }
        if not matches:
            others = abridged(sorted({info.name() for info in everything})) or "none"
            raise ConnectionError(f"it was not found (streams on the network: {others})")
        if len(matches) > 1:
            names = abridged(f"{info.name()} on {info.hostname()}" for info in matches.values())
            raise ChromindError(f"there are several ({names}). Choose one by a name of its own")
        [info] = matches.values()
        self._found = info.name(), info.hostname()
        return info


class MarkerOutlet:
    """A stream of text markers for an EEG recorder. Open it before the recording starts."""

    def __init__(self, name: str = "Chromind") -> None:
        if not name:
            raise ChromindError("A marker stream needs a name.")
        self._pylsl = pylsl = import_extra("pylsl", "lsl")
        # With the same identity after a restart, a recorder picks the stream up again.
        identity = f"chromind:{socket.gethostname()}:{name}"
        info = pylsl.StreamInfo(name, "Markers", 1, pylsl.IRREGULAR_RATE, "string", identity)
        self._outlet = pylsl.StreamOutlet(info)

    @property
    def has_recorder(self) -> bool:
        """Whether anything is listening. Markers sent before then are not delivered."""
        return self._outlet is not None and bool(self._outlet.have_consumers())

    def send(self, marker: str, onset_ms: float) -> None:
        """Send a marker, stamped with the time of its event on the clock of `now_ms`."""
        if not math.isfinite(onset_ms):
            raise ChromindError(f"A marker's onset must be a time, not {onset_ms}.")
        if self._outlet is None:
            raise ChromindError("The marker stream has been closed.")
        self._outlet.push_sample([marker], (onset_ms + _lsl_ahead_ms(self._pylsl)) / 1000)

    def close(self) -> None:
        """End the stream, once the last markers have had time to leave: LSL cannot flush."""
        if self.has_recorder:
            time.sleep(_LINGER_S)
        self._outlet = None  # pylsl ends a stream when its last reference goes

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
