"""Where a picture lay on the screen."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Literal, Self

import numpy as np

from chromind.gaze.screen import Screen
from chromind.io.pictures import load_picture

Fit = Literal["center", "fit", "fill"]

SIDES = ("left", "top", "width", "height", "picture_width", "picture_height")


@dataclass(frozen=True)
class Placement:
    """A picture's box in pixels of the screen, and its own size. What is unknown is NaN."""

    x_px: float  # of its top left corner or, if `is_centered`, of its centre
    y_px: float
    width_px: float
    height_px: float
    picture_width_px: float = np.nan
    picture_height_px: float = np.nan
    is_centered: bool = False

    @classmethod
    def stated(cls, sides: Mapping[str, float]) -> Self | None:
        """The placement in a row that has some of `SIDES`, if it gives the corner."""
        x, y, *sizes = (float(sides.get(side, np.nan)) for side in SIDES)
        width, height, own_width, own_height = (size if size > 0 else np.nan for size in sizes)
        return None if np.isnan(x + y) else cls(x, y, width, height, own_width, own_height)

    @classmethod
    def fitted(cls, how: Fit, size: tuple[float, float], screen: Screen) -> Self:
        """A picture in the middle: at its own size, as large as fits, or stretched to fill."""
        ratios = 2 * screen.center_px / size
        width, height = (
            np.array(size) * {"center": np.ones(2), "fit": ratios.min(), "fill": ratios}[how]
        )
        x, y = screen.center_px
        return cls(x, y, width, height, size[0], size[1], is_centered=True)

    def of_size(self, size: tuple[float, float]) -> Self:
        """With the picture's own size, which is by default its size on the screen too."""
        width, height = size if np.isnan(self.width_px) else (self.width_px, self.height_px)
        return type(self)(self.x_px, self.y_px, width, height, *size, self.is_centered)

    @property
    def size_px(self) -> np.ndarray:
        """Its width and height on the screen."""
        return np.array([self.width_px, self.height_px])

    @property
    def own_size_px(self) -> np.ndarray:
        """The width and height of its file."""
        return np.array([self.picture_width_px, self.picture_height_px])

    @property
    def corner_px(self) -> np.ndarray:
        """Its top left corner on the screen."""
        return np.array([self.x_px, self.y_px]) - (self.size_px / 2 if self.is_centered else 0)

    def fractions(self, points_px: np.ndarray) -> np.ndarray:
        """Points on the screen, shape (n, 2), as fractions across and down the picture."""
        return (points_px - self.corner_px) / self.size_px


def picture_size(path: Path) -> tuple[int, int]:
    """The size of a picture as it is shown, upright."""
    return _size(path, path.stat().st_mtime_ns)


@lru_cache(maxsize=4096)
def _size(path: Path, _changed: int) -> tuple[int, int]:
    return load_picture(path).size
