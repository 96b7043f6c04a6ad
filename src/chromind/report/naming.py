"""Pages for colour naming: runs, sweeps, scores, a frontier and a taught agent."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from chromind.color import to_hex
from chromind.io.files import PathLike
from chromind.naming import (
    Distances,
    Ensemble,
    Frontier,
    Pupil,
    Run,
    Scores,
    Sweep,
    Vocabulary,
    category_colors,
    language_baseline,
    score,
)
from chromind.options import checked
from chromind.report import naming_comparisons as comparisons
from chromind.report import naming_figures as charts
from chromind.report.figures import figure_uri
from chromind.report.naming_maps import borders, cells, plot_category_maps
from chromind.report.page import write_page

_CREDIT = " Survey data: Cook, Kay and Regier, the World Color Survey archive."
_MOST_ROWS = 500


def _section(
    title: str, text: str = "", *figures: tuple[Figure, str], table: pd.DataFrame | None = None
) -> dict[str, Any]:
    if table is not None and len(table) > _MOST_ROWS:
        text, table = f"{text} These are the first {_MOST_ROWS} rows.", table.head(_MOST_ROWS)
    if table is not None and "measure" in table:
        table = table.assign(measure=table["measure"].map(_words))
    return {
        "title": title,
        "text": text,
        "figures": [(figure_uri(figure), caption) for figure, caption in figures],
        "table": None if table is None else table.dropna(axis=1, how="all").rename(columns=_words),
    }


def _maps(vocabularies: list[Vocabulary], with_stimuli: bool = False) -> tuple[Figure, str]:
    caption = "Each stimulus has the mean colour of its category."
    if vocabularies[0].stimuli.layout in ("grid", "cloud"):
        caption += " Hue runs across and lightness up, with the greys on the left."
    return plot_category_maps(vocabularies, with_stimuli), caption


def _six_through(count: int) -> np.ndarray:
    """Up to six indices, evenly from the first to the last."""
    return np.unique(np.linspace(0, count - 1, 6).round().astype(int))


def _words(name: str) -> str:
    return name.replace("_", " ").replace("gnid", "gNID")


def _write(
    path: PathLike, title: str, lead: str, stats: dict[str, Any], *sections: dict, **extra: Any
) -> None:
    shown = {label: value for label, value in stats.items() if not pd.isna(value)}
    extra = {"film": None, "terms": None} | extra
    write_page(path, "naming.html", title=title, lead=lead, stats=shown, sections=sections, **extra)


def _film(run: Run) -> dict[str, Any]:
    """What the page's script needs to play a run."""
    stimuli = run.vocabulary.stimuli
    corners, (sides, between) = cells(stimuli), borders(stimuli)
    frames = [np.unique(labels, return_inverse=True)[1] for labels in run.frames]
    return {
        "ring": stimuli.layout == "ring",
        "height": float(corners[..., 1].max()),
        "cells": corners.round(2).tolist(),
        "sides": sides.round(2).tolist(),
        "between": between.tolist(),
        "games": run.history["games"].tolist(),
        "unit": run.unit,
        "labels": [labels.tolist() for labels in frames],
        "colors": [[to_hex(color) for color in category_colors(stimuli, each)] for each in frames],
    }


@checked
def naming_run_report(ensemble: Ensemble, path: PathLike) -> None:
    """A page for an ensemble: categories forming, curves over time, agents' namings and tables.

    Parameters
    ----------
    ensemble
        From `naming.run_ensemble`.
    path
        The HTML file to write.
    """
    world, first, runs = ensemble.world, ensemble.runs[0], len(ensemble.runs)
    medians = ensemble.table.median()
    stats = {_words(name): medians[name] for name in charts.TITLES if medians.get(name)}
    finals = [
        replace(run.vocabulary, language=f"run {n}") for n, run in enumerate(ensemble.runs[:10], 1)
    ]
    if best := world.optimum:
        stats |= {"optimal success": best.success, "optimal categories": best.categories}
        names = [str(number) for number in range(best.categories)]
        ideal = np.eye(best.categories)[best.labels]
        finals.insert(0, Vocabulary.from_counts("an optimum", world.stimuli, names, ideal))
    # Evenly through the agents, who are listed by kind of vision.
    agents = [first.agents[pick] for pick in _six_through(len(first.agents))]
    agent_figure = (
        (charts.plot_probabilities(agents), "The chance of each word for each chip.")
        if world.stimuli.is_ordered
        else _maps(agents)
    )
    settings = {
        name: str(value) for name, value in world.settings.items() if str(value) not in ("", "None")
    }
    dichromats = world.settings.get("dichromats")
    kinds = [world.settings.get("observers"), dichromats and f"{dichromats:.0%} dichromats"]
    vision = ", ".join(filter(None, kinds))
    _write(
        path,
        f"Colour categories in {charts.MODELS.get(world.name, world.name)}"
        + ", with colour-blind agents" * bool(vision),
        f"Simulated: {runs:,} run{'s' * (runs > 1)} of {world.games:,} {world.unit}, "
        + f"in a population of {world.model.agents:,}, " * (world.name in charts.MODELS)
        + f"on {len(world.stimuli):,} colours ({world.stimuli.name})."
        + f" The agents include {vision}." * bool(vision)
        + " The figures below are medians." * (runs > 1),
        stats,
        _section(
            "Over time",
            "",
            (charts.plot_history(ensemble), "The mean of the runs, with its 95% interval."),
        ),
        _section("Where the runs ended", "", _maps(finals, True)),
        _section("Agents of the first run", "", agent_figure),
        _section("Measures", "Over the runs, with 95% intervals.", table=ensemble.summary),
        _section("Runs", table=ensemble.table),
        _section("Settings", table=pd.DataFrame([settings])),
        film=_film(first),
        terms=first.vocabulary.categories().to_dict("records"),
    )


@checked
def naming_sweep_report(sweep: Sweep, path: PathLike) -> None:
    """A page for a sweep: each main measure against the varied settings.

    Parameters
    ----------
    sweep
        From `naming.sweep`.
    path
        The HTML file to write.
    """
    caption = "Means with 95% intervals. Dashed lines are the exact optimum, or the languages."
    _write(
        path,
        f"A sweep of {charts.MODELS.get(sweep.model, sweep.model)}",
        f"Simulated: {len(sweep.table):,} runs, varying {' and '.join(sweep.varied)}.",
        {},
        _section("Outcomes", "", (charts.plot_sweep(sweep), caption)),
        _section("Measures", "Over the runs, with 95% intervals.", table=sweep.summary),
    )


@checked
def naming_score_report(scores: Scores, path: PathLike) -> None:
    """A page for scores: vocabularies against the frontier, their rotations and their maps.

    Parameters
    ----------
    scores
        From `naming.score`.
    path
        The HTML file to write.
    """
    table, survey, means = scores.table, scores.survey, scores.means
    figures = []
    for frontier in list(dict.fromkeys(filter(None, scores.frontiers)))[:6]:
        systems, backdrop = table[[each is frontier for each in scores.frontiers]], None
        stimuli = frontier.stimuli
        others = survey if scores.vocabularies != getattr(survey, "languages", None) else None
        if survey and others and stimuli.layout == "grid":
            languages = [replace(language, stimuli=stimuli) for language in survey.languages]
            correct = bool(systems["corrected"].any())
            backdrop = score(languages, prior="own", correct=correct, resamples=0, controls=False)
        caption = f"The curve is the best naming found for the {stimuli.name}."
        figures.append(
            (charts.plot_frontier(frontier, systems, backdrop and backdrop.table), caption)
        )
        if others and "nearest_gnid" in table:
            baseline = language_baseline(others, stimuli, prior="own")
            caption = "Maps of likeliest terms. Each language is measured to its nearest other."
            figures.append((comparisons.plot_among_languages(systems, baseline), caption))
    if "rotations_beaten" in table:
        caption = "Above the line, the vocabulary as it is beats its rotation."
        figures.append((charts.plot_rotation(scores), caption))

    order = table.dropna(subset="complexity").sort_values("terms", kind="stable").index
    maps = []
    for index in order[_six_through(len(order))]:
        maps += [scores.vocabularies[index], scores.optimum(index)]
    notes = table.loc[table["note"] != "", ["language", "note"]]
    unlike = f" No mean is given, since {scores.unlike}." * bool(scores.unlike)
    corrected = " Scores are corrected for the number of answers." * bool(table["corrected"].any())
    surveyed = bool(survey) or "survey" in set(table["prior"])
    credit = _CREDIT * surveyed
    _write(
        path,
        "Colour naming against the efficient frontier",
        f"{len(table):,} vocabular{'ies' if len(table) > 1 else 'y'}, "
        f"{table['simulated'].sum() or 'none'} simulated.{corrected}{unlike}{credit}",
        {f"mean {_words(name)}": value for name, value in means.items()},
        *([_section("Notes", table=notes)] if len(notes) else []),
        _section("Efficiency", "", *figures),
        _section(
            "Maps",
            "Vocabularies from the fewest terms to the most, each beside its nearest optimum.",
            _maps(maps),
        ),
        _section("Scores", "Brackets hold 95% bootstrap intervals.", table=scores.readable()),
    )


@checked
def naming_comparison_report(distances: Distances, path: PathLike) -> None:
    """A page for distances between vocabularies: their matrix, their map and the nearest pairs.

    Parameters
    ----------
    distances
        From `naming.compare`.
    path
        The HTML file to write.
    """
    table, vocabularies = distances.table, distances.vocabularies
    left_out = "".join(
        f" {name} is left out, since {why}." for name, why in distances.left_out.items()
    )
    surveyed = any(each.surveyed for each in vocabularies)
    placed = "Nearby points name colours alike. Distances here correlate with the matrix"
    order = table["x"].to_numpy().argsort()
    _write(
        path,
        "Distances between colour vocabularies",
        f"{len(table):,} vocabularies, {table['simulated'].sum() or 'none'} simulated, on "
        f"{len(vocabularies[0].stimuli):,} colours.{left_out}{_CREDIT * surveyed}",
        {
            f"mean gNID to the nearest{', simulated' * bool(simulated)}": rows["gnid"].mean()
            for simulated, rows in table.groupby("simulated")
        },
        _section(
            "Distances",
            "",
            (comparisons.plot_distance_map(distances), f"{placed} at {distances.fidelity:.2f}."),
            (comparisons.plot_distance_matrix(distances), "0 is the same naming, and 1 unrelated."),
        ),
        _section(
            "Along the first axis",
            "",
            _maps([vocabularies[index] for index in order[_six_through(len(order))]]),
        ),
        _section("Nearest vocabularies", table=table),
    )


@checked
def naming_frontier_report(frontier: Frontier, path: PathLike) -> None:
    """A page for a frontier: the curve, and optimal namings along it.

    Parameters
    ----------
    frontier
        From `naming.compute_frontier`.
    path
        The HTML file to write.
    """
    table = frontier.to_table()
    steps = table[table["words"] > 1].drop_duplicates("words", keep="last").head(9)
    maps = [frontier.vocabulary(point) for point in steps.index] or [frontier.vocabulary(-1)]
    _write(
        path,
        "The information-bottleneck frontier",
        f"The best that any naming of {len(frontier.stimuli):,} colours can do: "
        f"{frontier.stimuli.name}.",
        {"points": len(table), "highest accuracy (bits)": table["accuracy"].max()},
        _section("Frontier", "", (charts.plot_frontier(frontier), "Accuracy against complexity.")),
        _section("Optimal namings", "", _maps(maps, True)),
    )


@checked
def naming_pupil_report(pupil: Pupil, path: PathLike) -> None:
    """A page for a taught agent, beside its teacher.

    Parameters
    ----------
    pupil
        From `naming.teach`.
    path
        The HTML file to write.
    """
    _write(
        path,
        "An agent taught by a person",
        f"A simulated agent that learnt its categories from {pupil.teacher.language}.",
        {_words(name): value for name, value in pupil.measures.items()},
        _section("Maps", "", _maps([pupil.teacher, pupil.vocabulary])),
        terms=pupil.vocabulary.categories().to_dict("records"),
    )
