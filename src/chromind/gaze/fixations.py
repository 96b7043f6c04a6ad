"""From gaze samples to fixations."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

import numpy as np
from numba import njit
from numpy.typing import ArrayLike

from chromind.errors import ChromindError, unknown
from chromind.gaze.screen import Screen

if TYPE_CHECKING:
    import pandas as pd

Method = Literal["adaptive", "dispersion"]


@dataclass(frozen=True)
class Fixations:
    """Fixations in order of time, on the samples' clock."""

    onset_ms: np.ndarray
    offset_ms: np.ndarray
    x_px: np.ndarray
    y_px: np.ndarray

    def __len__(self) -> int:
        return len(self.onset_ms)

    @property
    def duration_ms(self) -> np.ndarray:
        return self.offset_ms - self.onset_ms

    def to_frame(self) -> "pd.DataFrame":
        """A row for each fixation."""
        import pandas as pd

        names = ("onset_ms", "offset_ms", "duration_ms", "x_px", "y_px")
        return pd.DataFrame({name: getattr(self, name) for name in names})


def detect_fixations(
    time_ms: ArrayLike,
    x_px: ArrayLike,
    y_px: ArrayLike,
    screen: Screen,
    *,
    method: Method = "adaptive",
    min_duration_ms: float | None = None,
    dispersion_deg: float = 0.25,
) -> Fixations:
    """Find the fixations in one recording. Lost samples are NaN, or simply absent."""
    time, x, y = (np.asarray(values, dtype=float) for values in (time_ms, x_px, y_px))
    if method not in ("adaptive", "dispersion"):
        raise unknown("method", method, ("adaptive", "dispersion"))
    if not time.shape == x.shape == y.shape:
        raise ChromindError("Times and positions must be equally long.")
    if min_duration_ms is None:
        min_duration_ms = 40 if method == "adaptive" else 100
    window = 1.0 if method == "adaptive" else float(dispersion_deg)
    found = _still(time, x, y, *screen.to_degrees(x, y), window, float(min_duration_ms))
    return Fixations(*found.T)


@njit(cache=True, nogil=True)
def _still(
    time: np.ndarray,
    x: np.ndarray,
    y: np.ndarray,
    u: np.ndarray,
    v: np.ndarray,
    window: float,
    shortest: float,
) -> np.ndarray:
    found = np.empty((len(time), 4))
    count = start = 0
    while start < len(time):
        left = right = u[start]
        top = bottom = v[start]
        end = start + 1
        while end < len(time) and math.isfinite(u[end] + v[end] + left + top):
            left, right = min(left, u[end]), max(right, u[end])
            top, bottom = min(top, v[end]), max(bottom, v[end])
            if max(right - left, bottom - top) > window:
                break
            end += 1
        if time[end - 1] - time[start] >= shortest:
            found[count] = time[start], time[end - 1], x[start:end].mean(), y[start:end].mean()
            count, start = count + 1, end
        else:
            start += 1
    return found[:count]
