"""Charts for colour naming: probabilities, curves over time, sweeps and the frontier."""

import math
from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, MaxNLocator

from chromind.color import lab_to_srgb
from chromind.errors import ChromindError
from chromind.naming import Ensemble, Frontier, Scores, Sweep, Vocabulary, summarize
from chromind.options import as_list
from chromind.report.figures import INK, MUTED, SERIES, panel, styled
from chromind.report.naming_comparisons import scatter_by_origin

MODELS = {"komarova": "Komarova, Jameson and Narens's model", "belpaeme": "Belpaeme's model"}
TITLES = {
    "success": "Success",
    "categories": "Categories",
    "arcs": "Unbroken stretches",
    "discriminative_success": "Discriminative success",
    "communicative_success": "Communicative success",
    "words": "Words known",
    "coherence": "Coherence",
    "agreement": "Agreement (ARI)",
    "complexity": "Complexity (bits)",
    "efficiency_loss": "Efficiency loss (bits)",
    "nearest_gnid": "To nearest language (gNID)",
}
_SCORES = ("accuracy", "gnid", "map_complexity", "languages_gnid", "languages_farther")


def _panels(count: int, most_columns: int, size: tuple[float, float]) -> tuple[Figure, list[Axes]]:
    rows = math.ceil(count / most_columns)
    columns = math.ceil(count / rows)
    figure = Figure(figsize=(size[0] * columns, size[1] * rows))
    return figure, [figure.add_subplot(rows, columns, place + 1) for place in range(count)]


@styled
def plot_probabilities(agents: Vocabulary | Sequence[Vocabulary]) -> Figure:
    """Each agent's chance of each word along a ring or a line, above the chips' own colours.

    Parameters
    ----------
    agents
        One or more vocabularies, such as `Run.agents`.

    Returns
    -------
    Figure
        A panel for each vocabulary.
    """
    agents = as_list(agents)
    stimuli = agents[0].stimuli
    chips = np.arange(len(stimuli))
    # A word has one colour in all panels: that of the chip in the middle of its use.
    use = pd.concat([pd.DataFrame(each.probabilities, columns=each.terms) for each in agents])
    use = use.groupby(level=0).sum()
    central = stimuli.nearest(
        (use.to_numpy() ** 2).T @ stimuli.lab / (use**2).sum().to_numpy()[:, None]
    )
    shades = np.minimum(stimuli.lab[central], (72, np.inf, np.inf))  # dark enough to show on white
    colors = dict(zip(use.columns, lab_to_srgb(shades), strict=True))
    figure, panels = _panels(len(agents), 3, (3.6, 1.7))
    for axes, agent in zip(panels, agents, strict=True):
        for term, chances in zip(agent.terms, agent.probabilities.T, strict=True):
            if chances.max() > 0.1:
                axes.plot(chips, chances, color=colors[term], lw=1.4)
                axes.fill_between(chips, chances, color=colors[term], alpha=0.15, lw=0)
        span = (-0.5, len(chips) - 0.5)
        axes.imshow(lab_to_srgb(stimuli.lab)[None], aspect="auto", extent=(*span, -0.16, -0.05))
        axes.set(title=agent.language, xlim=span, ylim=(-0.16, 1.04), yticks=(0, 0.5, 1))
    figure.supxlabel("Chip", size=9.5)
    figure.supylabel("Probability", size=9.5)
    return figure


def _charted(summary: pd.DataFrame, model: str) -> dict[str, str]:
    """The title of each main measure that has something to show. A user's own are all main."""
    titles = dict(TITLES)
    if model not in MODELS:
        own = [name for name in summary["measure"].unique() if name not in (*titles, *_SCORES)]
        titles |= {name: name.replace("_", " ").capitalize() for name in own}
    shown = summary.groupby("measure")["mean"].any()
    return {name: title for name, title in titles.items() if shown.get(name)}


def _mark_languages(axes: Axes, summary: pd.DataFrame) -> None:
    """Draw how far a language is from its own nearest, on average."""
    for level in summary.loc[summary["measure"] == "languages_gnid", "mean"].round(4).unique():
        axes.axhline(level, color=MUTED, ls="--", lw=0.9)
        axes.annotate(
            "languages",
            (0.02, level),
            None,
            axes.get_yaxis_transform(),
            va="bottom",
            size=8,
            color=MUTED,
        )


@styled
def plot_history(ensemble: Ensemble) -> Figure:
    """The main measures over time: the mean of the runs, its 95% interval, and any optimum.

    Parameters
    ----------
    ensemble
        From `run_ensemble`.

    Returns
    -------
    Figure
        A panel for each measure.
    """
    summary, optimum = summarize(ensemble.history, ["games"]), ensemble.world.optimum
    measures = _charted(summary, ensemble.world.name)
    figure, panels = _panels(len(measures), 4, (2.7 if len(measures) == 4 else 3.6, 2.4))
    for axes, measure in zip(panels, measures, strict=True):
        rows = summary[summary["measure"] == measure]
        axes.plot(rows["games"], rows["mean"])
        axes.fill_between(rows["games"], rows["ci_low"], rows["ci_high"], alpha=0.2, lw=0)
        if optimum and measure in ("success", "categories"):
            axes.axhline(getattr(optimum, measure), color=MUTED, ls="--", lw=0.9, label="optimum")
            axes.legend()
        if measure == "nearest_gnid":
            _mark_languages(axes, summary)
        unit = ensemble.world.unit.capitalize()
        axes.set(title=measures[measure], xlabel=unit, xlim=(0, ensemble.world.games))
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    return figure


@styled
def plot_sweep(sweep: Sweep) -> Figure:
    """The main measures against the first varied setting, with a line for each mix of the rest.

    Parameters
    ----------
    sweep
        From `naming.sweep`.

    Returns
    -------
    Figure
        A panel for each measure.
    """
    summary, (across, *others) = sweep.summary, sweep.varied
    if summary[across].dtype.kind not in "if":
        summary[across] = summary[across].map(str)
    else:
        summary = summary.sort_values(across, kind="stable")
    summary["line"] = [
        ", ".join(f"{name} = {row[name]}" for name in others) for row in summary.to_dict("records")
    ]
    measures = _charted(summary, sweep.model)
    figure, panels = _panels(len(measures), 4, (2.7 if len(measures) == 4 else 3.6, 2.7))
    for axes, measure in zip(panels, measures, strict=True):
        for number, (line, rows) in enumerate(summary.groupby("line", sort=False)):
            own, best = (rows[rows["measure"] == name] for name in (measure, f"optimal_{measure}"))
            color = SERIES[number % len(SERIES)]
            label = line if axes is panels[0] else None
            axes.plot(own[across], own["mean"], "o-", ms=4, c=color, label=label)
            axes.plot([own[across]] * 2, [own["ci_low"], own["ci_high"]], lw=1, c=color)
            axes.plot(best[across], best["mean"], ls="--", lw=0.9, color=color if others else MUTED)
        if measure == "nearest_gnid":
            _mark_languages(axes, summary)
        axes.set(title=measures[measure], xlabel=across)
        if summary[across].dtype.kind == "i":
            axes.xaxis.set_major_locator(MaxNLocator(integer=True, nbins="auto"))
    if others:
        figure.legend(loc="outside lower center", ncols=4)
    return figure


@styled
def plot_frontier(
    frontier: Frontier,
    systems: pd.DataFrame | None = None,
    backdrop: pd.DataFrame | None = None,
    *,
    ax: Axes | None = None,
) -> Figure:
    """The frontier of accuracy against complexity, with namings below it.

    Parameters
    ----------
    frontier
        From `compute_frontier`.
    systems
        A `Scores.table` of the namings to mark.
    backdrop
        A `Scores.table` of languages to show in grey.
    ax
        Axes to draw in. The default is a new figure.

    Returns
    -------
    Figure
        A matplotlib figure.
    """
    figure, axes = panel(ax, (5.6, 4))
    bits = np.r_[frontier.complexity, 2 * frontier.complexity[-1] + 1]
    best = np.r_[frontier.accuracy, frontier.accuracy[-1]]
    right = 1.05 * frontier.complexity[-1]
    if backdrop is not None:
        axes.scatter(
            "complexity", "accuracy", 12, "#b9bec4", data=backdrop, label="survey languages"
        )
    if systems is not None:
        scatter_by_origin(axes, systems, "complexity", "accuracy")
        right = 1.3 * max(systems["complexity"].max(), 0.5 if backdrop is None else 2.5)
    top = 1.1 * np.interp(right, bits, best) + 1e-3
    axes.plot(bits, best, color=INK, lw=1.3, label="frontier")
    axes.fill_between(bits, best, top, color="#eeede9", lw=0, zorder=0)
    axes.text(0.03, 0.95, "unreachable", color=MUTED, transform=axes.transAxes, va="top")
    axes.set(
        xlim=(0, right + 1e-3), ylim=(0, top), xlabel="Complexity (bits)", ylabel="Accuracy (bits)"
    )
    axes.legend(loc="lower right")
    return figure


@styled
def plot_rotation(scores: Scores, *, ax: Axes | None = None) -> Figure:
    """How much efficiency each vocabulary loses when it is turned round the hues of the grid.

    Parameters
    ----------
    scores
        From `naming.score`, for namings of the survey's grid.
    ax
        Axes to draw in. The default is a new figure.

    Returns
    -------
    Figure
        A matplotlib figure.
    """
    turned = scores.rotations
    if not turned["rotation"].any():
        raise ChromindError("Only namings of the survey's grid, scored with controls, are rotated.")
    each = (turned["rotation"] == 0).cumsum()
    losses = turned.assign(each=each).pivot(
        index="rotation", columns="each", values="efficiency_loss"
    )
    extra = (losses - losses.loc[0]).dropna(axis=1)
    extra = extra.set_axis((extra.index + 19) % 40 - 19).sort_index()
    figure, axes = panel(ax, (5.6, 4))
    axes.plot(extra, color=SERIES[0], lw=0.6, alpha=max(0.15, 1 / math.sqrt(extra.shape[1])))
    axes.plot(extra.mean(axis=1), color=INK, lw=1.8, label="mean")
    axes.axhline(0, color=MUTED, lw=0.7)
    axes.set(xlabel="Rotation (columns of the grid)", ylabel="Added efficiency loss (bits)")
    axes.legend(loc="upper center")
    return figure
