"""From gaze samples to fixations."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

import numpy as np
from numpy.typing import ArrayLike

from chromind.errors import ChromindError
from chromind.gaze.adaptive import adaptive_spans, make_room_for_saccades
from chromind.gaze.dispersion import dispersion_spans
from chromind.gaze.samples import as_samples, median_of, usable
from chromind.gaze.screen import Screen
from chromind.io.display import Displayed
from chromind.options import NonNegative, Positive, checked

if TYPE_CHECKING:
    import pandas as pd

Method = Literal["adaptive", "dispersion"]

MIN_DURATION_MS = {"adaptive": 40.0, "dispersion": 100.0}

_LONGEST_BRIDGED_MS = 50.0  # shorter than any blink
_SHORTEST_INTERVAL_MS = 0.1


@dataclass(frozen=True, repr=False)
class Fixations(Displayed):
    """Fixations in order of time, on the samples' clock, each at its samples' median."""

    onset_ms: np.ndarray
    offset_ms: np.ndarray
    x_px: np.ndarray
    y_px: np.ndarray

    def __len__(self) -> int:
        return len(self.onset_ms)

    @property
    def duration_ms(self) -> np.ndarray:
        """How long each lasted."""
        return self.offset_ms - self.onset_ms

    def columns(self) -> dict[str, np.ndarray]:
        """The arrays by name, with the durations."""
        names = ("onset_ms", "offset_ms", "duration_ms", "x_px", "y_px")
        return {name: getattr(self, name) for name in names}

    def to_frame(self) -> "pd.DataFrame":
        """A row for each fixation."""
        import pandas as pd

        return pd.DataFrame(self.columns())

    def _summary(self) -> tuple[str, "pd.DataFrame"]:
        return f"{len(self):,} found", self.to_frame().map("{:.1f}".format)


@checked
def detect_fixations(
    time_ms: ArrayLike,
    x_px: ArrayLike,
    y_px: ArrayLike,
    screen: Screen,
    *,
    method: Method = "adaptive",
    min_duration_ms: NonNegative | None = None,
    dispersion_deg: Positive = 0.25,
) -> Fixations:
    """Find the fixations in one run of gaze samples.

    Lost samples may be NaN, (0, 0) or simply absent. The rate comes from the times, which may
    be uneven or repeated.

    Parameters
    ----------
    time_ms, x_px, y_px
        Each sample's time, and its position from the screen's top left.
    screen
        The screen's size and distance.
    method
        `adaptive` sets its smoothing and its speed threshold by the noise around each sample.
        `dispersion` is the rule of Holmes and Zanker (2013).
    min_duration_ms
        The shortest fixation: by default 40 for `adaptive` and 100 for `dispersion`.
    dispersion_deg
        The side of the square that gaze must stay in, for `dispersion`.

    Returns
    -------
    Fixations
        In order of time.

    Examples
    --------
    >>> time = np.arange(0, 600, 4)
    >>> x, y = np.where(time < 300, 400, 1200), np.full(len(time), 500)
    >>> detect_fixations(time, x, y, Screen(1920, 1080, 528, 297, 600)).x_px.tolist()
    [400.0, 1200.0]
    """
    if not isinstance(screen, Screen):
        raise ChromindError("`screen=` takes a Screen, which also gives the size and the distance.")
    shortest = MIN_DURATION_MS[method] if min_duration_ms is None else min_duration_ms
    samples = usable(as_samples(time_ms, x_px, y_px), screen)
    if len(samples) < 3:
        return Fixations(*np.empty((4, 0)))

    time = samples.time_ms
    interval = median_of(np.diff(time))
    if interval < _SHORTEST_INTERVAL_MS:
        raise ChromindError(f"Samples are {interval:.3g} ms apart. Give times in milliseconds.")
    gaps = np.flatnonzero(np.diff(time) > _LONGEST_BRIDGED_MS + min(interval, _LONGEST_BRIDGED_MS))
    bounds = np.concatenate([[0], gaps + 1, [len(time)]])
    u, v = screen.to_degrees(samples.x_px, samples.y_px)
    shortest -= 1e-6  # so that rounding in the times never decides
    if method == "adaptive":
        spans = adaptive_spans(time, u, v, bounds, interval)
    else:
        spans = dispersion_spans(time, u, v, bounds, float(dispersion_deg), shortest - interval)

    first, last = spans[time[spans[:, 1]] - time[spans[:, 0]] + interval >= shortest].T
    before = time[first] - time[np.maximum(first - 1, 0)]
    after = time[np.minimum(last + 1, len(time) - 1)] - time[last]
    onset = time[first] - np.minimum(before, interval) / 2
    offset = time[last] + np.minimum(after, interval) / 2
    if method == "adaptive":
        steps = np.hypot(u[first[1:]] - u[last[:-1]], v[first[1:]] - v[last[:-1]])
        make_room_for_saccades(onset, offset, steps, interval)
        kept = offset - onset >= shortest
        onset, offset, first, last = onset[kept], offset[kept], first[kept], last[kept]
    x, y = (_medians(values, first, last) for values in (samples.x_px, samples.y_px))
    return Fixations(onset, offset, x, y)


def _medians(values: np.ndarray, first: np.ndarray, last: np.ndarray) -> np.ndarray:
    spans = zip(first.tolist(), last.tolist(), strict=True)
    return np.array([median_of(values[start : end + 1].copy()) for start, end in spans])
