"""Figures of which features go with the ratings."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from chromind.errors import ChromindError
from chromind.predict import Fit
from chromind.report.figures import INK, MUTED, SERIES, panel, styled
from chromind.stats import ALPHA

_SHOWN = 16


@styled
def plot_correlations(fit: Fit, *, ax: Axes | None = None) -> Figure:
    """The clearest correlations of features with the mean ratings, with their 95% intervals.

    Parameters
    ----------
    fit
        From `predict.fit`.
    ax
        The axes to draw in, instead of a new figure.

    Returns
    -------
    matplotlib.figure.Figure
        A dot is filled if it passes a false discovery rate of 5%.
    """
    table = fit.correlations.head(_SHOWN)
    return _forest(table, "r", table["p_fdr"], f"r with {fit.target}", "One feature at a time", ax)


@styled
def plot_effects(fit: Fit, *, ax: Axes | None = None) -> Figure:
    """The standardised effects in the small model of features, with their 95% intervals.

    Parameters
    ----------
    fit
        From `predict.fit`.
    ax
        The axes to draw in, instead of a new figure.

    Returns
    -------
    matplotlib.figure.Figure
    """
    table, label = fit.effects, f"Standardised effect on {fit.target}"
    return _forest(table, "beta", table["p_adjusted"], label, "Together in one model", ax)


def _forest(
    table: pd.DataFrame, value: str, p: pd.Series, label: str, title: str, ax: Axes | None
) -> Figure:
    if table.empty:
        raise ChromindError("This fit has no such features to draw.")
    figure, axes = panel(ax, (5.4, 4.3))
    table = table.assign(clear=p < ALPHA).sort_values(value, ascending=False)
    rows, colors = np.arange(len(table)), np.where(table[value] > 0, SERIES[0], SERIES[1])
    axes.axvline(0, color=MUTED, linewidth=0.8, linestyle="--")
    axes.hlines(rows, table["low"], table["high"], list(colors), linewidth=1.6)
    fills = list(np.where(table["clear"], colors, "white"))
    axes.scatter(table[value], rows, 30, fills, edgecolors=list(colors), zorder=3)
    axes.set_yticks(rows, [name[:36] for name in table["feature"]], color=INK)
    axes.set(xlabel=label, title=title, ylim=(len(rows) - 0.4, -0.6))
    return figure
