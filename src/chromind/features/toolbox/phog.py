"""Measures of the pyramid of histograms of oriented gradients, after Braun et al. (2013)."""

import numpy as np

from chromind.features.family import Family, Feature, Undefined, Values
from chromind.features.picture import Picture, rgb_levels
from chromind.features.settings import MeasureSettings
from chromind.features.toolbox.basics import FLAT, too_small
from chromind.features.toolbox.lab import lab_levels
from chromind.io.kernels import kernel

_BINS = 16
_GRID = 8  # cells a side, at the finest of the three levels
_STRIP_PX = 1_000_000
_BORDER_SLOPES = np.tan((np.arange(_BINS // 4) + 0.5) * 2 * np.pi / _BINS).astype(np.float32)


@kernel
def _steepest(lab: np.ndarray, before: int, after: int, scale: float, slopes: np.ndarray) -> None:
    """Along a run of pixels, the largest difference in any channel; in a tie, the rising one."""
    l0, a0, b0 = lab[0][before:], lab[1][before:], lab[2][before:]
    l1, a1, b1 = lab[0][after:], lab[1][after:], lab[2][after:]
    for x in range(len(slopes)):
        dl = np.float32(l1[x]) - np.float32(l0[x])
        da = np.float32(a1[x]) - np.float32(a0[x])
        db = np.float32(b1[x]) - np.float32(b0[x])
        rise, fall = max(dl, da, db), min(dl, da, db)
        slopes[x] = (fall if -fall > rise else rise) * np.float32(scale)


@kernel
def _add_gradients(
    lab: np.ndarray,
    rows: np.ndarray,
    row_cells: np.ndarray,
    column_cells: np.ndarray,
    across: np.ndarray,
    down: np.ndarray,
    slots: np.ndarray,
    totals: np.ndarray,
) -> None:
    """Add some rows of a strip to the histograms. `lab` has one flat line for each channel."""
    width = len(across)
    last_row = lab.shape[1] // width - 1
    for i in range(len(rows)):
        above, below, start = max(rows[i] - 1, 0), min(rows[i] + 1, last_row), rows[i] * width
        _steepest(lab, above * width, below * width, 1 / (below - above), down)
        _steepest(lab, start, start + 1, 1.0, across[:1])
        _steepest(lab, start, start + 2, 0.5, across[1:-1])
        _steepest(lab, start + width - 2, start + width - 1, 1.0, across[-1:])
        for x in range(width):
            dx, dy = across[x], down[x]
            sector = 0
            for border in range(_BINS // 4):
                sector += abs(dy) > _BORDER_SLOPES[border] * abs(dx)
            sector = _BINS // 2 - sector if dx < 0 else sector
            slots[x] = column_cells[x] * _BINS + ((-sector if dy < 0 else sector) & (_BINS - 1))
            across[x] = np.sqrt(dx * dx + dy * dy)
        histograms = totals[row_cells[i]]
        for x in range(width):
            histograms[slots[x]] += across[x]


def _cells_along(length: int) -> np.ndarray:
    borders = np.rint(np.arange(_GRID + 1) * length / _GRID).astype(int)
    return np.repeat(np.arange(_GRID, dtype=np.uint8), np.diff(borders))


def _finest_histograms(rgb: np.ndarray) -> np.ndarray:
    """Gradient strength by row of cells, column of cells and direction."""
    height, width = rgb.shape[:2]
    row_cells, column_cells = _cells_along(height), _cells_along(width)
    totals = np.zeros((_GRID, _GRID * _BINS))
    across, down = np.empty((2, width), np.float32)
    slots = np.empty(width, np.uint32)
    step = max(_STRIP_PX // width, 8)
    for top in range(0, height, step):
        above, cells = max(top - 1, 0), row_cells[top : top + step]
        lab = lab_levels(rgb[above : top + step + 1]).reshape(3, -1)
        rows = top - above + np.arange(len(cells))
        _add_gradients(lab, rows, cells, column_cells, across, down, slots, totals)
    return totals.reshape(_GRID, _GRID, _BINS)


def _level(finest: np.ndarray, side: int) -> tuple[np.ndarray, np.ndarray]:
    """For `side` cells a side: each one's strength, and its shares of that by direction."""
    merged = finest.reshape(side, _GRID // side, side, _GRID // side, _BINS).sum(axis=(1, 3))
    strengths = merged.sum(axis=2)
    shares = merged / np.where(strengths > 0, strengths, 1)[..., None]
    return strengths.ravel(), shares.reshape(-1, _BINS)


def _pyramid_values(finest: np.ndarray) -> Values:
    (whole_strength, whole_shares), *levels = (_level(finest, side) for side in (1, 2, 4, _GRID))
    similarities, filled_cells = [], 1
    for strengths, shares in levels:
        relative = strengths * len(strengths) / whole_strength
        overlap = np.minimum(shares, whole_shares).sum(axis=1)
        similarities.append(np.median(overlap * np.minimum(relative, 1) / np.maximum(relative, 1)))
        filled_cells += int(np.count_nonzero(strengths))
    return {
        "phog_self_similarity": float(np.mean(similarities)),
        "phog_anisotropy": levels[-1][1].std() / filled_cells,
    }


def _measure(picture: Picture, _: MeasureSettings) -> Values | Undefined:
    width, height = picture.image.size
    if min(width, height) < 2:
        return too_small(2)
    finest = _finest_histograms(picture.view(rgb_levels))
    values = {"phog_complexity": finest.sum() / (width * height)}
    if min(width, height) >= _GRID and finest.any():
        return {**values, **_pyramid_values(finest)}
    reason = too_small(_GRID) if finest.any() else FLAT
    return {**values, "phog_self_similarity": reason, "phog_anisotropy": reason}


_SOURCE = "Braun et al. 2013"
FAMILY = Family(
    "phog",
    (
        Feature(
            "phog_self_similarity",
            "How much the gradients in each part resemble those of the whole",
            "0 to 1",
            _SOURCE,
        ),
        Feature("phog_complexity", "Mean strength of the colour gradients", "0 to 361", _SOURCE),
        Feature(
            "phog_anisotropy",
            "How much some directions of gradient outweigh the others",
            "0 to 0.008",
            _SOURCE,
        ),
    ),
    _measure,
)
