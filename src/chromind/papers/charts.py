"""The one chart that the systems' own reports lack: each run's value beside the published one."""

from collections.abc import Mapping

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter
from numpy.typing import ArrayLike

from chromind.report.figures import INK, SERIES, styled


@styled
def plot_runs(
    groups: Mapping[str, ArrayLike],
    measure: str,
    marks: Mapping[str, float] | None = None,
    percent: bool = False,
    log: bool = False,
) -> Figure:
    """A row of dots for each group, with a bar at its median and a dashed line at each mark."""
    figure = Figure(figsize=(7.2, 1.0 + 0.36 * len(groups)))
    axes = figure.subplots()
    for row, group in enumerate(groups.values()):
        values = np.atleast_1d(np.asarray(group, float))
        spread = (np.arange(1, len(values) + 1) * 0.618 % 1 - 0.5) * 0.6 * (len(values) > 1)
        alpha = float(np.clip(4 / np.sqrt(len(values)), 0.2, 0.85))
        axes.plot(values, row + spread, "o", ms=4.5, mew=0, color=SERIES[0], alpha=alpha)
        if len(values) > 1:
            axes.vlines(np.nanmedian(values), row - 0.38, row + 0.38, INK, lw=1.6, zorder=3)
    for label, value in (marks or {}).items():
        axes.axvline(value, color=SERIES[1], ls="--", lw=1)
        above = axes.get_xaxis_transform()
        axes.text(value, 1.02, label, color=SERIES[1], ha="center", va="bottom", transform=above)
    axes.set_yticks(range(len(groups)), list(groups), color=INK)
    axes.set(xlabel=measure, ylim=(len(groups) - 0.5, -0.5), xscale="log" if log else "linear")
    if percent:
        axes.xaxis.set_major_formatter(PercentFormatter(1))
    return figure
