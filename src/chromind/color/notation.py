"""Colours as people write them."""

import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from chromind.errors import ChromindError


def parse_color(color: str | Sequence[float] | np.ndarray) -> np.ndarray:
    """sRGB from 0 to 1, from hex (`#` optional), a CSS name, `rgb()`, `hsl()` or three numbers.

    Three integers run from 0 to 255; with any float among them, all run from 0 to 1.
    """
    if isinstance(color, str):
        return _parse_text(color)
    values = np.asarray(color)
    top = 255 if values.dtype.kind in "iu" else 1
    if values.shape != (3,) or values.dtype.kind not in "iuf" or not _within(values, top):
        raise ChromindError(
            f"{color!r} is not a colour. Give three integers from 0 to 255, "
            "or three floats from 0 to 1."
        )
    return values / top


def _parse_text(color: str) -> np.ndarray:
    from PIL import ImageColor

    text = color.strip().lower()
    if re.fullmatch(r"[0-9a-f]{3}|[0-9a-f]{6}", text):
        text = f"#{text}"
    # Modern CSS separates arguments with spaces; Pillow wants commas, and no space in a name.
    text = re.sub(r"(?<=[\d%])(deg)?[\s,]+(?=\d)", ",", text).replace(" ", "")
    try:
        values = np.array(ImageColor.getrgb(text))
    except ValueError:
        values = None
    if values is None or not _within(values, 255):
        raise ChromindError(
            f"{color!r} is not a colour. Write it like #1f77b4, steelblue or rgb(31, 119, 180)."
        )
    if len(values) == 4 and values[3] != 255:
        raise ChromindError(f"{color!r} is partly transparent. Give an opaque colour.")
    return values[:3] / 255


def _within(values: np.ndarray, top: int) -> bool:
    return bool(values.min() >= 0 and values.max() <= top)


def to_hex(srgb: ArrayLike) -> str:
    """`#rrggbb` for one sRGB colour from 0 to 1."""
    return "#" + bytes(round(float(value) * 255) for value in np.asarray(srgb)).hex()
