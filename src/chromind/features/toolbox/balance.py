"""Symmetry, balance and homogeneity, after Hübner and Fillinger (2016).

doi:10.3389/fpsyg.2016.00335
"""

import math
from typing import NamedTuple

import numpy as np

from chromind.features.family import Family, Feature, Undefined, Values
from chromind.features.picture import Picture, gray_image, gray_levels
from chromind.features.settings import MeasureSettings
from chromind.features.toolbox.basics import FLAT, entropy_bits, too_small
from chromind.io.kernels import kernel

_BANDS = 10
_TILE_PX = 64


class _Mass(NamedTuple):
    """Sums along every line through a picture. Diagonals run from the bottom left to the top
    right corner of the picture, antidiagonals from its top left to its bottom right."""

    rows: np.ndarray
    columns: np.ndarray
    diagonals: np.ndarray
    antidiagonals: np.ndarray


@kernel
def _add_lines(
    gray: np.ndarray,
    flip: int,
    rows: np.ndarray,
    columns: np.ndarray,
    diagonals: np.ndarray,
    antidiagonals: np.ndarray,
) -> None:
    for y in range(len(gray)):
        row, falling, rising, total = gray[y], diagonals[len(gray) - 1 - y :], antidiagonals[y:], 0
        for x in range(len(row)):
            mass = row[x] ^ flip
            total += mass
            columns[x] += mass
            falling[x] += mass
            rising[x] += mass
        rows[y] = total


def _mass(picture: Picture, negative: bool) -> _Mass:
    gray = picture.view(gray_levels)
    lengths = (*gray.shape, sum(gray.shape) - 1, sum(gray.shape) - 1)
    mass = _Mass(*(np.zeros(length, np.int64) for length in lengths))
    _add_lines(gray, 255 * negative, *mass)
    return mass


def _balance(mass: _Mass) -> float | Undefined:
    """The mean of eight imbalances: side against side, and inside against outside, on four axes."""
    height, width, total = len(mass.rows), len(mass.columns), mass.rows.sum()
    if min(height, width) < 4:
        return too_small(4)
    if not total:
        return FLAT
    # How many diagonals make up a corner, counted from either side's end.
    short_rows, short_columns = (int(side * (1 / math.sqrt(2))) for side in (height, width))
    # Each axis: its sums, how many lie on either side, and how many at either end are outside.
    axes = (
        (mass.columns, (width // 2,) * 2, (width // 4,) * 2),
        (mass.rows, (height // 2,) * 2, (height // 4,) * 2),
        (mass.diagonals, (height - 1, width - 1), (short_rows, short_columns)),
        (mass.antidiagonals, (width - 1, height - 1), (short_columns, short_rows)),
    )
    imbalance = 0
    for sums, (before, after), (start, end) in axes:
        imbalance += abs(sums[:before].sum() - sums[-after:].sum())
        imbalance += abs(total - 2 * (sums[:start].sum() + sums[-end:].sum()))
    return 100 * imbalance / total / 8


def _mass_center(mass: _Mass) -> Values:
    names = ("mass_center_x", "mass_center_y", "mass_center_distance")
    if not mass.rows.any():
        return dict.fromkeys(names, FLAT)
    x, y = (
        0.5 - (round(sums @ np.arange(len(sums), dtype=float) / sums.sum()) + 1) / len(sums)
        for sums in (mass.columns, mass.rows)
    )
    return dict(zip(names, (x, y, 200 * math.hypot(x, y)), strict=True))


def _otsu_threshold(counts: np.ndarray) -> int:
    """The highest level of the darker class."""
    levels = np.flatnonzero(counts)
    if len(levels) == 1:
        return int(levels[0])
    weights = counts[levels].astype(np.float32)  # as in the Toolbox, where it settles near ties
    moments = weights * levels
    darker, lighter = np.cumsum(weights)[:-1], np.cumsum(weights[::-1])[-2::-1]
    gaps = np.cumsum(moments)[:-1] / darker - np.cumsum(moments[::-1])[-2::-1] / lighter
    return int(levels[np.argmax(darker * lighter * gaps**2)])


@kernel
def _count_marked(
    gray: np.ndarray, flip: int, threshold: int, rows: np.ndarray, columns: np.ndarray
) -> None:
    for y in range(len(gray)):
        row, total = gray[y], 0
        for x in range(len(row)):
            marked = row[x] ^ flip > threshold
            total += marked
            columns[x] += marked
        rows[y] = total


def _homogeneity(gray: np.ndarray, counts: np.ndarray, negative: bool) -> float | Undefined:
    if min(gray.shape) < _BANDS:
        return too_small(_BANDS)
    rows, columns = (np.zeros(length, np.int64) for length in gray.shape)
    threshold = _otsu_threshold(counts[::-1] if negative else counts)
    _count_marked(gray, 255 * negative, threshold, rows, columns)
    if not rows.any():
        return FLAT
    bands = [np.add.reduceat(n, np.arange(_BANDS) * (len(n) // _BANDS)) for n in (rows, columns)]
    return float(100 * entropy_bits(np.transpose(bands)).mean() / math.log2(_BANDS))


@kernel
def _count_mirrored(gray: np.ndarray, darkest: int, rows: np.ndarray, columns: np.ndarray) -> None:
    """For the lines of the top and left halves, the dark pixels whose mirror image is dark."""
    last = np.uint64(gray.shape[1] - 1)
    for y in range(len(gray)):
        row = gray[y]
        for x in range(np.uint64(len(columns))):
            columns[x] += max(row[x], row[last - x]) <= darkest
    for y in range(len(rows)):
        row, opposite, total = gray[y], gray[len(gray) - 1 - y], 0
        for x in range(len(row)):
            total += max(row[x], opposite[x]) <= darkest
        rows[y] = total


@kernel(error_model="numpy")
def _diagonal_matches(square: np.ndarray, darkest: int) -> float:
    """Dark pairs across the main diagonal, with weights that rise from 1 to 2 towards it."""
    total = 0.0
    for left in range(0, len(square), _TILE_PX):
        for y in range(left + 1, len(square)):
            weight = 0
            for x in range(left, min(left + _TILE_PX, y)):
                weight += (max(square[y, x], square[x, y]) <= darkest) * (y + x + 1)
            total += weight / y
    return total


def _mirror_symmetry(gray: np.ndarray, counts: np.ndarray) -> float | Undefined:
    height, width = gray.shape
    if min(height, width) < 4:
        return too_small(4)
    threshold = _otsu_threshold(counts)
    rows, columns = np.zeros(height // 2, np.int64), np.zeros(width // 2, np.int64)
    _count_mirrored(gray, threshold, rows, columns)
    scores = [
        matches @ np.linspace(1, 2, len(matches)) / (len(matches) * length)
        for matches, length in ((rows, width), (columns, height))
    ]
    if height == width:
        pairs = height * (height - 1) / 2
        scores += [_diagonal_matches(view, threshold) / pairs for view in (gray, np.rot90(gray))]
    return float(100 * np.mean(scores) / 1.5)


def _measure(picture: Picture, _: MeasureSettings) -> Values:
    gray, counts = picture.view(gray_levels), np.array(picture.view(gray_image).histogram())
    # Mass is what stands out from the ground: darkness, in a picture that is mostly light.
    # For balance and homogeneity, the Toolbox counts level 127 as both dark and light.
    dark, light = int(counts[:128].sum()), int(counts[128:].sum())
    negative = dark <= light + int(counts[127])
    return {
        "mirror_symmetry": _mirror_symmetry(gray, counts),
        **_mass_center(picture.view(_mass, dark <= light)),
        "balance": _balance(picture.view(_mass, negative)),
        "homogeneity": _homogeneity(gray, counts, negative),
    }


FAMILY = Family(
    "balance",
    [
        Feature(name, meaning, span, "Hübner and Fillinger 2016")
        for name, meaning, span in (
            (
                "mirror_symmetry",
                "Area that is dark and has a dark mirror image; light areas add nothing",
                "0 to about 100",
            ),
            (
                "mass_center_distance",
                "Distance of the centre of mass from the middle; 100 is half a side",
                "0 to 141",
            ),
            ("mass_center_x", "How far the centre of mass lies to the left", "−0.5 to 0.5"),
            ("mass_center_y", "How far the centre of mass lies above the middle", "−0.5 to 0.5"),
            ("balance", "Imbalance of mass about four axes; 0 is perfect balance", "0 to 100"),
            ("homogeneity", "How evenly the figure is spread over the picture", "0 to 100"),
        )
    ],
    _measure,
)
