"""Munsell colours, from the 1943 renotation that colour-science ships."""

from collections.abc import Iterable

import numpy as np

from chromind.color.spaces import xyz_to_lab
from chromind.color.spectra import colour_science
from chromind.errors import ChromindError

Notation = tuple[str, float, float]  # hue, value and chroma, such as ("5R", 4, 14)

HUES = tuple(
    f"{step:g}{family}"
    for family in ("R", "YR", "Y", "GY", "G", "BG", "B", "PB", "P", "RP")
    for step in (2.5, 5, 7.5, 10)
)

_ILLUMINANT_C = (0.31006, 0.31616)


def real_notations() -> list[Notation]:
    """The renotation's 2,734 colours that a surface could have."""
    return [notation for notation, _ in colour_science().MUNSELL_COLOURS["Munsell Colours Real"]]


def munsell_to_lab(notations: Iterable[Notation]) -> np.ndarray:
    """CIELAB of tabulated Munsell colours, and of greys (chroma 0) of any value.

    It is relative to the renotation's own white, illuminant C, as the World Color Survey's is.
    """
    colour = colour_science()
    table = dict(colour.MUNSELL_COLOURS["Munsell Colours All"])
    rows = []
    for hue, value, chroma in notations:
        if chroma == 0:
            rows.append((*_ILLUMINANT_C, colour.colorimetry.luminance_Newhall1943(value)))
        elif (hue, value, chroma) in table:
            rows.append(table[hue, value, chroma])
        else:
            raise ChromindError(f"The Munsell renotation has no {hue} {value:g}/{chroma:g}.")
    return xyz_to_lab(colour.xyY_to_XYZ(rows) / 100, colour.xy_to_XYZ(_ILLUMINANT_C))
