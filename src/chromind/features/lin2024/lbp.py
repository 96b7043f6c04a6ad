"""Local texture: local binary patterns of eight points on a circle of radius 1."""

import numpy as np

from chromind.features.family import Family, Undefined, Values
from chromind.features.lin2024.basics import framed_gray, histogram_features, histogram_values
from chromind.features.lin2024.tone import tone_histogram
from chromind.features.picture import Picture
from chromind.features.settings import MeasureSettings
from chromind.io.kernels import kernel


@kernel(inline="always")
def _diagonal_reaches(beside: int, other: int, corner: int, center: int) -> np.bool:
    """Whether the point interpolated on a diagonal is at least the centre.

    It exceeds the centre by half of (√2 − 1)(beside + other − 2 centre) + (corner − centre). The
    fraction below is near enough to √2 − 1 to give the exact sign for 8-bit levels, in integers,
    so ties fall the same way on every processor.
    """
    return np.int32(13860 * (beside + other - 2 * center) + 33461 * (corner - center)) >= 0


@kernel
def pattern_codes(gray: np.ndarray) -> np.ndarray:
    """Each inner pixel's code. Bit 0 is the right neighbour, and bits run counter-clockwise."""
    codes = np.empty((gray.shape[0] - 2, gray.shape[1] - 2), np.uint8)
    for y in range(codes.shape[0]):
        above, row, below, out = gray[y], gray[y + 1], gray[y + 2], codes[y]
        for x in range(len(out)):
            center, left, right = np.int32(row[x + 1]), np.int32(row[x]), np.int32(row[x + 2])
            up, down = np.int32(above[x + 1]), np.int32(below[x + 1])
            out[x] = (
                (right >= center)
                | _diagonal_reaches(right, up, np.int32(above[x + 2]), center) << 1
                | (up >= center) << 2
                | _diagonal_reaches(up, left, np.int32(above[x]), center) << 3
                | (left >= center) << 4
                | _diagonal_reaches(left, down, np.int32(below[x]), center) << 5
                | (down >= center) << 6
                | _diagonal_reaches(down, right, np.int32(below[x + 2]), center) << 7
            )
    return codes


def _measure(picture: Picture, _: MeasureSettings) -> Values | Undefined:
    gray = picture.view(framed_gray)
    if min(gray.shape) < 3:
        return Undefined("the picture is too narrow")
    return histogram_values("lbp", tone_histogram(pattern_codes(gray)))


FAMILY = Family("lbp", tuple(histogram_features("lbp", "local binary patterns' codes")), _measure)
