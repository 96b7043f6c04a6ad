"""A palette in the formats that design tools read."""

from __future__ import annotations

import json
import re
import struct
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from chromind.errors import ChromindError, unknown
from chromind.io.files import PathLike, atomic_path, check_writable
from chromind.palette.formats import drawing

if TYPE_CHECKING:
    from chromind.palette.palette import Palette


def _named(palette: Palette) -> dict[str, str]:
    """Each colour under a unique name that is safe in any format: its role, or its own name."""
    named: dict[str, str] = {}
    for label, code in zip(palette.roles or palette.names, palette.hex, strict=True):
        stem = name = re.sub(r"[^a-z0-9]+", "-", label.lower()).strip("-") or "color"
        number = 1
        while name in named:
            number += 1
            name = f"{stem}-{number}"
        named[name] = code
    return named


def _variables(opening: str, prefix: str, palette: Palette) -> str:
    lines = (f"  --{prefix}-{name}: {code};\n" for name, code in _named(palette).items())
    return f"{opening} {{\n{''.join(lines)}}}\n"


def _tailwind_config(palette: Palette) -> str:
    config = {"theme": {"extend": {"colors": {"palette": _named(palette)}}}}
    return f"module.exports = {json.dumps(config, indent=2)};\n"


def _design_tokens(palette: Palette) -> str:
    tokens = {
        name: {
            "$type": "color",
            "$value": {"colorSpace": "srgb", "components": srgb.round(4).tolist(), "hex": code},
        }
        for (name, code), srgb in zip(_named(palette).items(), palette.srgb, strict=True)
    }
    return json.dumps({"color": tokens}, indent=2) + "\n"


def _gimp(palette: Palette) -> str:
    lines = (
        "{:3} {:3} {:3}\t{}\n".format(*bytes.fromhex(code[1:]), name)
        for name, code in _named(palette).items()
    )
    return f"GIMP Palette\nName: Chromind\nColumns: 0\n#\n{''.join(lines)}"


def _swatch_exchange(palette: Palette) -> bytes:
    color_entry, process_color = 1, 2
    blocks = []
    for name, srgb in zip(_named(palette), palette.srgb, strict=True):
        title = struct.pack(">H", len(name) + 1) + f"{name}\0".encode("utf-16-be")
        body = title + struct.pack(">4s3fH", b"RGB ", *srgb, process_color)
        blocks.append(struct.pack(">HI", color_entry, len(body)) + body)
    return struct.pack(">4sHHI", b"ASEF", 1, 0, len(blocks)) + b"".join(blocks)


_WRITERS: dict[str, Callable[[Palette], str | bytes]] = {
    # Under "palette", or a colour named white or blue would replace Tailwind's own.
    "tailwind": lambda palette: _variables("@theme", "color-palette", palette),
    "tailwind3": _tailwind_config,
    "css": lambda palette: _variables(":root", "color", palette),
    "tokens": _design_tokens,
    "gimp": _gimp,
    "ase": _swatch_exchange,
    "svg": drawing.svg,
    "png": drawing.png,
}

# The endings of each format's files, the usual one first. Tailwind's comes before plain CSS.
EXPORT_FORMATS = {
    "tailwind": ("tailwind.css",),
    "tailwind3": (".js", ".cjs"),
    "css": (".css",),
    "tokens": (".json", ".tokens"),
    "gimp": (".gpl",),
    "ase": (".ase",),
    "svg": (".svg",),
    "png": (".png",),
}


def exported(palette: Palette, format: str) -> bytes:
    """A file's content in one of `EXPORT_FORMATS`."""
    if format not in _WRITERS:
        raise unknown("export format", format, _WRITERS)
    content = _WRITERS[format](palette)
    return content.encode() if isinstance(content, str) else content


def export_format(path: PathLike) -> str:
    """The format that a path's ending names. A path that cannot be written is refused."""
    check_writable(path)
    for format, endings in EXPORT_FORMATS.items():
        if Path(path).name.lower().endswith(endings):
            return format
    usual = ", ".join(endings[0] for endings in EXPORT_FORMATS.values())
    raise ChromindError(f"{path}: an export's name must end in one of {usual}.")


def save(palette: Palette, path: PathLike) -> None:
    """Write a palette, whole or not at all."""
    content = exported(palette, export_format(path))
    with atomic_path(path) as scratch:
        scratch.write_bytes(content)
