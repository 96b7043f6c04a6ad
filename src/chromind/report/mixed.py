"""The report of a mixed model."""

from itertools import combinations

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from chromind.io.files import PathLike
from chromind.options import Names, checked
from chromind.report.anova import draw_means
from chromind.report.figures import SERIES, figure_uri, panel, styled
from chromind.report.page import write_page
from chromind.stats import ADJUSTMENTS, MixedModel
from chromind.stats.multiplicity import Adjustment


@checked
def mixed_report(
    result: MixedModel,
    path: PathLike,
    *,
    pairs: str | None = None,
    each: Names | None = (),
    adjust: Adjustment = "holm",
) -> None:
    """Write a mixed model's tests, estimates, variances and methods as one page.

    Parameters
    ----------
    result
        From `mixed_model` or `crossed_model`.
    path
        The HTML file to write.
    pairs, each, adjust
        The comparisons to show, as in `MixedModel.pairs`.
    """
    effects = [set(effect.split(":")) for effect in result.effects["effect"]]
    factors = sorted(result.levels, key=lambda name: -len(result.levels[name]))
    crossed = [pair for pair in combinations(factors, 2) if set(pair) in effects]
    views = [*((n, None) for n in factors if not any(n in pair for pair in crossed)), *crossed]
    figures = [(" and ".join(filter(None, v)), plot_marginal_means(result, *v)) for v in views]
    for name in result.covariates:
        by = next((factor for factor in factors if {name, factor} in effects), None)
        figures.append((name + f" and {by}" * bool(by), plot_marginal_means(result, name, by)))
    write_page(
        path,
        "mixed.html",
        result=result,
        pairs=result.pairs(pairs, each=each, adjust=adjust),
        adjustment=ADJUSTMENTS[adjust],
        figures=[(caption, figure_uri(figure)) for caption, figure in figures],
    )


@styled
def plot_marginal_means(
    result: MixedModel, predictor: str, by: str | None = None, *, ax: Axes | None = None
) -> Figure:
    """Draw what a mixed model expects at each value of a predictor.

    Parameters
    ----------
    result
        From `mixed_model` or `crossed_model`.
    predictor
        The factor or number along the horizontal axis.
    by
        A factor, with a line for each of its levels.
    ax
        The axes to draw in, instead of a new figure.

    Returns
    -------
    matplotlib.figure.Figure
        The marginal means with their 95% intervals.
    """
    means = result.means([predictor, by] if by else predictor)
    predictor, by = means.columns[0], by and means.columns[1]
    parts = means.groupby(by, sort=False) if by else [("", means)]
    lines = {str(level): part.reset_index(drop=True) for level, part in parts}
    if predictor in result.levels:
        return draw_means(lines, result.levels[predictor], predictor, by, result.value, ax)
    figure, ax = panel(ax, (5.2, 3.3))
    drawn = []
    for index, part in enumerate(lines.values()):
        x, color = part[predictor], SERIES[index % len(SERIES)]
        ax.fill_between(x, part["ci_low"], part["ci_high"], color=color, alpha=0.15, linewidth=0)
        drawn += ax.plot(x, part["mean"], color=color, linewidth=1.5)
    ax.set(xlabel=predictor, ylabel=result.value)
    if by:
        ax.legend(drawn, list(lines), title=by, loc="upper left", bbox_to_anchor=(1, 1))
    return figure
