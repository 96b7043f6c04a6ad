"""Mirror symmetry that is the same for a picture and its negative."""

import numpy as np

from chromind.features.family import Family, Feature, Undefined, Values
from chromind.features.picture import Picture, gray_levels
from chromind.features.settings import MeasureSettings
from chromind.io.kernels import kernel


@kernel
def _mirror_sums(gray: np.ndarray) -> tuple[np.int64, ...]:
    """The sums of the levels, their squares, and their products with each mirror image."""
    total = squares = left_right = up_down = np.int64(0)
    for y in range(len(gray)):
        row, opposite = gray[y], gray[len(gray) - 1 - y]
        for x in range(len(row)):
            level = np.int64(row[x])
            total += level
            squares += level * level
            left_right += level * row[len(row) - 1 - x]
            up_down += level * opposite[x]
    return total, squares, left_right, up_down


def _measure(picture: Picture, _: MeasureSettings) -> Values | Undefined:
    gray = picture.view(gray_levels)
    total, *products = map(int, _mirror_sums(gray))
    variance, left_right, up_down = (gray.size * product - total**2 for product in products)
    if not variance:
        return Undefined("the picture is flat")
    return {"symmetry_lr": left_right / variance, "symmetry_ud": up_down / variance}


FAMILY = Family(
    "symmetry",
    [
        Feature(
            f"symmetry_{name}",
            f"Correlation of the grey picture with its {axis} mirror image",
            "−1 to 1",
            "Chromind",
        )
        for name, axis in (("lr", "left-right"), ("ud", "up-down"))
    ],
    _measure,
)
