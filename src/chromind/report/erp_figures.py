"""Figures of event-related potentials."""

from itertools import combinations

import numpy as np
from matplotlib.figure import Figure

from chromind.erp import ClusterResult, ContrastResult, ErpResult
from chromind.erp.channels import Positions, load_mne, placed_info, standard_positions
from chromind.erp.tally import FATES
from chromind.errors import abridged
from chromind.report.figures import INK, MUTED, RULE, SERIES, styled
from chromind.stats.apa import ALPHA

FEWEST_FOR_A_MAP = 8

_FATE_COLORS = (SERIES[0], SERIES[4], SERIES[3], RULE, SERIES[1])
_MOST_MAPS = 3
_HEAD_M = 0.095


def _figure(result: ErpResult, width: float, height: float) -> Figure:
    """A figure that says so if its data are simulated, wherever it is pasted."""
    figure = Figure(figsize=(width, height))
    if result.simulated:
        figure.supxlabel("Simulated data", x=0.995, ha="right", color=MUTED, fontsize=8)
    return figure


@styled
def plot_trials_kept(result: ErpResult) -> Figure:
    """What became of each participant's trials."""
    people = result.participants.dropna(subset="trials")
    figure = _figure(result, min(10.5, 4 + 0.45 * len(people)), 2.9)
    axes = figure.subplots()
    x, bottom = np.arange(len(people)), np.zeros(len(people))
    for fate, color in zip(FATES, _FATE_COLORS, strict=True):
        share = 100 * (people[fate.replace(" ", "_")] / people["trials"]).to_numpy(float)
        if share.any():
            axes.bar(x, share, 0.72, bottom, color=color, label=fate)
        bottom += share
    limit = 100 * result.analysis.processing.min_kept
    axes.axhline(limit, color=INK, linewidth=0.9, linestyle="--", label=f"{limit:g}% needed")
    step = 1 + len(people) // 70
    crowded = people["participant"].str.len().sum() > 100
    axes.set_xticks(x[::step], people["participant"][::step], rotation=90 * crowded)
    axes.set(ylabel="Trials (%)", ylim=(0, 100), xlim=(-0.7, len(people) - 0.3))
    figure.legend(loc="outside right upper")
    return figure


@styled
def plot_waveforms(result: ErpResult, contrast: ContrastResult) -> Figure:
    """The average at each level with its 95% interval, and the window shaded."""
    figure = _figure(result, 7, 3.3)
    axes = figure.subplots()
    axes.axvspan(*contrast.window_ms, color="#f0eee8", linewidth=0)
    axes.axhline(0, color=MUTED, linewidth=0.6)
    axes.axvline(0, color=MUTED, linewidth=0.6)
    lines = {}
    for index, (level, wave) in enumerate(contrast.waveforms.groupby("level", sort=False)):
        color, times = SERIES[index % len(SERIES)], wave["time_ms"]
        axes.fill_between(times, wave["ci_low"], wave["ci_high"], color=color, alpha=0.2, lw=0)
        (lines[level],) = axes.plot(times, wave["amplitude_uv"], color=color, linewidth=1.4)
    axes.margins(x=0)
    axes.set(xlabel="Time (ms)", ylabel="Amplitude (µV)", title=abridged(contrast.channels, 8))
    if contrast.factors:
        figure.legend(lines.values(), lines, title=contrast.factors[-1], loc="outside right upper")
    return figure


@styled
def plot_topography(result: ErpResult, contrast: ContrastResult) -> Figure:
    """Differences between levels over the scalp in the window, or the mean of a lone level."""
    placed = list(result.positions)
    means = contrast.maps.loc[placed]
    pairs = list(combinations(means.columns, 2))[:_MOST_MAPS]
    maps = {f"{b} − {a}": means[b] - means[a] for a, b in pairs} or dict(means.items())
    limit = max(values.abs().max() for values in maps.values())
    figure = _figure(result, 3.6 if len(maps) == 1 else 1 + 2.2 * len(maps), 3.3)
    panels = figure.subplots(1, len(maps), squeeze=False)[0]
    mne, info = load_mne(), placed_info(placed, _levelled(result.positions))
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
                sphere=(0, 0, -0.02, _HEAD_M),  # a low centre keeps that equator inside the outline
                mask=np.isin(placed, contrast.channels),
                mask_params={"markersize": 5, "markerfacecolor": "white", "markeredgecolor": INK},
            )
        axes.set_title(title, loc="center")
    figure.colorbar(image, ax=panels, label="µV", shrink=0.65)
    return figure


def _levelled(positions: Positions) -> Positions:
    """Positions on a sphere whose equator runs through Fpz and Oz, as scalp maps are drawn."""
    front, back = standard_positions()["Fpz"], standard_positions()["Oz"]
    ahead = (front - back) / np.linalg.norm(front - back)
    frame = np.array([[1, 0, 0], ahead, np.cross([1, 0, 0], ahead)])
    turned = {name: frame @ (place - (front + back) / 2) for name, place in positions.items()}
    return {name: _HEAD_M * place / np.linalg.norm(place) for name, place in turned.items()}


@styled
def plot_cluster_test(result: ErpResult, test: ClusterResult) -> Figure:
    """t at every channel and time, paler outside the significant clusters."""
    figure = _figure(result, 10.5, 1.6 + 0.105 * len(test.t))
    axes = figure.subplots()
    limit = np.nanmax(np.abs(test.t.to_numpy()))
    image = axes.imshow(
        test.t,
        alpha=np.where(test.p < ALPHA, 1, 0.25),
        cmap="RdBu_r",
        vmin=-limit,
        vmax=limit,
        aspect="auto",
        interpolation="nearest",
        extent=(test.t.columns[0], test.t.columns[-1], len(test.t) - 0.5, -0.5),
    )
    axes.set_yticks(range(len(test.t)), test.t.index, fontsize=7)
    axes.set(xlabel="Time (ms)", title=test.comparison)
    figure.colorbar(image, label="t", shrink=0.5)
    return figure
