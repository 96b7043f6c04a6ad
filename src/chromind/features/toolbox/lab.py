"""CIELAB with the rounded constants that the Toolbox has from scikit-image.

They put greys a little off a* = b* = 0, which decides whole levels once the values are cut to
8 bits. So the exact conversion of `chromind.color` would give other results.
"""

import numpy as np

from chromind.color.spaces import srgb_to_linear
from chromind.io.kernels import kernel

_LINEAR = srgb_to_linear(np.arange(256) / 255)
_TO_RELATIVE_XYZ = np.array(
    [[0.412453, 0.357580, 0.180423], [0.212671, 0.715160, 0.072169], [0.019334, 0.119193, 0.950227]]
) / np.array([[0.95047], [1.0], [1.08883]])
_SLACK = 1e-10  # keeps white at 255, whichever way its cube root rounds


@kernel(error_model="numpy", fastmath={"contract"}, forceinline=True)
def _compressed(red: float, green: float, blue: float, axis: int) -> float:
    """CIELAB's f of X, Y or Z. Unlike the C library's cube root, this one runs in SIMD."""
    mix = _TO_RELATIVE_XYZ
    ratio = mix[axis, 0] * red + mix[axis, 1] * green + mix[axis, 2] * blue
    # A third of the exponent is within 4%; each of Halley's steps then triples the digits.
    single = np.float32(ratio)
    third = np.int32(np.float32(single.view(np.int32)) * np.float32(1 / 3))
    guess = np.int32(third + 709_921_077).view(np.float32)
    rough_cube = guess * guess * guess
    root = np.float64(guess * (rough_cube + single + single) / (rough_cube + rough_cube + single))
    cube = root * root * root
    root *= (cube + 2 * ratio) / (2 * cube + ratio)
    return root if ratio > 0.008856 else 7.787 * ratio + 16 / 116


@kernel(error_model="numpy")
def fill_lab(rgb: np.ndarray, lab: np.ndarray) -> None:
    """Convert 8-bit colours of shape (n, 3) into `lab`, of shape (3, n)."""
    first, second, third = lab[0], lab[1], lab[2]
    for i in range(len(first)):
        first[i], second[i], third[i] = _LINEAR[rgb[i, 0]], _LINEAR[rgb[i, 1]], _LINEAR[rgb[i, 2]]
    for i in range(len(first)):
        red, green, blue = first[i], second[i], third[i]
        x = _compressed(red, green, blue, 0)
        y = _compressed(red, green, blue, 1)
        z = _compressed(red, green, blue, 2)
        first[i], second[i], third[i] = 116 * y - 16, 500 * (x - y), 200 * (y - z)


@kernel
def _fill_levels(
    rgb: np.ndarray, left: int, rounding: float, lab: np.ndarray, levels: np.ndarray
) -> None:
    width = lab.shape[1]
    for y in range(len(rgb)):
        fill_lab(rgb[y][left : left + width], lab)
        for channel in range(len(levels)):
            scale, shift = (1.0, 128.0) if channel else (2.55, rounding)
            values, row = lab[channel], levels[channel, y]
            for x in range(width):
                row[x] = np.int32(values[x] * scale + shift)


def lab_levels(rgb: np.ndarray) -> np.ndarray:
    """Shape (3, height, width): 2.55 L* rounded, and a* + 128 and b* + 128 rounded down."""
    levels = np.empty((3, *rgb.shape[:2]), np.uint8)
    _fill_levels(rgb, 0, 0.5, np.empty((3, rgb.shape[1])), levels)
    return levels


def lightness_levels(rgb: np.ndarray, left: int, width: int) -> np.ndarray:
    """2.55 L* rounded down, for `width` columns from `left`."""
    levels = np.empty((1, len(rgb), width), np.uint8)
    _fill_levels(rgb, left, _SLACK, np.empty((3, width)), levels)
    return levels[0]
