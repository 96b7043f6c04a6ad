"""Figures of event-related potentials."""

from collections.abc import Sequence
from itertools import combinations
from typing import cast

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from chromind.erp import STATUSES, ClusterResult, ContrastResult, ErpResult, scalp_map_info
from chromind.errors import ChromindError, abridged, import_extra, unknown
from chromind.options import as_list
from chromind.report.figures import INK, MUTED, RULE, SERIES, panel, styled
from chromind.stats import ALPHA

FEWEST_FOR_A_MAP = 8

_STATUS_COLORS = (SERIES[0], SERIES[4], SERIES[3], RULE, SERIES[1])
_MOST_MAPS = 3


def _label(result: ErpResult, ax: Axes) -> Figure:
    """The panel's figure, marked if its data are simulated so that the mark travels with it."""
    figure = cast(Figure, ax.get_figure(root=True))
    if result.simulated:
        figure.supxlabel("Simulated data", x=0.995, ha="right", color=MUTED, fontsize=8)
    return figure


def _contrast(result: ErpResult, contrast: ContrastResult | str) -> ContrastResult:
    if isinstance(contrast, ContrastResult):
        return contrast
    named = {one.name: one for one in result.contrasts}
    if str(contrast) not in named:
        raise unknown("contrast", contrast, named)
    return named[str(contrast)]


@styled
def plot_trials_kept(result: ErpResult, *, ax: Axes | None = None) -> Figure:
    """Draw what became of each participant's trials.

    Parameters
    ----------
    result
        From `run_analysis`.
    ax
        The axes to draw in, instead of a new figure.

    Returns
    -------
    matplotlib.figure.Figure
        A stacked bar for each participant.
    """
    people = result.participants.dropna(subset="trials")
    _, ax = panel(ax, (min(10.5, 4 + 0.45 * len(people)), 2.9))
    x, bottom = np.arange(len(people)), np.zeros(len(people))
    for status, color in zip(STATUSES, _STATUS_COLORS, strict=True):
        share = 100 * (people[status.replace(" ", "_")] / people["trials"]).to_numpy(float)
        if share.any():
            ax.bar(x, share, 0.72, bottom, color=color, label=status)
        bottom += share
    limit = 100 * result.analysis.processing.min_kept
    ax.axhline(limit, color=INK, linewidth=0.9, linestyle="--", label=f"{limit:g}% needed")
    step = 1 + len(people) // 70
    crowded = people["participant"].str.len().sum() > 100
    ax.set_xticks(x[::step], people["participant"][::step], rotation=90 * crowded)
    ax.set(ylabel="Trials (%)", ylim=(0, 100), xlim=(-0.7, len(people) - 0.3))
    ax.legend(loc="upper left", bbox_to_anchor=(1, 1))
    return _label(result, ax)


@styled
def plot_waveforms(
    result: ErpResult, contrast: ContrastResult | str, *, ax: Axes | None = None
) -> Figure:
    """Draw a contrast's grand averages over time.

    Parameters
    ----------
    result
        From `run_analysis`.
    contrast
        One of its `contrasts`, or that one's name.
    ax
        The axes to draw in, instead of a new figure.

    Returns
    -------
    matplotlib.figure.Figure
        The average at each level with its 95% interval, and the window shaded.
    """
    contrast = _contrast(result, contrast)
    _, ax = panel(ax, (7, 3.3))
    ax.axvspan(*contrast.window_ms, color="#f0eee8", linewidth=0)
    ax.axhline(0, color=MUTED, linewidth=0.6)
    ax.axvline(0, color=MUTED, linewidth=0.6)
    lines = {}
    for index, (level, wave) in enumerate(contrast.waveforms.groupby("level", sort=False)):
        color, times = SERIES[index % len(SERIES)], wave["time_ms"]
        ax.fill_between(times, wave["ci_low"], wave["ci_high"], color=color, alpha=0.2, lw=0)
        (lines[level],) = ax.plot(times, wave["amplitude_uv"], color=color, linewidth=1.4)
    ax.margins(x=0)
    ax.set(xlabel="Time (ms)", ylabel="Amplitude (µV)", title=abridged(contrast.channels, 8))
    if shown := contrast.factors[-1:] or result.analysis.statistics.between:
        ax.legend(
            lines.values(),
            lines,
            title=shown[0],
            loc="upper left",
            bbox_to_anchor=(1, 1),
        )
    return _label(result, ax)


@styled
def plot_topography(
    result: ErpResult, contrast: ContrastResult | str, *, ax: Axes | Sequence[Axes] | None = None
) -> Figure:
    """Draw a contrast's differences between levels over the scalp, or the mean of a lone level.

    Parameters
    ----------
    result
        From `run_analysis`.
    contrast
        One of its `contrasts`, or that one's name.
    ax
        The axes to draw in, instead of a new figure. More than two levels need three axes.

    Returns
    -------
    matplotlib.figure.Figure
        A map for each of the first three pairs of levels.
    """
    contrast, placed = _contrast(result, contrast), list(result.positions)
    if not placed:
        raise ChromindError("A map needs channels whose positions are known.")
    means = contrast.maps.loc[placed]
    pairs = list(combinations(means.columns, 2))[:_MOST_MAPS]
    maps = {f"{b} − {a}": means[b] - means[a] for a, b in pairs} or dict(means.items())
    limit = max(values.abs().max() for values in maps.values())
    if ax is None:
        ax = Figure(figsize=(max(3.6, 1 + 2.2 * len(maps)), 3.3)).subplots(1, len(maps))
    if len(panels := as_list(ax)) != len(maps):
        raise ChromindError(f"`ax=` should hold {len(maps)} axes, one for each map.")
    mne, info = import_extra("mne", "eeg"), scalp_map_info(result.positions)
    for axes, (title, values) in zip(panels, maps.items(), strict=True):
        with mne.use_log_level("error"):
            image, _ = mne.viz.plot_topomap(
                values.to_numpy(),
                info,
                axes=axes,
                show=False,
                cmap="RdBu_r",
                vlim=(-limit, limit),
                contours=0,
                sphere=(0, 0, -0.02, 0.095),  # a low centre keeps Fpz and Oz inside the outline
                mask=np.isin(placed, contrast.channels),
                mask_params={"markersize": 5, "markerfacecolor": "white", "markeredgecolor": INK},
            )
        axes.set_title(title, loc="center")
    figure = _label(result, panels[0])
    figure.colorbar(image, ax=panels, label="µV", shrink=0.65)
    return figure


@styled
def plot_cluster_test(result: ErpResult, test: ClusterResult, *, ax: Axes | None = None) -> Figure:
    """Draw a cluster test's t at every channel and time.

    Parameters
    ----------
    result
        From `run_analysis`.
    test
        One of its `cluster_tests`.
    ax
        The axes to draw in, instead of a new figure.

    Returns
    -------
    matplotlib.figure.Figure
        Channels by times, paler outside the significant clusters.
    """
    _, ax = panel(ax, (10.5, 1.6 + 0.105 * len(test.t)))
    limit = np.nanmax(np.abs(test.t.to_numpy()))
    image = ax.imshow(
        test.t,
        alpha=np.where(test.p < ALPHA, 1, 0.25),
        cmap="RdBu_r",
        vmin=-limit,
        vmax=limit,
        aspect="auto",
        interpolation="nearest",
        extent=(test.t.columns[0], test.t.columns[-1], len(test.t) - 0.5, -0.5),
    )
    ax.set_yticks(range(len(test.t)), test.t.index, fontsize=7)
    ax.set(xlabel="Time (ms)", title=test.comparison)
    ax.figure.colorbar(image, ax=ax, label="t", shrink=0.5)
    return _label(result, ax)
