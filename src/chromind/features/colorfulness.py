"""Colourfulness, after Hasler and Süsstrunk (2003), doi:10.1117/12.477378."""

import math

import numpy as np

from chromind.features.family import Family, Feature, Values
from chromind.features.picture import Picture, rgb_levels
from chromind.features.settings import MeasureSettings
from chromind.io.kernels import kernel


@kernel
def _opponent_sums(rgb: np.ndarray) -> tuple[np.int64, ...]:
    """The sums of twice red-green and twice yellow-blue, and of both their squares."""
    red_green_sum = yellow_blue_sum = squares = np.int64(0)
    for pixel in range(len(rgb) // 3):
        red, green = np.int32(rgb[3 * pixel]), np.int32(rgb[3 * pixel + 1])
        red_green, yellow_blue = 2 * (red - green), red + green - 2 * np.int32(rgb[3 * pixel + 2])
        red_green_sum += red_green
        yellow_blue_sum += yellow_blue
        squares += red_green * red_green + yellow_blue * yellow_blue
    return red_green_sum, yellow_blue_sum, squares


def _measure(picture: Picture, _: MeasureSettings) -> Values:
    rgb = picture.view(rgb_levels).reshape(-1)
    red_green, yellow_blue, squares = map(int, _opponent_sums(rgb))
    count, cast = len(rgb) // 3, red_green**2 + yellow_blue**2
    return {
        "colorfulness": (math.sqrt(count * squares - cast) + 0.3 * math.sqrt(cast)) / (2 * count)
    }


FAMILY = Family(
    "colorfulness",
    [
        Feature(
            "colorfulness",
            "Spread and strength of the colours: 15 is slightly, 59 quite, 109 extremely colourful",
            "0 to about 300",
            "Hasler and Süsstrunk 2003",
        )
    ],
    _measure,
)
