"""Figures of event-related potentials."""

from collections.abc import Sequence
from itertools import combinations, cycle
from typing import Any, cast

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from chromind.erp import (
    STATUSES,
    ClusterResult,
    ContrastResult,
    ErpResult,
    RegressionResult,
    scalp_map_info,
)
from chromind.errors import ChromindError, abridged, import_extra, unknown
from chromind.io.keys import participant_key
from chromind.options import as_list
from chromind.report.figures import INK, MUTED, RULE, SERIES, panel, styled
from chromind.stats import ALPHA

FEWEST_FOR_A_MAP = 8

_STATUS_COLORS = (SERIES[0], SERIES[4], SERIES[3], RULE, SERIES[1])
_MOST_MAPS = 3
_MAPS_IN_A_ROW = 8
_SHADE = "#f0eee8"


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
    result: ErpResult,
    contrast: ContrastResult | str,
    *,
    difference: bool = False,
    ax: Axes | Sequence[Axes] | None = None,
) -> Figure:
    """Draw a contrast's grand averages over time.

    Parameters
    ----------
    result
        From `run_analysis`.
    contrast
        One of its `contrasts`, or that one's name.
    difference
        Whether to draw the differences between the levels instead.
    ax
        The axes to draw in, instead of a new figure. Groups of people take one each, or share one.

    Returns
    -------
    matplotlib.figure.Figure
        The average at each level with its 95% interval, and the window shaded.
    """
    contrast = _contrast(result, contrast)
    waves = contrast.difference_waves if difference else contrast.waveforms
    if waves.empty:
        raise ChromindError(f"The contrast {contrast.name} has no two levels within a person.")
    groups = dict(list(waves.groupby("group", sort=False))) if "group" in waves else {"": waves}
    if ax is None:
        count = 1 if difference else len(groups)
        size = (min(10.5, 3.5 + 3.5 * count), 3.3)
        ax = list(Figure(figsize=size).subplots(1, count, sharey=True, squeeze=False)[0])
    if len(panels := as_list(ax)) not in (1, len(groups)):
        raise ChromindError(f"`ax=` should hold one axes, or {len(groups)}: one for each group.")
    apart = len(panels) > 1
    lines: dict[Any, Line2D] = {}
    for axes, (group, rows) in zip(cycle(panels), groups.items()):
        for level, wave in rows.groupby("level", sort=False):
            label = f"{level}, {group}" if group and not apart else level
            color = lines[label].get_color() if label in lines else SERIES[len(lines) % len(SERIES)]
            band = (wave["amplitude_uv"], wave["ci_low"], wave["ci_high"])
            lines[label] = _draw_wave(axes, wave["time_ms"], *band, color)
        axes.set_title(f"{group}: " * apart + abridged(contrast.channels, 4 if apart else 8))
    for axes in panels:
        axes.axvspan(*contrast.window_ms, color=_SHADE, linewidth=0, zorder=0)
    panels[0].set_ylabel("Difference (µV)" if difference else "Amplitude (µV)")
    if shown := contrast.factors[-1:] or result.analysis.statistics.between:
        panels[-1].legend(
            lines.values(), lines, title=shown[0], loc="upper left", bbox_to_anchor=(1, 1)
        )
    return _label(result, panels[0])


def _draw_wave(ax: Axes, times: Any, wave: Any, low: Any, high: Any, color: Any) -> Line2D:
    if not ax.lines:
        ax.axhline(0, color=MUTED, linewidth=0.6)
        ax.axvline(0, color=MUTED, linewidth=0.6)
    ax.fill_between(times, low, high, color=color, alpha=0.2, linewidth=0)
    ax.margins(x=0)
    ax.set_xlabel("Time (ms)")
    return ax.plot(times, wave, color=color, linewidth=1.4)[0]


@styled
def plot_slopes(result: ErpResult, test: RegressionResult, *, ax: Axes | None = None) -> Figure:
    """Draw a regression's slope over time, at the channel where the evidence is strongest.

    Parameters
    ----------
    result
        From `run_analysis`.
    test
        One of its `regressions`.
    ax
        The axes to draw in, instead of a new figure.

    Returns
    -------
    matplotlib.figure.Figure
        The slope with one standard error either side.
    """
    channel = (test.t**2).where(test.p == test.p.min()).sum(axis=1).idxmax()
    slope, se = test.slopes.loc[channel], test.se.loc[channel]
    _, ax = panel(ax, (10.5, 2.6))
    _draw_wave(ax, slope.index, slope, slope - se, slope + se, SERIES[0])
    ax.set(ylabel="Slope (µV a unit)", title=f"{channel}: {test.comparison}")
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
    info = scalp_map_info(result.positions)
    for axes, (title, values) in zip(panels, maps.items(), strict=True):
        image = _draw_map(axes, values, info, limit, np.isin(placed, contrast.channels))
        axes.set_title(title, loc="center")
    figure = _label(result, panels[0])
    figure.colorbar(image, ax=panels, label="µV", shrink=0.65)
    return figure


def _draw_map(ax: Axes, values: Any, info: Any, limit: float, marked: Any = None) -> Any:
    mne = import_extra("mne", "eeg")
    with mne.use_log_level("error"):
        return mne.viz.plot_topomap(
            np.asarray(values, float),
            info,
            axes=ax,
            show=False,
            cmap="RdBu_r",
            vlim=(-limit, limit),
            contours=0,
            sphere=(0, 0, -0.02, 0.095),  # a low centre keeps Fpz and Oz inside the outline
            mask=marked,
            mask_params={"markersize": 5, "markerfacecolor": "white", "markeredgecolor": INK},
        )[0]


@styled
def plot_components(result: ErpResult, participant: str | int | None = None) -> Figure:
    """Draw the independent components that were removed, or all of one person's.

    Parameters
    ----------
    result
        From `run_analysis`, with `eye_correction = "ica"`.
    participant
        Whose components to draw. By default, those removed from anyone.

    Returns
    -------
    matplotlib.figure.Figure
        A map for each component, on its own scale.
    """
    rows = result.components
    if rows.empty or len(result.positions) < FEWEST_FOR_A_MAP:
        raise ChromindError("Maps of components need ICA, and channels whose positions are known.")
    chosen = rows["removed"]
    if participant is not None:
        chosen = rows["participant"].map(participant_key) == participant_key(participant)
        if not chosen.any():
            raise unknown("participant", participant, rows["participant"].unique())
    if not chosen.any():
        raise ChromindError("No component was removed. Name a participant to see all of theirs.")
    across = min(chosen.sum(), _MAPS_IN_A_ROW)
    down = -(-chosen.sum() // across)
    figure = Figure(figsize=(1 + 1.2 * across, 0.3 + 1.6 * down))
    for place, row in enumerate(rows[chosen].to_dict("records"), 1):
        ax = figure.add_subplot(down, across, place)
        values = {
            name: row[name] for name in result.positions if np.isfinite(row.get(name, np.nan))
        }
        info = scalp_map_info({name: result.positions[name] for name in values})
        _draw_map(ax, [*values.values()], info, max(map(abs, values.values())))
        name = f"{row['participant']}: {row['component']}"
        if participant is not None:
            name = f"{row['component']}{', removed' * row['removed']}"
        ax.set_title(f"{name}\nr = {row['r']:.2f}", loc="center", fontsize=8)
    return _label(result, ax)


@styled
def plot_cluster_test(result: ErpResult, test: ClusterResult, *, ax: Axes | None = None) -> Figure:
    """Draw a cluster test's t at every channel and time.

    Parameters
    ----------
    result
        From `run_analysis`.
    test
        One of its `cluster_tests` or `regressions`.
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
        alpha=np.where(test.p_adjusted < ALPHA, 1, 0.25),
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
