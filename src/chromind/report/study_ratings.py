"""The report of a rating study."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from chromind.errors import ChromindError
from chromind.io.files import PathLike
from chromind.io.pictures import load_picture, on_white
from chromind.options import checked
from chromind.report.figures import MUTED, SERIES, figure_uri, panel, styled
from chromind.report.page import picture_uri, write_page
from chromind.report.raters import raters_section
from chromind.study import RatingAnalysis, RatingPower

_MOST_PICTURES, _THUMBNAIL_PX = 48, 260


@checked
def rating_report(analysis: RatingAnalysis, path: PathLike) -> None:
    """Write the report of a rating study, as one self-contained page.

    Parameters
    ----------
    analysis
        From `analyze_ratings`.
    path
        The HTML file to write.
    """
    parts = [_part(one, len(analysis.scales)) for one in analysis.scales.values()]
    write_page(
        path, "study_ratings.html", analysis=analysis, findings=analysis.findings, parts=parts
    )


def _part(analysis: RatingAnalysis, scales: int) -> dict[str, Any]:
    """What the page shows of one scale."""
    given, pictures, patches = analysis.settings.stimuli, [], None
    if given.folder:
        pictures = list(_pictures(analysis, _MOST_PICTURES if scales == 1 else _MOST_PICTURES // 4))
    else:
        patches = analysis.stimuli.pivot(index="color", columns="word", values="mean")
        patches = patches.reindex(index=given.colors, columns=given.words)
    return {
        "analysis": analysis,
        "contexts": figure_uri(plot_context_effect(analysis)) if len(given.cues) > 1 else None,
        "spread": figure_uri(plot_rating_spread(analysis)),
        "pictures": pictures,
        "patches": patches,
        "agreement": analysis.agreement and raters_section(analysis.agreement),
    }


@checked
def rating_power_report(power: RatingPower, path: PathLike) -> None:
    """Write the simulated power of a rating study, as one self-contained page.

    Parameters
    ----------
    power
        From `rating_power`.
    path
        The HTML file to write.
    """
    curve = figure_uri(plot_power(power)) if power.test else None
    write_page(path, "study_power.html", power=power, curve=curve)


@styled
def plot_power(power: RatingPower, *, ax: Axes | None = None) -> Figure:
    """The simulated power against the number of people, for each number of pictures.

    Parameters
    ----------
    power
        From `rating_power`.
    ax
        Where to draw. The default is a new figure.

    Returns
    -------
    Figure
        A matplotlib figure, to restyle or save.
    """
    if not power.test:
        raise ChromindError("This figure needs a study with cues, classes or factors.")
    figure, axes = panel(ax, (5.2, 3.4))
    for pictures, rows in power.table.groupby("pictures"):
        [line] = axes.plot(rows["participants"], rows["power"], "o-", label=f"{pictures} pictures")
        axes.vlines(rows["participants"], rows["power_low"], rows["power_high"], line.get_color())
    axes.axhline(0.8, color=MUTED, linewidth=0.8, linestyle="--")
    axes.set(xlabel="Participants", ylabel="Simulated power", ylim=(0, 1.02))
    axes.set_xticks(power.table["participants"].unique())
    axes.yaxis.set_major_formatter(PercentFormatter(1, 0))
    axes.legend(loc="lower right")
    return figure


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
    values = analysis.scale.values
    margin = len(values) / 50
    axes.set_xticks(places, cues)
    axes.set(xlim=(-0.4, len(cues) - 0.6), ylim=(values[0] - margin, values[-1] + margin))
    axes.set(yticks=values[:: 20 if analysis.scale.slider else 1], ylabel="Mean rating")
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
    slider = analysis.scale.slider
    edges = np.linspace(0, 100, 11) if slider else np.arange(len(analysis.scale.values) + 1) + 0.5
    figure, axes = panel(ax, (5.2, 3.4))
    step, bars = edges[1] - edges[0], []
    width = 0.8 * step / len(parts)
    for index, part in enumerate(parts.values()):
        shares = np.histogram(part["rating"], edges)[0] / len(part)
        bars.append(axes.bar(edges[:-1] + 0.1 * step + width * (index + 0.5), shares, 0.94 * width))
    axes.set(
        xticks=edges if slider else analysis.scale.values,
        xlabel="Rating",
        ylabel="Share of ratings",
    )
    axes.yaxis.set_major_formatter(PercentFormatter(1, 0))
    if cues:
        handles = [bar[0] for bar in bars]
        axes.legend(handles, cues, loc="lower right", bbox_to_anchor=(1, 1), ncols=4)
    return figure


def _pictures(analysis: RatingAnalysis, most: int) -> Iterator[dict[str, Any]]:
    given = analysis.settings.stimuli
    rows = analysis.stimuli.sort_values("mean", ascending=False).to_dict("records")
    if len(rows) > most:
        rows = rows[: most // 2] + rows[-most // 2 :]
    for row in rows:
        uri = None
        with suppress(ChromindError):  # the data outlive their pictures
            picture = load_picture(
                analysis.folder / given.folder / row["file"], draft_px=_THUMBNAIL_PX
            )
            picture.thumbnail((_THUMBNAIL_PX, _THUMBNAIL_PX))
            uri = picture_uri(on_white(picture).convert("L") if given.grayscale else picture)
        yield row | {"uri": uri}
