"""Colours as people write them."""

import re
from collections.abc import Iterable, Mapping, Sequence
from numbers import Real
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from chromind.errors import ChromindError

Color: TypeAlias = str | Sequence[float] | np.ndarray
Colors: TypeAlias = Color | Iterable[Color]


def parse_color(color: Color) -> np.ndarray:
    """sRGB from 0 to 1, from any colour of CSS, hex without its `#`, or three numbers.

    Three integers run from 0 to 255; with any float among them, all run from 0 to 1.

    Parameters
    ----------
    color
        Text, or three numbers.

    Returns
    -------
    numpy.ndarray
        Red, green and blue.

    Examples
    --------
    >>> parse_color("red").tolist()
    [1.0, 0.0, 0.0]
    """
    if isinstance(color, str):
        return _parse_text(color)
    values = _as_array(color)
    top = 255 if values.dtype.kind in "iu" else 1
    if values.shape != (3,) or values.dtype.kind not in "iuf" or not _within(values, top):
        raise ChromindError(
            f"{color!r} is not a colour. Give three integers from 0 to 255, "
            "or three floats from 0 to 1."
        )
    return values / top


def _as_array(values: object) -> np.ndarray:
    try:
        return np.asarray(values)
    except ValueError:  # a list that mixes notations
        return np.asarray(None)


def _parse_text(color: str) -> np.ndarray:
    text = color.strip().lower()
    if triple := _triple(text):
        return parse_color(triple)
    if re.fullmatch(r"\d{3}", text) and len({*text}) > 1:
        raise ChromindError(
            f"{color!r} could be a hex code or one of three levels. Write #{text}, or all three "
            "as in 255,128,100."
        )
    if re.fullmatch("#?[0-9a-f]{6}", text):  # the usual case need not wait for the library to load
        return np.array([*bytes.fromhex(text[-6:])]) / 255
    from coloraide import Color as CssColor

    text = re.sub("^(?=[0-9a-f]{3}$)", "#", text if "(" in text else text.replace(" ", ""))
    try:
        parsed = CssColor(text)
    except ValueError:
        parsed = None
    if parsed is None or (parsed.space() == "srgb" and not parsed.in_gamut()):
        raise ChromindError(
            f"{color!r} is not a colour. Write it like #1f77b4, steelblue or rgb(31, 119, 180)."
        )
    if parsed.alpha(nans=False) < 1:
        raise ChromindError(f"{color!r} is partly transparent. Give an opaque colour.")
    # A colour that a screen of sRGB cannot show loses chroma, as CSS prescribes.
    return (
        np.rint(
            255 * np.array(parsed.convert("srgb").fit(method="oklch-chroma").coords(nans=False))
        )
        / 255
    )


def _triple(text: str) -> list[int] | None:
    """The levels in `255,128,100` or `(255 128 100)`, but not in the greys `333 666 999`."""
    found = re.fullmatch(
        r"[(\[]?\s*(\d{1,3})[\s,;]+(\d{1,3})[\s,;]+(\d{1,3})\s*[)\]]?", text.strip()
    )
    levels = [*map(int, found.groups())] if found else []
    is_grays = found and max(levels) > 255 and all(level % 111 == 0 for level in levels)
    return levels if found and not is_grays else None


def _within(values: np.ndarray, top: int) -> bool:
    return bool(values.min() >= 0 and values.max() <= top)


def is_color(text: str) -> bool:
    """Whether text is one colour."""
    try:
        parse_color(text)
    except ChromindError:
        return False
    return True


def with_hex_codes(text: str) -> str:
    """Text in which each of CSS's colour functions has become a hex code, with any alpha."""

    def as_hex(found: re.Match[str]) -> str:
        from coloraide import Color as CssColor

        try:
            color = CssColor(found[0]).convert("srgb").fit(method="oklch-chroma")
        except ValueError:
            return found[0]
        return color.to_string(hex=True)

    return re.sub(r"(?i)\b(?:rgba?|hsla?|hwb|(?:ok)?l(?:ab|ch)|color)\([^()]*\)", as_hex, text)


def parse_colors(colors: Colors) -> np.ndarray:
    """sRGB from 0 to 1, from one colour or many.

    Parameters
    ----------
    colors
        Hex codes, CSS names, triples, an array with a row for each colour, a `Palette`, or pasted
        text such as "#264653, gold".

    Returns
    -------
    numpy.ndarray
        Shape (colours, 3).
    """
    if isinstance(colors, str):
        colors = _split(colors)
    if isinstance(colors, Mapping) or hasattr(colors, "columns"):
        raise ChromindError("Give the colours alone, such as one column of the table.")
    listed: list[Any] = list(colors) if np.iterable(colors) else [colors]
    if all(isinstance(c, str) and c.isdecimal() for c in listed) and _triple(" ".join(listed)):
        listed = [" ".join(listed)]  # the three levels of one colour, which a shell has split
    if listed and isinstance(listed[0], Real) and not any(isinstance(c, str) for c in listed):
        listed = [listed]  # the three numbers of one colour
    return np.array([parse_color(color) for color in listed]).reshape(-1, 3)


def _split(text: str) -> list[str]:
    if is_color(text) or _triple(text):
        return [text]
    if re.fullmatch(r"[0-9a-fA-F]{6}(-[0-9a-fA-F]{6})+", text):  # as in palette sites' links
        return text.split("-")
    parts = re.findall(r"(?:\([^()]*\)|[^,;\n])+", text)
    return [color for part in parts for color in _side_by_side(part)]


def _side_by_side(text: str) -> list[str]:
    """Colours with only spaces between. Other text with brackets stays whole, for its message."""
    words = re.findall(r"[\w-]*\([^()]*\)|\S+", text)
    is_whole = is_color(text) or ("(" in text and not all(map(is_color, words)))
    return [text] if is_whole else words


def is_numeric(colors: object) -> bool:
    """Whether colours are given as an array of numbers, or as lists that make one."""
    return _as_array(colors).dtype.kind in "biuf"


def as_srgb(colors: ArrayLike | Colors) -> np.ndarray:
    """Numbers as they are, and any other notation as sRGB from 0 to 1."""
    if is_numeric(colors):
        return np.asarray(colors, dtype=float)
    return parse_color(colors) if isinstance(colors, str) else parse_colors(colors)  # type: ignore[arg-type]


def hex_codes(colors: Colors) -> tuple[str, ...]:
    """Each colour as `#rrggbb`.

    Parameters
    ----------
    colors
        Hex codes, CSS names, triples, an array with a row for each colour, a `Palette`, or pasted
        text such as "#264653, gold".

    Returns
    -------
    tuple of str
        The codes, in order.

    Examples
    --------
    >>> hex_codes(["gold", (0, 0, 128)])
    ('#ffd700', '#000080')
    """
    return tuple(
        f"#{row.tobytes().hex()}" for row in np.rint(255 * parse_colors(colors)).astype("B")
    )


def to_hex(srgb: ArrayLike) -> str:
    """`#rrggbb` for one sRGB colour from 0 to 1.

    Parameters
    ----------
    srgb
        Red, green and blue.

    Returns
    -------
    str
        The code, in lower case.
    """
    levels = [round(value * 255) for value in np.nan_to_num(as_srgb(srgb), nan=-1).ravel().tolist()]
    if len(levels) != 3 or not 0 <= min(levels) <= max(levels) <= 255:
        raise ChromindError("`to_hex` takes three numbers from 0 to 1. `hex_codes` takes a list.")
    return f"#{bytes(levels).hex()}"
