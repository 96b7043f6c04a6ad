"""Swatches for the terminal, and as SVG or PNG."""

from __future__ import annotations

import html
import io
import os
import sys
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from chromind.color import ink_on

if TYPE_CHECKING:
    from chromind.palette.palette import Palette

_WIDTH, _HEIGHT, _BAR, _PER_ROW = 150, 170, 14, 8


def terminal_blocks(codes: Iterable[str], width: int = 6) -> str:
    """Blocks of colour and a space after them, or nothing where the output is no terminal."""
    wanted = os.environ.get("FORCE_COLOR") or sys.stdout.isatty()
    if not wanted or os.environ.get("NO_COLOR"):
        return ""
    from rich.color import ColorSystem
    from rich.console import COLOR_SYSTEMS, Console
    from rich.style import Style

    depth = COLOR_SYSTEMS.get(Console().color_system or "", ColorSystem.EIGHT_BIT)
    blocks = (Style(bgcolor=code).render(" " * width, color_system=depth) for code in codes)
    return "".join(blocks) + " "


def terminal_swatches(palette: Palette) -> str:
    """A line a colour."""
    width = max(map(len, palette.names))
    role_width = max(map(len, palette.roles), default=0)
    lines = []
    for swatch in palette.colors:
        part = f"{swatch.role:<{role_width}}" if swatch.role else f"{swatch.share:6.1%}"
        feelings = ", ".join(f"{each.word} {each.score:.2f}" for each in swatch.emotions)
        block = terminal_blocks([swatch.hex])
        lines.append(f"{block}{swatch.hex}  {part}  {swatch.name:<{width}}  {feelings}")
    return "\n".join(lines)


def _size(palette: Palette) -> tuple[int, int]:
    return _WIDTH * min(len(palette), _PER_ROW), _HEIGHT * -(-len(palette) // _PER_ROW) + _BAR


def _boxes(palette: Palette) -> Iterator[tuple[float, float, float, float, str]]:
    """x, y, width, height and colour: equal tiles, over a bar that shows the shares."""
    width, height = _size(palette)
    start = 0.0
    for index, (code, share) in enumerate(zip(palette.hex, palette.shares, strict=True)):
        yield index % _PER_ROW * _WIDTH, index // _PER_ROW * _HEIGHT, _WIDTH, _HEIGHT, code
        yield round(start, 2), height - _BAR + 4, round(share * width, 2), _BAR - 4, code
        start += share * width


def _labels(palette: Palette) -> Iterator[tuple[int, int, int, str, str]]:
    """x, baseline, type size, colour and text."""
    for index, swatch in enumerate(palette.colors):
        x, y = index % _PER_ROW * _WIDTH + 12, (index // _PER_ROW + 1) * _HEIGHT
        ink = ink_on(swatch.hex)
        yield x, y - _HEIGHT + 24, 12, ink, swatch.role or f"{swatch.share:.0%}"
        # A design's colours are chosen for their jobs, and speak only together.
        feelings = [] if swatch.role else [", ".join(each.word for each in swatch.emotions[:2])]
        for line, text in enumerate([*feelings, swatch.name]):
            yield x, y - 14 - 17 * line, 12, ink, text[:22]
        yield x, y - 33 - 17 * len(feelings), 17, ink, swatch.hex


def svg(palette: Palette) -> str:
    """Labelled swatches as an SVG document."""
    width, height = _size(palette)
    boxes = (
        f'<rect x="{x}" y="{y}" width="{w}" height="{h}" fill="{code}"/>'
        for x, y, w, h, code in _boxes(palette)
    )
    labels = (
        f'<text x="{x}" y="{y}" font-size="{size}" fill="{ink}">{html.escape(text)}</text>'
        for x, y, size, ink, text in _labels(palette)
    )
    head = (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        f'viewBox="0 0 {width} {height}" font-family="system-ui, sans-serif" '
        f'shape-rendering="crispEdges" role="img"><title>{", ".join(palette.names)}</title>'
    )
    return "\n".join([head, *boxes, *labels, "</svg>\n"])


def png(palette: Palette) -> bytes:
    """Labelled swatches as a PNG file, at twice the SVG's size."""
    from PIL import Image, ImageDraw, ImageFont

    width, height = _size(palette)
    image = Image.new("RGB", (2 * width, 2 * height), "white")
    draw = ImageDraw.Draw(image)
    for x, y, w, h, code in _boxes(palette):
        draw.rectangle((2 * x, 2 * y, 2 * (x + w), 2 * (y + h) - 1), fill=code)
    for x, y, size, ink, text in _labels(palette):
        draw.text((2 * x, 2 * y), text, ink, ImageFont.load_default(2 * size), anchor="ls")
    buffer = io.BytesIO()
    image.save(buffer, "PNG")
    return buffer.getvalue()
