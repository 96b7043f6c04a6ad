"""How fast the spectrum falls with frequency, in the conventions of three laboratories."""

import math

import numpy as np

from chromind.features.family import Family, Feature, Undefined, Values
from chromind.features.lanczos import lanczos
from chromind.features.picture import Picture, gray_image, gray_levels, rgb_levels
from chromind.features.settings import MeasureSettings
from chromind.features.toolbox.basics import fit_line, power_of_two_within, too_small
from chromind.features.toolbox.lab import lightness_levels
from chromind.io.kernels import kernel

_BLOCK = 2**16  # values transformed at a time
_HELD = 36_000_000  # coefficients kept between the two transforms; more take further passes
_WEAK = 5e-4  # of the contrast
_NO_POWER = Undefined("the picture is flat, or so regular that it lacks some frequencies")


@kernel
def _add_to_rings(
    spectrum: np.ndarray, first: int, amplitudes: bool, sums: np.ndarray, counts: np.ndarray
) -> None:
    """Add columns of the right half of a spectrum, given as rows, and their twins in the left."""
    side = spectrum.shape[1]
    off = side % 2  # the Toolbox centres the rings of an odd spectrum one step off on both axes
    for row in range(len(spectrum)):
        u = first + row
        twinned = 0 < 2 * u < side
        for column in range(side):
            v = column if 2 * column < side else column - side
            if abs(v) > len(sums):
                continue
            value = spectrum[row, column].real ** 2 + spectrum[row, column].imag ** 2
            value = math.sqrt(value) if amplitudes else value
            ring = int(math.sqrt((u - off) ** 2 + (v - off) ** 2) + 0.5)
            if ring < len(sums):
                sums[ring] += value
                counts[ring] += 1
            if off:
                ring = int(math.sqrt((u + off) ** 2 + (v + off) ** 2) + 0.5)
            if twinned and ring < len(sums):
                sums[ring] += value
                counts[ring] += 1


def _ring_means(
    levels: np.ndarray, ground: float, last: int, amplitudes: bool = False
) -> np.ndarray:
    """Mean power or amplitude at 0 to `last` cycles a side, of `levels` on a square of `ground`.

    A ring that holds nothing but rounding error gets zero.
    """
    side, power = max(levels.shape), 1 if amplitudes else 2
    if levels.shape[1] < side:  # rings are the same either way, and this has fewer rows
        levels = levels.T
    means = _ring_means_in(np.float32, levels, ground, last, amplitudes)
    # Single precision errs by 1e-7 of a typical coefficient, which only a weak ring would show.
    contrast = max(int(levels.max()) - int(ground), int(ground) - int(levels.min()))
    if means[1:].min() <= (_WEAK * contrast) ** power:
        means = _ring_means_in(np.float64, levels, ground, last, amplitudes)
    return np.where(means > 1e-10**power, means, 0)


def _ring_means_in(
    real: type, levels: np.ndarray, ground: float, last: int, amplitudes: bool
) -> np.ndarray:
    height, side = levels.shape
    step, band = max(_BLOCK // side, 8), max(_HELD // height, 1)
    columns = min(last + 1, side // 2) + 1
    sums, counts = np.zeros((2, last + 1))
    for first in range(0, columns, band):
        halfway = np.empty((min(band, columns - first), height), np.complex64)
        for top in range(0, height, step):
            shifted = np.subtract(levels[top : top + step], real(ground), order="C")
            rows = np.fft.rfft(shifted, norm="ortho")  # without a norm, it would work in double
            halfway[:, top : top + step] = rows[:, first : first + len(halfway)].T
        for left in range(0, len(halfway), step):
            part = np.zeros((min(step, len(halfway) - left), side), rows.dtype)
            part[:, :height] = halfway[left : left + step]
            spectrum = np.fft.fft(part, norm="ortho", out=part)
            _add_to_rings(spectrum, first + left, amplitudes, sums, counts)
    return sums / counts


def _redies(picture: Picture) -> tuple[float | Undefined, float | Undefined]:
    """Sigma and slope of power from 10 to 256 cycles, on the picture padded to 1024 px square."""
    gray = picture.view(gray_image)
    scale = 1024 / max(gray.size)
    size = int(gray.width * scale), int(gray.height * scale)
    if not min(size):
        return (Undefined("the picture is too narrow for its length"),) * 2
    scaled = lanczos(gray, *size)
    # The Toolbox numbers the rings from 1, so "10 to 256 cycles" are rings 9 to 255.
    power = _ring_means(scaled, round(picture.view(gray_levels).mean()), 255)
    cycles = np.arange(10, 257)
    if not power[cycles - 1].all():
        return _NO_POWER, _NO_POWER
    # Bins of equal width on a log scale, each with both of its ends.
    width = (np.log10(256) - 1) / 123
    ends = np.array([int(10 ** (1 + index * width)) for index in range(124)])
    lows, highs = ends[:-1], ends[1:]
    members = (lows[:, None] <= cycles) & (cycles <= highs[:, None])
    binned = members @ power[cycles - 1] / members.sum(axis=1)
    slope, _ = fit_line(np.log10((lows + highs) / 2), np.log10(binned))
    return float(np.var(np.log10(power[cycles - 1]) - slope * np.log10(cycles))), slope


def _spehar(gray: np.ndarray) -> float | Undefined:
    """The slope of amplitude over all frequencies but those that sway a linear fit."""
    height, width = (length // 2 * 2 for length in gray.shape)
    if min(height, width) < 8:
        return too_small(8)
    side = height if height == width else power_of_two_within(min(height, width))
    top, left = (height - side) // 2, (width - side) // 2
    square = gray[top : top + side, left : left + side]
    amplitude = _ring_means(square, square[0, 0], side // 2, amplitudes=True)[1:]
    cycles = np.arange(1, len(amplitude) + 1)
    _, residuals = fit_line(cycles, amplitude)
    count, centered = len(cycles), cycles - cycles.mean()
    leverage = 1 / count + centered**2 / (centered @ centered)
    variance = residuals @ residuals / (count - 2)
    # Cook's distance is at most 4 / count.
    usual = residuals**2 * leverage / (1 - leverage) ** 2 <= 2 * variance * 4 / count
    if not amplitude[usual].all():
        return _NO_POWER
    return fit_line(np.log(cycles[usual]), np.log(amplitude[usual]))[0]


def _mather(rgb: np.ndarray) -> float | Undefined:
    """The slope of the amplitude of L* over the middle frequencies."""
    side = power_of_two_within(min(rgb.shape[:2]))
    if side < 128:  # the range would start at zero cycles
        return too_small(128)
    top, left = (length // 2 - side // 2 for length in rgb.shape[:2])
    square = lightness_levels(rgb[top : top + side], left, side)
    cycles = np.arange(round(side / 50) - 1, side // 4)
    power = _ring_means(square, square[0, 0], int(cycles[-1]))[cycles]
    return fit_line(np.log(cycles), np.log(power))[0] / 2 if power.all() else _NO_POWER


def _measure(picture: Picture, _: MeasureSettings) -> Values:
    sigma, slope = _redies(picture)
    return {
        "fourier_sigma": sigma,
        "fourier_slope_redies": slope,
        "fourier_slope_spehar": _spehar(picture.view(gray_levels)),
        "fourier_slope_mather": _mather(picture.view(rgb_levels)),
    }


FAMILY = Family(
    "fourier",
    (
        Feature(
            "fourier_sigma",
            "How far the log-log power spectrum departs from a straight line",
            "0 or more",
            "Redies et al. 2007",
        ),
        Feature(
            "fourier_slope_redies",
            "Slope of the log-log power spectrum; nearer 0 with more fine detail",
            "mostly −4 to −2",
            "Redies et al. 2007",
        ),
        Feature(
            "fourier_slope_spehar",
            "Slope of the log-log amplitude spectrum of the central square, without outliers",
            "mostly −2 to −1",
            "Isherwood et al. 2021",
        ),
        Feature(
            "fourier_slope_mather",
            "Slope of the log-log amplitude spectrum of L* in the central square",
            "mostly −2 to −1",
            "Mather 2014",
        ),
    ),
    _measure,
)
