"""Areas of interest, and how long, how early and how often each was looked at."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from chromind.errors import ChromindError
from chromind.gaze.fixations import Fixations
from chromind.io.display import Displayed
from chromind.options import checked

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Areas:
    """Upright rectangles: their centres (n, 2), and their widths and heights (n, 2)."""

    centers_px: np.ndarray
    sizes_px: np.ndarray

    def __len__(self) -> int:
        return len(self.centers_px)

    def locate(self, x_px: ArrayLike, y_px: ArrayLike) -> np.ndarray:
        """The innermost area that holds each point, or -1. Of several, the nearest centre wins."""
        across = np.abs(np.asarray(x_px)[..., None] - self.centers_px[:, 0])
        down = np.abs(np.asarray(y_px)[..., None] - self.centers_px[:, 1])
        inside = (2 * across <= self.sizes_px[:, 0]) & (2 * down <= self.sizes_px[:, 1])
        innermost = inside & ~(inside @ self._within)
        nearest = np.where(innermost, np.hypot(across, down), np.inf).argmin(axis=-1)
        return np.where(inside.any(axis=-1), nearest, -1)

    @cached_property
    def _within(self) -> np.ndarray:
        """Whether the area of each row lies inside the larger one of each column."""
        room = self.sizes_px - self.sizes_px[:, None]
        fits = 2 * np.abs(self.centers_px - self.centers_px[:, None]) <= room
        return fits.all(axis=-1) & room.any(axis=-1)

    def _hits(self, x_px: ArrayLike, y_px: ArrayLike) -> np.ndarray:
        """Which areas each point counts for: the one it is located in, and those round that."""
        return self._counted[self.locate(x_px, y_px)]

    @cached_property
    def _counted(self) -> np.ndarray:
        return np.vstack([self._within | np.eye(len(self), dtype=bool), [False] * len(self)])


@checked
def areas_around(centers_px: ArrayLike, sizes_px: ArrayLike, margin_px: float = 0) -> Areas:
    """The bounding boxes of things on a screen, widened by a margin on every side.

    Parameters
    ----------
    centers_px
        Shape (n, 2).
    sizes_px
        One side for all, one width and height for all, or shape (n, 2).
    margin_px
        Holmes and Zanker's is `2.5 * screen.px_per_mm`.

    Returns
    -------
    Areas
        A rectangle round each centre.

    Examples
    --------
    >>> areas_around([(100, 100), (300, 100)], 50).locate([290, 0], [110, 0]).tolist()
    [1, -1]
    """
    centers = np.array(centers_px, dtype=float)
    sizes = np.asarray(sizes_px, dtype=float) + 2 * margin_px
    if centers.shape[1:] != (2,) or not len(centers) or not np.isfinite(centers).all():
        raise ChromindError("Areas need one or more centres, each a pair of numbers: x and y.")
    if sizes.shape not in ((), (2,), centers.shape) or not (sizes > 0).all():
        raise ChromindError("An area's size is a number above 0, or a width and a height.")
    return Areas(centers, np.broadcast_to(sizes, centers.shape))


@dataclass(frozen=True, repr=False)
class Dwell(Displayed):
    """What the eyes did on one screen. Each array has a value for each area.

    A look is a run of fixations in one area. Times count from the start of the screen, and are
    NaN for an area that was never looked at.
    """

    dwell_ms: np.ndarray
    first_look_ms: np.ndarray  # when the first look at it began
    last_look_ms: np.ndarray  # when the last look at it ended
    looks: np.ndarray
    duration_ms: float
    fixation_count: np.ndarray = field(default_factory=lambda: np.empty(0))
    first_fixation_ms: np.ndarray = field(default_factory=lambda: np.empty(0))  # its duration
    on_areas_ms: float | None = None  # less than the sum of the dwell where areas are nested

    @property
    def share(self) -> np.ndarray:
        """Each area's part of the time on any area. All 0 if none was looked at."""
        return self.dwell_ms / (self.on_areas_ms or self.dwell_ms.sum() or 1)

    @property
    def share_of_time(self) -> np.ndarray:
        """Dwell over the time on show: Holmes and Zanker's fitness."""
        return self.dwell_ms / self.duration_ms

    @property
    def revisits(self) -> np.ndarray:
        """How often the eyes came back after a fixation elsewhere."""
        return np.maximum(self.looks - 1, 0)

    @property
    def first_area(self) -> int | None:
        """The area looked at first."""
        return int(np.nanargmin(self.first_look_ms)) if self.looks.any() else None

    @property
    def last_area(self) -> int | None:
        """The area looked at last."""
        return int(np.nanargmax(self.last_look_ms)) if self.looks.any() else None

    def _summary(self) -> tuple[str, "pd.DataFrame"]:
        import pandas as pd

        table = {"area": range(len(self.looks)), "dwell_ms": self.dwell_ms, "share": self.share}
        return f"{self.duration_ms:,.0f} ms on show", pd.DataFrame(table)


@checked
def measure_dwell(fixations: Fixations, areas: Areas, start_ms: float, end_ms: float) -> Dwell:
    """Measure the looks at each area while a screen was on show. Fixations are cut to that time.

    Parameters
    ----------
    fixations
        From `detect_fixations`.
    areas
        From `areas_around`.
    start_ms, end_ms
        When the screen appeared and went, on the fixations' clock.

    Returns
    -------
    Dwell
        The time, the first and last look and the number of looks for each area.
    """
    if not start_ms < end_ms:
        raise ChromindError(f"A screen must end after it starts, not {start_ms} to {end_ms} ms.")
    return dwell_of(fixations, areas._hits(fixations.x_px, fixations.y_px), start_ms, end_ms)


def dwell_of(fixations: Fixations, hits: np.ndarray, start_ms: float, end_ms: float) -> Dwell:
    """The dwell, given which areas each fixation counts for, as shape (fixations, areas)."""
    shown = (fixations.offset_ms > start_ms) & (fixations.onset_ms < end_ms)
    onsets = np.maximum(fixations.onset_ms[shown], start_ms) - start_ms
    offsets = np.minimum(fixations.offset_ms[shown], end_ms) - start_ms
    hits, durations = hits[shown], offsets - onsets
    is_first = hits & (hits.cumsum(axis=0) == 1)
    or_never = np.where(hits.any(axis=0), 0, np.nan)
    return Dwell(
        durations @ hits,
        onsets @ is_first + or_never,
        (offsets[:, None] * hits).max(axis=0, initial=0) + or_never,
        hits[:1].sum(axis=0) + (hits[1:] & ~hits[:-1]).sum(axis=0),
        float(end_ms - start_ms),
        hits.sum(axis=0),
        durations @ is_first + or_never,
        float(durations @ hits.any(axis=1)),
    )
