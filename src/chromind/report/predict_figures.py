"""Figures of a model of ratings."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from chromind.errors import ChromindError
from chromind.options import as_list
from chromind.predict import ROLES, SCORE_NAMES, Fit
from chromind.report.figures import INK, MUTED, SERIES, panel, styled

_ROLE_COLORS = dict(zip(ROLES, SERIES, strict=False))
_SCALE_POINTS = 11
_SIZE = (5.4, 4.3)


@styled
def plot_predicted(fit: Fit, *, ax: Axes | None = None) -> Figure:
    """Held-out predictions against the ratings. Single ratings are spread a little sideways.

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
    table, cutoffs = fit.predictions, fit.model.cutoffs
    observed = table["observed"].to_numpy()
    predicted = table["probability" if cutoffs else "prediction"].to_numpy()
    figure, axes = panel(ax, _SIZE)
    points = np.unique(observed)
    shown = observed
    if len(points) <= _SCALE_POINTS:
        step = np.diff(points).min()
        shown = observed + np.random.default_rng(0).uniform(-0.28, 0.28, len(observed)) * step
        means = pd.Series(predicted).groupby(observed).mean()
        axes.plot(means.index, means, "o", color=INK, mec="white", label="mean", zorder=3)
        axes.set_xticks(points)
        axes.legend(loc="upper left")
    opacity = float(np.clip(12 / np.sqrt(len(table)), 0.06, 0.7))
    size = 16 if len(table) < 1000 else 6
    axes.scatter(shown, predicted, size, alpha=opacity, linewidths=0, rasterized=len(table) > 1000)
    if cutoffs:
        axes.axhline(0.5, color=MUTED, linewidth=0.8, linestyle="--")
        axes.set(ylim=(-0.02, 1.02), ylabel="Predicted probability of a high rating")
    else:
        axes.plot(points[[0, -1]], points[[0, -1]], color=MUTED, linewidth=0.8, linestyle="--")
        axes.set_ylabel(f"Predicted {fit.target}")
    axes.set(xlabel=f"Observed {fit.target}", title="Predicted against observed")
    return figure


@styled
def plot_predicted_means(fit: Fit, *, ax: Axes | None = None) -> Figure:
    """Each picture's mean prediction against its mean rating, in each context.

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
    if (means := fit.picture_means()) is None:
        raise ChromindError("No column names the pictures.")
    figure, axes = panel(ax, _SIZE)
    axes.scatter(means["observed"], means["prediction"], 16, alpha=0.7, linewidths=0)
    ends = [means["observed"].min(), means["observed"].max()]
    axes.plot(ends, ends, color=MUTED, linewidth=0.8, linestyle="--")
    axes.set(xlabel=f"Mean observed {fit.target}", ylabel="Mean prediction", title="Mean ratings")
    return figure


@styled
def plot_roc(fit: Fit, *, ax: Axes | None = None) -> Figure:
    """The ROC curve of a classification's held-out probabilities.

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
    from sklearn.metrics import roc_curve

    if fit.model.cutoffs is None:
        raise ChromindError("An ROC curve needs a classification.")
    table = fit.predictions
    false, true, _ = roc_curve(table["observed_class"], table["probability"])
    figure, axes = panel(ax, _SIZE)
    axes.plot([0, 1], [0, 1], color=MUTED, linewidth=0.8, linestyle="--", label="chance")
    axes.plot(false, true, linewidth=1.8, label=f"AUC {fit.scores['auc'].value:.3f}")
    axes.set(xlabel="Low ratings called high", ylabel="High ratings called high", title="ROC")
    axes.set_aspect("equal")
    axes.legend(loc="lower right", reverse=True)
    return figure


@styled
def plot_grid(fit: Fit, *, ax: Axes | None = None) -> Figure:
    """The search that tuned the final model, with its choice marked.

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
    if fit.grid is None:
        raise ChromindError("A regression without picture features searches no grid.")
    if fit.model.learnt.kind == "classifier":
        chosen = np.nan_to_num(fit.grid.to_numpy()).argmax()
        return _heat_map(fit.grid, int(chosen), "AUC in the inner folds", "viridis", ax)
    kernel = fit.model.learnt.kernel
    assert kernel
    errors = np.where((fit.grid.index == kernel.gamma)[:, None], fit.grid, np.nan)
    return _heat_map(fit.grid, int(np.nanargmin(errors)), "Leave-one-out RMSE", "viridis_r", ax)


@styled
def plot_paper_grid(fit: Fit, *, ax: Axes | None = None) -> Figure:
    """Test accuracy over the paper's linear grid, with the cell that it would report.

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
    if fit.paper is None:
        raise ChromindError("Fit with `paper=True` to search the paper's grid.")
    grid = fit.paper.grid.pivot(index="gamma", columns="C", values="test_accuracy")
    place = grid.index.get_loc(fit.paper.gamma), grid.columns.get_loc(fit.paper.cost)
    chosen = int(np.ravel_multi_index(place, grid.shape))
    return _heat_map(grid, chosen, "Test accuracy on the paper's grid", "viridis", ax)


def _heat_map(grid: pd.DataFrame, chosen: int, title: str, colors: str, ax: Axes | None) -> Figure:
    figure, axes = panel(ax, _SIZE)
    figure.colorbar(axes.pcolormesh(grid, cmap=colors, rasterized=True)).outline.set_visible(False)
    row, column = np.unravel_index(chosen, grid.shape)
    axes.plot(column + 0.5, row + 0.5, "o", color="white", mec=INK, markersize=8, clip_on=False)
    for axis, values in ((axes.xaxis, grid.columns), (axes.yaxis, grid.index)):
        places = np.arange(0, len(values), {28: 6, 50: 7}.get(len(values), 1))
        axis.set_ticks(places + 0.5, [f"{float(f'{values[i]:.3g}'):g}" for i in places])
        axis.set_label_text(str(values.name))
    axes.set_title(title)
    return figure


@styled
def plot_importance(fit: Fit, *, ax: Axes | None = None) -> Figure:
    """How far the held-out score falls when each family is shuffled.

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
    if fit.importance is None:
        raise ChromindError("Fit with `importance=True` to rank the families.")
    table = fit.importance.head(25)
    figure, axes = panel(ax, (_SIZE[0], max(2.2, 1.2 + 0.25 * len(table))))
    for role, rows in table.groupby("role", sort=False):
        axes.barh(rows.index, rows["drop"], 0.68, color=_ROLE_COLORS[role], label=role)
    axes.hlines(table.index, table["low"], table["high"], INK, linewidth=0.9)
    axes.axvline(0, color=MUTED, linewidth=0.7)
    axes.set_yticks(table.index, [name[:32] for name in table["family"]], color=INK)
    axes.invert_yaxis()
    metric = "AUC" if fit.model.cutoffs else "r"
    axes.set(xlabel=f"Fall in {metric} when the family is shuffled", title="Which families matter")
    if table["role"].nunique() > 1:
        axes.legend(loc="lower right")
    return figure


@styled
def plot_comparison(fit: Fit, *, ax: Axes | Sequence[Axes] | None = None) -> Figure:
    """The object alone, with context and with subject, on the same folds.

    Parameters
    ----------
    fit
        From `predict.fit`.
    ax
        Axes to draw in, instead of a new figure: one for each score.

    Returns
    -------
    matplotlib.figure.Figure
    """
    if fit.comparison is None:
        raise ChromindError("Fit with `compare=True` to compare the models.")
    metrics = fit.comparison.groupby("metric", sort=False)
    if ax is None:
        ax = Figure(figsize=(4 + 3 * len(metrics), 2.5)).subplots(1, len(metrics), sharey=True)
    if len(panels := as_list(ax)) != len(metrics):
        raise ChromindError(f"`ax=` needs one panel for each of {len(metrics)} scores.")
    for axes, (metric, rows) in zip(panels, metrics, strict=True):
        axes.hlines(rows["model"], rows["low"], rows["high"], SERIES[0], linewidth=1.6)
        axes.plot(rows["value"], rows["model"], "o")
        axes.axvline(fit.scores[metric].chance, color=MUTED, linewidth=0.8, linestyle="--")
        axes.set(xlabel=SCORE_NAMES[metric], ylim=(len(rows) - 0.5, -0.5))
        axes.tick_params(axis="y", labelcolor=INK)
    return panel(panels[0], _SIZE)[0]
