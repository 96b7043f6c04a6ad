"""Abstract compositions drawn by rule: the built-in pictures, and a space of designs to search."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

from chromind.errors import ChromindError, unknown
from chromind.io.files import PathLike, atomic_folder
from chromind.options import Count, checked

# The ground, the line colour, then the accents.
SCHEMES = {
    "primary": ("#f4f1e8", "#17171a", "#d22f27", "#f2c12e", "#1d4e9e"),
    "earth": ("#e6d8bd", "#33261d", "#a8492b", "#cf9b48", "#6b7350"),
    "sea": ("#e4eef0", "#10293b", "#1f6f8b", "#7cc0c4", "#e9805f"),
    "night": ("#12141f", "#e8e4da", "#e4572e", "#f3b63a", "#4a7fc1"),
    "pastel": ("#fbf5ef", "#6d6875", "#f2b5b0", "#b9d8c2", "#b8c0ec"),
    "ink": ("#ecebe7", "#111111", "#3c3c3c", "#8a8a88", "#c4c3bf"),
    "ember": ("#5b1a18", "#1d0f0e", "#c8401f", "#ee9033", "#f4d9a4"),
    "forest": ("#1e3a2f", "#efe9d4", "#4f8a5b", "#b5c86a", "#d9a441"),
}

Point = tuple[float, float]
Shape = tuple[list[Point], str]  # a polygon on the unit square, and its colour


@dataclass(frozen=True)
class Composition:
    """A picture's recipe. The same recipe always gives the same picture.

    Attributes
    ----------
    style, scheme
        Keys of `STYLES` and `SCHEMES`.
    density
        From 0 (a few large shapes) to 1 (many small ones).
    tilt_deg
        The turn of the whole design, counter-clockwise.
    layout
        Seeds where the shapes fall.
    """

    style: str = "planes"
    scheme: str = "primary"
    density: float = 0.5
    tilt_deg: float = 0
    layout: int = 0

    def __post_init__(self) -> None:
        if self.style not in STYLES:
            raise unknown("style", self.style, STYLES)
        if self.scheme not in SCHEMES:
            raise unknown("scheme", self.scheme, SCHEMES)
        if not 0 <= self.density <= 1:
            raise ChromindError(f"`density=` runs from 0 to 1, not {self.density}.")

    def shapes(self) -> list[Shape]:
        """The polygons from back to front. Some reach beyond the unit square."""
        ground, line, *accents = SCHEMES[self.scheme]
        rng = np.random.default_rng(self.layout)
        drawn = STYLES[self.style](rng, self.density, [line, *accents])
        turned = [(_turned(points, self.tilt_deg, (0.5, 0.5)), color) for points, color in drawn]
        return [(_box(0, 0, 1, 1), ground), *turned]

    def to_svg(self) -> str:
        """A square SVG that scales to any size."""
        pattern = _svg_pattern(replace(self, scheme="primary", tilt_deg=0))
        return pattern.format(*SCHEMES[self.scheme], turn=-self.tilt_deg)

    def to_image(self, width_px: int = 500, height_px: int = 500) -> Image.Image:
        """An RGB picture: the middle of the square, if the sides differ."""
        oversampling = 3
        side = oversampling * max(width_px, height_px)
        canvas = Image.new("RGB", (oversampling * width_px, oversampling * height_px))
        left, top = (side - canvas.width) / 2, (side - canvas.height) / 2
        pen = ImageDraw.Draw(canvas)
        for points, color in self.shapes():
            pen.polygon([(side * x - left, side * y - top) for x, y in points], fill=color)
        return canvas.reduce(oversampling)


@lru_cache(2000)  # schemes and tilts share their geometry, and a server draws hundreds a second
def _svg_pattern(recipe: Composition) -> str:
    """The SVG, with {0} to {4} where the scheme's colours go, and a {turn} clockwise."""
    ground, *polygons = (
        f'<polygon fill="{{{SCHEMES[recipe.scheme].index(color)}}}" points="'
        + " ".join([f"{round(1000 * x)},{round(1000 * y)}" for x, y in points])
        + '"/>'
        for points, color in recipe.shapes()
    )
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 1000 1000">{ground}'
        f'<g transform="rotate({{turn:g}} 500 500)">{"".join(polygons)}</g></svg>'
    )


def _box(left: float, top: float, right: float, bottom: float) -> list[Point]:
    return [(left, top), (right, top), (right, bottom), (left, bottom)]


def _disc(x: float, y: float, radius: float) -> list[Point]:
    x, y, count = float(x), float(y), round(24 + 140 * radius)  # NumPy's scalars are slow
    angles = (2 * math.pi / count * index for index in range(count))
    return [(x + radius * math.cos(a), y + radius * math.sin(a)) for a in angles]


def _turned(points: list[Point], angle_deg: float, center: Point) -> list[Point]:
    cos, sin = math.cos(math.radians(angle_deg)), math.sin(math.radians(angle_deg))
    cx, cy = center
    return [
        (cx + (x - cx) * cos + (y - cy) * sin, cy - (x - cx) * sin + (y - cy) * cos)
        for x, y in points
    ]


# Designs that fill the canvas run this far, so that a tilt uncovers no corner.
_NEAR, _FAR = -0.21, 1.21


def _planes(rng: np.random.Generator, density: float, colors: list[str]) -> Iterator[Shape]:
    """Bars and blocks that float along a shared axis."""
    x, y = rng.uniform(0.3, 0.7, 2)
    yield _disc(x, y, rng.uniform(0.1, 0.2)), colors[2]
    for index in range(round(3 + 22 * density)):
        x, y = rng.uniform(0.22, 0.78, 2)
        length = rng.uniform(0.12, 0.3) / (1 + index / 14)
        width = length * rng.choice([0.03, 0.1, 0.25, 0.7]) / (1 + index / 10)
        bar = _box(x - length, y - width, x + length, y + width)
        yield _turned(bar, rng.choice([0, 0, 90, 12]), (x, y)), colors[index % len(colors)]


def _grid(rng: np.random.Generator, density: float, colors: list[str]) -> Iterator[Shape]:
    """A field cut again and again by straight lines, with some cells filled."""
    cells, lines, half = [(_NEAR, _NEAR, _FAR, _FAR)], [], 0.011 - 0.006 * density
    for _ in range(round(7 + 45 * density)):
        cells.sort(key=lambda cell: (cell[2] - cell[0]) * (cell[3] - cell[1]))
        left, top, right, bottom = cells.pop(-1 - rng.integers(min(len(cells), 3)))
        share = rng.uniform(0.3, 0.7)
        if right - left > bottom - top:
            x = left + share * (right - left)
            cells += [(left, top, x, bottom), (x, top, right, bottom)]
            lines.append(_box(x - half, top, x + half, bottom))
        else:
            y = top + share * (bottom - top)
            cells += [(left, top, right, y), (left, y, right, bottom)]
            lines.append(_box(left, y - half, right, y + half))
    for index, cell in enumerate(cells[::2]):
        yield _box(*cell), colors[1 + index % 3]
    for line in lines:
        yield line, colors[0]


def _circles(rng: np.random.Generator, density: float, colors: list[str]) -> Iterator[Shape]:
    """Nested discs, the largest at the back."""
    for index in range(round(2 + 18 * density)):
        radius = rng.uniform(0.22, 0.32) / (1 + index / 3)
        x, y = rng.uniform(radius + 0.06, 0.94 - radius, 2)
        for ring in range(rng.integers(1, 5)):
            yield _disc(x, y, radius * (1 - ring / 4)), colors[(index + ring + 1) % len(colors)]


def _stripes(rng: np.random.Generator, density: float, colors: list[str]) -> Iterator[Shape]:
    """Parallel bands of uneven width."""
    widths = rng.gamma(2, size=round(7 + 70 * density))
    edges = _NEAR + (_FAR - _NEAR) * np.r_[0, np.cumsum(widths)] / widths.sum()
    for index in range(len(widths)):
        if index % 3:
            yield _box(_NEAR, edges[index], _FAR, edges[index + 1]), colors[rng.integers(4)]


def _tiles(rng: np.random.Generator, density: float, colors: list[str]) -> Iterator[Shape]:
    """A lattice of triangles and discs."""
    count = round(3 + 8 * density)
    step, beyond = 1 / count, math.ceil(-_NEAR * count)
    for row in range(-beyond, count + beyond):
        for column in range(-beyond, count + beyond):
            x, y, kind = column * step, row * step, rng.integers(5)
            corners = _box(x, y, x + step, y + step)
            shape = corners[:kind] + corners[kind + 1 :]
            if kind == 4:
                shape = _disc(x + step / 2, y + step / 2, 0.42 * step)
            yield shape, colors[rng.integers(4)]


STYLES: dict[str, Callable[[np.random.Generator, float, list[str]], Iterator[Shape]]] = {
    "planes": _planes,
    "grid": _grid,
    "circles": _circles,
    "stripes": _stripes,
    "tiles": _tiles,
}


@checked
def draw_examples(
    folder: PathLike, count: Count = 40, rng: np.random.Generator | int = 0
) -> list[Path]:
    """Write varied compositions into a folder as PNG files.

    Parameters
    ----------
    folder
        Where to write them. It is made if need be.
    count
        How many pictures.
    rng
        A seed or a NumPy generator.

    Returns
    -------
    list of pathlib.Path
        The files, in the order of their names.
    """
    rng = np.random.default_rng(rng)
    styles, schemes = list(STYLES), list(SCHEMES)
    pictures = {}
    for index in range(count):
        recipe = Composition(
            style=styles[index % len(styles)],
            scheme=schemes[index % len(schemes)],
            density=rng.uniform(),
            tilt_deg=rng.choice([0, 0, 20, 45, 90]),
            layout=int(rng.integers(2**31)),
        )
        size = [(500, 500), (480, 600), (600, 450)][rng.integers(3)]
        pictures[f"{index + 1:03}-{recipe.style}-{recipe.scheme}.png"] = recipe, size
    with atomic_folder(folder) as scratch:
        for name, (recipe, size) in pictures.items():
            recipe.to_image(*size).save(scratch / name, compress_level=1)
    return [Path(folder, name) for name in pictures]
