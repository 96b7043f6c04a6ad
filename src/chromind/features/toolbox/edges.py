"""Edge density and the entropy of edge orientations, after Redies, Brachmann and Wagemans (2017).

doi:10.1016/j.visres.2017.02.004
"""

import math
from functools import cache

import numpy as np

from chromind.features.family import Family, Feature, Undefined, Values
from chromind.features.lanczos import lanczos
from chromind.features.picture import Picture, gray_image
from chromind.features.settings import MeasureSettings
from chromind.features.toolbox.basics import FLAT, entropy_bits
from chromind.features.toolbox.edge_filters import ORIENTATIONS, strongest_edges
from chromind.io.kernels import kernel

_AREA_PX = 120_000
_DIRECTIONS = 2 * ORIENTATIONS
_NEAREST_PX, _FARTHEST_PX = 20, 239
_DISTANCES = _FARTHEST_PX - _NEAREST_PX + 1
_SLOTS = 256  # for each direction: its distances, then spare slots for the pairs that don't count


@cache
def _near_cells(turned: bool) -> np.ndarray:
    """The cell, by direction and distance, of each step up to the farthest; -1 if it has none."""
    y, x = np.mgrid[-_FARTHEST_PX : _FARTHEST_PX + 1, -_FARTHEST_PX : _FARTHEST_PX + 1]
    distance = np.rint(np.sqrt(x**2 + y**2)) - _NEAREST_PX
    angle = np.arctan2(x, y) if turned else np.arctan2(y, x)
    direction = np.rint(angle / math.tau * _DIRECTIONS) % _DIRECTIONS
    counted = (distance >= 0) & (distance < _DISTANCES)
    return np.where(counted, direction * _SLOTS + distance, -1).astype(np.int16)


def _cells_of_steps(height: int, width: int, turned: bool) -> np.ndarray:
    """The cell of each step from one pixel to another, with no step at all in the middle."""
    # Many spare slots, as each addition to one slot would have to wait for the one before.
    spare = (_DISTANCES + np.arange(2 * width - 1) % (_SLOTS - _DISTANCES)).astype(np.int16)
    cells = np.tile(spare, (2 * height - 1, 1))
    rows, columns = min(height - 1, _FARTHEST_PX), min(width - 1, _FARTHEST_PX)

    def middle(table: np.ndarray) -> np.ndarray:
        y, x = table.shape[0] // 2, table.shape[1] // 2
        return table[y - rows : y + rows + 1, x - columns : x + columns + 1]

    near = middle(_near_cells(turned))
    np.copyto(middle(cells), near, where=near >= 0)
    return cells.view(np.uint16).ravel()


@kernel
def _add_pairs(
    places: np.ndarray,
    strengths: np.ndarray,
    starts: np.ndarray,
    reach: int,
    cells: np.ndarray,
    totals: np.ndarray,
) -> None:
    """Add up each pair once. Edges come grouped by orientation, so one small table is in use.

    They go four at a time, which lets the processor overlap the additions. Within a group they
    are in reading order, so those whose places are further apart than `reach` can be passed over.
    """
    middle = len(cells) // 2
    for first in range(ORIENTATIONS):
        for second in range(first, ORIENTATIONS):
            table = totals[second - first][2 * first * _SLOTS :]
            low = high = starts[second]
            for i in range(starts[first], starts[first + 1], 4):
                while high < starts[second + 1] and places[high] <= places[i + 3] + reach:
                    high += 1
                while low < high and places[low] + reach < places[i]:
                    low += 1
                from_a, from_b = cells[middle - places[i] :], cells[middle - places[i + 1] :]
                from_c, from_d = cells[middle - places[i + 2] :], cells[middle - places[i + 3] :]
                a, b, c, d = strengths[i], strengths[i + 1], strengths[i + 2], strengths[i + 3]
                for j in range(np.uint64(max(low, i + 4)), np.uint64(high)):
                    place, strength = places[j], strengths[j]
                    cell_a, cell_b = from_a[place], from_b[place]
                    cell_c, cell_d = from_c[place], from_d[place]
                    table[cell_a] += a * strength
                    table[cell_b] += b * strength
                    table[cell_c] += c * strength
                    table[cell_d] += d * strength
        for i in range(starts[first], starts[first + 1]):  # the pairs within each four
            for other in range(i + 1, i // 4 * 4 + 4):
                cell = cells[middle - places[i] + places[other]]
                totals[0, 2 * first * _SLOTS + cell] += strengths[i] * strengths[other]


def _pair_histograms(
    shape: tuple[int, ...], places: np.ndarray, strengths: np.ndarray, orientations: np.ndarray
) -> np.ndarray:
    """Summed products of strengths, by relative orientation, relative direction and distance."""
    (height, width), (y, x) = shape, np.divmod(places, shape[1])
    turned = width > height  # read along the longer side, more pairs are out of reach
    if turned:
        height, width, y, x = width, height, x, y
    stride = 2 * width - 1
    places = y * stride + x
    order = np.argsort(orientations * np.int64(height * stride) + places)
    places, strengths = places[order].astype(np.uint32), strengths[order].astype(np.float32)
    sizes = np.bincount(orientations, minlength=ORIENTATIONS)
    fillers = np.repeat(np.cumsum(sizes), -sizes % 4)  # edges of no strength complete the fours
    totals = np.zeros((ORIENTATIONS, 2, _DIRECTIONS, _SLOTS), np.float32)  # two turns: no modulo
    _add_pairs(
        np.insert(places, fillers, places[fillers - 1]),
        np.insert(strengths, fillers, 0),
        np.r_[0, np.cumsum(sizes + -sizes % 4)],
        _FARTHEST_PX * stride + width,
        _cells_of_steps(height, width, turned),
        totals.reshape(ORIENTATIONS, -1),
    )
    forward = totals[:, 0, :, :_DISTANCES] + totals[:, 1, :, :_DISTANCES]
    both = forward.copy()
    for turn, table in enumerate(forward):  # the same pairs, seen from their other end
        both[-turn] += np.roll(table, _DIRECTIONS // 2 + 2 * turn, axis=0)
    return both


def _second_order_entropy(histograms: np.ndarray) -> float | Undefined:
    """The mean over distances of the mean over directions, leaving out what is nearly empty."""
    filled = histograms.sum(axis=0) + 1e-5 > 1
    if not filled.any():
        return Undefined("the picture has too few edges")
    entropies = entropy_bits(histograms) * filled
    directions = filled.sum(axis=0)
    return float(np.mean(entropies.sum(axis=0)[directions > 0] / directions[directions > 0]))


def _measure(picture: Picture, _: MeasureSettings) -> Values | Undefined:
    gray = picture.view(gray_image)
    scale = math.sqrt(_AREA_PX / (gray.width * gray.height))
    size = int(gray.width * scale), int(gray.height * scale)
    if not min(size):
        return Undefined("the picture is too narrow for its length")
    density, places, strengths, orientations = strongest_edges(lanczos(gray, *size))
    if not density:
        return {"edge_entropy_first": FLAT, "edge_entropy_second": FLAT, "edge_density": 0.0}
    histograms = _pair_histograms(size[::-1], places, strengths, orientations)
    return {
        "edge_entropy_first": float(entropy_bits(np.bincount(orientations, strengths))),
        "edge_entropy_second": _second_order_entropy(histograms),
        "edge_density": density,
    }


_SOURCE = "Redies et al. 2017"
FAMILY = Family(
    "edges",
    (
        Feature(
            "edge_entropy_first",
            "How evenly the strong edges are spread over all orientations",
            "0 to 4.585 bits",
            _SOURCE,
        ),
        Feature(
            "edge_entropy_second",
            "How little one edge's orientation tells of the others'; low if many are parallel",
            "0 to 4.585 bits",
            _SOURCE,
        ),
        Feature("edge_density", "Mean strength of the edges over all pixels", "0 or more", _SOURCE),
    ),
    _measure,
)
