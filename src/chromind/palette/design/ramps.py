"""Lighter and darker versions of a colour that hold its hue. Colours are Oklch unless named."""

import numpy as np

from chromind.color import contrast_ratio
from chromind.color.oklch import most_chroma, oklch_to_srgb

_LIGHTNESS = np.linspace(0, 100, 401)


def shaded(color: np.ndarray, lightness: np.ndarray) -> np.ndarray:
    """The colour at each lightness, as sRGB.

    Chroma fades towards white and black, as paint does when mixed, and stays within the gamut.
    Clipping would turn the hue.
    """
    own, chroma, hue = color
    towards_white = ((100 - lightness) / max(100 - own, 1)).clip(0, 1) ** 0.75
    towards_black = (lightness / max(own, 1)).clip(0, 1) ** 0.75
    # A very dark or pale colour has had no room for its chroma, and gains some towards the middle.
    room = np.sqrt(lightness * (100 - lightness) / max(own * (100 - own), 100)).clip(1, 1.6)
    wanted = chroma * towards_white * towards_black * room
    fitted = np.minimum(wanted, most_chroma(lightness, hue))
    return oklch_to_srgb(np.stack(np.broadcast_arrays(lightness, fitted, hue), axis=-1))


def readable(color: np.ndarray, lightness: float, against: np.ndarray, ratio: float) -> np.ndarray:
    """The shade nearest to `lightness` that reaches `ratio` against each sRGB colour given.

    Black or white must reach it.
    """
    shades = shaded(color, _LIGHTNESS)
    reaches = (contrast_ratio(shades[:, None], against.reshape(-1, 3)).round(9) >= ratio).all(
        axis=1
    )
    return shades[np.where(reaches, np.abs(_LIGHTNESS - lightness), np.inf).argmin()]
