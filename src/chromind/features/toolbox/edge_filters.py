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
_RUN_PX = 512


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


@kernel(fastmath={"contract"})
def _apply(weights: np.ndarray, differences: np.ndarray, responses: np.ndarray) -> None:
    """A matrix product, two filters and four taps at a time."""
    for orientation in range(0, len(weights), 2):
        one, other = responses[orientation], responses[orientation + 1]
        for x in range(len(one)):
            one[x] = other[x] = 0
        for tap in range(0, len(differences), 4):
            a, b = differences[tap], differences[tap + 1]
            c, d = differences[tap + 2], differences[tap + 3]
            v, w = weights[orientation][tap:], weights[orientation + 1][tap:]
            va, vb, vc, vd, wa, wb, wc, wd = v[0], v[1], v[2], v[3], w[0], w[1], w[2], w[3]
            for x in range(len(one)):
                pa, pb, pc, pd = a[x], b[x], c[x], d[x]
                one[x] = one[x] + va * pa + vb * pb + vc * pc + vd * pd
                other[x] = other[x] + wa * pa + wb * pb + wc * pc + wd * pd


@kernel
def _fill_strongest(
    levels: np.ndarray,
    offsets: np.ndarray,
    weights: np.ndarray,
    scratch: np.ndarray,
    strengths: np.ndarray,
    orientations: np.ndarray,
) -> None:
    """For each pixel, the strongest response and which filter gave it, unless two did.

    The filters are odd, so each weight applies to the difference of two opposite pixels. In whole
    `_UNITS`, no sum passes 2²⁴, so single precision is exact.
    """
    differences, responses = scratch[: len(offsets)], scratch[len(offsets) :]
    for run in range(len(strengths)):
        for tap in range(len(offsets)):
            one = levels[run * _RUN_PX + offsets[tap, 0] :]
            other = levels[run * _RUN_PX + offsets[tap, 1] :]
            difference = differences[tap]
            for x in range(len(difference)):
                difference[x] = one[x] - other[x]
        _apply(weights, differences, responses)
        best, winners = strengths[run], orientations[run]
        for orientation in range(len(responses)):
            response = responses[orientation]
            for x in range(len(response)):
                strength, before = abs(response[x]), best[x]
                signed = orientation + (response[x] < 0) * (ORIENTATIONS // 2)
                winner = _TIED if strength == before else winners[x]
                winners[x] = signed if strength > before else winner
                best[x] = max(strength, before)


def _exact_responses(padded: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each inner pixel's strongest response in `_UNITS`, and its orientation, as flat arrays."""
    filters, stride = _filters(), padded.shape[1]
    taps = np.flatnonzero(filters[:, : filters.shape[1] // 2].any(axis=0))  # 88 of them
    rows, columns = np.divmod(np.c_[taps, filters.shape[1] - 1 - taps], 2 * _REACH_PX + 1)
    height, width = (length - 2 * _REACH_PX for length in padded.shape)
    shape = -(-height * stride // _RUN_PX), _RUN_PX  # the rows are filtered as one long line
    found = np.zeros(shape, np.float32), np.zeros(shape, np.int32)
    _fill_strongest(
        np.pad(padded.ravel(), (0, _RUN_PX + 2 * _REACH_PX)).astype(np.float32),
        rows * stride + columns,
        np.rint(_UNITS * filters[:, taps]).astype(np.float32, order="C"),
        np.empty((len(taps) + len(filters), _RUN_PX), np.float32),
        *found,
    )
    strengths, orientations = (
        values.ravel()[: height * stride].reshape(height, stride)[:, :width] for values in found
    )
    return strengths.ravel(), orientations.ravel()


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
    exact, winners = _exact_responses(padded)
    cutoff = np.partition(exact, -_STRONGEST)[-_STRONGEST]
    places = np.flatnonzero(exact >= max(cutoff, 1))
    strengths, orientations = exact[places].astype(float), winners[places]

    # In drawings many responses are equal, and the Toolbox lets rounding error pick among them.
    tied = np.flatnonzero((strengths == cutoff) | (orientations == _TIED))
    strengths /= _UNITS
    for start in range(0, len(tied), _RUN_PX):
        some = tied[start : start + _RUN_PX]
        responses = _rounded_responses(padded, *np.divmod(places[some], gray.shape[1]))
        strengths[some], orientations[some] = responses.max(axis=0), responses.argmax(axis=0)
    kept = strengths >= (np.partition(strengths, -_STRONGEST)[-_STRONGEST] if cutoff else 0)
    return exact.mean(dtype=float) / _UNITS, places[kept], strengths[kept], orientations[kept]
