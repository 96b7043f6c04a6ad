"""Scaling as scikit-image does it for the Toolbox: a Gaussian blur, then linear interpolation.

Both steps fold into one set of weights for each axis, so no full-size copy is made.
"""

import numpy as np

from chromind.io.kernels import kernel


def _taps(length: int, side: int) -> tuple[np.ndarray, np.ndarray]:
    """For each of `side` new pixels, the old pixels that it draws on, and their weights."""
    factor = length / side
    sigma = max(0, (factor - 1) / 2)
    reach = int(4 * sigma + 0.5)
    blur = np.exp(-0.5 * (np.arange(-reach, reach + 1) / (sigma or 1)) ** 2)
    blur /= blur.sum()
    before, fraction = np.divmod((np.arange(side)[:, None] + 0.5) * factor - 0.5, 1)
    weights = (1 - fraction) * np.r_[blur, 0] + fraction * np.r_[0, blur]
    period = max(2 * (length - 1), 1)  # the picture is mirrored about its outermost pixels
    places = (before.astype(int) + np.arange(-reach, reach + 2)) % period
    return np.minimum(places, period - places).astype(np.uint32), weights.astype(np.float32)


@kernel(fastmath={"contract"})
def _blend(
    rgb: np.ndarray,
    rows: np.ndarray,
    row_weights: np.ndarray,
    columns: np.ndarray,
    column_weights: np.ndarray,
    line: np.ndarray,
    scaled: np.ndarray,
) -> None:
    """`rgb` has a flat line for each row; `line` holds one blend of such rows."""
    samples = line.ravel()
    for y in range(len(rows)):
        for x in range(len(samples)):
            samples[x] = 0
        for tap in range(0, rows.shape[1], 2):
            first, second = rgb[rows[y, tap]], rgb[rows[y, tap + 1]]
            a, b = row_weights[y, tap], row_weights[y, tap + 1]
            for x in range(len(samples)):
                samples[x] += a * np.float32(first[x]) + b * np.float32(second[x])
        for x in range(len(columns)):
            red = green = blue = np.float32(0)
            for tap in range(columns.shape[1]):
                column, weight = columns[x, tap], column_weights[x, tap]
                red += weight * line[column, 0]
                green += weight * line[column, 1]
                blue += weight * line[column, 2]
            scaled[y, x, 0], scaled[y, x, 1], scaled[y, x, 2] = red, green, blue


def to_square(rgb: np.ndarray, side: int) -> np.ndarray:
    """An 8-bit picture stretched or squeezed to `side` px each way, in floating point."""
    height, width = rgb.shape[:2]
    if 8 * height < side < width:  # stretching a long ribbon first would multiply the work
        turned = np.ascontiguousarray(rgb.swapaxes(0, 1))
        turned.flags.writeable = False  # like a picture's pixels, so that the kernel compiles once
        return np.ascontiguousarray(to_square(turned, side).swapaxes(0, 1))
    line, scaled = np.empty((width, 3), np.float32), np.empty((side, side, 3), np.float32)
    _blend(rgb.reshape(height, -1), *_taps(height, side), *_taps(width, side), line, scaled)
    return scaled
