"""The report of an analysis of variance."""

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from chromind.errors import ChromindError
from chromind.io.files import PathLike
from chromind.options import checked
from chromind.report.figures import SERIES, figure_uri, panel, styled
from chromind.report.page import write_page
from chromind.stats import ADJUSTMENTS, CORRECTIONS, Anova, marginal_means

_CROWDED_LEVELS, _MOST_LABELS = 12, 80


@checked
def anova_report(result: Anova, path: PathLike) -> None:
    """Write the tests, their sentences and the means as one page.

    Parameters
    ----------
    result
        From `repeated_anova`.
    path
        The HTML file to write.

    Returns
    -------
    None
    """
    factors = sorted(result.cells.levels, key=lambda name: -len(result.cells.levels[name]))
    others: list[str | None] = [*factors[1:]]
    views = [(factors[0], by) for by in others or [None]]
    write_page(
        path,
        "anova.html",
        result=result,
        crowded=_CROWDED_LEVELS,
        correction=CORRECTIONS[result.correction],
        adjustment=ADJUSTMENTS[result.adjust],
        figures=[(x, by, figure_uri(plot_means(result, x, by))) for x, by in views],
    )


@styled
def plot_means(
    result: Anova, factor: str, by: str | None = None, *, ax: Axes | None = None
) -> Figure:
    """Draw the marginal means of an ANOVA.

    Parameters
    ----------
    result
        From `repeated_anova`.
    factor
        The factor along the horizontal axis.
    by
        Another factor, with a line for each of its levels.
    ax
        The axes to draw in, instead of a new figure.

    Returns
    -------
    matplotlib.figure.Figure
        The mean at each level with its 95% interval.
    """
    cells = result.cells
    factor, by = cells.factor(factor), by and cells.factor(by)
    if by == factor:
        raise ChromindError("`by=` should be another factor than `factor=`.")
    parts = {level: cells.only(by, [level]) for level in cells.levels[by]} if by else {"": cells}
    lines = {level: marginal_means(part, factor) for level, part in parts.items()}
    return draw_means(lines, cells.levels[factor], factor, by, result.value, ax)


def draw_means(
    lines: dict[str, pd.DataFrame],
    levels: list[str],
    factor: str,
    by: str | None,
    value: str,
    ax: Axes | None,
) -> Figure:
    """Draw a line of means with their intervals for each level of `by`."""
    crowded = len(levels) > _CROWDED_LEVELS
    figure, ax = panel(ax, (10.5 if crowded else 5.2, 3.3))
    drawn = []
    for index, means in enumerate(lines.values()):
        x = means.index + 0.25 * ((index + 0.5) / len(lines) - 0.5)
        color = SERIES[index % len(SERIES)]
        ax.vlines(x, means["ci_low"], means["ci_high"], color, linewidth=1, alpha=0.55)
        drawn += ax.plot(x, means["mean"], "o-", color=color, markersize=4, linewidth=1.2)
    ticks = range(0, len(levels), 1 + len(levels) // _MOST_LABELS)
    ax.set_xticks(ticks, [levels[tick] for tick in ticks], rotation=90 * crowded)
    ax.set(xlabel=factor, ylabel=value, xlim=(-0.5, len(levels) - 0.5))
    if by:
        ax.legend(drawn, list(lines), title=by, loc="upper left", bbox_to_anchor=(1, 1))
    return figure
