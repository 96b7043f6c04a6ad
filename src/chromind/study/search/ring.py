"""The ring of designs on the screen, and from gaze samples to dwell on each."""

import math
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
from numpy.typing import ArrayLike

from chromind import gaze
from chromind.errors import ChromindError
from chromind.evolve.shapes import SHAPE_EXTENT
from chromind.gaze.fixations import Method
from chromind.gaze.samples import as_samples
from chromind.study.search.settings import DisplaySettings

_LEAST_TRACKED = 0.5  # of a screen's time
_LONGEST_INTERVAL_MS = 60  # between samples that are still one stretch of tracking


@dataclass(frozen=True)
class Ring:
    """Positions clockwise from the top. Get one from `Study.ring`."""

    display: DisplaySettings
    count: int
    of_shapes: bool = False
    turned: bool = False

    def __post_init__(self) -> None:
        room = np.abs(self.centers_mm - np.roll(self.centers_mm, 1, axis=0)).max(axis=1).min()
        if self.area_mm > room:
            raise ChromindError(
                f"display: each design needs {self.area_mm:.0f} mm, and the ring leaves "
                f"{room:.0f}. Raise ring_deg, or lower size_mm or search.per_screen."
            )

    @cached_property
    def centers_mm(self) -> np.ndarray:
        """Right of and below the cross, shape (count, 2)."""
        radius = 10 * self.display.distance_cm * math.tan(math.radians(self.display.ring_deg))
        angles = 2 * np.pi * np.arange(self.count) / self.count
        return radius * np.c_[np.sin(angles), -np.cos(angles)]

    @property
    def svg_mm(self) -> float:
        """How wide to draw each SVG, so that the design in it is `size_mm` wide."""
        return self.display.size_mm / (SHAPE_EXTENT if self.of_shapes else 1)

    @property
    def area_mm(self) -> float:
        """The side of each area of interest. All are equal, or size would pass for liking."""
        return self.display.size_mm * (2**0.5 if self.turned else 1) + 2 * self.display.margin_mm

    def areas(self, screen: gaze.Screen) -> gaze.Areas:
        """The areas of interest, with the cross in the middle of `screen`."""
        return _areas(self, screen)

    def dwell_ms(
        self,
        samples: tuple[ArrayLike, ArrayLike, ArrayLike],
        screen: gaze.Screen,
        start_ms: float,
        end_ms: float,
        method: Method = "adaptive",
    ) -> np.ndarray | None:
        """The time on each design, from samples of time (ms), x and y (px).

        None if the eyes were tracked for under half of the time: that is no evidence, whereas
        all zeros says that the person looked at no design.
        """
        given = as_samples(*samples)
        seen = np.sort(given.time_ms[given.seen(screen)])
        intervals = np.diff(seen[(start_ms <= seen) & (seen <= end_ms)])
        if intervals[intervals <= _LONGEST_INTERVAL_MS].sum() < _LEAST_TRACKED * (
            end_ms - start_ms
        ):
            return None
        fixations = gaze.detect_fixations(*samples, screen, method=method)
        return gaze.measure_dwell(fixations, self.areas(screen), start_ms, end_ms).dwell_ms


@lru_cache(maxsize=1024)
def _areas(ring: Ring, screen: gaze.Screen) -> gaze.Areas:
    pixels = np.array([screen.width_px, screen.height_px])
    px_per_mm = pixels / [screen.width_mm, screen.height_mm]
    return gaze.areas_around(pixels / 2 + ring.centers_mm * px_per_mm, ring.area_mm * px_per_mm)
