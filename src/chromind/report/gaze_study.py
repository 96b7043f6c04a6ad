"""Heat maps and scan paths on pictures, and the page of a whole gaze study."""

from pathlib import Path

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from PIL import Image, ImageOps

from chromind.gaze import GazeStudy
from chromind.io.files import PathLike
from chromind.io.pictures import load_picture, on_white
from chromind.options import checked
from chromind.report.figures import INK, MUTED, SERIES, figure_uri, panel, styled
from chromind.report.page import picture_uri, write_page

_WIDTH_PX = 720
_MOST_PICTURES = 200
_MOST_PATHS = 8
_MOST_STEPS = 60
_MOST_ROWS = 300
_MOST_NAMED = 40


@checked
def gaze_study_report(study: GazeStudy, path: PathLike) -> None:
    """Write each picture's heat map and scan paths, the areas and the data's quality as one page.

    Parameters
    ----------
    study
        From `analyze_gaze_study`.
    path
        The HTML file to write.
    """
    pictures = study.pictures.head(_MOST_PICTURES).to_dict("records")
    quality = study.quality
    worst = quality[quality["lost_share"] > 0.25].sort_values("lost_share", ascending=False)
    shown = ["participant", "recording", "trial", "stimulus", "lost_share", "excluded"]
    write_page(
        path,
        "gaze_study.html",
        study=study,
        cards=[row | _card(study, row["stimulus"]) for row in pictures],
        lost_share=np.average(quality["lost_share"], weights=quality["shown_ms"] + 1e-9),
        quality_figure=figure_uri(plot_gaze_quality(study)),
        worst=worst.filter(shown).head(_MOST_ROWS),
        areas=_area_means(study.dwell).head(_MOST_ROWS) if len(study.dwell) else None,
        colors=SERIES,
        most_paths=_MOST_PATHS,
    )


def _area_means(dwell: pd.DataFrame) -> pd.DataFrame:
    keys = [name for name in ("stimulus", "area") if name in dwell]
    measures = ["dwell_ms", "share", "fixation_count", "first_look_ms", "first_fixation_ms"]
    dwell = dwell.assign(looked_at=(dwell["dwell_ms"] > 0).where(dwell["dwell_ms"].notna()) * 1.0)
    people = dwell.groupby([*keys, "participant"], dropna=False)[["looked_at", *measures]].mean()
    return people.groupby(keys, dropna=False).mean().astype(float).reset_index()


def _card(study: GazeStudy, stimulus: str) -> dict[str, object]:
    """Two pictures, and the lines to lay over them. They are not figures, as there may be many."""
    looks, backdrop = study._looks_at(stimulus), _backdrop(study, stimulus)
    size = np.array(backdrop.size)
    paths = []
    firsts = looks.drop_duplicates("participant").head(_MOST_PATHS)
    for viewer, showing in firsts[["participant", "showing"]].to_numpy():
        own = looks[looks["showing"] == showing].head(_MOST_STEPS)
        points = (own[["across", "down"]].to_numpy() * size).round().astype(int)
        radii = (0.4 * np.sqrt(own["duration_ms"].clip(upper=2000))).round(1)
        paths.append({"viewer": viewer, "points": points.tolist(), "radii": radii.tolist()})
    outlines = [
        {"name": name, "points": (points * size).round().astype(int).tolist()}
        for name, points in study._outlines.get(stimulus, ())
    ]
    return {
        "size": backdrop.size,
        "heat": picture_uri(_with_heat(backdrop, study.heat_map(stimulus))),
        "picture": picture_uri(backdrop),
        "paths": paths,
        "outlines": outlines,
    }


def _backdrop(study: GazeStudy, stimulus: str) -> Image.Image:
    """The picture in the shape in which it was shown, or a blank of that shape."""
    width, height = study._looks_at(stimulus)[["width_deg", "height_deg"]].median()
    size = [max(round(_WIDTH_PX * side / max(width, height)), 1) for side in (width, height)]
    file: Path | None = study.picture_files.get(stimulus)
    image = on_white(load_picture(file, draft_px=_WIDTH_PX)) if file else None
    return (image or Image.new("RGB", (1, 1), "#eeede9")).resize((size[0], size[1]))


def _with_heat(backdrop: Image.Image, grid: np.ndarray) -> Image.Image:
    """The map over a grey copy of the picture, so that every colour is gaze."""
    scaled = Image.fromarray((grid / (grid.max() or 1)).astype(np.float32))
    heat = np.asarray(scaled.resize(backdrop.size, Image.Resampling.BICUBIC)).clip(0, 1)
    colors = mpl.colormaps["plasma"](heat, bytes=True)
    colors[..., 3] = 220 * np.clip(heat * 4, 0, 1)
    grey = ImageOps.grayscale(backdrop).point(lambda level: 90 + level * 0.62).convert("RGBA")
    return Image.alpha_composite(grey, Image.fromarray(colors)).convert("RGB")


@styled
def plot_heat_map(study: GazeStudy, stimulus: str, *, ax: Axes | None = None) -> Figure:
    """Where all viewers looked on one picture, with the outlines of its areas.

    Parameters
    ----------
    study
        From `analyze_gaze_study`.
    stimulus
        The picture's name, as in `study.pictures`.
    ax
        Axes to draw in. The default is a new figure.

    Returns
    -------
    Figure
        A matplotlib figure.
    """
    image = _with_heat(_backdrop(study, stimulus), study.heat_map(stimulus))
    figure, axes = panel(ax, (6, 0.4 + 6 * min(image.height / image.width, 1.2)))
    axes.imshow(image, extent=(0, image.width, image.height, 0))
    for _, points in study._outlines.get(stimulus, ()):
        axes.fill(*(points * image.size).T, fill=False, ec=INK, lw=0.8, ls="--")
    axes.set(xlim=(0, image.width), ylim=(image.height, 0), title=stimulus)
    axes.set_axis_off()
    return figure


@styled
def plot_gaze_quality(study: GazeStudy) -> Figure:
    """Each person's loss, precision and validation error: a dot for each trial, a bar for all.

    Parameters
    ----------
    study
        From `analyze_gaze_study`.

    Returns
    -------
    Figure
        A panel for each measure that the recordings have.
    """
    labels = {"lost_share": "Gaze lost (%)", "precision_deg": "Precision (° RMS)"}
    if study.quality["validation_error_deg"].notna().any():
        labels["validation_error_deg"] = "Validation error (°)"
    people = study.participants
    rows = pd.Index(people["participant"]).get_indexer(study.quality["participant"])
    figure = Figure(figsize=(11, 1.1 + 0.22 * min(len(people), _MOST_NAMED)))
    panels = figure.subplots(1, len(labels), sharey=True)
    for axes, (name, label) in zip(panels, labels.items(), strict=True):
        scale = 100 if name == "lost_share" else 1
        dots = scale * study.quality[name]
        axes.plot(dots, rows, "o", ms=4, mew=0, color=MUTED, alpha=0.35, rasterized=True)
        axes.plot(scale * people[name], people.index, "|", ms=11, mew=2.5, color=SERIES[0])
        reach = 1.05 * max(dots.max(), 0.1 * scale)
        axes.set(xlabel=label, xlim=(-0.02 * reach, reach), ylim=(len(people) - 0.4, -0.6))
        axes.grid(axis="x")
    named = people["participant"].fillna("").str[:24][:: -(-len(people) // _MOST_NAMED)]
    panels[0].set_yticks(named.index, named)
    return figure
