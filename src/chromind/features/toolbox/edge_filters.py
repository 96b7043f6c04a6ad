"""The strongest edges of a grey picture, by the bank of odd Gabor filters of Redies et al."""

import math
from functools import cache

import numpy as np

from chromind.io.kernels import kernel

ORIENTATIONS = 24

_STRONGEST = 10_000
_REACH_PX = 7  # further out, the filters round to zero
_UNITS = 10_000  # weights have four decimals
_TIED = -1


@cache
def _filters() -> np.ndarray:
    """Odd Gabor filters for half a turn, mirrored for convolution. The rest are their negatives."""
    wavelength, octaves = 8, 4
    sigma = wavelength / math.pi * math.sqrt(math.log(2) / 2) * (2**octaves + 1) / (2**octaves - 1)
    y, x = np.mgrid[-_REACH_PX : _REACH_PX + 1, -_REACH_PX : _REACH_PX + 1]
    angles = np.arange(ORIENTATIONS // 2)[:, None, None] * math.tau / ORIENTATIONS
    envelope = np.exp(-(x**2 + y**2) / (2 * sigma**2)).round(4)
    wave = np.sin(math.tau / wavelength * (x * np.sin(angles) + y * np.cos(angles)))
    return (envelope * wave).round(4).reshape(len(angles), -1)


@kernel
def _fill_strongest(
    padded: np.ndarray,
    taps: np.ndarray,
    weights: np.ndarray,
    differences: np.ndarray,
    responses: np.ndarray,
    strengths: np.ndarray,
    orientations: np.ndarray,
) -> None:
    """For each pixel, the strongest response and which filter gave it, unless two did.

    The filters are odd, so each weight applies to the difference of two opposite pixels. In whole
    `_UNITS`, no sum passes 2²⁴, so single precision is exact.
    """
    for y in range(len(strengths)):
        for tap in range(len(taps)):
            down, right = taps[tap, 0], taps[tap, 1]
            one = padded[y + down][right:]
            other = padded[y + 2 * _REACH_PX - down][2 * _REACH_PX - right :]
            difference = differences[tap]
            for x in range(len(difference)):
                difference[x] = one[x] - other[x]
        np.dot(weights, differences, responses)
        best, winners = strengths[y], orientations[y]
        for orientation in range(len(responses)):
            response = responses[orientation]
            for x in range(len(response)):
                strength, before = abs(response[x]), best[x]
                signed = orientation + (response[x] < 0) * (ORIENTATIONS // 2)
                winner = _TIED if strength == before else winners[x]
                winners[x] = signed if strength > before else winner
                best[x] = max(strength, before)


def _rounded_responses(padded: np.ndarray, y: np.ndarray, x: np.ndarray) -> np.ndarray:
    """Every filter's response at some pixels, with the terms added one by one in reading order."""
    side, filters = 2 * _REACH_PX + 1, _filters()
    windows = np.lib.stride_tricks.sliding_window_view(padded, (side, side))[y, x]
    levels = windows.reshape(len(y), -1).T.astype(float, order="C")
    sums = np.zeros((len(filters), len(y)))
    _add_terms(filters, levels, sums)
    return np.r_[sums, -sums]


@kernel
def _add_terms(filters: np.ndarray, levels: np.ndarray, sums: np.ndarray) -> None:
    for tap in range(len(levels)):
        for orientation in range(len(filters)):
            weight, row, total = filters[orientation, tap], levels[tap], sums[orientation]
            for pixel in range(len(row)):
                total[pixel] += weight * row[pixel]


def strongest_edges(gray: np.ndarray) -> tuple[float, np.ndarray, np.ndarray, np.ndarray]:
    """The mean strength of all pixels; the strongest ones' flat places, strengths, orientations."""
    padded = np.pad(gray, _REACH_PX, mode="symmetric")
    filters = _filters()
    taps = np.flatnonzero(filters[:, : filters.shape[1] // 2].any(axis=0))
    weights = np.rint(_UNITS * filters[:, taps]).astype(np.float32, order="C")
    exact, winners = np.zeros(gray.shape, np.float32), np.zeros(gray.shape, np.int32)
    _fill_strongest(
        padded.astype(np.float32),
        np.column_stack(np.divmod(taps, 2 * _REACH_PX + 1)),
        weights,
        np.empty((len(taps), gray.shape[1]), np.float32),
        np.empty((len(weights), gray.shape[1]), np.float32),
        exact,
        winners,
    )
    cutoff = np.partition(exact, -_STRONGEST, axis=None)[-_STRONGEST]
    places = np.flatnonzero(exact >= max(cutoff, 1))
    strengths, orientations = exact.ravel()[places].astype(float), winners.ravel()[places]

    # In drawings many responses are equal, and the Toolbox lets rounding error pick among them.
    tied = np.flatnonzero((strengths == cutoff) | (orientations == _TIED))
    strengths /= _UNITS
    for some in np.split(tied, range(256, len(tied), 256)) if len(tied) else ():
        responses = _rounded_responses(padded, *np.divmod(places[some], gray.shape[1]))
        strengths[some], orientations[some] = responses.max(axis=0), responses.argmax(axis=0)
    kept = strengths >= (np.partition(strengths, -_STRONGEST)[-_STRONGEST] if cutoff else 0)
    return exact.mean(dtype=float) / _UNITS, places[kept], strengths[kept], orientations[kept]
