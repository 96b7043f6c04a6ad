"""Scan paths, and the page of `chromind gaze fixations`."""

from pathlib import Path

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import Collection, PolyCollection
from matplotlib.colors import ListedColormap, Normalize
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from PIL import Image

from chromind.errors import ChromindError
from chromind.gaze import Fixations, GazeAnalysis, Samples, Screen
from chromind.io.files import PathLike
from chromind.io.pictures import load_picture, on_white
from chromind.options import checked
from chromind.report.figures import INK, MUTED, RULE, SERIES, figure_uri, panel, styled
from chromind.report.page import write_page

_MOST_TRIALS = 12
_MOST_ROWS = 200
_MOST_NUMBERED = 60
_MOST_JOINED = 400
_MOST_SAMPLES = 20_000
_LEAST_TRACE_DEG = 4
_TRACE_MS = 10_000
# Dark enough throughout for white numbers.
_TIME_COLORS = ListedColormap(mpl.colormaps["plasma"](np.linspace(0.05, 0.68, 64)))


@checked
def gaze_report(analysis: GazeAnalysis, path: PathLike, *, picture: PathLike | None = None) -> None:
    """Write each trial's scan path and traces, with the tables, as one page.

    Parameters
    ----------
    analysis
        From `analyze_gaze`.
    path
        The HTML file to write.
    picture
        A file of what filled the screen, to draw under the scan paths.
    """
    recording = analysis.recording
    backdrop = None
    if picture is not None:
        backdrop = on_white(load_picture(picture, draft_px=1400))
        backdrop.thumbnail((1400, 1400))
    trials = [
        {
            "name": trial.name,
            "count": len(analysis.fixations[index]),
            "is_map": len(analysis.fixations[index]) > _MOST_JOINED,
            "scan_path": figure_uri(plot_scan_path(analysis, index, backdrop)),
            "traces": figure_uri(plot_gaze_traces(analysis, index)),
        }
        for index, trial in enumerate(recording.trials[:_MOST_TRIALS])
    ]
    table = analysis.fixation_table()
    whole = {name: 0 for name in table.select_dtypes("number") if name.endswith(("_ms", "_px"))}
    write_page(
        path,
        "gaze.html",
        name=Path(recording.source).name,
        recording=recording,
        method=analysis.method,
        trials=trials,
        count=len(table),
        median_ms=table["duration_ms"].median(),
        fixations=table.head(_MOST_ROWS).round(whole).astype(dict.fromkeys(whole, "Int64")),
        dwell=None if analysis.areas is None else analysis.dwell_table().head(_MOST_ROWS),
        most_rows=_MOST_ROWS,
    )


@styled
def plot_scan_path(
    analysis: GazeAnalysis,
    trial: int = 0,
    picture: Image.Image | None = None,
    *,
    ax: Axes | None = None,
) -> Figure:
    """One trial's fixations on the screen, in order, over its samples and a picture if given.

    Past 400 fixations, where a path would be a blot, it is a map of the time spent.

    Parameters
    ----------
    analysis
        From `analyze_gaze`.
    trial
        The trial's place in the recording, from 0.
    picture
        What filled the screen.
    ax
        Axes to draw in. The default is a new figure.

    Returns
    -------
    Figure
        A matplotlib figure.
    """
    screen, samples = analysis.recording.screen, _samples(analysis, trial)
    found = analysis.fixations[trial]
    width, height = screen.width_px, screen.height_px
    inches = _width_inches(analysis)
    figure, axes = panel(ax, (inches, 0.6 + (inches - 1.4) * min(height / width, 1)))
    axes.add_patch(Rectangle((0, 0), width, height, fc="#f6f5f2", ec=RULE, zorder=0))
    if picture is not None:
        place = analysis._events[trial]._frame
        (left, top), (right, bottom) = place.corner_px, place.corner_px + place.size_px
        axes.imshow(picture, extent=(left, right, bottom, top), alpha=0.6, zorder=0.5)
    for area in analysis.areas[trial] if analysis.areas else ():
        edge = area.outline()
        axes.fill(*edge.T, fill=False, ec=MUTED, lw=0.8, ls="--")
        corner = edge[edge.sum(axis=1).argmin()]
        axes.annotate(area.name, corner, (3, -3), textcoords="offset points", va="top", size=8)

    if len(found) <= _MOST_JOINED:
        layer, label = _draw_path(axes, samples, found), "Time in the trial (s)"
    else:
        layer, label = _draw_density(axes, found, screen), "Time in fixations (s)"
    bar = figure.colorbar(layer, ax=axes, label=label, shrink=0.6, aspect=30)
    bar.ax.spines[:].set_visible(False)

    # Fixations off the screen stay in view.
    xs, ys = np.append(found.x_px, [0, width]), np.append(found.y_px, [0, height])
    margin = 0.03 * width
    axes.set(xlim=(xs.min() - margin, xs.max() + margin), xlabel="x (px)", aspect="equal")
    axes.set(ylim=(ys.max() + margin, ys.min() - margin), ylabel="y (px)")
    axes.spines[:].set_visible(False)
    return figure


def _samples(analysis: GazeAnalysis, trial: int) -> Samples:
    trials = analysis.recording.trials
    if not -len(trials) <= trial < len(trials):
        raise ChromindError(f"`trial=` runs from 0 to {len(trials) - 1} here, not {trial}.")
    return trials[trial].samples


def _width_inches(analysis: GazeAnalysis) -> float:
    return 11 if len(analysis.fixations) == 1 else 6.6


def _draw_path(axes: Axes, samples: Samples, found: Fixations) -> Collection:
    dots = samples[:: len(samples) // _MOST_SAMPLES + 1]
    axes.plot(dots.x_px, dots.y_px, ".", ms=2, mew=0, color=MUTED, alpha=0.5, rasterized=True)
    axes.plot(found.x_px, found.y_px, color=INK, lw=0.7, alpha=0.6)
    is_numbered = len(found) <= _MOST_NUMBERED
    if is_numbered:
        for number, point in enumerate(zip(found.x_px, found.y_px, strict=True), 1):
            axes.annotate(str(number), point, ha="center", va="center", size=7, color="white")
    start = samples.time_ms.min()
    durations = np.minimum(found.duration_ms, 2000)
    return axes.scatter(
        found.x_px,
        found.y_px,
        80 + 0.6 * durations if is_numbered else 0.25 * durations,
        (found.onset_ms - start) / 1000,
        cmap=_TIME_COLORS,
        norm=Normalize(0, np.ptp(samples.time_ms) / 1000 or 1),
        alpha=0.8,
        edgecolors="white",
        linewidths=0.7,
        zorder=2.5,
    )


def _draw_density(axes: Axes, found: Fixations, screen: Screen) -> Collection:
    return axes.hexbin(
        found.x_px,
        found.y_px,
        found.duration_ms / 1000,
        reduce_C_function=np.sum,
        gridsize=(48, max(round(28 * screen.height_px / screen.width_px), 1)),
        extent=(0, screen.width_px, 0, screen.height_px),
        cmap="magma_r",
        vmin=0,
        alpha=0.8,
        linewidths=0,
        rasterized=True,
    )


@styled
def plot_gaze_traces(analysis: GazeAnalysis, trial: int = 0) -> Figure:
    """Position against time for a trial's first ten seconds of gaze, with fixations shaded.

    Parameters
    ----------
    analysis
        From `analyze_gaze`.
    trial
        The trial's place in the recording, from 0.

    Returns
    -------
    Figure
        A panel for x and one for y.
    """
    samples, found = _samples(analysis, trial), analysis.fixations[trial]
    start = samples.time_ms.min()
    first_seen = samples.time_ms[np.isfinite(samples.x_px).argmax()]
    samples = samples[(samples.time_ms >= first_seen) & (samples.time_ms <= first_seen + _TRACE_MS)]
    seconds = (samples.time_ms - start) / 1000
    gaps = np.flatnonzero(np.diff(seconds) > 0.1) + 1
    spans = (np.column_stack([found.onset_ms, found.offset_ms]) - start) / 1000
    bands = [[(a, 0), (a, 1), (b, 1), (b, 0)] for a, b in spans[spans[:, 0] < seconds.max()]]

    figure = Figure(figsize=(_width_inches(analysis), 4.3))
    panels = figure.subplots(2, sharex=True)
    for axes, name, values in zip(panels, "xy", (samples.x_px, samples.y_px), strict=True):
        shade = PolyCollection(
            bands, fc="#dcebf4", ec="white", transform=axes.get_xaxis_transform()
        )
        axes.add_collection(shade, autolim=False)
        broken = np.insert([seconds, values], gaps, np.nan, axis=1)
        axes.plot(*broken, color=SERIES[0], lw=0.9)
        axes.set_ylabel(f"{name} (px)")
        axes.margins(x=0)
        # Fitted to the data alone, the scale would blow a steady eye's noise up into saccades.
        low, high = axes.get_ylim()
        spare = max(analysis.recording.screen.size_px(_LEAST_TRACE_DEG) - (high - low), 0) / 2
        axes.set_ylim(low - spare, high + spare)
    panels[1].invert_yaxis()
    panels[1].set_xlabel("Time in the trial (s)")
    figure.align_ylabels()
    return figure
