"""Edge density and the entropy of edge orientations, after Redies, Brachmann and Wagemans (2017).

doi:10.1016/j.visres.2017.02.004
"""

import math
from functools import cache

import numpy as np
from PIL import Image

from chromind.features.family import Family, Feature, Undefined, Values
from chromind.features.picture import Picture, gray_image
from chromind.features.settings import MeasureSettings
from chromind.features.toolbox.basics import FLAT, entropy_bits
from chromind.io.kernels import kernel

_AREA_PX = 120_000
_STRONGEST = 10_000
_ORIENTATIONS = 24
_DIRECTIONS = 2 * _ORIENTATIONS
_NEAREST_PX, _FARTHEST_PX = 20, 239
_DISTANCES = _FARTHEST_PX - _NEAREST_PX + 1
_SLOTS = 256  # for each direction: its distances, then spare slots for the pairs that don't count
_REACH_PX = 7  # further out, the filters round to zero
_LEAST_RESPONSE = 5e-5  # weights have four decimals, so anything weaker is rounding error
_RUN_PX = 1024


@cache
def _filters() -> np.ndarray:
    """Odd Gabor filters for half a turn, mirrored for convolution. The rest are their negatives."""
    wavelength, octaves = 8, 4
    sigma = wavelength / math.pi * math.sqrt(math.log(2) / 2) * (2**octaves + 1) / (2**octaves - 1)
    y, x = np.mgrid[-_REACH_PX : _REACH_PX + 1, -_REACH_PX : _REACH_PX + 1]
    angles = np.arange(_ORIENTATIONS // 2)[:, None, None] * math.tau / _ORIENTATIONS
    envelope = np.exp(-(x**2 + y**2) / (2 * sigma**2)).round(4)
    wave = np.sin(math.tau / wavelength * (x * np.sin(angles) + y * np.cos(angles)))
    return (envelope * wave).round(4)


@kernel
def _keep_stronger(
    levels: np.ndarray,
    offsets: np.ndarray,
    weights: np.ndarray,
    orientation: int,
    sums: np.ndarray,
    strengths: np.ndarray,
    orientations: np.ndarray,
) -> None:
    """Apply one filter, and note where it or its negative beats the filters before it.

    In drawings many responses are equal but for rounding, which then picks the edges. So the
    terms are added one by one in reading order, as the Toolbox adds them.
    """
    for start in range(0, len(strengths), len(sums)):
        count = min(len(sums), len(strengths) - start)
        for x in range(count):
            sums[x] = 0
        for tap in range(0, len(offsets), 4):
            a, b = levels[start + offsets[tap] :], levels[start + offsets[tap + 1] :]
            c, d = levels[start + offsets[tap + 2] :], levels[start + offsets[tap + 3] :]
            wa, wb, wc, wd = weights[tap], weights[tap + 1], weights[tap + 2], weights[tap + 3]
            for x in range(count):
                sums[x] = sums[x] + wa * a[x] + wb * b[x] + wc * c[x] + wd * d[x]
        best, winners = strengths[start:], orientations[start:]
        for x in range(count):
            strength = abs(sums[x])
            signed = orientation + (sums[x] < 0) * (_ORIENTATIONS // 2)
            wins = (strength > best[x]) | ((strength == best[x]) & (signed < winners[x]))
            winners[x] = signed if wins else winners[x]
            best[x] = max(strength, best[x])


def _strongest_responses(gray: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each pixel, the strongest response of any filter, and which filter gave it."""
    height, width = gray.shape
    padded = np.pad(gray, _REACH_PX, mode="symmetric").astype(float)
    stride = padded.shape[1]
    strengths, orientations = np.zeros((height, stride)), np.zeros((height, stride), np.int64)
    used = slice(strengths.size - 2 * _REACH_PX)  # the rows are filtered as one long line
    for orientation, weights in enumerate(_filters()):
        # Taps go four at a time; the first corner, whose weight is zero, fills the last group.
        taps = np.flatnonzero(weights)
        rows, columns = np.divmod(np.append(taps, np.zeros(-len(taps) % 4, int)), len(weights))
        _keep_stronger(
            padded.ravel(),
            rows * stride + columns,
            weights[rows, columns],
            orientation,
            np.empty(_RUN_PX),
            strengths.ravel()[used],
            orientations.ravel()[used],
        )
    strengths[strengths < _LEAST_RESPONSE] = 0
    return strengths[:, :width], orientations[:, :width]


@cache
def _near_cells() -> np.ndarray:
    """The cell, by direction and distance, of each step up to the farthest; -1 if it has none."""
    y, x = np.mgrid[-_FARTHEST_PX : _FARTHEST_PX + 1, -_FARTHEST_PX : _FARTHEST_PX + 1]
    distance = np.rint(np.sqrt(x**2 + y**2)) - _NEAREST_PX
    direction = np.rint(np.arctan2(y, x) / math.tau * _DIRECTIONS) % _DIRECTIONS
    counted = (distance >= 0) & (distance < _DISTANCES)
    return np.where(counted, direction * _SLOTS + distance, -1).astype(np.int16)


def _cells_of_steps(height: int, width: int) -> np.ndarray:
    """The cell of each step from one pixel to another, with no step at all in the middle."""
    # Many spare slots, as each addition to one slot would have to wait for the one before.
    spare = (_DISTANCES + np.arange(2 * width - 1) % (_SLOTS - _DISTANCES)).astype(np.int16)
    cells = np.tile(spare, (2 * height - 1, 1))
    rows, columns = min(height - 1, _FARTHEST_PX), min(width - 1, _FARTHEST_PX)

    def middle(table: np.ndarray) -> np.ndarray:
        y, x = table.shape[0] // 2, table.shape[1] // 2
        return table[y - rows : y + rows + 1, x - columns : x + columns + 1]

    near = middle(_near_cells())
    np.copyto(middle(cells), near, where=near >= 0)
    return cells.view(np.uint16).ravel()


@kernel
def _add_pairs(
    places: np.ndarray,
    strengths: np.ndarray,
    starts: np.ndarray,
    cells: np.ndarray,
    totals: np.ndarray,
) -> None:
    """Add up each pair once. Edges come grouped by orientation, so one small table is in use.

    They go four at a time, which lets the processor overlap the additions.
    """
    middle = len(cells) // 2
    for first in range(_ORIENTATIONS):
        for second in range(first, _ORIENTATIONS):
            table, end = totals[second - first][2 * first * _SLOTS :], starts[second + 1]
            for i in range(starts[first], starts[first + 1], 4):
                from_a, from_b = cells[middle - places[i] :], cells[middle - places[i + 1] :]
                from_c, from_d = cells[middle - places[i + 2] :], cells[middle - places[i + 3] :]
                a, b, c, d = strengths[i], strengths[i + 1], strengths[i + 2], strengths[i + 3]
                for j in range(np.uint64(max(starts[second], i + 4)), np.uint64(end)):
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
    strengths: np.ndarray, orientations: np.ndarray, kept: np.ndarray
) -> np.ndarray:
    """Summed products of strengths, by relative orientation, relative direction and distance."""
    height, width = kept.shape
    y, x = np.nonzero(kept)
    order = np.argsort(orientations[y, x].astype(np.uint8), kind="stable")
    y, x = y[order], x[order]
    sizes = np.bincount(orientations[y, x], minlength=_ORIENTATIONS)
    fillers = np.repeat(np.cumsum(sizes), -sizes % 4)  # edges of no strength complete the fours
    totals = np.zeros((_ORIENTATIONS, 2, _DIRECTIONS, _SLOTS))  # two turns spare a modulo a pair
    _add_pairs(
        np.insert(y * (2 * width - 1) + x, fillers, 0).astype(np.uint32),
        np.insert(strengths[y, x], fillers, 0),
        np.r_[0, np.cumsum(sizes + -sizes % 4)],
        _cells_of_steps(height, width),
        totals.reshape(_ORIENTATIONS, -1),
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
    strengths, orientations = _strongest_responses(
        np.asarray(gray.resize(size, Image.Resampling.LANCZOS))
    )
    if not strengths.any():
        return {"edge_entropy_first": FLAT, "edge_entropy_second": FLAT, "edge_density": 0.0}
    cutoff = np.partition(strengths, -_STRONGEST, axis=None)[-_STRONGEST]
    kept = strengths >= max(cutoff, _LEAST_RESPONSE)
    histograms = _pair_histograms(strengths, orientations, kept)
    return {
        "edge_entropy_first": float(entropy_bits(np.bincount(orientations[kept], strengths[kept]))),
        "edge_entropy_second": _second_order_entropy(histograms),
        "edge_density": strengths.mean(),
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
