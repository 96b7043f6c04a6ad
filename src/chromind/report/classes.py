"""The report of `cluster`."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from chromind.features.classes import Classes, Solution
from chromind.files import PathLike
from chromind.report.figures import MUTED, RULE, figure_uri, styled
from chromind.report.page import write_page
from chromind.tables import numbers_in

_MOST_VARIABLES = 24


def class_report(classes: Classes, path: PathLike) -> None:
    """Write one page with each clustering's quality, BIC and class profiles."""
    figures = {
        solution.column: figure_uri(class_figure(classes.table, solution))
        for solution in classes.solutions
    }
    write_page(path, "classes.html", classes=classes, figures=figures)


@styled
def class_figure(table: pd.DataFrame, solution: Solution) -> Figure:
    """BIC by number of classes, and each class's mean on the variables that differ most."""
    numbers = pd.DataFrame({name: numbers_in(table, name) for name in solution.continuous})
    for name in solution.categorical:
        shares = pd.get_dummies(table[name].to_numpy(), name, " = ", dtype=float)
        numbers = pd.concat([numbers, shares], axis=1)
    scores = (numbers - numbers.mean()) / numbers.std()
    means = scores.groupby(table[solution.column].array).mean()
    means = means.loc[:, means.std(ddof=0).rank(ascending=False, method="first") <= _MOST_VARIABLES]

    figure = Figure(figsize=(11, max(2.6, 1 + 0.22 * means.shape[1])))
    choice, profile = figure.subplots(1, 2, width_ratios=(2, 3))
    counts = np.arange(1, len(solution.bic) + 1)
    choice.plot(counts, solution.bic, marker="o", markersize=3, color=MUTED)
    choice.axvline(len(solution.sizes), color=RULE, linewidth=8, zorder=0)
    choice.set(title="BIC", xlabel="Number of classes", xticks=counts)
    profile.axvline(0, color=RULE)
    for (label, row), size in zip(means.iterrows(), solution.sizes, strict=True):
        profile.plot(row, range(len(row)), "o", markersize=6, label=f"Class {label} ({size:,})")
    profile.set_yticks(range(means.shape[1]), map(str, means.columns))
    profile.set(title="Class means", xlabel="Standard deviations from the overall mean")
    profile.set_ylim(means.shape[1] - 0.5, -0.5)
    profile.grid(axis="y", linewidth=0.5)
    figure.legend(loc="outside right upper", ncols=1 + len(means) // 12)
    return figure
