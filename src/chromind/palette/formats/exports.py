"""A palette in the formats that design tools read."""

import json
import re
import struct
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path

from chromind.color import parse_color
from chromind.errors import ChromindError, unknown
from chromind.io.files import PathLike, atomic_path, check_writable
from chromind.options import checked
from chromind.palette.formats import drawing

Named = dict[str, str]


class Exportable(ABC):
    """What can be written in each of the `EXPORT_FORMATS`."""

    @abstractmethod
    def export(self, format: str) -> bytes:
        """A file's content, in one of `EXPORT_FORMATS`."""

    def save(self, path: PathLike) -> None:
        """Write a file in the format that its ending names."""
        content = self.export(export_format(path))
        with atomic_path(path) as scratch:
            scratch.write_bytes(content)


def unique_names(labels: Iterable[str], taken: Iterable[str] = ()) -> list[str]:
    """Names that differ from each other and from those `taken`, and are safe in any format."""
    names, taken = [], set(taken)
    for label in labels:
        stem = name = re.sub(r"[^a-z0-9]+", "-", label.lower()).strip("-") or "color"
        number = 1
        while name in taken:
            number += 1
            name = f"{stem}-{number}"
        names.append(name)
        taken.add(name)
    return names


def _variables(opening: str, prefix: str, colors: Named, modes: Mapping[str, Named]) -> str:
    """The dark mode follows the system, unless the page sets `data-theme`."""

    def rule(selector: str, named: Named, indent: str = "") -> str:
        lines = [f"  --{prefix}-{name}: {code};" for name, code in named.items()]
        return "".join(f"{indent}{line}\n" for line in (f"{selector} {{", *lines, "}"))

    if not modes:
        return rule(opening, colors)
    by_system = rule(':root:not([data-theme="light"])', modes["dark"], "  ")
    return "\n".join(
        [
            rule(opening, colors | modes["light"]),
            f"@media (prefers-color-scheme: dark) {{\n{by_system}}}\n",
            rule('[data-theme="dark"]', modes["dark"]),
        ]
    )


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


# Under "palette", or a colour named white or blue would replace Tailwind's own.
_STYLESHEETS = {"tailwind": ("@theme", "color-palette"), "css": (":root", "color")}
_LISTS: dict[str, Callable[[Named], str | bytes]] = {
    "tailwind3": _tailwind_config,
    "tokens": _design_tokens,
    "gimp": _gimp,
    "ase": _swatch_exchange,
}
_DRAWINGS: dict[str, Callable[[drawing.Sheet], str | bytes]] = {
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


def exported(
    format: str, colors: Named, sheet: drawing.Sheet, modes: Mapping[str, Named] | None = None
) -> bytes:
    """A file's content in one of `EXPORT_FORMATS`. A theme also has a light and a dark mode."""
    if not isinstance(format, str) or format not in EXPORT_FORMATS:
        raise unknown("export format", str(format), EXPORT_FORMATS)
    modes = modes or {}
    content: str | bytes
    if format in _STYLESHEETS:
        content = _variables(*_STYLESHEETS[format], colors, modes)
    elif format in _DRAWINGS:
        content = _DRAWINGS[format](sheet)
    else:
        by_mode = {
            f"{mode}-mode-{name}": code for mode in modes for name, code in modes[mode].items()
        }
        content = _LISTS[format](colors | by_mode)
    return content.encode() if isinstance(content, str) else content


@checked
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
