"""Composition: how much of the picture is blank, by a quadtree."""

import numpy as np

from chromind.features.family import Family, Feature, Values
from chromind.features.lin2024.basics import SOURCE, framed_gray
from chromind.features.picture import Picture
from chromind.features.settings import MeasureSettings
from chromind.io.kernels import kernel

_DARK_GROUND_SHARE = 0.45


def blank_cells(gray: np.ndarray, min_cell_px: int) -> np.ndarray:
    """The quadtree's wholly blank leaves, as rows of top, left, bottom, right.

    Pixels darker than the mean are the blank ground if they are more than 45% of the picture;
    otherwise the rest are.
    """
    dark = gray < np.uint8(np.ceil(gray.mean()))
    blank = dark if np.count_nonzero(dark) > _DARK_GROUND_SHARE * dark.size else ~dark
    return _blank_leaves(blank, min_cell_px)


@kernel
def _blank_leaves(blank: np.ndarray, min_cell_px: int) -> np.ndarray:
    height, width = blank.shape
    above_left = np.zeros((height + 1, width + 1), np.int32)
    for y in range(height):
        in_row = 0
        for x in range(width):
            in_row += blank[y, x]
            above_left[y + 1, x + 1] = above_left[y, x + 1] + in_row

    leaves, found = np.empty((blank.size, 4), np.int32), 0
    cells = [(0, 0, height, width)]
    while cells:
        top, left, bottom, right = cells.pop()
        count = above_left[bottom, right] - above_left[top, right]
        count -= above_left[bottom, left] - above_left[top, left]
        if count and count == (bottom - top) * (right - left):
            leaves[found, 0], leaves[found, 1] = top, left
            leaves[found, 2], leaves[found, 3] = bottom, right
            found += 1
        elif count and max(bottom - top, right - left) > min_cell_px:
            # Each side is halved while it can be, so that a long picture's cells end as small.
            y = (top + bottom) // 2 if bottom - top > min_cell_px else bottom
            x = (left + right) // 2 if right - left > min_cell_px else right
            cells.append((top, left, y, x))
            cells.append((top, x, y, right))
            cells.append((y, left, bottom, x))
            cells.append((y, x, bottom, right))
    return leaves[:found]


def _measure(picture: Picture, settings: MeasureSettings) -> Values:
    gray = picture.view(framed_gray)
    top, left, bottom, right = blank_cells(gray, settings.min_cell_px).T
    return {"blank_space": float(((bottom - top) * (right - left)).sum() / gray.size)}


FAMILY = Family(
    "composition",
    [
        Feature(
            "blank_space", "Share of the picture in quadtree cells of bare ground", "0 to 1", SOURCE
        )
    ],
    _measure,
)
