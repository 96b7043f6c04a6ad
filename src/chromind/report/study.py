"""The report of a study of preferences."""

from collections.abc import Iterator
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from chromind.io.files import PathLike
from chromind.options import checked
from chromind.report import study_figures as figures
from chromind.report.figures import figure_uri
from chromind.report.page import data_uri, write_page
from chromind.stats import apa_p
from chromind.study import Analysis

_MOST_PEOPLE, _MOST_TESTS, _MOST_GENES = 200, 12, 10
_KINDS = {
    "A": "Three colours (the paper's Figure 3)",
    "B": "Seven colours (the paper's Figure 4)",
    "C": "Three colours and eight rotations (the paper's Figure 5, left)",
    "D": "Seven colours and eight rotations",
}


@checked
def study_report(analysis: Analysis, path: PathLike) -> None:
    """Write the report of a search for favourites, as one self-contained page.

    Parameters
    ----------
    analysis
        From `analyze_study`.
    path
        The HTML file to write.
    """
    tests, plan = analysis.tests.assign(name=analysis.test_names), analysis.plan
    shared = tests[tests["family"] == "shared"].sort_values(["p_adjusted", "p"])
    write_page(
        path,
        "study.html",
        analysis=analysis,
        settings=analysis.study.settings,
        findings=analysis.findings,
        kandinsky=_readable(tests[tests["family"] == "kandinsky"]),
        shared=_readable(shared.head(max(_MOST_TESTS, shared["found"].sum()))),
        shared_count=len(shared),
        figures=[(figure_uri(figure), caption) for figure, caption in _figures(analysis)],
        people=list(_people(analysis)),
        learning=figure_uri(figures.plot_learning(plan)) if plan and plan.curve else None,
    )


def _readable(tests: pd.DataFrame) -> list[dict[str, Any]]:
    return [
        {
            "name": test.name,
            "people": int(test.units),
            "points": f"{100 * test.effect:+.1f}".replace("-", "−"),
            "p": _bare(test.p),
            "adjusted": _bare(test.p_adjusted),
            "found": test.found,
        }
        for test in tests.itertuples()
    ]


def _bare(p: float) -> str:
    return apa_p(p).removeprefix("p ").removeprefix("= ")


def _figures(analysis: Analysis) -> Iterator[tuple[Figure, str]]:
    if not analysis.study.of_shapes:
        for name in analysis.study.space.names[:_MOST_GENES]:
            caption = f"The values of {name} as the search went on, and for the first 20 people."
            yield figures.plot_gene(analysis, name), caption
        return
    conditions = sorted(analysis.screens["condition"].unique())
    for letter, kind in _KINDS.items():
        if own := [name for name in conditions if name[0] == letter]:
            mixed = f" In {letter}2, the other shapes fill the rest." * (f"{letter}2" in own)
            yield figures.plot_generations(analysis, own), f"{kind}, averaged over runs.{mixed}"
    final = analysis.proportions(["color"], ["condition", "target"], final=True)
    finished = sorted(final["condition"].unique())
    if ((final["target"] == "triangle") & (final["condition"] >= "C")).any():
        caption = "Triangles at the end, by rotation (the paper's Figure 5, right)."
        yield figures.plot_orientations(analysis), caption
    if finished:
        caption = "The end of the search for each person, up to 30 (the paper's Figure 6)."
        yield (
            figures.plot_participants(analysis, "A2" if "A2" in finished else finished[0]),
            caption,
        )
    if len(finished) > 1:
        caption = "The same person in different conditions, for up to 8 (the paper's Figure 7)."
        yield figures.plot_consistency(analysis), caption


def _people(analysis: Analysis) -> Iterator[dict[str, Any]]:
    space, tests = analysis.study.space, analysis.tests
    adjusted = dict(zip(tests["participant"], tests["p_adjusted"], strict=True))
    for name, own in list(analysis.favorites.groupby("participant"))[:_MOST_PEOPLE]:
        favorites = []
        for row in own.to_dict("records"):
            typed = {gene: row[f"gene_{gene}"] for gene in space.names}
            design = space.decode(space.encode([typed]))[0]  # a table turns 1 into 1.0
            words = ", ".join(f"{gene} {value}" for gene, value in design.items())
            label = f"{design['color']} {row['target']}" if row["target"] else words
            picture = data_uri(space.svg(design).encode(), "image/svg+xml")
            favorites.append(row | {"label": label, "picture": picture})
        yield {
            "name": name,
            "favorites": favorites,
            "consistent": own["consistent"].any(),
            "p": apa_p(adjusted[name]) if name in adjusted else None,
        }
