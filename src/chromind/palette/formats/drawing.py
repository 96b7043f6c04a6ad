"""Swatches for a terminal or a notebook, and as SVG or PNG."""

import html
import io
import json
import os
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from chromind.color import hex_codes, ink_on
from chromind.errors import ChromindError
from chromind.palette.emotion.reading import Swatch

_WIDTH, _HEIGHT, _BAR, _PER_ROW = 150, 170, 14, 8
_CELL_WIDTH, _CELL_HEIGHT, _HEADING, _CELLS_PER_ROW = 112, 64, 30, 11
KEY_LABEL = "chromind-swatches"


@dataclass(frozen=True)
class Sheet:
    """A drawing of labelled swatches.

    Attributes
    ----------
    boxes
        Each one's x, y, width, height and colour.
    labels
        Each one's x, baseline, type size, colour and text.
    swatches
        Each one's name and share, and a point in it that no label covers.
    """

    title: str
    size: tuple[int, int]
    boxes: list[tuple[float, float, float, float, str]]
    labels: list[tuple[int, int, int, str, str]]
    swatches: list[tuple[str, float, int, int]]

    def key(self) -> str:
        """The swatches as JSON, placed in fractions of the drawing, for reading it back."""
        width, height = self.size
        return json.dumps(
            [
                [name, round(share, 6), round(x / width, 4), round(y / height, 4)]
                for name, share, x, y in self.swatches
            ]
        )


def terminal_blocks(codes: Iterable[str], width: int = 6) -> str:
    """Blocks of colour and a space after them, or nothing where the output is no terminal.

    Parameters
    ----------
    codes
        Hex codes.
    width
        The characters in a block.

    Returns
    -------
    str
        Text to print.
    """
    wanted = os.environ.get("FORCE_COLOR") or sys.stdout.isatty()
    if not wanted or os.environ.get("NO_COLOR"):
        return ""
    from rich.color import ColorSystem
    from rich.console import COLOR_SYSTEMS, Console
    from rich.style import Style

    depth = COLOR_SYSTEMS.get(Console().color_system or "", ColorSystem.EIGHT_BIT)
    styles = (Style(bgcolor=code) for code in hex_codes(codes))
    return "".join(style.render(" " * width, color_system=depth) for style in styles) + " "


def terminal_swatches(swatches: Sequence[Swatch]) -> str:
    """A line for each colour, with its share, name and feelings.

    Parameters
    ----------
    swatches
        A palette's `colors`.

    Returns
    -------
    str
        Text to print.
    """
    if not (isinstance(swatches, Sequence) and swatches and isinstance(swatches[0], Swatch)):
        raise ChromindError("`swatches=` takes a palette's `colors`. Or use `Palette(...).show()`.")
    width = max(len(swatch.name) for swatch in swatches)
    role_width = max(len(swatch.role or "") for swatch in swatches)
    lines = []
    for swatch in swatches:
        part = f"{swatch.role:<{role_width}}" if swatch.role else f"{swatch.share:6.1%}"
        feelings = ", ".join(each.word for each in swatch.impressions)
        block = terminal_blocks([swatch.hex])
        lines.append(f"{block}{swatch.hex}  {part}  {swatch.name:<{width}}  {feelings}")
    return "\n".join(lines)


def _size(swatches: Sequence[Swatch]) -> tuple[int, int]:
    return _WIDTH * min(len(swatches), _PER_ROW), _HEIGHT * -(-len(swatches) // _PER_ROW) + _BAR


def _boxes(swatches: Sequence[Swatch]) -> Iterator[tuple[float, float, float, float, str]]:
    """Equal tiles, over a bar that shows the shares."""
    width, height = _size(swatches)
    start = 0.0
    for index, swatch in enumerate(swatches):
        code, share = swatch.hex, swatch.share
        yield index % _PER_ROW * _WIDTH, index // _PER_ROW * _HEIGHT, _WIDTH, _HEIGHT, code
        yield round(start, 2), height - _BAR + 4, round(share * width, 2), _BAR - 4, code
        start += share * width


def _labels(swatches: Sequence[Swatch]) -> Iterator[tuple[int, int, int, str, str]]:
    for index, swatch in enumerate(swatches):
        x, y = index % _PER_ROW * _WIDTH + 12, (index // _PER_ROW + 1) * _HEIGHT
        ink = ink_on(swatch.hex)
        yield x, y - _HEIGHT + 24, 12, ink, swatch.role or f"{swatch.share:.0%}"
        # In a design, the feeling belongs to the whole palette and not to one colour.
        feelings = [] if swatch.role else [", ".join(each.word for each in swatch.impressions[:2])]
        for line, text in enumerate([*feelings, swatch.name]):
            yield x, y - 14 - 17 * line, 12, ink, text[:22]
        yield x, y - 33 - 17 * len(feelings), 17, ink, swatch.hex


def palette_sheet(swatches: Sequence[Swatch]) -> Sheet:
    """A large tile for each colour, with its name and feelings."""
    boxes = list(_boxes(swatches))
    places = [
        (swatch.role or "", swatch.share, int(x) + _WIDTH // 2, int(y) + 60)
        for swatch, (x, y, *_) in zip(swatches, boxes[::2], strict=True)
    ]
    title = ", ".join(swatch.name for swatch in swatches)
    return Sheet(title, _size(swatches), boxes, list(_labels(swatches)), places)


def grid_sheet(groups: Mapping[str, Mapping[str, str]]) -> Sheet:
    """Small tiles of named colours, under a heading for each group."""
    width = _CELL_WIDTH * min(max(map(len, groups.values())), _CELLS_PER_ROW)
    boxes: list[tuple[float, float, float, float, str]] = []
    labels, places, top = [], [], 0
    for heading, colors in groups.items():
        labels.append((8, top + _HEADING - 8, 14, "#000000", heading))
        for index, (name, code) in enumerate(colors.items()):
            row, column = divmod(index, _CELLS_PER_ROW)
            x, y, ink = column * _CELL_WIDTH, top + _HEADING + row * _CELL_HEIGHT, ink_on(code)
            boxes.append((x, y, _CELL_WIDTH, _CELL_HEIGHT, code))
            labels += [(x + 6, y + 40, 10, ink, name[:22]), (x + 6, y + 56, 12, ink, code)]
            places.append((f"{heading}-{name}", 1.0, x + _CELL_WIDTH // 2, y + 14))
        top = y + _CELL_HEIGHT
    paper = (0, 0, width, top, "#ffffff")
    return Sheet(", ".join(groups), (width, top), [paper, *boxes], labels, places)


def svg(sheet: Sheet) -> str:
    """The sheet as an SVG document."""
    width, height = sheet.size
    boxes = (
        f'<rect x="{x}" y="{y}" width="{w}" height="{h}" fill="{code}"/>'
        for x, y, w, h, code in sheet.boxes
    )
    labels = (
        f'<text x="{x}" y="{y}" font-size="{size}" fill="{ink}">{html.escape(text)}</text>'
        for x, y, size, ink, text in sheet.labels
    )
    head = (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        f'viewBox="0 0 {width} {height}" font-family="system-ui, sans-serif" '
        f'shape-rendering="crispEdges" role="img"><title>{html.escape(sheet.title)}</title>'
        f"<metadata>{KEY_LABEL} {html.escape(sheet.key(), quote=False)}</metadata>"
    )
    return "\n".join([head, *boxes, *labels, "</svg>\n"])


def html_strip(label: object, codes: Iterable[str]) -> str:
    """A label and a row of small swatches, for a notebook."""
    cell = "display:inline-block;width:6em;padding:1.2em 0;text-align:center;font-family:monospace"
    cells = (f'<span style="{cell};background:{c};color:{ink_on(c)}">{c}</span>' for c in codes)
    return f'<div style="margin:0.5em 0">{html.escape(str(label))}<br>{"".join(cells)}</div>'


def png(sheet: Sheet) -> bytes:
    """The sheet as a PNG file, at twice the SVG's size."""
    from PIL import Image, ImageDraw, ImageFont, PngImagePlugin

    width, height = sheet.size
    image = Image.new("RGB", (2 * width, 2 * height), "white")
    draw = ImageDraw.Draw(image)
    for x, y, w, h, code in sheet.boxes:
        draw.rectangle((2 * x, 2 * y, 2 * (x + w), 2 * (y + h) - 1), fill=code)
    for x, y, size, ink, text in sheet.labels:
        draw.text((2 * x, 2 * y), text, ink, ImageFont.load_default(2 * size), anchor="ls")
    buffer, notes = io.BytesIO(), PngImagePlugin.PngInfo()
    notes.add_text(KEY_LABEL, sheet.key())
    image.save(buffer, "PNG", pnginfo=notes)
    return buffer.getvalue()
