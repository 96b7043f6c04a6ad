"""Ottosson's Oklch, in which palettes are drawn up: unlike CIELAB's, its blues keep their hue."""

import numpy as np

from chromind.color.spaces import lab_to_lch, lch_to_lab, linear_to_srgb, srgb_to_linear, triples

_TO_CONES = np.array(
    [
        [0.4122214708, 0.5363325363, 0.0514459929],
        [0.2119034982, 0.6806995451, 0.1073969566],
        [0.0883024619, 0.2817188376, 0.6299787005],
    ]
)
_TO_OKLAB = np.array(
    [
        [0.2104542553, 0.7936177850, -0.0040720468],
        [1.9779984951, -2.4285922050, 0.4505937099],
        [0.0259040371, 0.7827717662, -0.8086757660],
    ]
)
_FROM_CONES, _FROM_OKLAB = np.linalg.inv(_TO_CONES), np.linalg.inv(_TO_OKLAB)


def srgb_to_oklch(srgb: np.ndarray) -> np.ndarray:
    """Lightness from 0 to 100, chroma from 0 to about 32, and hue in degrees.

    Parameters
    ----------
    srgb
        sRGB from 0 to 1, of shape (..., 3), or hex codes, names or a `Palette`.

    Returns
    -------
    numpy.ndarray
        Shape (..., 3).
    """
    return lab_to_lch(100 * np.cbrt(triples(srgb_to_linear(srgb)) @ _TO_CONES.T) @ _TO_OKLAB.T)


def oklch_to_srgb(oklch: np.ndarray) -> np.ndarray:
    """The nearest 8-bit colours, from 0 to 1. Negative chroma counts as none.

    Parameters
    ----------
    oklch
        Shape (..., 3).

    Returns
    -------
    numpy.ndarray
        Shape (..., 3).
    """
    return np.rint(linear_to_srgb(_linear(np.maximum(triples(oklch), [0, 0, -np.inf]))) * 255) / 255


def most_chroma(lightness: np.ndarray, hue: np.ndarray | float) -> np.ndarray:
    """The highest chroma that sRGB can show at each lightness and hue, by bisection."""
    lightness, hue = np.broadcast_arrays(lightness, hue)
    chroma = np.zeros(lightness.shape)
    for step in 20 / 2 ** np.arange(10):
        linear = _linear(np.stack([lightness, chroma + step, hue], axis=-1))
        chroma += step * ((linear >= 0) & (linear <= 1)).all(axis=-1)
    return chroma


def _linear(oklch: np.ndarray) -> np.ndarray:
    cones = lch_to_lab(oklch) / 100 @ _FROM_OKLAB.T
    return cones * cones * cones @ _FROM_CONES.T
