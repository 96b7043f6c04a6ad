"""Lanczos scaling of grey levels, equal to Pillow 13's in every pixel, but a row at a time."""

import math
from functools import lru_cache

import numpy as np
from PIL import Image

from chromind.io.kernels import kernel

_LOBES = 3
_BITS = 22  # of the weights, which leaves room for 8-bit levels and their overshoot


@lru_cache(maxsize=16)
def _taps(length: int, new_length: int) -> tuple[np.ndarray, np.ndarray]:
    """For each new row, the old rows that it draws on, and their weights in fixed point."""
    scale = length / new_length
    width = max(scale, 1.0)
    centers = (np.arange(new_length)[:, None] + 0.5) * scale
    first = np.maximum((centers - _LOBES * width + 0.5).astype(int), 0)
    rows = first + np.arange(2 * math.ceil(_LOBES * width))
    x = (rows - centers + 0.5) * (1 / width)
    weights = np.sinc(x) * np.sinc(x / _LOBES) * ((np.abs(x) < _LOBES) & (rows < length))
    weights /= weights.sum(axis=1, keepdims=True)
    return np.minimum(rows, length - 1), np.rint(weights * 2**_BITS).astype(np.int32)


@kernel
def _blend_rows(
    gray: np.ndarray, rows: np.ndarray, weights: np.ndarray, sums: np.ndarray, scaled: np.ndarray
) -> None:
    for y in range(len(rows)):
        for x in range(len(sums)):
            sums[x] = 1 << (_BITS - 1)
        for tap in range(0, rows.shape[1], 2):
            first, second = gray[rows[y, tap]], gray[rows[y, tap + 1]]
            a, b = weights[y, tap], weights[y, tap + 1]
            for x in range(len(sums)):
                sums[x] += a * first[x] + b * second[x]
        row = scaled[y]
        for x in range(len(sums)):
            row[x] = min(max(sums[x] >> _BITS, 0), 255)


def _to_height(gray: Image.Image, height: int) -> Image.Image:
    if height == gray.height:
        return gray
    scaled, sums = np.empty((height, gray.width), np.uint8), np.empty(gray.width, np.int32)
    _blend_rows(np.asarray(gray), *_taps(gray.height, height), sums, scaled)
    return Image.fromarray(scaled)


def lanczos(gray: Image.Image, width: int, height: int) -> np.ndarray:
    """The levels of a grey image at a new size."""
    turn = Image.Transpose.TRANSPOSE
    # Each pass rounds, so their order matters. This is Pillow's choice.
    if gray.height - height > max(2 * (gray.width - width), 0):
        gray = _to_height(gray, height)
    gray = _to_height(gray.transpose(turn), width).transpose(turn)
    return np.asarray(_to_height(gray, height))
