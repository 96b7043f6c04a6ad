"""A screen in pixels, millimetres and degrees of visual angle."""

import math
from dataclasses import dataclass, fields
from numbers import Real

import numpy as np
from numpy.typing import ArrayLike

from chromind.errors import ChromindError


@dataclass(frozen=True)
class Screen:
    """A flat screen, seen from straight in front of its centre. Pixels count from its top left."""

    width_px: float
    height_px: float
    width_mm: float
    height_mm: float
    distance_mm: float

    def __post_init__(self) -> None:
        for field in fields(self):
            value = getattr(self, field.name)
            if not (isinstance(value, Real) and 0 < float(value) < math.inf):
                raise ChromindError(f"The screen's {field.name} must be above 0, not {value!r}.")

    @property
    def px_per_mm(self) -> float:
        """Pixels in a millimetre, along the screen's width."""
        return self.width_px / self.width_mm

    @property
    def center_px(self) -> np.ndarray:
        """The x and y of the middle."""
        return np.array([self.width_px, self.height_px]) / 2

    def holds(self, x_px: np.ndarray, y_px: np.ndarray) -> np.ndarray:
        """Which positions are on the screen, give or take a tracker's error at its edge."""
        across, down = x_px / self.width_px - 0.5, y_px / self.height_px - 0.5
        return (np.abs(across) < 0.52) & (np.abs(down) < 0.52)

    def size_px(self, size_deg: float) -> float:
        """The width of something in the middle of the screen that fills this angle."""
        return 2 * self.eccentricity_px(size_deg / 2)

    def eccentricity_px(self, eccentricity_deg: float) -> float:
        """How far from the centre a point lies that is seen at this angle to it."""
        return self.distance_mm * math.tan(math.radians(eccentricity_deg)) * self.px_per_mm

    def to_mm(self, x_px: ArrayLike, y_px: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
        """Positions as millimetres right of and below the centre."""
        return (
            (np.asarray(x_px) - self.width_px / 2) * (self.width_mm / self.width_px),
            (np.asarray(y_px) - self.height_px / 2) * (self.height_mm / self.height_px),
        )

    def to_degrees(self, x_px: ArrayLike, y_px: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
        """Positions as azimuth and elevation, right of and below the centre."""
        x_mm, y_mm = self.to_mm(x_px, y_px)
        return (
            np.degrees(np.arctan(x_mm / self.distance_mm)),
            np.degrees(np.arctan(y_mm / np.sqrt(x_mm**2 + self.distance_mm**2))),
        )

    def steps_deg(self, x_px: ArrayLike, y_px: ArrayLike) -> np.ndarray:
        """The angle that the eye turns through from each position to the next."""
        x_mm, y_mm = self.to_mm(x_px, y_px)
        rays = np.stack([x_mm, y_mm, np.full_like(x_mm, self.distance_mm)])
        chords = np.linalg.norm(np.diff(rays / np.linalg.norm(rays, axis=0)), axis=0)
        return np.degrees(2 * np.arcsin(chords / 2))
