"""Scan paths, and the page of `chromind gaze fixations`."""

from pathlib import Path

import matplotlib as mpl
import numpy as np
from matplotlib.collections import PolyCollection
from matplotlib.colors import ListedColormap, Normalize
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from PIL import Image

from chromind.files import PathLike
from chromind.gaze import GazeAnalysis
from chromind.images import load_picture, on_white
from chromind.report.figures import INK, MUTED, RULE, SERIES, figure_uri, styled
from chromind.report.page import write_page

_MOST_TRIALS = 12
_MOST_ROWS = 200
_MOST_NUMBERED = 60
_MOST_JOINED = 400
_MOST_SAMPLES = 20_000
_TRACE_MS = 10_000
# Dark enough throughout for white numbers.
_TIME_COLORS = ListedColormap(mpl.colormaps["plasma"](np.linspace(0.05, 0.68, 64)))


def write_gaze_report(
    analysis: GazeAnalysis, path: PathLike, *, picture: PathLike | None = None
) -> None:
    """Write each trial's scan path and traces, with the tables, as one page."""
    recording = analysis.recording
    backdrop = None
    if picture is not None:
        backdrop = on_white(load_picture(picture, draft_px=1400))
        backdrop.thumbnail((1400, 1400))
    trials = [
        {
            "name": trial.name,
            "count": len(analysis.fixations[index]),
            "scan_path": figure_uri(plot_scan_path(analysis, index, backdrop)),
            "traces": figure_uri(plot_gaze_traces(analysis, index)),
        }
        for index, trial in enumerate(recording.trials[:_MOST_TRIALS])
    ]
    table = analysis.fixation_table()
    whole = {name: 0 for name in table if name.endswith(("_ms", "_px"))}
    write_page(
        path,
        "gaze.html",
        name=Path(recording.source).name,
        recording=recording,
        method=analysis.method,
        trials=trials,
        count=len(table),
        median_ms=table["duration_ms"].median(),
        fixations=table.head(_MOST_ROWS).round(whole).astype(dict.fromkeys(whole, int)),
        dwell=None if analysis.areas is None else analysis.dwell_table().head(_MOST_ROWS),
        most_rows=_MOST_ROWS,
    )


@styled
def plot_scan_path(
    analysis: GazeAnalysis, trial: int = 0, picture: Image.Image | None = None
) -> Figure:
    """One trial's fixations on the screen, in order, over its samples and a picture if given."""
    screen, samples = analysis.recording.screen, analysis.recording.trials[trial].samples
    found = analysis.fixations[trial]
    width, height = screen.width_px, screen.height_px
    figure = Figure(figsize=(6.6, 0.6 + 5.2 * min(height / width, 1)))
    axes = figure.subplots()
    axes.add_patch(Rectangle((0, 0), width, height, fc="#f6f5f2", ec=RULE, zorder=0))
    if picture is not None:
        axes.imshow(picture, extent=(0, width, height, 0), alpha=0.6, zorder=0.5)
    if analysis.areas is not None:
        boxes = zip(analysis.areas.centers_px, analysis.areas.sizes_px, strict=True)
        for name, (center, size) in zip(analysis.area_names, boxes, strict=True):
            corner = center - size / 2
            axes.add_patch(Rectangle(corner, *size, fill=False, ec=MUTED, lw=0.8, ls="--"))
            axes.annotate(name, corner, (3, -3), textcoords="offset points", va="top", size=8)

    dots = samples[:: len(samples) // _MOST_SAMPLES + 1]
    axes.plot(dots.x_px, dots.y_px, ".", ms=1.6, mew=0, color=MUTED, alpha=0.5, rasterized=True)
    is_few = len(found) <= _MOST_JOINED
    if is_few:
        axes.plot(found.x_px, found.y_px, color=INK, lw=0.7, alpha=0.6)
    start = samples.time_ms.min()
    discs = axes.scatter(
        found.x_px,
        found.y_px,
        np.minimum(found.duration_ms, 2000) * min(0.7, 8 / np.sqrt(len(found) + 1)),
        (found.onset_ms - start) / 1000,
        cmap=_TIME_COLORS,
        norm=Normalize(0, np.ptp(samples.time_ms) / 1000 or 1),
        alpha=0.8,
        edgecolors="white",
        linewidths=0.7 * is_few,
        zorder=3,
        rasterized=not is_few,
    )
    if len(found) <= _MOST_NUMBERED:
        for number, point in enumerate(zip(found.x_px, found.y_px, strict=True), 1):
            axes.annotate(str(number), point, ha="center", va="center", size=7, color="white")
    figure.colorbar(discs, label="Time in the trial (s)", shrink=0.7).ax.spines[:].set_visible(
        False
    )

    # Fixations off the screen stay in view.
    xs, ys = np.append(found.x_px, [0, width]), np.append(found.y_px, [0, height])
    margin = 0.03 * width
    axes.set(xlim=(xs.min() - margin, xs.max() + margin), xlabel="x (px)", aspect="equal")
    axes.set(ylim=(ys.max() + margin, ys.min() - margin), ylabel="y (px)")
    axes.spines[:].set_visible(False)
    return figure


@styled
def plot_gaze_traces(analysis: GazeAnalysis, trial: int = 0) -> Figure:
    """Position against time for a trial's first ten seconds of gaze, with fixations shaded."""
    samples, found = analysis.recording.trials[trial].samples, analysis.fixations[trial]
    start = samples.time_ms.min()
    first_seen = samples.time_ms[np.isfinite(samples.x_px).argmax()]
    samples = samples[(samples.time_ms >= first_seen) & (samples.time_ms <= first_seen + _TRACE_MS)]
    seconds = (samples.time_ms - start) / 1000
    gaps = np.flatnonzero(np.diff(seconds) > 0.1) + 1
    spans = (np.column_stack([found.onset_ms, found.offset_ms]) - start) / 1000
    bands = [[(a, 0), (a, 1), (b, 1), (b, 0)] for a, b in spans[spans[:, 0] < seconds.max()]]

    screen = analysis.recording.screen
    figure = Figure(figsize=(6.6, 0.6 + 5.2 * min(screen.height_px / screen.width_px, 1)))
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
    panels[1].invert_yaxis()
    panels[1].set_xlabel("Time in the trial (s)")
    figure.align_ylabels()
    return figure
