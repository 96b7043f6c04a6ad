"""Published formulae for how colours feel, and how well two go together. Colours are CIELAB."""

import numpy as np

from chromind.color import lab_to_lch
from chromind.color.spaces import as_lab

# Mean and standard deviation over the 71 rated colours.
_LIGHTNESS, _CHROMA = (59.4, 22.5), (50.2, 27.1)


def color_scales(lab: np.ndarray) -> dict[str, np.ndarray]:
    """Six scales on which 0 is neutral.

    Pleasure, arousal and dominance follow Valdez and Mehrabian (1994), with standardised L* and C*
    for Munsell value and chroma. Activity, weight and heat follow Ou et al. (2004).

    Parameters
    ----------
    lab
        CIELAB of shape (..., 3), or hex codes, names or a `Palette`.

    Returns
    -------
    dict
        For each scale, a value for each colour.
    """
    lab = as_lab(lab)
    lightness, chroma, hue_deg = np.moveaxis(lab_to_lch(lab), -1, 0)
    brightness = (lightness - _LIGHTNESS[0]) / _LIGHTNESS[1]
    saturation = (chroma - _CHROMA[0]) / _CHROMA[1]
    from_dullest = np.linalg.norm((lab - [50, 3, 17]) / [1, 1, 1.4], axis=-1)
    # A grey has no hue, and rounding must not give it one.
    hue_deg = np.where(chroma < 1e-6, 0, hue_deg)
    return {
        "pleasure": 0.69 * brightness + 0.22 * saturation,
        "arousal": -0.31 * brightness + 0.60 * saturation,
        "dominance": -0.76 * brightness + 0.32 * saturation,
        "activity": -2.1 + 0.06 * from_dullest,
        "weight": -1.8 + 0.04 * (100 - lightness) + 0.45 * np.cos(np.radians(hue_deg - 100)),
        "heat": -0.5 + 0.02 * chroma**1.07 * np.cos(np.radians(hue_deg - 50)),
    }


def pair_harmony(lab1: np.ndarray, lab2: np.ndarray) -> np.ndarray:
    """Ou and Luo's (2006) harmony of two colours, from about -1.2 to 1.4. Arguments broadcast.

    Parameters
    ----------
    lab1, lab2
        CIELAB of shape (..., 3), or hex codes, names or a `Palette`.

    Returns
    -------
    numpy.ndarray
        The harmony of each pair.
    """
    lab1, lab2 = as_lab(lab1), as_lab(lab2)
    lch1, lch2 = lab_to_lch(lab1), lab_to_lch(lab2)
    d_chroma = lch1[..., 1] - lch2[..., 1]
    d_hue_squared = np.maximum(((lab1 - lab2)[..., 1:] ** 2).sum(axis=-1) - d_chroma**2, 0)
    chromatic = 0.04 + 0.53 * np.tanh(0.8 - 0.045 * np.sqrt(d_hue_squared + (d_chroma / 1.46) ** 2))
    light = 0.28 + 0.54 * np.tanh(-3.88 + 0.029 * (lab1[..., 0] + lab2[..., 0]))
    contrast = 0.14 + 0.15 * np.tanh(-2 + 0.2 * np.abs(lab1[..., 0] - lab2[..., 0]))
    return chromatic + light + contrast + _hue_effect(lch1) + _hue_effect(lch2)


def _hue_effect(lch: np.ndarray) -> np.ndarray:
    lightness, chroma, hue_deg = np.moveaxis(lch, -1, 0)
    hue = np.radians(hue_deg)
    wave = -0.08 - 0.14 * np.sin(hue + np.radians(50)) - 0.07 * np.cos(2 * hue)
    past_yellow = (90 - hue_deg) / 10
    yellow = (0.22 * lightness - 12.8) / 10 * np.exp(past_yellow - np.exp(past_yellow))
    return (0.5 + 0.5 * np.tanh(-2 + 0.5 * chroma)) * (wave + yellow)
