"""What the Toolbox's families share."""

import numpy as np

from chromind.features.family import Undefined

SOURCE = "Redies et al. 2025"
FLAT = Undefined("the picture is flat")

_TINY = 1e-35  # which single precision can hold


def too_small(side_px: int) -> Undefined:
    """For a value that needs both sides to be this long."""
    return Undefined(f"a side is under {side_px} px")


def entropy_bits(weights: np.ndarray) -> np.ndarray:
    """Shannon entropy along the first axis; 0 where all weights are 0."""
    shares = weights / np.maximum(weights.sum(axis=0), _TINY)
    return 0.0 - np.einsum("i...,i...", shares, np.log2(shares + _TINY))


def fit_line(x: np.ndarray, y: np.ndarray) -> tuple[float, np.ndarray]:
    """The slope and the residuals of the least-squares line."""
    x, y = x - x.mean(), y - y.mean()
    slope = float(x @ y / (x @ x))
    return slope, y - slope * x


def power_of_two_within(length: int) -> int:
    """The largest power of two that is no larger than `length`."""
    return 1 << (length.bit_length() - 1)
