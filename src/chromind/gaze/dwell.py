"""Areas of interest, and how long, how early and how often each was looked at."""

from dataclasses import dataclass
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
        """The area that holds each point, or -1. Where areas overlap, the nearest centre wins."""
        across = np.abs(np.asarray(x_px)[..., None] - self.centers_px[:, 0])
        down = np.abs(np.asarray(y_px)[..., None] - self.centers_px[:, 1])
        inside = (2 * across <= self.sizes_px[:, 0]) & (2 * down <= self.sizes_px[:, 1])
        nearest = np.where(inside, np.hypot(across, down), np.inf).argmin(axis=-1)
        return np.where(inside.any(axis=-1), nearest, -1)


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

    @property
    def share(self) -> np.ndarray:
        """Each area's part of the dwell on all areas. All 0 if none was looked at."""
        return self.dwell_ms / (self.dwell_ms.sum() or 1)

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
    shown = (fixations.offset_ms > start_ms) & (fixations.onset_ms < end_ms)
    onsets = np.maximum(fixations.onset_ms[shown], start_ms) - start_ms
    offsets = np.minimum(fixations.offset_ms[shown], end_ms) - start_ms
    visited = areas.locate(fixations.x_px[shown], fixations.y_px[shown])

    dwell, looks = np.zeros(len(areas)), np.zeros(len(areas), dtype=int)
    first, last = np.full((2, len(areas)), np.nan)
    previous = -1
    for area, onset, offset in zip(visited.tolist(), onsets, offsets, strict=True):
        if area >= 0:
            if not looks[area]:
                first[area] = onset
            last[area] = offset
            dwell[area] += offset - onset
            looks[area] += area != previous
        previous = area
    return Dwell(dwell, first, last, looks, float(end_ms - start_ms))
