"""Global texture: responses to a bank of even Gabor filters.

A filter's spectrum is three narrow Gaussians, so it is written down directly, and only the few
columns that it touches go through the first pass of the inverse transform.
"""

import itertools
import math
from collections.abc import Callable, Iterator
from functools import lru_cache

import numpy as np
from numpy import fft

from chromind.features.family import Family, Feature, Values
from chromind.features.lin2024.basics import SOURCE, concentration, framed_gray
from chromind.features.picture import Picture
from chromind.features.settings import MeasureSettings
from chromind.io.kernels import kernel

SIGMA_PX = 2 * math.pi
ASPECT = 0.5

_MARGIN_PX = 50  # four standard deviations of the envelope's long axis
_SPREAD = 2 * (math.pi * SIGMA_PX) ** 2  # the envelope's spectrum is exp(-_SPREAD f²)
_CUTOFF = 14.0  # exp(-14) is below single precision

_Rows = Callable[[float], np.ndarray] | None

_STATISTICS = {
    "mean": ("Mean strength of stripes", "0 to about 160"),
    "variance": ("Variance over the picture of the strength of stripes", "0 or more"),
    "energy": ("Concentration on a few values of the strength of stripes", "1/256 to 1"),
}


def _bank(settings: MeasureSettings) -> list[tuple[float, float]]:
    return list(itertools.product(settings.gabor_wavelengths_px, settings.gabor_angles_deg))


def gabor_responses(
    gray: np.ndarray, settings: MeasureSettings, rows_for: _Rows = None
) -> Iterator[np.ndarray]:
    """The signed response in grey levels, for each wavelength and within it each angle.

    `rows_for` is given the wavelength, and can pick the rows to compute.
    """
    for response in _with_margins(gray, settings, rows_for):
        yield response[:, _MARGIN_PX : _MARGIN_PX + gray.shape[1]]


def _with_margins(
    gray: np.ndarray, settings: MeasureSettings, rows_for: _Rows = None
) -> Iterator[np.ndarray]:
    height, width = gray.shape
    rows, columns = (_fast_length(side + 2 * _MARGIN_PX) for side in gray.shape)
    margins = [(_MARGIN_PX, rows - height - _MARGIN_PX), (_MARGIN_PX, columns - width - _MARGIN_PX)]
    # Without a `norm`, NumPy's forward transform works in double precision.
    spectrum = fft.rfft2(np.pad(gray, margins, "reflect") - np.float32(gray.mean()), norm="ortho")
    halfway = np.zeros_like(spectrum)
    for wavelength, angle in _bank(settings):
        first, band = _filtered_band(spectrum, columns, 1 / wavelength, math.radians(angle))
        touched = halfway[:, first : first + band.shape[1]]
        fft.ifft(band, axis=0, norm="ortho", out=touched)
        wanted = halfway[_MARGIN_PX : _MARGIN_PX + height]
        yield fft.irfft(wanted[rows_for(wavelength)] if rows_for else wanted, columns, norm="ortho")
        touched[:] = 0


def _fast_length(least: int) -> int:
    """The next length whose only factors are 2, 3 and 5."""
    return next(length for length in itertools.count(least) if 30**10 % length == 0)


@kernel(fastmath={"contract"})
def _filtered_band(
    spectrum: np.ndarray, columns: int, frequency: float, angle: float
) -> tuple[int, np.ndarray]:
    """The columns of the half spectrum that the filter passes, filtered, and the first's index."""
    rows = len(spectrum)
    cos, sin = math.cos(angle), -math.sin(angle)  # rows run down, so angles turn the other way
    reach = math.sqrt(_CUTOFF / _SPREAD)
    reach_x = reach * math.hypot(cos, ASPECT * sin)
    reach_y = reach * math.hypot(sin, ASPECT * cos)
    first = max(0, int((abs(frequency * cos) - reach_x) * columns))
    last = min(columns // 2, int((abs(frequency * cos) + reach_x) * columns))
    band = np.zeros((rows, last + 1 - first), np.complex64)
    fx, factors = np.empty(band.shape[1]), np.empty(band.shape[1], np.float32)

    # Taking away some of the envelope itself leaves a filter that ignores even brightness.
    leak = math.exp(-_SPREAD * frequency**2)
    alias_x, alias_y = _wrapped(2 * frequency * cos), _wrapped(2 * frequency * sin)
    gain = 1 + math.exp(-_falloff(alias_x, alias_y, cos, sin)) - 2 * leak**2
    for center, weight in ((frequency, 1.0), (-frequency, 1.0), (0.0, -2 * leak)):
        for column in range(len(fx)):
            fx[column] = _wrapped((first + column) / columns - center * cos)
        for row in range(rows):
            fy = _wrapped(row / rows - center * sin)
            if abs(fy) > reach_y or abs(weight) < 1e-9:
                continue
            for column in range(len(fx)):
                factors[column] = weight / gain * _decay(_falloff(fx[column], fy, cos, sin))
            source, target = spectrum[row][first:], band[row]
            for column in range(len(fx)):
                value, factor = source[column], factors[column]
                target[column] += np.complex64(complex(factor * value.real, factor * value.imag))
    return first, band


@kernel(inline="always")
def _decay(falloff: float) -> float:
    """exp(-falloff) up to the cutoff, as a power of its series. Unlike C's, it runs in SIMD."""
    x, value = -min(falloff, _CUTOFF) / 64, 1.0
    for order in range(7, 0, -1):
        value = 1 + value * x * (1 / order)
    return value**64 if falloff < _CUTOFF else 0.0


@kernel(inline="always")
def _wrapped(frequency: float) -> float:
    return frequency - np.rint(frequency)


@kernel(inline="always")
def _falloff(fx: float, fy: float, cos: float, sin: float) -> float:
    return _SPREAD * ((fx * cos + fy * sin) ** 2 + ((fy * cos - fx * sin) * (1 / ASPECT)) ** 2)


@kernel(fastmath=True)
def _summarize(response: np.ndarray, width: int) -> tuple[float, float, np.ndarray]:
    """The mean, the variance and the 8-bit histogram of the absolute response."""
    total = squares = 0.0
    strengths = np.empty(width, np.float32)
    levels = np.empty(width, np.uint8)
    counts = np.zeros((8, 256), np.int32)  # neighbours often share a bin, and would queue for it
    for y in range(len(response)):
        row = response[y][_MARGIN_PX : _MARGIN_PX + width]
        for x in range(len(row)):
            strengths[x] = abs(row[x])
        for x in range(len(row)):
            total += strengths[x]
            squares += strengths[x] * strengths[x]
            levels[x] = np.int32(min(strengths[x] + np.float32(0.5), np.float32(255)))
        for x in range(len(row)):
            counts[x & 7, levels[x]] += 1
    mean = total / (len(response) * width)
    return mean, max(0.0, squares / (len(response) * width) - mean * mean), counts


@lru_cache(maxsize=1024)
def _name(statistic: str, wavelength: float, angle: float) -> str:
    return f"gabor_{statistic}_{wavelength:g}px_{angle:g}"


@lru_cache
def _features(settings: MeasureSettings) -> list[Feature]:
    return [
        Feature(
            _name(statistic, wavelength, angle),
            f"{meaning} {wavelength:g} px apart, crossed at {angle:g}°",
            span,
            SOURCE,
            f"gabor_{statistic}",
        )
        for statistic, (meaning, span) in _STATISTICS.items()
        for wavelength, angle in _bank(settings)
    ]


def _measure(picture: Picture, settings: MeasureSettings) -> Values:
    values = {}
    gray = picture.view(framed_gray)
    responses = _with_margins(gray, settings)
    for (wavelength, angle), response in zip(_bank(settings), responses, strict=True):
        mean, variance, counts = _summarize(response, gray.shape[1])
        values[_name("mean", wavelength, angle)] = mean
        values[_name("variance", wavelength, angle)] = variance
        values[_name("energy", wavelength, angle)] = concentration(counts.sum(axis=0))
    return values


FAMILY = Family("gabor", _features, _measure)
