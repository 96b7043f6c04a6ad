"""sRGB, CIE XYZ, CIELAB and CIELCh. Arrays have any shape, with the three components last."""

import numpy as np
from numpy.typing import ArrayLike

from chromind.color.notation import as_srgb, is_numeric
from chromind.errors import ChromindError


def _xyz_of(x: float, y: float) -> np.ndarray:
    return np.array([x, y, 1 - x - y]) / y


D65 = _xyz_of(0.3127, 0.3290)

# Derived from the primaries of IEC 61966-2-1, not rounded, so that greys have a* = b* = 0.
_PRIMARIES = np.column_stack([_xyz_of(0.64, 0.33), _xyz_of(0.30, 0.60), _xyz_of(0.15, 0.06)])
LINEAR_TO_XYZ = _PRIMARIES * np.linalg.solve(_PRIMARIES, D65)
XYZ_TO_LINEAR = np.linalg.inv(LINEAR_TO_XYZ)

_KNEE = 6 / 29  # where CIELAB's cube root gives way to a straight line


def triples(values: ArrayLike) -> np.ndarray:
    """An array of floats with three components last."""
    array = np.asarray(values)
    if array.shape[-1:] != (3,) or array.dtype.kind not in "biuf":
        raise ChromindError(
            f"Colours are numbers in the shape (..., 3), not {array.dtype} in {array.shape}."
        )
    return array.astype(float, copy=False)


def as_lab(colors: ArrayLike) -> np.ndarray:
    """Numbers as CIELAB. Hex codes, names and palettes are converted to it."""
    return triples(colors) if is_numeric(colors) else srgb_to_lab(colors)


def srgb_to_linear(srgb: ArrayLike) -> np.ndarray:
    """Light in proportion to intensity, from sRGB values of 0 to 1."""
    values = as_srgb(srgb)
    if values.size and not (values.min() >= -1e-6 and values.max() <= 1 + 1e-6):
        raise ChromindError(
            f"sRGB values run from 0 to 1, but these run from {values.min():g} to "
            f"{values.max():g}. Divide 8-bit values by 255."
        )
    return np.where(values <= 0.04045, values / 12.92, ((values + 0.055) / 1.055) ** 2.4)


def linear_to_srgb(linear: ArrayLike) -> np.ndarray:
    """sRGB values, clipped to what a screen can show."""
    light = np.clip(np.asarray(linear, dtype=float), 0, 1)
    return np.where(light <= 0.0031308, light * 12.92, 1.055 * light ** (1 / 2.4) - 0.055)


def xyz_to_lab(xyz: ArrayLike, white: ArrayLike = D65) -> np.ndarray:
    """CIELAB, from XYZ on the same scale as `white` (Y = 1 by default).

    Parameters
    ----------
    xyz
        Shape (..., 3).
    white
        The XYZ of the reference white.

    Returns
    -------
    numpy.ndarray
        Shape (..., 3).
    """
    ratio = triples(xyz) / np.asarray(white)
    f = np.where(ratio > _KNEE**3, np.cbrt(ratio), ratio / (3 * _KNEE**2) + 4 / 29)
    fx, fy, fz = np.moveaxis(f, -1, 0)
    return np.stack([116 * fy - 16, 500 * (fx - fy), 200 * (fy - fz)], axis=-1)


def lab_to_xyz(lab: ArrayLike) -> np.ndarray:
    """XYZ under D65, with Y = 1 for white."""
    lightness, a, b = np.moveaxis(as_lab(lab), -1, 0)
    fy = (lightness + 16) / 116
    f = np.stack([fy + a / 500, fy, fy - b / 200], axis=-1)
    return np.where(f > _KNEE, f * f * f, 3 * _KNEE**2 * (f - 4 / 29)) * D65


def srgb_to_lab(srgb: ArrayLike) -> np.ndarray:
    """CIELAB (D65), from sRGB values of 0 to 1.

    Parameters
    ----------
    srgb
        sRGB from 0 to 1, of shape (..., 3), or hex codes, names or a `Palette`.

    Returns
    -------
    numpy.ndarray
        Shape (..., 3).

    Examples
    --------
    >>> srgb_to_lab("red").round(1).tolist()
    [53.2, 80.1, 67.2]
    """
    return xyz_to_lab(triples(srgb_to_linear(srgb)) @ LINEAR_TO_XYZ.T)


def lab_to_linear(lab: ArrayLike) -> np.ndarray:
    """Linear sRGB, which lies outside 0 to 1 for a colour that a screen cannot show."""
    return lab_to_xyz(lab) @ XYZ_TO_LINEAR.T


def lab_to_srgb(lab: ArrayLike) -> np.ndarray:
    """sRGB from 0 to 1. Colours outside the gamut are clipped; see `in_gamut`.

    Parameters
    ----------
    lab
        CIELAB of shape (..., 3), or hex codes, names or a `Palette`.

    Returns
    -------
    numpy.ndarray
        Shape (..., 3).
    """
    return linear_to_srgb(lab_to_linear(lab))


def in_gamut(lab: ArrayLike) -> np.ndarray:
    """Whether an sRGB screen can show each CIELAB colour.

    Parameters
    ----------
    lab
        CIELAB of shape (..., 3), or hex codes, names or a `Palette`.

    Returns
    -------
    numpy.ndarray
        True or False for each colour.
    """
    return np.asarray((np.abs(lab_to_linear(lab) - 0.5) <= 0.5 + 1e-6).all(axis=-1))


def lab_to_lch(lab: ArrayLike) -> np.ndarray:
    """Lightness, chroma, and hue in degrees from 0 to 360.

    Parameters
    ----------
    lab
        CIELAB of shape (..., 3), or hex codes, names or a `Palette`.

    Returns
    -------
    numpy.ndarray
        Shape (..., 3).
    """
    lightness, a, b = np.moveaxis(as_lab(lab), -1, 0)
    return np.stack([lightness, np.hypot(a, b), np.degrees(np.arctan2(b, a)) % 360], axis=-1)


def lch_to_lab(lch: ArrayLike) -> np.ndarray:
    """CIELAB, from lightness, chroma, and hue in degrees.

    Parameters
    ----------
    lch
        Shape (..., 3).

    Returns
    -------
    numpy.ndarray
        Shape (..., 3).
    """
    lightness, chroma, hue_deg = np.moveaxis(triples(lch), -1, 0)
    hue = np.radians(hue_deg)
    return np.stack([lightness, chroma * np.cos(hue), chroma * np.sin(hue)], axis=-1)
