"""The colours in a file of any format that Chromind exports, whichever program wrote it."""

import io
import json
import os
import re
import struct
from collections.abc import Callable, Iterator
from html import unescape
from pathlib import Path
from typing import Any

import numpy as np

from chromind.color import hex_codes, to_hex
from chromind.color.notation import is_color
from chromind.errors import ChromindError, blaming
from chromind.io.files import decode_text
from chromind.palette.formats.drawing import KEY_LABEL

Entry = tuple[str, str, float]  # a name, a hex code and a share

MAX_BYTES = 20_000_000
_TABLES = (".csv", ".tsv", ".xlsx", ".parquet")


def listed_colors(path: Path) -> list[Entry] | None:
    """The different colours that a palette's file lists, or None if the file is a picture."""
    suffix = path.suffix.lower()
    if suffix not in (*_READERS, *_TABLES, ".svg", ".png") or not path.is_file():
        return None
    if suffix in _TABLES:
        return _from_table(path)
    with blaming(path):
        if suffix not in _READERS:
            return _from_sheet(path)
        if path.stat().st_size > MAX_BYTES:
            raise ChromindError(f"A palette's file may have up to {MAX_BYTES // 10**6} MB.")
        try:
            named = list(_READERS[suffix](path.read_bytes(), path))
        except (ValueError, KeyError, TypeError, struct.error, RecursionError) as error:
            if isinstance(error, ChromindError):
                raise
            raise ChromindError(f"This {suffix} file is damaged, or is not a palette.") from error
        if not named:
            raise ChromindError("There are no colours in it.")
    names = {code: name for name, code in reversed(named)}
    return [(names[code], code, 1.0) for code in dict.fromkeys(code for _, code in named)]


def _stylesheet(content: bytes, path: Path) -> Iterator[tuple[str, str]]:
    """Variables, or where there are none, every value that is an opaque colour."""
    text = re.sub(r"(?s)/\*.*?\*/|(?<![^\s,;{])//[^\n]*", "", decode_text(content, path))
    # Themes for Tailwind 3 keep the bare numbers of an hsl() or rgb(), to add an alpha later.
    text = re.sub(r"(:\s*)([\d.]+(?:deg)? [\d.]+% [\d.]+%)", r"\1hsl(\2)", text)
    text = re.sub(r"(--[\w-]+:\s*)(\d{1,3}([, ] ?)\d{1,3}\3\d{1,3})(?=\s*[;}])", r"\1rgb(\2)", text)
    declared = re.findall(
        r"""([\w-]{1,80})["']?\s*:\s*["']?(#\w+|[\w-]+\([^()]*\)|[a-zA-Z]+\b)""", text
    )
    colors = [(name, value) for name, value in declared if _is_css_color(value)]
    for name, value in [each for each in colors if each[0].startswith("--")] or colors:
        yield re.sub(r"^--(colou?r-)?(palette-)?", "", name), *hex_codes(value)  # type: ignore[misc]


def _is_css_color(value: str) -> bool:
    return not re.fullmatch("[a-fA-F]+", value) and is_color(value)  # in CSS, hex has its #


def _tokens(content: bytes, path: Path) -> Iterator[tuple[str, str]]:
    return _token_group(json.loads(decode_text(content, path)), ())


def _token_group(group: Any, names: tuple[str, ...]) -> Iterator[tuple[str, str]]:
    value = group.get("$value", group.get("value")) if isinstance(group, dict) else group
    if isinstance(value, dict) and "colorSpace" in value:
        if value.get("alpha", 1) < 1:  # a shadow or a veil, as in a stylesheet
            return
        value = value.get("hex") or _css_of(value["colorSpace"], value["components"])
    if isinstance(value, str) and ("#" in value or "(" in value) and is_color(value):
        yield "-".join(name for name in names if name != "color"), *hex_codes(value)  # type: ignore[misc]
    elif isinstance(group, dict | list):
        for name, member in group.items() if isinstance(group, dict) else enumerate(group, 1):
            if not str(name).startswith("$"):
                yield from _token_group(member, (*names, str(name)))


def _css_of(space: str, components: list[Any]) -> str:
    numbers = " ".join(map(str, components))
    is_function = space in ("hsl", "hwb", "lab", "lch", "oklab", "oklch")
    return f"{space}({numbers})" if is_function else f"color({space} {numbers})"


def _gimp(content: bytes, path: Path) -> Iterator[tuple[str, str]]:
    rows = re.findall(
        r"(?m)^[ \t]*(\d+[ \t]+\d+[ \t]+\d+)[ \t]*(.*?)\r?$", decode_text(content, path)
    )
    return ((name, hex_codes(f"rgb({levels})")[0]) for levels, name in rows)


def _swatch_exchange(content: bytes, _: Path) -> Iterator[tuple[str, str]]:
    file, color_entry = io.BytesIO(content), 1
    signature, blocks = struct.unpack(">4s4xI", file.read(12))
    if signature != b"ASEF":
        raise ValueError(signature)
    for _block in range(blocks):
        kind, size = struct.unpack(">HI", file.read(6))
        body = file.read(size)
        if kind == color_entry:
            end = 2 + 2 * int.from_bytes(body[:2])
            name, model = body[2:end].decode("utf-16-be").rstrip("\0"), body[end : end + 4]
            yield name, _swatch(name, model, body[end + 4 :])


def _swatch(name: str, model: bytes, numbers: bytes) -> str:
    if model == b"RGB ":
        return to_hex(struct.unpack_from(">3f", numbers))
    if model == b"Gray":
        return to_hex(struct.unpack_from(">f", numbers) * 3)
    if model == b"LAB ":  # under D50, as in CSS, with lightness from 0 to 1
        lightness, a, b = struct.unpack_from(">3f", numbers)
        return hex_codes(f"lab({100 * lightness} {a} {b})")[0]
    raise ChromindError(f"{name!r} is in CMYK, whose look depends on the press. Convert it to RGB.")


_READERS: dict[str, Callable[[bytes, Path], Iterator[tuple[str, str]]]] = {
    **dict.fromkeys((".css", ".scss", ".less", ".js", ".cjs", ".mjs", ".ts"), _stylesheet),
    **dict.fromkeys((".json", ".tokens"), _tokens),
    ".gpl": _gimp,
    ".ase": _swatch_exchange,
}


def _from_table(path: Path) -> list[Entry]:
    """A row for each colour, perhaps with its `share` and `role`, as `Palette.to_frame` gives."""
    from chromind.tables import column_among, numbers_in, read_table
    from chromind.tables.colors import COLOR_COLUMNS, column_colors

    table = read_table(path, text=COLOR_COLUMNS)
    color, share, role, palette = (
        column_among(table, names) for names in (COLOR_COLUMNS, ["share"], ["role"], ["palette"])
    )
    with blaming(path):
        if not color:
            raise ChromindError("A table of colours needs a column `hex` or `color`.")
        if palette and table[palette].nunique() > 1:
            raise ChromindError(f"Its column {palette!r} numbers several palettes. Keep one.")
        srgb = column_colors(table[color])
        shares = numbers_in(table, share, check_codes=False) if share else np.ones(len(table))
        if (empty := np.isnan(srgb[:, 0] + shares)).any():
            raise ChromindError(f"Data row {empty.argmax() + 1} lacks its colour or its share.")
    roles = table[role].fillna("").astype(str) if role else [""] * len(table)
    return list(zip(roles, hex_codes(srgb), shares, strict=True))


def sheet_key(path: Path) -> str:
    """In a drawing that Chromind exported, the text from its key onwards. Otherwise nothing."""
    if path.suffix.lower() not in (".svg", ".png") or not os.access(path, os.R_OK):
        return ""
    with path.open("rb") as file:
        head = file.read(100_000).decode("latin-1")
    found = re.search(rf"{KEY_LABEL}\W{{1,2}}(?=\[\[)", head)
    return head[found.end() :] if found else ""


def _from_sheet(path: Path) -> list[Entry] | None:
    """Our own drawings say where their swatches are, so that labels are not taken for colours.

    The colours themselves come from the drawing, in case it has been edited since.
    """
    if not (text := sheet_key(path)):
        return None
    from chromind.io.pictures import load_picture
    from chromind.io.pictures.svg import drawn

    picture = load_picture(drawn(path)).convert("RGB")
    try:
        key = json.JSONDecoder().raw_decode(unescape(text))[0]
        return [
            (name, hex_codes(picture.getpixel((x * picture.width, y * picture.height)))[0], share)  # type: ignore[arg-type]
            for name, share, x, y in key
        ]
    except (ValueError, TypeError, IndexError):
        return None
