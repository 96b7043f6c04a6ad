"""Holmes and Zanker's stimuli: coloured shapes (2013) and rectangles (2008)."""

from functools import cache, partial
from typing import Literal, get_args

import numpy as np

from chromind.evolve.genes import Gene, continuous_gene
from chromind.evolve.space import Design, Space, square_svg
from chromind.options import checked

Shape = Literal["circle", "triangle", "square"]
Condition = Literal["A1", "A2", "B1", "B2", "C1", "C2", "D1", "D2"]

SHAPES = get_args(Shape)
COLORS = {
    "red": "#ff0000",
    "orange": "#ff8000",
    "yellow": "#ffff00",
    "green": "#00ff00",
    "cyan": "#00ffff",
    "blue": "#0000ff",
    "magenta": "#ff00ff",
}
PRIMARIES = ("red", "yellow", "blue")
KANDINSKY_PAIRS = {"circle": "blue", "triangle": "yellow", "square": "red"}

# A shape is this part of its SVG's width; the rest leaves room to turn it.
SHAPE_EXTENT = 2 / 3

_OUTLINES = {
    "circle": 'circle r="16"',
    "triangle": 'polygon points="0,-16 16,16 -16,16"',
    "square": 'rect x="-16" y="-16" width="32" height="32"',
}
_DIFFERENT_TURNS = {"circle": 1, "triangle": 8, "square": 2}


@checked
@cache
def shape_space(condition: Condition = "D2", shape: Shape = "triangle") -> Space:
    """One of the paper's conditions.

    Parameters
    ----------
    condition
        A and C have three colours, B and D seven; C and D turn the shapes. Conditions that end in 1
        show one shape, and those that end in 2 mix all three.
    shape
        The shape of a condition that ends in 1.

    Returns
    -------
    Space
        Its genes are `shape`, `color` and `rotation`.

    Examples
    --------
    >>> shape_space("D2").size
    168
    """
    letter, mixed = condition[0], condition[1] == "2"
    shapes = SHAPES if mixed else (shape,)
    genes = (
        Gene("shape", shapes),
        Gene("color", PRIMARIES if letter in "AC" else tuple(COLORS), "circular"),
        Gene("rotation", tuple(range(0, 360, 45)) if letter in "CD" else (0,), "circular"),
    )
    turns = np.array([_DIFFERENT_TURNS[name] for name in shapes])
    return Space(genes, _draw_shape, partial(_merge_turns, turns))


def _merge_turns(turns: np.ndarray, genotypes: np.ndarray) -> None:
    genotypes[:, 2] %= turns[genotypes[:, 0]]


def _draw_shape(design: Design) -> str:
    """In the paper's millimetres: 32 wide, with an outline of two of its pixels."""
    return square_svg(
        f'<{_OUTLINES[str(design["shape"])]} fill="{COLORS[str(design["color"])]}" '
        'stroke="#000" stroke-width="0.5" stroke-linejoin="round" transform="translate(50 50) '
        f'scale({100 * SHAPE_EXTENT / 32:.4f}) rotate({design["rotation"]})"/>'
    )


def rectangle_space() -> Space:
    """Rectangles of one area, whose `ratio` of width to height runs from 1/4 to 4.

    Returns
    -------
    Space
        Its one gene is on a logarithmic scale.
    """
    return Space((continuous_gene("ratio", 0.25, 4, log=True),), _draw_rectangle)


def _draw_rectangle(design: Design) -> str:
    width = 50 * float(design["ratio"]) ** 0.5
    height = 2500 / width
    return square_svg(
        f'<rect x="{50 - width / 2:.2f}" y="{50 - height / 2:.2f}" '
        f'width="{width:.2f}" height="{height:.2f}" fill="#333"/>'
    )
