"""The report of how well raters agree, as a page or as a section of another."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from chromind.io.files import PathLike
from chromind.options import checked
from chromind.report.figures import MUTED, RULE, SERIES, figure_uri, panel, styled
from chromind.report.page import write_page
from chromind.stats import RaterAgreement, apa_p

_MOST_LABELS, _MOST_ROWS = 12, 500


@checked
def raters_report(result: RaterAgreement, path: PathLike) -> None:
    """Write the reliabilities, the variance components and each rater's agreement as one page.

    Parameters
    ----------
    result
        From `rater_agreement`.
    path
        The HTML file to write.

    Returns
    -------
    None
    """
    write_page(path, "raters.html", agreement=raters_section(result))


def raters_section(result: RaterAgreement) -> dict[str, Any]:
    """What the macro `raters_section` of `raters_parts.html` shows."""
    icc = result.icc.round(2).assign(p=[apa_p(p) for p in result.icc["p"]])
    worst_first = result.raters.assign(fine=result.raters["flags"] == "").sort_values(["fine", "r"])
    raters = worst_first.drop(columns="fine").head(_MOST_ROWS).round(2)
    return {
        "result": result,
        "icc": icc,
        "raters": raters.rename(columns=lambda name: name.replace("_", " ")),
        "reliability": figure_uri(plot_reliability(result)),
        "agreement": figure_uri(plot_raters(result)),
    }


@styled
def plot_reliability(result: RaterAgreement, *, ax: Axes | None = None) -> Figure:
    """Draw the reliability of the mean ratings against the number of raters.

    Parameters
    ----------
    result
        From `rater_agreement`.
    ax
        The axes to draw in, instead of a new figure.

    Returns
    -------
    matplotlib.figure.Figure
        The Spearman-Brown curve through this table's reliability, with its 95% interval.
    """
    figure, ax = panel(ax, (5.2, 3.3))
    k = result.raters_per_picture
    raters = np.linspace(1, max(2 * k, min(1.3 * (result.raters_needed or 0), 10 * k)), 200)
    middle, low, high = (
        raters * r / (raters * r + k * (1 - r))
        for r in (result.reliability, *result.reliability_interval)
    )
    ax.fill_between(raters, low, high, color=SERIES[0], alpha=0.15, linewidth=0)
    ax.plot(raters, middle, color=SERIES[0])
    ax.axhline(result.wanted, color=MUTED, linewidth=0.8, linestyle="--", label="wanted")
    ax.plot(k, result.reliability, "o", color=SERIES[1], label="these ratings", clip_on=False)
    ax.set(xlabel="Raters for each picture", ylabel="Reliability of the means", ylim=(0, 1))
    ax.locator_params(axis="x", integer=True)
    ax.legend(loc="best")
    return figure


@styled
def plot_raters(result: RaterAgreement, *, ax: Axes | None = None) -> Figure:
    """Draw each rater's correlation with the mean of the others.

    Parameters
    ----------
    result
        From `rater_agreement`.
    ax
        The axes to draw in, instead of a new figure.

    Returns
    -------
    matplotlib.figure.Figure
        The raters in order of r, with 95% intervals. A cross at zero means that there is no r.
    """
    figure, ax = panel(ax, (5.2, 3.3))
    raters = result.raters.sort_values("r", na_position="first", ignore_index=True)
    flagged = raters["flags"] != ""
    ax.axhline(0, color=RULE, linewidth=1, zorder=0)
    for part, color in ((raters[~flagged], SERIES[0]), (raters[flagged], SERIES[1])):
        style: dict[str, Any] = {"color": color, "rasterized": len(raters) > _MOST_ROWS}
        ax.vlines(part.index, part["r_low"], part["r_high"], linewidth=1, alpha=0.4, **style)
        ax.plot(part.index, part["r"], "o", markersize=3.5, **style)
        ax.plot(part.index, np.where(part["r"].isna(), 0, np.nan), "x", markersize=5, **style)
    named = raters if len(raters) <= 2 * _MOST_LABELS else raters[flagged].head(_MOST_LABELS)
    ax.set_xticks(named.index, [name[:14] for name in named["rater"]], rotation=90, fontsize=7.5)
    ax.set(xlabel="Raters", ylabel="r with the mean of the rest", ylim=(None, 1))
    return figure
