"""Straight against curved edges, the distinction of Berman et al. (2014).

doi:10.1371/journal.pone.0114572. Edges are Canny's ridges of the gradient. One is straight where
the gradient keeps its direction along the tangent for long enough.
"""

import math

import numpy as np
from scipy import ndimage

from chromind.features.family import Family, Feature, Undefined, Values
from chromind.features.lin2024.basics import scaled
from chromind.features.picture import Picture, gray_image
from chromind.features.settings import MeasureSettings
from chromind.io.kernels import kernel

_SIDE_PX = 500  # of a square as large as the scaled picture, whatever its shape
_BLUR_PX = 2.0  # enough to smooth the stairs of a slanted line
_LEAST_SLOPE = 3.0  # grey levels a pixel after the blur, which a step of 16 levels reaches
_RUN_PX = 40
_MISSES_PX = 15  # each way, for crossings and for the wobble of a painted line
_LEAST_COSINE = math.cos(math.radians(5))


@kernel
def _edge_lengths(across: np.ndarray, down: np.ndarray, slopes: np.ndarray) -> tuple[float, float]:
    """The length of the straight edges, and of all edges."""
    height, width = slopes.shape
    straight = total = 0.0
    for y in range(1, height - 1):
        for x in range(1, width - 1):
            slope = slopes[y, x]
            if slope < _LEAST_SLOPE:
                continue
            cos, sin = across[y, x] / slope, down[y, x] / slope
            dx, dy = (1, 0) if abs(cos) > abs(sin) else (0, 1)
            if slope <= slopes[y - dy, x - dx] or slope < slopes[y + dy, x + dx]:
                continue
            run, steps, squares, turns, products = 0, 0.0, 0.0, 0.0, 0.0
            for way in (-1, 1):
                step = misses = 0
                while run < _RUN_PX and misses <= _MISSES_PX:
                    step += 1
                    row, column = int(y + way * step * cos + 0.5), int(x - way * step * sin + 0.5)
                    if not (0 <= row < height and 0 <= column < width):
                        break
                    there = slopes[row, column]
                    along = across[row, column] * cos + down[row, column] * sin
                    if there < _LEAST_SLOPE / 2 or abs(along) < _LEAST_COSINE * there:
                        misses += 1
                        continue
                    turn = (down[row, column] * cos - across[row, column] * sin) / along
                    run += 1
                    steps += way * step
                    squares += step * step
                    turns += turn
                    products += way * step * turn
            # The curvature is the slope of the direction against the distance along the edge.
            bent = abs(run * products - steps * turns) * _SIDE_PX > run * squares - steps**2
            length = 1 / max(abs(cos), abs(sin))  # a slanted edge has fewer pixels
            total += length
            straight += length * (run == _RUN_PX and not bent)
    return straight, total


def _measure(picture: Picture, _: MeasureSettings) -> Values | Undefined:
    image = picture.view(gray_image)
    gray = scaled(image, _SIDE_PX / math.sqrt(image.width * image.height))
    if min(gray.shape) < 3:
        return Undefined("the picture is too narrow")
    down, across = np.gradient(ndimage.gaussian_filter(gray, _BLUR_PX, output=np.float32))
    straight, total = _edge_lengths(across, down, np.sqrt(across**2 + down**2))
    return {
        "straight_edge_share": straight / total if total else Undefined("the picture has no edges"),
        "straight_edge_density": straight / gray.size,
        "curved_edge_density": (total - straight) / gray.size,
    }


FAMILY = Family(
    "straightness",
    [
        Feature(name, meaning, span, "after Berman et al. 2014")
        for name, meaning, span in (
            ("straight_edge_share", "Share of the edges' length that is straight", "0 to 1"),
            ("straight_edge_density", "Length of the straight edges for each pixel", "0 to 0.5"),
            ("curved_edge_density", "Length of all other edges for each pixel", "0 to 0.5"),
        )
    ],
    _measure,
)
