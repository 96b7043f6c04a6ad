"""A palette in the formats that design tools read."""

import json
import re
import struct
from collections.abc import Callable, Sequence
from pathlib import Path

from chromind.color import parse_color
from chromind.errors import ChromindError, unknown
from chromind.io.files import PathLike, check_writable
from chromind.palette.emotion.reading import Swatch
from chromind.palette.formats import drawing

Named = dict[str, str]


def _named(swatches: Sequence[Swatch]) -> Named:
    """Each colour under a unique name that is safe in any format: its role, or its own name."""
    named: Named = {}
    for swatch in swatches:
        label = swatch.role or swatch.name
        stem = name = re.sub(r"[^a-z0-9]+", "-", label.lower()).strip("-") or "color"
        number = 1
        while name in named:
            number += 1
            name = f"{stem}-{number}"
        named[name] = swatch.hex
    return named


def _variables(opening: str, prefix: str, colors: Named) -> str:
    lines = (f"  --{prefix}-{name}: {code};\n" for name, code in colors.items())
    return f"{opening} {{\n{''.join(lines)}}}\n"


def _tailwind_config(colors: Named) -> str:
    config = {"theme": {"extend": {"colors": {"palette": colors}}}}
    return f"module.exports = {json.dumps(config, indent=2)};\n"


def _design_tokens(colors: Named) -> str:
    tokens = {
        name: {
            "$type": "color",
            "$value": {
                "colorSpace": "srgb",
                "components": parse_color(code).round(4).tolist(),
                "hex": code,
            },
        }
        for name, code in colors.items()
    }
    return json.dumps({"color": tokens}, indent=2) + "\n"


def _gimp(colors: Named) -> str:
    lines = (
        "{:3} {:3} {:3}\t{}\n".format(*bytes.fromhex(code[1:]), name)
        for name, code in colors.items()
    )
    return f"GIMP Palette\nName: Chromind\nColumns: 0\n#\n{''.join(lines)}"


def _swatch_exchange(colors: Named) -> bytes:
    color_entry, process_color = 1, 2
    blocks = []
    for name, code in colors.items():
        title = struct.pack(">H", len(name) + 1) + f"{name}\0".encode("utf-16-be")
        body = title + struct.pack(">4s3fH", b"RGB ", *parse_color(code), process_color)
        blocks.append(struct.pack(">HI", color_entry, len(body)) + body)
    return struct.pack(">4sHHI", b"ASEF", 1, 0, len(blocks)) + b"".join(blocks)


_WRITERS: dict[str, Callable[[Named], str | bytes]] = {
    # Under "palette", or a colour named white or blue would replace Tailwind's own.
    "tailwind": lambda colors: _variables("@theme", "color-palette", colors),
    "tailwind3": _tailwind_config,
    "css": lambda colors: _variables(":root", "color", colors),
    "tokens": _design_tokens,
    "gimp": _gimp,
    "ase": _swatch_exchange,
}
_DRAWINGS: dict[str, Callable[[Sequence[Swatch]], str | bytes]] = {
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


def exported(swatches: Sequence[Swatch], format: str) -> bytes:
    """A file's content in one of `EXPORT_FORMATS`."""
    if format not in EXPORT_FORMATS:
        raise unknown("export format", format, EXPORT_FORMATS)
    content = (
        _DRAWINGS[format](swatches) if format in _DRAWINGS else _WRITERS[format](_named(swatches))
    )
    return content.encode() if isinstance(content, str) else content


def export_format(path: PathLike) -> str:
    """The format that a path's ending names. A path that cannot be written is refused.

    Parameters
    ----------
    path
        The file to write.

    Returns
    -------
    str
        One of `EXPORT_FORMATS`.
    """
    check_writable(path)
    for format, endings in EXPORT_FORMATS.items():
        if Path(path).name.lower().endswith(endings):
            return format
    usual = ", ".join(endings[0] for endings in EXPORT_FORMATS.values())
    raise ChromindError(f"{path}: an export's name must end in one of {usual}.")
