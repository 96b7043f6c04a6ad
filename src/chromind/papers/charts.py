"""Small charts that set a result beside the published one. They stay legible on a phone."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, MaxNLocator, PercentFormatter
from numpy.typing import ArrayLike

from chromind.naming import Vocabulary
from chromind.report.figures import INK, SERIES, styled
from chromind.report.naming_maps import draw_map

Marks = Mapping[str, float] | None

_WIDTH = 4.9
_OURS, _THEIRS = SERIES[:2]
_RINGS_IN_A_ROW = 5


def _rows(labels: Sequence[str], row_height: float, measure: str) -> tuple[Figure, Axes]:
    figure = Figure(figsize=(_WIDTH, 0.85 + row_height * len(labels)))
    axes = figure.subplots()
    axes.set_yticks(range(len(labels)), labels, color=INK)
    axes.tick_params(axis="y", length=0)
    axes.set_ylim(len(labels) - 0.5, -0.5)
    axes.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    figure.supxlabel(measure, size="medium")
    return figure, axes


def _mark(axes: Axes, marks: Marks) -> None:
    for label, value in (marks or {}).items():
        axes.axvline(value, color=_THEIRS, ls="--", lw=1)
        above = axes.get_xaxis_transform()
        axes.text(value, 1.02, label, color=_THEIRS, ha="center", va="bottom", transform=above)


@styled
def plot_runs(
    groups: Mapping[str, ArrayLike], measure: str, marks: Marks = None, percent: bool = False
) -> Figure:
    """A row of dots for each group, with a bar at its median and a dashed line at each mark."""
    figure, axes = _rows(list(groups), 0.45 if len(groups) < 5 else 0.26, measure)
    for row, group in enumerate(groups.values()):
        values = np.asarray(group, float)
        spread = (np.arange(1, len(values) + 1) * 0.618 % 1 - 0.5) * 0.6
        alpha = float(np.clip(4 / np.sqrt(len(values)), 0.2, 0.85))
        axes.plot(values, row + spread, "o", ms=4.5, mew=0, color=_OURS, alpha=alpha)
        axes.vlines(np.nanmedian(values), row - 0.38, row + 0.38, INK, lw=1.6, zorder=3)
    _mark(axes, marks)
    if percent:
        axes.xaxis.set_major_formatter(PercentFormatter(1))
    return figure


@styled
def plot_bars(
    values: Mapping[str, float], measure: str, marks: Marks = None, style: str = ",.0f"
) -> Figure:
    """A bar for each value, with its number in that format. Published ones stand out."""
    figure, axes = _rows(list(values), 0.3 if len(values) < 5 else 0.22, measure)
    colors = [_THEIRS if "published" in label else _OURS for label in values]
    bars = axes.barh(range(len(values)), list(values.values()), 0.66, color=colors)
    texts = [format(value, style).replace("-", "−") for value in values.values()]
    backing = {"facecolor": "white", "lw": 0, "pad": 0.5}
    axes.bar_label(bars, texts, padding=4, bbox=backing, zorder=3)
    axes.margins(x=0.22)
    axes.set_xticks(())
    axes.spines["bottom"].set_visible(False)
    _mark(axes, marks)
    return figure


def plot_beside(published: float, obtained: float, measure: str) -> Figure:
    return plot_bars({"published": published, "obtained": obtained}, measure)


@styled
def plot_learning_curves(history: pd.DataFrame, measure: str, published: float | None) -> Figure:
    """One measure of each run of a naming game, over time."""
    figure = Figure(figsize=(_WIDTH, 2.3))
    axes = figure.subplots()
    axes.plot(history.pivot(index="games", columns="run", values=measure), c=_OURS, lw=1, alpha=0.6)
    if published is not None:
        axes.axhline(published, color=_THEIRS, ls="--", lw=1, label="published")
        axes.legend(loc="lower right", bbox_to_anchor=(1, 0.97), labelcolor=_THEIRS)
    axes.set(xlabel="Games", title=measure.replace("_", " ").capitalize(), xlim=(0, None))
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    return figure


@styled
def plot_maps(rows: Mapping[str, Sequence[Vocabulary]]) -> Figure:
    """A titled row of category maps for each group: several rings, or two grids."""
    ring = next(iter(rows.values()))[0].stimuli.layout == "ring"
    columns = _RINGS_IN_A_ROW if ring else min(2, *map(len, rows.values()))
    figure = Figure(figsize=(_WIDTH, len(rows) * (1.25 if ring else 0.35 + 1.25 / columns)))
    panels = figure.subfigures(len(rows), squeeze=False)[:, 0]
    for panel, (title, vocabularies) in zip(panels, rows.items(), strict=True):
        panel.suptitle(title, x=0.01, ha="left", size="medium")
        for place, each in enumerate(vocabularies[:columns], 1):
            draw_map(panel.add_subplot(1, columns, place), each.stimuli, each.modes)
    return figure
