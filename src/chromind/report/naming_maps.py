"""Category maps: each stimulus as a cell in the mean colour of its category, still or moving."""

import math
import textwrap
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.figure import Figure
from PIL import Image, ImageDraw

from chromind.color import lab_to_lch, lab_to_srgb
from chromind.errors import ChromindError
from chromind.io.files import PathLike, atomic_path, check_writable
from chromind.naming import Run, Stimuli, Vocabulary, category_colors
from chromind.naming.stimuli.sets import GRID_ROWS
from chromind.options import as_list, checked
from chromind.report.figures import INK, panel, styled

_SQUARE = np.array([(0, 0), (1, 0), (1, 1), (0, 1)])
_GIF_WIDTH_PX = 720


def cells(stimuli: Stimuli) -> np.ndarray:
    """The corners of each stimulus's cell, shape (n, 4, 2), with y downwards, 100 units wide.

    A ring is drawn as a ring, a line as a strip and the survey's chips on their grid. Other
    colours are placed by hue and lightness like those, with the greys on the left.
    """
    count = len(stimuli)
    if stimuli.layout == "ring":
        turns = 2 * np.pi * (np.arange(count)[:, None] + _SQUARE[:, 0] - 0.5) / count
        radii = np.where(_SQUARE[:, 1], 30, 50)
        return 50 + radii[:, None] * np.stack([np.sin(turns), -np.cos(turns)], axis=-1)
    if stimuli.layout == "line":
        return (np.outer(range(count), (1, 0))[:, None] + _SQUARE) * (100 / count, 14)
    if stimuli.layout == "grid":
        places = np.array([(int(chip[1:]), GRID_ROWS.index(chip[0])) for chip in stimuli.labels])
        return ((places + np.outer(places[:, 0] > 0, (0.5, 0)))[:, None] + _SQUARE) * 100 / 41.5
    lightness, chroma, hue = lab_to_lch(stimuli.lab).T
    side = np.clip(50 / math.sqrt(count), 1.3, 4)
    across = np.where(chroma < 5, 0, 6 + hue / 360 * (94 - side))
    down = (100 - np.clip(lightness, 0, 100)) * 0.32
    return np.column_stack([across, down])[:, None] + side * _SQUARE


def cell_colors(stimuli: Stimuli, labels: np.ndarray) -> np.ndarray:
    """Each stimulus's category's mean colour, in sRGB."""
    compact = np.unique(labels, return_inverse=True)[1]
    return category_colors(stimuli, compact)[compact]


def borders(stimuli: Stimuli) -> tuple[np.ndarray, np.ndarray]:
    """The sides that two cells share, shape (sides, 2, 2), and which two, shape (sides, 2)."""
    corners = cells(stimuli)
    sides = np.stack([corners, np.roll(corners, -1, axis=1)], axis=2).reshape(-1, 2, 2)
    middles = np.round(sides.mean(axis=1), 6) + 0.0
    order = np.lexsort(middles.T)
    twins = np.flatnonzero((np.diff(middles[order], axis=0) == 0).all(axis=1))
    if stimuli.layout == "cloud":
        twins = twins[:0]
    return sides[order[twins]], np.column_stack([order[twins], order[twins + 1]]) // 4


def draw_map(axes: Axes, stimuli: Stimuli, labels: np.ndarray | None) -> None:
    """Draw categories with lines between them or, without labels, the stimuli themselves."""
    corners = cells(stimuli)
    colors = lab_to_srgb(stimuli.lab) if labels is None else cell_colors(stimuli, labels)
    edges = "#00000030" if stimuli.layout == "cloud" else "face"
    axes.add_collection(
        PolyCollection(list(corners), facecolors=colors, edgecolors=edges, lw=0.3, rasterized=True)
    )
    if labels is not None:
        sides, between = borders(stimuli)
        parting = labels[between[:, 0]] != labels[between[:, 1]]
        axes.add_collection(LineCollection(list(sides[parting]), colors=INK, lw=0.7))
    axes.set(xlim=(-0.5, 100.5), ylim=(corners[..., 1].max() + 0.5, -0.5), aspect="equal")
    axes.set(xticks=(), yticks=(), facecolor="#f1f0ed" if stimuli.layout == "cloud" else "none")
    axes.spines[:].set_visible(False)


@styled
def plot_category_maps(
    vocabularies: Vocabulary | Sequence[Vocabulary],
    with_stimuli: bool = False,
    *,
    ax: Axes | None = None,
) -> Figure:
    """A map of each vocabulary's likeliest terms.

    Parameters
    ----------
    vocabularies
        One or more vocabularies.
    with_stimuli
        Begin with a map of the stimuli's own colours.
    ax
        Axes to draw a single map in. The default is a new figure.

    Returns
    -------
    Figure
        A panel for each map.
    """
    vocabularies = as_list(vocabularies)
    first = vocabularies[0].stimuli
    panels = [(first.name, first, None)] if with_stimuli else []
    maps = [*panels, *((each.language, each.stimuli, each.modes) for each in vocabularies)]
    ring = first.layout == "ring"
    columns, width, letters = (7, 1.55, 18) if ring else (2, 5.4, 60)
    columns = min(len(maps), columns)
    titles = [textwrap.fill(title, letters, max_lines=2, placeholder="…") for title, *_ in maps]
    heading = 0.5 if any("\n" in title for title in titles) else 0.35
    rows, height = (
        math.ceil(len(maps) / columns),
        cells(first)[..., 1].max() / 100 * width + heading,
    )
    if ax is not None and len(maps) > 1:
        raise ChromindError(f"`ax=` holds one map, not {len(maps)}. Draw each in its own axes.")
    size = (width * columns, height * rows)
    figure = Figure(figsize=size) if ax is None else panel(ax, size)[0]
    for place, (_, stimuli, labels) in enumerate(maps, 1):
        axes = ax or figure.add_subplot(rows, columns, place)
        draw_map(axes, stimuli, labels)
        axes.set_title(titles[place - 1], loc="center" if ring else "left", size=9)
    return figure


def check_animation_path(path: PathLike) -> None:
    """Refuse a path that `save_animation` could not write, before the work is done."""
    if Path(path).suffix.lower() != ".gif":
        raise ChromindError(f"{path}: an animation's name must end in .gif.")
    check_writable(path)


@checked
def save_animation(run: Run, path: PathLike) -> None:
    """Write a GIF of a run's categories forming.

    Parameters
    ----------
    run
        From `simulate`, or one of `Ensemble.runs`.
    path
        The file to write, ending in .gif.
    """
    check_animation_path(path)
    stimuli, margin = run.vocabulary.stimuli, 16
    scale = _GIF_WIDTH_PX / 100 / (2 if stimuli.layout == "ring" else 1)
    corners, (sides, between) = cells(stimuli) * scale + margin, borders(stimuli)
    width, height = (corners.max(axis=(0, 1)) + margin).astype(int).tolist()
    pictures = []
    for games, labels in zip(run.history["games"], run.frames, strict=True):
        picture = Image.new("RGB", (width, height + 20), "white")
        pen = ImageDraw.Draw(picture)
        colors = np.rint(255 * cell_colors(stimuli, labels)).astype(int).tolist()
        for cell, color in zip(corners, colors, strict=True):
            pen.polygon(cell.ravel().tolist(), tuple(color))
        for side in sides[labels[between[:, 0]] != labels[between[:, 1]]]:
            pen.line((side * scale + margin).ravel().tolist(), INK, 2)
        pen.text((margin, height - 6), f"Simulated: {games:,} {run.unit}", INK, font_size=15)
        pictures.append(picture)
    pauses_ms = [140] * (len(pictures) - 1) + [2500]
    with atomic_path(path) as scratch:
        pictures[0].save(
            scratch, save_all=True, append_images=pictures[1:], duration=pauses_ms, loop=0
        )
