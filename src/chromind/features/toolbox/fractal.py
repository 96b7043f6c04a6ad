"""Fractal dimensions by box counting: of the outlines, and of the grey levels as a surface."""

import math

import numpy as np
from PIL import Image

from chromind.features.family import Family, Feature, Undefined, Values
from chromind.features.picture import Picture, gray_image, gray_levels
from chromind.features.settings import MeasureSettings
from chromind.features.toolbox.basics import fit_line, power_of_two_within, too_small
from chromind.io.kernels import kernel

_FEWEST_BOXES = 7  # a side


@kernel
def _mark_mixed(levels: np.ndarray, threshold: int, mixed: np.ndarray) -> None:
    """Mark the blocks of 2 x 2 that have levels both below the threshold and not below it."""
    for y in range(len(mixed)):
        upper, lower, marks = levels[2 * y], levels[2 * y + 1], mixed[y]
        for x in range(len(marks)):
            a, b, c, d = upper[2 * x], upper[2 * x + 1], lower[2 * x], lower[2 * x + 1]
            marks[x] = (min(a, b, c, d) < threshold) & (max(a, b, c, d) >= threshold)


def _outline_dimension(picture: Picture) -> float | Undefined:
    gray = picture.view(gray_image)
    side = min(gray.size)
    if side < 4 * _FEWEST_BOXES:
        return too_small(4 * _FEWEST_BOXES)
    if gray.width == gray.height:
        levels = picture.view(gray_levels)
    else:
        levels = np.asarray(gray.resize((side, side), Image.Resampling.BICUBIC))
    threshold = math.ceil(levels.mean())
    sides, counts = [], []
    while (side := side // 2) >= _FEWEST_BOXES:
        mixed = np.empty((side, side), np.uint8)
        _mark_mixed(levels, threshold, mixed)
        mixed.flags.writeable = False  # like the picture, so that the kernel compiles once
        sides.append(side)
        counts.append(np.count_nonzero(mixed))
        levels, threshold = mixed, 1
    if not all(counts):
        return Undefined("at some size, no box holds an outline")
    return fit_line(np.log(sides), np.log(counts))[0]


@kernel
def _count_boxes(
    rows: np.ndarray, left: int, size: int, lows: np.ndarray, highs: np.ndarray
) -> int:
    """The boxes that cover the square from `left`. Neighbours in a row share a column of pixels."""
    side, boxes = len(rows), 0
    for top in range(0, side - size - 1, size):
        for x in range(side):
            lows[x], highs[x] = 255, 0
        for y in range(top, top + size):
            row = rows[y][left:]
            for x in range(side):
                lows[x], highs[x] = min(lows[x], row[x]), max(highs[x], row[x])
        for start in range(0, side - size, size - 1):
            low, high = lows[start], highs[start]
            for column in range(np.uint64(start), np.uint64(start + size)):
                low, high = min(low, lows[column]), max(high, highs[column])
            boxes += max(math.ceil((np.int64(high) - np.int64(low)) * side / size), 1)
    return boxes


def _surface_dimension(gray: np.ndarray) -> float | Undefined:
    side = power_of_two_within(min(gray.shape))
    if side < 32:  # there would be only one size of box
        return too_small(32)
    top, left = (round((length - side) / 2) for length in gray.shape)
    smallest = largest = 2 ** math.ceil(math.log2(side) / 3)
    while math.ceil(side / largest) < math.ceil(side / (largest - 1)):
        largest += 1
    sizes = range(smallest, largest + 1, 2)
    lows, highs = np.empty((2, side), np.uint8)
    counts = [_count_boxes(gray[top : top + side], left, size, lows, highs) for size in sizes]
    return -fit_line(np.log(sizes), np.log(counts))[0]


def _measure(picture: Picture, _: MeasureSettings) -> Values:
    return {
        "fractal_2d": _outline_dimension(picture),
        "fractal_3d": _surface_dimension(picture.view(gray_levels)),
    }


FAMILY = Family(
    "fractal",
    (
        Feature(
            "fractal_2d",
            "How fully the outlines between dark and light fill the plane",
            "about 1 to 2",
            "Spehar et al. 2003",
        ),
        Feature(
            "fractal_3d",
            "Roughness of the grey levels, seen as a landscape",
            "about 2 to 3",
            "Mather 2018",
        ),
    ),
    _measure,
)
