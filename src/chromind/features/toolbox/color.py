"""Means, spreads and entropies in RGB, CIELAB and HSV, worked out once for each distinct colour."""

import math

import numpy as np

from chromind.features.family import Family, Feature, Undefined, Values
from chromind.features.picture import Picture, rgb_levels
from chromind.features.settings import MeasureSettings
from chromind.features.toolbox.basics import SOURCE, entropy_bits
from chromind.features.toolbox.lab import fill_lab
from chromind.io.kernels import kernel

# Name: what it is, the range of its mean, the range of its standard deviation.
_CHANNELS = {
    "red": ("red", "0 to 255", "0 to 127.5"),
    "green": ("green", "0 to 255", "0 to 127.5"),
    "blue": ("blue", "0 to 255", "0 to 127.5"),
    "lab_l": ("lightness, L*", "0 to 100", "0 to 50"),
    "lab_a": ("a*, green to red", "−87 to 99", "0 to 93"),
    "lab_b": ("b*, blue to yellow", "−108 to 95", "0 to 102"),
    "hue": ("HSV hue round its circle, in turns from red", "0 to 1", "0 or more"),
    "saturation": ("HSV saturation", "0 to 1", "0 to 0.5"),
    "value": ("HSV value, the brightest channel", "0 to 1", "0 to 0.5"),
}
_LIGHTNESS, _HUE = 3, 6
_SORT_UP_TO_PX = 5_000_000  # beyond this, a table of all 16.7 million colours is quicker
_COLORS_AT_ONCE = 8192


@kernel
def _pack(rgb: np.ndarray, codes: np.ndarray) -> None:
    for i in range(len(codes)):
        codes[i] = rgb[i, 0] | rgb[i, 1] << 8 | rgb[i, 2] << 16


@kernel
def _tally(codes: np.ndarray, counts: np.ndarray) -> None:
    for code in codes:
        counts[code] += 1


def _distinct_colors(rgb: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each colour that occurs, as a row of red, green, blue and a spare byte, and its count."""

    def packed(start: int) -> np.ndarray:
        part = pixels[start : start + _SORT_UP_TO_PX]
        codes = np.empty(len(part), np.uint32)
        _pack(part, codes)
        return codes

    pixels = rgb.reshape(-1, 3)
    if len(pixels) <= _SORT_UP_TO_PX:
        codes, counts = np.unique(packed(0), return_counts=True)
    else:
        table = np.zeros(2**24, np.uint32)
        for start in range(0, len(pixels), _SORT_UP_TO_PX):
            _tally(packed(start), table)
        codes = np.flatnonzero(table > 0).astype(np.uint32)
        counts = table[codes]
    colors = codes.astype("<u4").view(np.uint8).reshape(-1, 4)
    colors.flags.writeable = False  # like a picture's pixels, so that kernels compile once
    return colors, counts


@kernel(error_model="numpy")
def _fill_rgb_and_hsv(colors: np.ndarray, rgb: np.ndarray, hsv: np.ndarray) -> None:
    """Hues often fall on the border of two entropy bins, so the order of operations matters."""
    for i in range(len(colors)):
        rgb[0, i], rgb[1, i], rgb[2, i] = colors[i, 0], colors[i, 1], colors[i, 2]
        red, green, blue = rgb[0, i] * (1 / 255), rgb[1, i] * (1 / 255), rgb[2, i] * (1 / 255)
        value = max(red, green, blue)
        chroma = value - min(red, green, blue)
        if blue == value:
            hue = (4 + (red - green) / chroma) / 6
        elif green == value:
            hue = (2 + (blue - red) / chroma) / 6
        else:
            hue = (green - blue) / chroma / 6
        hsv[0, i] = hue + (hue < 0) if chroma else 0
        hsv[1, i] = chroma / value if chroma else 0
        hsv[2, i] = value


def _channels(colors: np.ndarray) -> np.ndarray:
    """A row for each of `_CHANNELS`."""
    channels = np.empty((len(_CHANNELS), len(colors)))
    _fill_rgb_and_hsv(colors, channels[:_LIGHTNESS], channels[_HUE:])
    fill_lab(colors, channels[_LIGHTNESS:_HUE])
    return channels


def _entropy(values: np.ndarray, shares: np.ndarray) -> float:
    """Over 256 bins from zero to the picture's own highest value."""
    bins = np.rint(values / (values.max() or 1) * 255).astype(np.intp)
    return float(entropy_bits(np.bincount(bins, shares)))


def _hue_statistics(resultant: complex, origin: float) -> Values:
    """The circular mean and standard deviation, from the mean unit vector of `hue - origin`."""
    if abs(resultant) < 1e-12:
        return dict.fromkeys(("hue_mean", "hue_std"), Undefined("opposite hues cancel out"))
    return {
        "hue_mean": (origin + math.atan2(resultant.imag, resultant.real) / math.tau) % 1,
        "hue_std": math.sqrt(max(0, -2 * math.log(abs(resultant)))) / math.tau,
    }


def _measure(picture: Picture, _: MeasureSettings) -> Values:
    colors, counts = _distinct_colors(picture.view(rgb_levels))
    shares = counts / counts.sum()
    # Moments about one of the picture's own colours: a constant channel has exactly no spread.
    origin = _channels(colors[:1])
    first, second = np.zeros((2, len(_CHANNELS)))
    lightness, hue = np.empty((2, len(colors)))
    turn = 0j
    for start in range(0, len(colors), _COLORS_AT_ONCE):
        part = slice(start, start + _COLORS_AT_ONCE)
        channels = _channels(colors[part])
        lightness[part], hue[part] = channels[_LIGHTNESS], channels[_HUE]
        channels -= origin
        tangents = np.tan(math.pi * channels[_HUE])  # of half the angle, for both cosine and sine
        squares = tangents**2
        cosines, sines = (1 - squares) / (1 + squares), 2 * tangents / (1 + squares)
        turn += complex(cosines @ counts[part], sines @ counts[part])
        first += channels @ shares[part]
        second += np.square(channels, out=channels) @ shares[part]
    means, spreads = origin[:, 0] + first, np.sqrt(np.maximum(second - first**2, 0))
    return {
        "rms_contrast": spreads[_LIGHTNESS],
        "lightness_entropy": _entropy(lightness, shares),
        "hue_entropy": _entropy(hue, shares),
        **{f"{name}_mean": mean for name, mean in zip(_CHANNELS, means, strict=True)},
        **{f"{name}_std": spread for name, spread in zip(_CHANNELS, spreads, strict=True)},
        **_hue_statistics(turn / int(counts.sum()), origin[_HUE, 0]),
    }


FAMILY = Family(
    "color",
    (
        Feature("rms_contrast", "Contrast: the standard deviation of L*", "0 to 50", SOURCE),
        Feature("lightness_entropy", "How evenly the lightnesses are used", "0 to 8 bits", SOURCE),
        Feature("hue_entropy", "How evenly the hues are used", "0 to 8 bits", SOURCE),
        *(
            Feature(f"{name}_mean", f"Mean of {what}", span, SOURCE)
            for name, (what, span, _) in _CHANNELS.items()
        ),
        *(
            Feature(f"{name}_std", f"Standard deviation of {what}", span, SOURCE)
            for name, (what, _, span) in _CHANNELS.items()
        ),
    ),
    _measure,
)
