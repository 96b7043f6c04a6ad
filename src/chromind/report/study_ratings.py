"""The report of a rating study."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from chromind.errors import ChromindError
from chromind.io.files import PathLike
from chromind.io.pictures import load_picture, on_white
from chromind.report.figures import MUTED, SERIES, figure_uri, panel, styled
from chromind.report.page import picture_uri, write_page
from chromind.study import RatingAnalysis

_MOST_PICTURES, _THUMBNAIL_PX = 48, 260


def rating_report(analysis: RatingAnalysis, path: PathLike) -> None:
    """Write the report of a rating study, as one self-contained page.

    Parameters
    ----------
    analysis
        From `analyze_ratings`.
    path
        The HTML file to write.
    """
    given, pictures, patches = analysis.settings.stimuli, [], None
    if given.folder:
        pictures = list(
            _pictures(analysis.stimuli, analysis.folder / given.folder, given.grayscale)
        )
    else:
        patches = analysis.stimuli.pivot(index="color", columns="word", values="mean")
        patches = patches.reindex(index=given.colors, columns=given.words)
    write_page(
        path,
        "study_ratings.html",
        analysis=analysis,
        findings=analysis.findings,
        contexts=figure_uri(plot_context_effect(analysis)) if len(given.cues) > 1 else None,
        spread=figure_uri(plot_rating_spread(analysis)),
        pictures=pictures,
        patches=patches,
    )


@styled
def plot_context_effect(analysis: RatingAnalysis, *, ax: Axes | None = None) -> Figure:
    """Each person's mean after each cue, under the mean of all with its 95% interval.

    Parameters
    ----------
    analysis
        From `analyze_ratings`.
    ax
        Where to draw. The default is a new figure.

    Returns
    -------
    Figure
        A matplotlib figure, to restyle or save.
    """
    if (means := analysis.context_means).empty:
        raise ChromindError("This figure needs a study with cues. Use plot_rating_spread.")
    figure, axes = panel(ax, (5.2, 3.4))
    cues, places = list(means.index), range(len(means))
    own = analysis.trials.pivot_table("rating", "context", "participant").reindex(cues)
    axes.plot(places, own, "o-", color=MUTED, alpha=0.3, linewidth=0.8, markersize=2.5)
    axes.vlines(places, means["ci_low"], means["ci_high"], SERIES[0], linewidth=2, zorder=3)
    axes.plot(places, means["mean"], "o-", color=SERIES[0], linewidth=2, zorder=3)
    points = analysis.settings.scale.points
    axes.set_xticks(places, cues)
    axes.set(xlim=(-0.4, len(cues) - 0.6), ylim=(0.9, points + 0.1), ylabel="Mean rating")
    axes.set_yticks(range(1, points + 1))
    return figure


@styled
def plot_rating_spread(analysis: RatingAnalysis, *, ax: Axes | None = None) -> Figure:
    """The share of ratings at each point of the scale, for each cue.

    Parameters
    ----------
    analysis
        From `analyze_ratings`.
    ax
        Where to draw. The default is a new figure.

    Returns
    -------
    Figure
        A matplotlib figure, to restyle or save.
    """
    trials, cues = analysis.trials, list(analysis.context_means.index)
    parts = {cue: trials[trials["context"] == cue] for cue in cues} or {"": trials}
    points = pd.RangeIndex(1, analysis.settings.scale.points + 1)
    figure, axes = panel(ax, (5.2, 3.4))
    width, bars = 0.8 / len(parts), []
    for index, part in enumerate(parts.values()):
        shares = part["rating"].value_counts(normalize=True).reindex(points, fill_value=0)
        bars.append(axes.bar(points - 0.4 + width * (index + 0.5), shares, 0.94 * width))
    axes.set(xticks=points, xlabel="Rating", ylabel="Share of ratings")
    axes.yaxis.set_major_formatter(PercentFormatter(1, 0))
    if cues:
        handles = [bar[0] for bar in bars]
        axes.legend(handles, cues, loc="lower right", bbox_to_anchor=(1, 1), ncols=4)
    return figure


def _pictures(stimuli: pd.DataFrame, folder: Path, grayscale: bool) -> Iterator[dict[str, Any]]:
    rows = stimuli.sort_values("mean", ascending=False).to_dict("records")
    if len(rows) > _MOST_PICTURES:
        rows = rows[: _MOST_PICTURES // 2] + rows[-_MOST_PICTURES // 2 :]
    for row in rows:
        uri = None
        with suppress(ChromindError):  # the data outlive their pictures
            picture = load_picture(folder / row["file"], draft_px=_THUMBNAIL_PX)
            picture.thumbnail((_THUMBNAIL_PX, _THUMBNAIL_PX))
            uri = picture_uri(on_white(picture).convert("L") if grayscale else picture)
        yield row | {"uri": uri}
