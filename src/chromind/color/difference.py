"""How far apart two colours look. Arguments broadcast against each other."""

import numpy as np
from numpy.typing import ArrayLike

from chromind.color.notation import parse_color
from chromind.color.spaces import LINEAR_TO_XYZ, as_lab, srgb_to_linear, triples


def delta_e_2000(lab1: ArrayLike, lab2: ArrayLike) -> np.ndarray:
    """The CIEDE2000 difference between CIELAB colours; about 1 is just noticeable.

    Parameters
    ----------
    lab1, lab2
        CIELAB of shape (..., 3), or hex codes, names or a `Palette`.

    Returns
    -------
    numpy.ndarray
        The difference of each pair. The arguments broadcast.
    """
    l1, a1, b1 = np.moveaxis(as_lab(lab1), -1, 0)
    l2, a2, b2 = np.moveaxis(as_lab(lab2), -1, 0)
    stretch = 1.5 - 0.5 * _chroma_weight((np.hypot(a1, b1) + np.hypot(a2, b2)) / 2)
    c1, h1 = np.hypot(a1 * stretch, b1), np.arctan2(b1, a1 * stretch)
    c2, h2 = np.hypot(a2 * stretch, b2), np.arctan2(b2, a2 * stretch)

    turn = (h2 - h1 + np.pi) % (2 * np.pi) - np.pi
    hue = np.degrees(h1 + turn / 2) % 360
    chroma = (c1 + c2) / 2
    from_mid_gray = ((l1 + l2) / 2 - 50) ** 2
    hue_weight = 1 + sum(
        weight * np.cos(np.radians(multiple * hue + phase))
        for weight, multiple, phase in ((-0.17, 1, -30), (0.24, 2, 0), (0.32, 3, 6), (-0.2, 4, -63))
    )

    d_lightness = (l2 - l1) / (1 + 0.015 * from_mid_gray / np.sqrt(20 + from_mid_gray))
    d_chroma = (c2 - c1) / (1 + 0.045 * chroma)
    d_hue = 2 * np.sqrt(c1 * c2) * np.sin(turn / 2) / (1 + 0.015 * chroma * hue_weight)
    blue_tilt = np.radians(60) * np.exp(-(((hue - 275) / 25) ** 2))
    rotation = -2 * _chroma_weight(chroma) * np.sin(blue_tilt)
    return np.sqrt(d_lightness**2 + d_chroma**2 + d_hue**2 + rotation * d_chroma * d_hue)


def _chroma_weight(chroma: np.ndarray) -> np.ndarray:
    return np.sqrt(chroma**7 / (chroma**7 + 25.0**7))


def contrast_ratio(srgb1: ArrayLike, srgb2: ArrayLike) -> np.ndarray:
    """The WCAG 2 contrast between sRGB colours, from 1 to 21.

    Parameters
    ----------
    srgb1, srgb2
        sRGB from 0 to 1, of shape (..., 3), or hex codes, names or a `Palette`.

    Returns
    -------
    numpy.ndarray
        The ratio of each pair. The arguments broadcast.

    Examples
    --------
    >>> round(float(contrast_ratio("#767676", "white")), 2)
    4.54
    """
    weights = LINEAR_TO_XYZ[1].round(4)  # WCAG states them to four places
    first, second = (triples(srgb_to_linear(srgb)) @ weights + 0.05 for srgb in (srgb1, srgb2))
    return np.maximum(first, second) / np.minimum(first, second)


def ink_on(code: str) -> str:
    """Black or white, whichever is easier to read on a colour.

    Parameters
    ----------
    code
        The background, as a hex code or a name.

    Returns
    -------
    str
        The hex code of the text.
    """
    on_black, on_white = contrast_ratio(parse_color(code), [[0, 0, 0], [1, 1, 1]])
    return "#000000" if on_black > on_white else "#ffffff"
