"""Run the study of colours and shapes on simulated observers."""

from pathlib import Path

import numpy as np

from chromind import report
from chromind.evolve.shapes import KANDINSKY_PAIRS
from chromind.papers.shapes import shapes_study
from chromind.papers.tour.stop import Stop
from chromind.report.page import data_uri
from chromind.study import Analysis, analyze_study, simulate_screens

_PEOPLE, _GENERATIONS_SHOWN = 10, (1, 4, 10)


def visit(folder: Path, rng: np.random.Generator) -> Stop:
    study = shapes_study(["A1", "B2"], repeats=1, gaze_beta=1, shared_sd=2)
    analysis = analyze_study(study, simulate_screens(study, _PEOPLE, rng=rng, jobs=1), rng=rng)
    report.study_report(analysis, folder / "shapes.html")
    shared = analysis.tests.query("family == 'shared' and found")
    planted = shared["value"].eq(shared["target"].map(KANDINSKY_PAIRS))
    return Stop(
        title="Breed designs from where people look",
        text="Eight designs flash up in a ring, and those that hold the eye become the parents of "
        "the next ones. The report tells a real preference from the drift of the search itself.",
        origin=f"The {_PEOPLE} observers are simulated. Each has a taste of their own, a planted "
        "liking for Kandinsky’s pairs, and eyes that follow their liking closely.",
        numbers={
            "planted likings found": f"{planted.sum()} of {len(KANDINSKY_PAIRS)}",
            "others mistaken for likings": str((~planted).sum()),
        },
        pages={"shapes.html": "The study’s report"},
        command="chromind study init shapes --template kandinsky",
        exhibit={number: _population(analysis, number) for number in _GENERATIONS_SHOWN},
    )


def _population(analysis: Analysis, generation: int) -> list[str]:
    """Pictures of the 36 designs in the first observer's search for a triangle."""
    rows, space = analysis.screens, analysis.study.space
    rows = rows[rows["participant"] == rows["participant"].iloc[0]]
    rows = rows.query("role == 'population' and condition == 'B2' and target == 'triangle'")
    rows = rows[rows["generation"] == generation]
    genes = [f"gene_{name}" for name in space.names]
    rows = rows.sort_values(genes)
    designs = space.decode(rows[genes].to_numpy().repeat(rows["count"].astype(int), axis=0))
    return [data_uri(space.svg(design).encode(), "image/svg+xml") for design in designs]
