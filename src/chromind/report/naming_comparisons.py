"""Charts that set vocabularies beside each other: a matrix, a map, and a model among languages."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from chromind.naming import Distances
from chromind.report.figures import INK, SERIES, panel, short_label, styled

_MOST_LABELS = 40


def scatter_by_origin(axes: Axes, table: pd.DataFrame, x: str, y: str) -> None:
    """Mark people's vocabularies and simulated ones apart."""
    for simulated, rows in table.groupby("simulated"):
        label, marker = ("simulated", "D") if simulated else ("people", "o")
        color = SERIES[1 if simulated else 0]
        axes.scatter(rows[x], rows[y], 16, color, marker=marker, label=label, alpha=0.8)


@styled
def plot_distance_matrix(distances: Distances, *, ax: Axes | None = None) -> Figure:
    """The distance between each pair of vocabularies, with similar ones next to each other.

    Parameters
    ----------
    distances
        From `naming.compare`.
    ax
        Axes to draw in. The default is a new figure.

    Returns
    -------
    Figure
        A matplotlib figure.
    """
    from scipy.cluster.hierarchy import leaves_list, linkage
    from scipy.spatial.distance import squareform

    order = leaves_list(linkage(squareform(distances.matrix.to_numpy()), "average"))
    matrix = distances.matrix.iloc[order, order]
    figure, axes = panel(ax, (6, 5))
    figure.colorbar(axes.imshow(matrix, cmap="viridis_r", vmin=0), label="gNID", shrink=0.8)
    names = [short_label(name, 30) for name in matrix.index] if len(matrix) <= _MOST_LABELS else []
    size = 8 if len(names) <= 20 else 6
    axes.set_xticks(range(len(names)), names, rotation=90, size=size)
    axes.set_yticks(range(len(names)), names, size=size)
    axes.grid(False)
    return figure


@styled
def plot_distance_map(distances: Distances, *, ax: Axes | None = None) -> Figure:
    """The vocabularies as points that are near each other where they are alike.

    Parameters
    ----------
    distances
        From `naming.compare`.
    ax
        Axes to draw in. The default is a new figure.

    Returns
    -------
    Figure
        A matplotlib figure. Where points crowd, only some are named.
    """
    table = distances.table
    figure, axes = panel(ax, (5.4, 4.6))
    scatter_by_origin(axes, table, "x", "y")
    width = max(np.ptp(table["x"]), np.ptp(table["y"]), 1e-3)
    taken: list[tuple[float, float, int]] = []
    for row in table.sort_values("simulated", ascending=False, kind="stable").itertuples():
        name = short_label(row.language, 30)
        if all(
            abs(row.y - y) > 0.05 * width or abs(row.x - x) > 0.013 * width * (len(name) + letters)
            for x, y, letters in taken
        ):
            taken.append((row.x, row.y, len(name)))
            axes.text(row.x, row.y + 0.015 * width, name, size=8, ha="center", color=INK)
    axes.margins(0.15)
    axes.set_aspect("equal", "datalim")
    axes.set(xlabel="First axis (gNID)", ylabel="Second axis (gNID)")
    if table["simulated"].any():
        axes.legend()
    return figure


@styled
def plot_among_languages(
    systems: pd.DataFrame, baseline: pd.DataFrame, *, ax: Axes | None = None
) -> Figure:
    """How far vocabularies are from their nearest language, beside the languages themselves.

    Parameters
    ----------
    systems
        A `Scores.table` that was made with the survey.
    baseline
        From `naming.language_baseline`.
    ax
        Axes to draw in. The default is a new figure.

    Returns
    -------
    Figure
        A matplotlib figure.
    """
    figure, axes = panel(ax, (5.6, 4))
    x, y = "map_complexity", "nearest_gnid"
    axes.scatter(baseline[x], baseline[y], 12, "#b9bec4", label="survey languages")
    axes.axhline(baseline[y].mean(), color="#8a9096", ls="--", lw=0.9, label="their mean")
    scatter_by_origin(axes, systems, x, y)
    axes.set(xlabel="Complexity of the map (bits)", ylabel="Distance to nearest language (gNID)")
    axes.set_ylim(bottom=0)
    axes.legend(loc="lower right", ncols=2)
    return figure
