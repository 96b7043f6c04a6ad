"""The report of `cluster`."""

import math

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from chromind.features import Classes, Solution
from chromind.features.classes.columns import categories_in
from chromind.io.files import PathLike
from chromind.options import checked
from chromind.report.figures import MUTED, RULE, SERIES, figure_uri, styled
from chromind.report.page import write_page
from chromind.tables import numbers_in

_MOST_VARIABLES = 12
_LEGEND_COLUMNS = 7
_MARKERS = "os^Dv"  # once the colours run out


@checked
def class_report(classes: Classes, path: PathLike) -> None:
    """Write one page with each clustering's quality, BIC and class profiles.

    Parameters
    ----------
    classes
        The result of `cluster`.
    path
        The HTML file to write.
    """
    figures = {
        solution.column: figure_uri(class_figure(classes.table, solution))
        for solution in classes.solutions
    }
    write_page(path, "classes.html", classes=classes, figures=figures, most=_MOST_VARIABLES)


@styled
def class_figure(table: pd.DataFrame, solution: Solution) -> Figure:
    """Each class's mean and spread on the variables that differ most, and BIC by their number."""
    numbers = pd.DataFrame(
        {name: numbers_in(table, name, check_codes=False) for name in solution.continuous}
    )
    for name, cells in categories_in(table, solution.categorical).items():
        shares = pd.get_dummies(cells.to_numpy(), str(name), " = ", dtype=float)
        numbers = pd.concat([numbers, shares], axis=1)
    by_class = ((numbers - numbers.mean()) / numbers.std()).groupby(table[solution.column].array)
    means = by_class.mean()
    shown = means.std(ddof=0).rank(ascending=False, method="first") <= _MOST_VARIABLES
    means, spreads = means.loc[:, shown], by_class.std(ddof=0).loc[:, shown]

    row_height = min(0.12 + 0.07 * len(means), 0.6)
    legend_height = 0.2 * math.ceil(len(means) / _LEGEND_COLUMNS)
    figure = Figure(figsize=(11, legend_height + max(2.4, 0.7 + row_height * means.shape[1])))
    profile, choice = figure.subplots(1, 2, width_ratios=(5, 2))
    profile.axvline(0, color=RULE)
    for index, size in enumerate(solution.sizes):
        profile.errorbar(
            means.iloc[index],
            np.arange(means.shape[1]) + 0.7 * ((index + 0.5) / len(means) - 0.5),
            xerr=spreads.iloc[index],
            fmt=_MARKERS[index // len(SERIES) % len(_MARKERS)],
            markersize=5,
            elinewidth=0.8,
            label=f"Class {index + 1} ({size:,})",
        )
    profile.set_yticks(range(means.shape[1]), map(str, means.columns))
    profile.set_yticks(np.arange(1, means.shape[1]) - 0.5, minor=True)
    profile.tick_params(axis="y", which="both", length=0)
    profile.grid(axis="y", which="minor", linewidth=0.5)
    profile.set(xlabel="Standard deviations from the overall mean")
    profile.set_ylim(means.shape[1] - 0.5, -0.5)
    figure.legend(loc="outside upper left", ncols=_LEGEND_COLUMNS)

    counts = np.arange(1, len(solution.bic) + 1)
    choice.plot(counts, solution.bic, marker="o", markersize=3, color=MUTED)
    choice.axvline(len(solution.sizes), color=RULE, linewidth=8, zorder=0)
    choice.set(ylabel="BIC", xlabel="Number of classes", xticks=counts[::2], anchor="N")
    choice.set_box_aspect(0.65)
    return figure
