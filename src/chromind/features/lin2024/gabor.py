"""Global texture: responses to a bank of even Gabor filters.

A filter's spectrum is three narrow Gaussians, so it is written down directly, and only the few
columns that it touches go through the first pass of the inverse transform.
"""

import itertools
import math
from collections.abc import Iterator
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
_REACH = math.sqrt(_CUTOFF / _SPREAD)  # in cycles a pixel, along the stripes' normal

_STATISTICS = {
    "mean": ("Mean strength of stripes", "0 to about 160"),
    "variance": ("Variance over the picture of the strength of stripes", "0 or more"),
    "energy": ("Concentration on a few values of the strength of stripes", "1/256 to 1"),
}


def _bank(settings: MeasureSettings) -> list[tuple[float, float]]:
    return list(itertools.product(settings.gabor_wavelengths_px, settings.gabor_angles_deg))


def gabor_responses(gray: np.ndarray, settings: MeasureSettings) -> Iterator[np.ndarray]:
    """The signed response in grey levels, for each wavelength and within it each angle."""
    for response in _with_margins(gray, settings):
        yield response[:, _MARGIN_PX : _MARGIN_PX + gray.shape[1]]


def _with_margins(gray: np.ndarray, settings: MeasureSettings) -> Iterator[np.ndarray]:
    rows, columns = (_fast_length(side + 2 * _MARGIN_PX) for side in gray.shape)
    spectrum = _half_spectrum(gray, _MARGIN_PX, (rows, columns))
    fy, fx = np.arange(rows) / rows, np.arange(spectrum.shape[1]) / columns
    halfway = np.zeros_like(spectrum)
    for wavelength, angle in _bank(settings):
        frequency, cos, sin = _carrier(wavelength, angle)
        reach = _REACH * math.hypot(cos, ASPECT * sin)
        first = max(0, int((abs(frequency * cos) - reach) * columns))
        passed = slice(first, int((abs(frequency * cos) + reach) * columns) + 1)
        band = _filtered(spectrum, first, fy, fx[passed], frequency, cos, sin)
        fft.ifft(band, axis=0, norm="ortho", out=halfway[:, passed])
        yield fft.irfft(halfway[_MARGIN_PX : _MARGIN_PX + len(gray)], columns, norm="ortho")
        halfway[:, passed] = 0


def gabor_envelopes(gray: np.ndarray, settings: MeasureSettings, step: int) -> Iterator[np.ndarray]:
    """The amplitude of each response, in the middle of each block of `step` pixels a side.

    It is the modulus of the analytic signal, which varies slowly, so a small window of the
    spectrum round the stripes' frequency gives it.
    """
    skipped = -(-_MARGIN_PX // step)
    height, width = (-(-side // step) for side in gray.shape)
    sizes = [_fast_length(side + 2 * skipped) for side in (height, width)]
    rows, columns = (step * size for size in sizes)
    half = _half_spectrum(gray, skipped * step - step // 2, (rows, columns))
    twins = np.roll(half[::-1, (columns - 1) // 2 : 0 : -1], 1, axis=0).conj()
    spectrum = np.hstack([half, twins])
    for wavelength, angle in _bank(settings):
        frequency, cos, sin = _carrier(wavelength, angle)
        y, x = (
            np.arange(size) + round(frequency * part * step * size) - size // 2
            for size, part in zip(sizes, (sin, cos), strict=True)
        )
        window = spectrum.take(y, 0, mode="wrap").take(x, 1, mode="wrap")
        band = _filtered(window, 0, y / rows, x / columns, frequency, cos, sin)
        band[(y * sin / rows)[:, None] <= -x * cos / columns] = 0  # the negative frequencies
        signal = fft.ifft(fft.ifft(band, axis=0, norm="ortho")[skipped:][:height], norm="ortho")
        yield np.abs(signal[:, skipped : skipped + width]) * (2 / step)


def _carrier(wavelength: float, angle_deg: float) -> tuple[float, float, float]:
    """The stripes' frequency, cosine and sine. Rows run down, so angles turn the other way."""
    return 1 / wavelength, math.cos(math.radians(angle_deg)), -math.sin(math.radians(angle_deg))


def _half_spectrum(gray: np.ndarray, margin: int, shape: tuple[int, int]) -> np.ndarray:
    """Of the picture mirrored outwards to `shape`, with `margin` pixels above and to the left."""
    margins = [
        (margin, whole - side - margin) for whole, side in zip(shape, gray.shape, strict=True)
    ]
    # Without a `norm`, NumPy's forward transform works in double precision.
    return fft.rfft2(np.pad(gray, margins, "reflect") - np.float32(gray.mean()), norm="ortho")


def _fast_length(least: int) -> int:
    """The next length whose only factors are 2, 3 and 5."""
    return next(length for length in itertools.count(least) if 30**10 % length == 0)


@kernel(fastmath={"contract"})
def _filtered(
    spectrum: np.ndarray,
    first: int,
    fy: np.ndarray,
    fx: np.ndarray,
    frequency: float,
    cos: float,
    sin: float,
) -> np.ndarray:
    """The columns of a spectrum from `first` on, whose frequencies are `fx`, times the filter."""
    band = np.zeros((len(fy), len(fx)), np.complex64)
    dx, factors = np.empty(len(fx)), np.empty(len(fx), np.float32)

    # Taking away some of the envelope itself leaves a filter that ignores even brightness.
    leak = math.exp(-_SPREAD * frequency**2)
    alias_x, alias_y = _wrapped(2 * frequency * cos), _wrapped(2 * frequency * sin)
    gain = 1 + math.exp(-_falloff(alias_x, alias_y, cos, sin)) - 2 * leak**2
    reach_y = _REACH * math.hypot(sin, ASPECT * cos)
    for center, weight in ((frequency, 1.0), (-frequency, 1.0), (0.0, -2 * leak)):
        for column in range(len(fx)):
            dx[column] = _wrapped(fx[column] - center * cos)
        for row in range(len(fy)):
            dy = _wrapped(fy[row] - center * sin)
            if abs(dy) > reach_y or abs(weight) < 1e-9:
                continue
            for column in range(len(fx)):
                factors[column] = weight / gain * _decay(_falloff(dx[column], dy, cos, sin))
            source, target = spectrum[row][first:], band[row]
            for column in range(len(fx)):
                value, factor = source[column], factors[column]
                target[column] += np.complex64(complex(factor * value.real, factor * value.imag))
    return band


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
