"""Evolve categories on a ring of hues, without dichromats and with them."""

from pathlib import Path

import numpy as np

from chromind import naming, report
from chromind.papers.tour.maps import map_uri
from chromind.papers.tour.stop import Stop

_RUNS = 4


def visit(folder: Path, rng: np.random.Generator) -> Stop:
    normal, mixed = (
        naming.run_ensemble(naming.Komarova(k_sim=6, dichromats=share), _RUNS, rng=rng, jobs=1)
        for share in (0, 0.2)
    )
    report.naming_run_report(normal, folder / "ring.html")
    report.naming_run_report(mixed, folder / "dichromats.html")
    medians = normal.table.median()
    return Stop(
        title="Let a population divide the hue circle",
        text="Agents win when they give near colours one word and far colours two. Categories "
        "form at any rotation, until a few colour-blind agents pin them in place.",
        origin="The agents are simulated.",
        numbers={
            "categories in a typical run": f"{medians['categories']:g}",
            "of the best possible success": f"{medians['share_of_optimum']:.1%}",
        },
        pages={"ring.html": "Watch categories form", "dichromats.html": "With dichromats"},
        command="chromind naming run komarova --k-sim 6 --dichromats 0.2 --report ring.html",
        exhibit={
            label: [map_uri(run.vocabulary.stimuli, run.vocabulary.modes) for run in ensemble.runs]
            for label, ensemble in [("Normal vision", normal), ("One in five a dichromat", mixed)]
        },
    )
