"""Swatches for a terminal or a notebook, and as SVG or PNG."""

import html
import io
import os
import sys
from collections.abc import Iterable, Iterator, Sequence

from chromind.color import hex_codes, ink_on
from chromind.errors import ChromindError
from chromind.palette.emotion.reading import Swatch

_WIDTH, _HEIGHT, _BAR, _PER_ROW = 150, 170, 14, 8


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
    """x, y, width, height and colour: equal tiles, over a bar that shows the shares."""
    width, height = _size(swatches)
    start = 0.0
    for index, swatch in enumerate(swatches):
        code, share = swatch.hex, swatch.share
        yield index % _PER_ROW * _WIDTH, index // _PER_ROW * _HEIGHT, _WIDTH, _HEIGHT, code
        yield round(start, 2), height - _BAR + 4, round(share * width, 2), _BAR - 4, code
        start += share * width


def _labels(swatches: Sequence[Swatch]) -> Iterator[tuple[int, int, int, str, str]]:
    """x, baseline, type size, colour and text."""
    for index, swatch in enumerate(swatches):
        x, y = index % _PER_ROW * _WIDTH + 12, (index // _PER_ROW + 1) * _HEIGHT
        ink = ink_on(swatch.hex)
        yield x, y - _HEIGHT + 24, 12, ink, swatch.role or f"{swatch.share:.0%}"
        # In a design, the feeling belongs to the whole palette and not to one colour.
        feelings = [] if swatch.role else [", ".join(each.word for each in swatch.impressions[:2])]
        for line, text in enumerate([*feelings, swatch.name]):
            yield x, y - 14 - 17 * line, 12, ink, text[:22]
        yield x, y - 33 - 17 * len(feelings), 17, ink, swatch.hex


def svg(swatches: Sequence[Swatch]) -> str:
    """Labelled swatches as an SVG document."""
    width, height = _size(swatches)
    boxes = (
        f'<rect x="{x}" y="{y}" width="{w}" height="{h}" fill="{code}"/>'
        for x, y, w, h, code in _boxes(swatches)
    )
    labels = (
        f'<text x="{x}" y="{y}" font-size="{size}" fill="{ink}">{html.escape(text)}</text>'
        for x, y, size, ink, text in _labels(swatches)
    )
    title = ", ".join(swatch.name for swatch in swatches)
    head = (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        f'viewBox="0 0 {width} {height}" font-family="system-ui, sans-serif" '
        f'shape-rendering="crispEdges" role="img"><title>{title}</title>'
    )
    return "\n".join([head, *boxes, *labels, "</svg>\n"])


def html_strip(label: object, codes: Iterable[str]) -> str:
    """A label and a row of small swatches, for a notebook."""
    cell = "display:inline-block;width:6em;padding:1.2em 0;text-align:center;font-family:monospace"
    cells = (f'<span style="{cell};background:{c};color:{ink_on(c)}">{c}</span>' for c in codes)
    return f'<div style="margin:0.5em 0">{html.escape(str(label))}<br>{"".join(cells)}</div>'


def png(swatches: Sequence[Swatch]) -> bytes:
    """Labelled swatches as a PNG file, at twice the SVG's size."""
    from PIL import Image, ImageDraw, ImageFont

    width, height = _size(swatches)
    image = Image.new("RGB", (2 * width, 2 * height), "white")
    draw = ImageDraw.Draw(image)
    for x, y, w, h, code in _boxes(swatches):
        draw.rectangle((2 * x, 2 * y, 2 * (x + w), 2 * (y + h) - 1), fill=code)
    for x, y, size, ink, text in _labels(swatches):
        draw.text((2 * x, 2 * y), text, ink, ImageFont.load_default(2 * size), anchor="ls")
    buffer = io.BytesIO()
    image.save(buffer, "PNG")
    return buffer.getvalue()
