"""The report of an analysis of variance."""

from matplotlib.figure import Figure

from chromind.io.files import PathLike
from chromind.report.figures import SERIES, figure_uri, styled
from chromind.report.page import write_page
from chromind.stats import Anova, marginal_means
from chromind.stats.anova import CORRECTIONS
from chromind.stats.multiplicity import ADJUSTMENTS

_CROWDED_LEVELS, _MOST_LABELS = 12, 80


def anova_report(result: Anova, path: PathLike) -> None:
    """Write the tests, their sentences and the means as one page."""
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
def plot_means(result: Anova, factor: str, by: str | None = None) -> Figure:
    """The mean at each level of `factor` with its 95% interval, a line for each level of `by`."""
    cells = result.cells
    levels = cells.levels[factor]
    lines = {level: cells.only(by, [level]) for level in cells.levels[by]} if by else {"": cells}
    crowded = len(levels) > _CROWDED_LEVELS
    figure = Figure(figsize=(10.5 if crowded else 5.2, 3.3))
    axes = figure.subplots()
    drawn = []
    for index, part in enumerate(lines.values()):
        means = marginal_means(part, factor)
        x = means.index + 0.25 * ((index + 0.5) / len(lines) - 0.5)
        color = SERIES[index % len(SERIES)]
        axes.vlines(x, means["ci_low"], means["ci_high"], color, linewidth=1, alpha=0.55)
        drawn += axes.plot(x, means["mean"], "o-", color=color, markersize=4, linewidth=1.2)
    ticks = range(0, len(levels), 1 + len(levels) // _MOST_LABELS)
    axes.set_xticks(ticks, [levels[tick] for tick in ticks], rotation=90 * crowded)
    axes.set(xlabel=factor, ylabel=result.value, xlim=(-0.5, len(levels) - 0.5))
    if by:
        figure.legend(drawn, list(lines), title=by, loc="outside right upper")
    return figure
