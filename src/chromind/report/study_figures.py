"""Holmes and Zanker's Figures 3 to 7, for their shapes and for any other designs."""

from collections.abc import Mapping

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator, NullLocator, PercentFormatter, ScalarFormatter
from matplotlib.typing import ColorType

from chromind.errors import ChromindError, unknown
from chromind.evolve import Gene
from chromind.options import Names, as_list
from chromind.report.figures import INK, MUTED, SERIES, short_label, styled
from chromind.study import Analysis, Plan

# The stimuli's hues, calmed for print.
_INKS = {
    "red": "#d9342b",
    "orange": "#f08a24",
    "yellow": "#f7d735",
    "green": "#4caf50",
    "cyan": "#57cfe0",
    "blue": "#2553c7",
    "magenta": "#d052c4",
}
_WIDTH = 11


@styled
def plot_generations(analysis: Analysis, conditions: Names | None = None) -> Figure:
    """Figures 3, 4 and 5 (left): each colour's share by generation, condition and shape.

    Parameters
    ----------
    analysis
        From `analyze_study`.
    conditions
        Which to show, such as `A2`. The default is all.

    Returns
    -------
    Figure
        A matplotlib figure, to restyle or save.
    """
    shares = _colors(analysis, ["condition", "target", "generation"])
    conditions, targets = _chosen(shares, conditions), _targets(analysis)
    shares = shares[shares["condition"].isin(conditions)]
    figure, grid = _grid(len(conditions), len(targets), 2.0)
    for condition, row in zip(conditions, grid, strict=True):
        for target, axes in zip(targets, row, strict=True):
            own = shares[(shares["condition"] == condition) & (shares["target"] == target)]
            _stack_generations(axes, own, "color", _INKS)
            axes.set_title(f"{condition}: {target}")
        row[0].set_ylabel(_measure(analysis))
    for axes in grid[-1]:
        axes.set_xlabel(_time(analysis))
    return _with_legend(figure, shares)


@styled
def plot_orientations(analysis: Analysis) -> Figure:
    """Figure 5 (right): the triangles of the last generation, by rotation and colour.

    Parameters
    ----------
    analysis
        From `analyze_study`.

    Returns
    -------
    Figure
        A matplotlib figure, to restyle or save.
    """
    shares = analysis.proportions(["rotation", "color"], ["condition", "target"], final=True)
    shares = shares[(shares["target"] == "triangle") & (shares["condition"] >= "C")]
    if shares.empty:
        raise ChromindError("This figure needs triangles in condition C or D.")
    conditions = _conditions(shares)
    figure, grid = _grid(1, len(conditions), 2.4)
    for condition, axes in zip(conditions, grid[0], strict=True):
        own = shares[shares["condition"] == condition]
        _stack(axes, own["rotation"].cat.codes, own, "color", _INKS)
        axes.set_xticks(range(8), [f"{turn}°" for turn in own["rotation"].cat.categories])
        axes.set(title=f"{condition}: triangle", xlabel="Clockwise rotation")
    grid[0, 0].set_ylabel(_measure(analysis))
    grid[0, 0].set_ylim(0, 1.1 * shares.groupby(["condition", "rotation"])["share"].sum().max())
    return _with_legend(figure, shares)


@styled
def plot_participants(analysis: Analysis, condition: str = "A2", most: int = 30) -> Figure:
    """Figure 6: the last generation of one condition, for the first `most` people and for all.

    Parameters
    ----------
    analysis
        From `analyze_study`.
    condition
        Which to show.
    most
        How many people to show.

    Returns
    -------
    Figure
        A matplotlib figure, to restyle or save.
    """
    shares = _colors(analysis, ["condition", "target", "participant"], final=True)
    means = _colors(analysis, ["condition", "target"], final=True)
    [condition] = _chosen(shares, condition)
    shares, means = (table[table["condition"] == condition] for table in (shares, means))
    people, targets = _people(analysis)[:most], _targets(analysis)
    shares = shares[shares["participant"].isin(people)]
    figure, grid = _grid(len(targets), 1, 1.5)
    for target, axes in zip(targets, grid[:, 0], strict=True):
        own, mean = shares[shares["target"] == target], means[means["target"] == target]
        _stack(axes, own["participant"].map(people.index), own, "color", _INKS)
        _stack(axes, np.full(len(mean), len(people) + 0.5), mean, "color", _INKS)
        axes.set_xticks(
            [*range(len(people)), len(people) + 0.5], [*map(short_label, people), "All"]
        )
        axes.set_title(f"{condition}: {target}")
    grid[-1, 0].tick_params(axis="x", labelrotation=90 * (len(people) > 16))
    figure.supylabel(_measure(analysis), fontsize="medium")
    return _with_legend(figure, means)


@styled
def plot_consistency(analysis: Analysis, most: int = 8) -> Figure:
    """Figure 7: the target's final colours in each condition, for the first `most` people.

    Like the paper, it compares the conditions with three colours, if there are two or more.

    Parameters
    ----------
    analysis
        From `analyze_study`.
    most
        How many people to show.

    Returns
    -------
    Figure
        A matplotlib figure, to restyle or save.
    """
    shares = _colors(analysis, ["participant", "target", "condition"], final=True)
    three = [name for name in _conditions(shares) if name[0] in "AC"]
    conditions = three if len(three) > 1 else _conditions(shares)
    people, targets = _people(analysis)[:most], _targets(analysis)
    shares = shares[shares["participant"].isin(people) & shares["condition"].isin(conditions)]
    shares["share"] /= shares.groupby(["participant", "target", "condition"])["share"].transform(
        "sum"
    )
    block = len(conditions) + 1
    figure, grid = _grid(len(targets), 1, 1.6)
    for target, axes in zip(targets, grid[:, 0], strict=True):
        own = shares[shares["target"] == target]
        places = block * own["participant"].map(people.index) + own["condition"].map(
            conditions.index
        )
        _stack(axes, places, own, "color", _INKS)
        axes.set_title(target.capitalize())
    starts, bottom = block * np.arange(len(people)), grid[-1, 0]
    bottom.set_xticks((starts[:, None] + range(block - 1)).ravel(), conditions * len(people))
    bottom.tick_params(axis="x", labelsize=8)
    names = bottom.secondary_xaxis("bottom")
    names.set_xticks(starts + block / 2 - 1, list(map(short_label, people)))
    names.tick_params(length=0, pad=18, labelcolor=INK)
    figure.supylabel("Share of the target shape", fontsize="medium")
    return _with_legend(figure, shares)


@styled
def plot_gene(analysis: Analysis, name: str) -> Figure:
    """One gene's values by generation, and in each person's last. Rare values are left blank.

    Parameters
    ----------
    analysis
        From `analyze_study`.
    name
        The gene's name.

    Returns
    -------
    Figure
        A matplotlib figure, to restyle or save.
    """
    shares = analysis.proportions([name], ["generation"])
    final = analysis.proportions([name], ["participant"], final=True)
    inks = _inks(analysis.study.space.gene(name), shares.groupby(name)["share"].sum())
    people = _people(analysis)[:20]
    final = final[final["participant"].isin(people)]
    figure = Figure(figsize=(_WIDTH, 2.7))
    left, right = figure.subplots(1, 2, sharey=True)
    _stack_generations(left, shares, name, inks)
    left.set(title=f"{name}: everybody", xlabel=_time(analysis), ylabel=_measure(analysis))
    _stack(right, final["participant"].map(people.index), final, name, inks)
    right.set_xticks(range(len(people)), list(map(short_label, people)), rotation=90)
    right.set_title("Each person at the end")
    handles = [Patch(color=ink, label=short_label(value, 24)) for value, ink in inks.items()]
    figure.legend(handles=handles[::-1], loc="outside right upper")
    return figure


@styled
def plot_learning(plan: Plan) -> Figure:
    """How many simulated people had a true favourite named, by the number of screens.

    Parameters
    ----------
    plan
        The `plan` of a simulation.

    Returns
    -------
    Figure
        A matplotlib figure, to restyle or save.
    """
    if (curve := pd.DataFrame(plan.curve)).empty:
        raise ChromindError("These simulated observers had no favourites of their own to find.")
    figure = Figure(figsize=(_WIDTH, 2.6))
    found, regret = figure.subplots(1, 2, sharex=True)
    found.plot("screens", "found", "o-", data=curve, markersize=4)
    found.axhline(0.8, color=MUTED, linewidth=0.8, linestyle="--")
    found.set(title="People who get one of their top 5%", ylim=(0, 1.02), xscale="log")
    found.yaxis.set_major_formatter(PercentFormatter(1))
    regret.plot("screens", "regret", "o-", data=curve, markersize=4)
    regret.set(title="Shortfall from their very best, in SD of taste", ylim=(0, None))
    ticks = [tick for tick in (1, 2, 4, 10, 20, 40, 100, 200) if tick <= curve["screens"].max()]
    for axes in (found, regret):
        axes.set(xlabel="Screens", xticks=ticks)
        axes.xaxis.set(major_formatter=ScalarFormatter(), minor_locator=NullLocator())
    return figure


def _colors(analysis: Analysis, by: list[str], final: bool = False) -> pd.DataFrame:
    if not analysis.study.of_shapes:
        raise ChromindError("This figure is for a study of shapes. Use plot_gene.")
    return analysis.proportions(["color"], by, final=final)


def _conditions(shares: pd.DataFrame) -> list[str]:
    return sorted(shares["condition"].unique())


def _chosen(shares: pd.DataFrame, conditions: Names | None) -> list[str]:
    known = _conditions(shares)
    for name in set(as_list(conditions)) - set(known):
        raise unknown("condition", name, known)
    return as_list(conditions) or known


def _targets(analysis: Analysis) -> tuple[str, ...]:
    return analysis.study.settings.design.targets


def _people(analysis: Analysis) -> list[str]:
    return list(analysis.favorites["participant"].unique())


def _measure(analysis: Analysis) -> str:
    bred = (analysis.screens["role"] == "population").any()
    return "Share of population" if bred else "Share of designs shown"


def _time(analysis: Analysis) -> str:
    return "Generation" if analysis.study.settings.search.method == "genetic" else "Screen"


def _inks(gene: Gene, totals: pd.Series) -> dict[str, ColorType]:
    labels = gene.bands[1]
    if gene.kind == "nominal":
        commonest = set(totals.nlargest(len(SERIES)).index)
        return dict(zip((label for label in labels if label in commonest), SERIES, strict=False))
    scale = mpl.colormaps["twilight" if gene.kind == "circular" else "viridis"]
    return dict(zip(labels, scale(np.linspace(0.1, 0.9, len(labels))), strict=True))


def _grid(rows: int, columns: int, row_height: float) -> tuple[Figure, np.ndarray]:
    figure = Figure(figsize=(_WIDTH, 0.6 + rows * row_height))
    return figure, figure.subplots(rows, columns, sharex=True, sharey=True, squeeze=False)


def _stack_generations(axes: Axes, shares: pd.DataFrame, gene: str, inks: Mapping) -> None:
    _stack(axes, shares["generation"], shares, gene, inks)
    axes.xaxis.set_major_locator(MaxNLocator(12, integer=True, min_n_ticks=1))


def _stack(
    axes: Axes, places: pd.Series | np.ndarray, shares: pd.DataFrame, gene: str, inks: Mapping
) -> None:
    """Stacked bars, as one collection: a patch for each takes seconds to draw."""
    rows = shares.assign(place=np.asarray(places, dtype=float))
    rows = rows[rows[gene].isin(list(inks))].sort_values(["place", gene])
    top = rows.groupby("place")["share"].cumsum().to_numpy()
    x = rows["place"].to_numpy()[:, None] + [-0.4, 0.4, 0.4, -0.4]
    y = top[:, None] - rows["share"].to_numpy()[:, None] * [1, 1, 0, 0]
    colors = [inks[value] for value in rows[gene]]
    axes.add_collection(
        PolyCollection(
            list(np.stack([x, y], -1)), facecolors=colors, edgecolors="w", linewidths=0.4
        )
    )
    axes.margins(x=0.01)
    axes.set_ylim(0, 1)
    axes.yaxis.set(
        major_formatter=PercentFormatter(1, 0), major_locator=MaxNLocator(5, steps=[1, 2, 5])
    )


def _with_legend(figure: Figure, shares: pd.DataFrame) -> Figure:
    present = set(shares["color"])
    handles = [Patch(color=ink, label=name) for name, ink in _INKS.items() if name in present]
    figure.legend(handles=handles, loc="outside upper right", ncols=7, handlelength=1)
    return figure
