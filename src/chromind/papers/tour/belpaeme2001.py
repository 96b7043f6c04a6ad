"""Evolve a colour vocabulary on the survey's chips."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from chromind import naming, report
from chromind.papers.tour.stop import Stop
from chromind.report.figures import figure_uri


def visit(folder: Path, rng: np.random.Generator) -> Stop:
    ensemble = naming.run_ensemble(naming.Belpaeme(), 2, rng=rng, jobs=1)
    report.naming_run_report(ensemble, folder / "words.html")
    run = ensemble.runs[0]
    return Stop(
        title="Watch a colour language appear",
        text="Twenty agents start with no categories and no words. They play guessing games about "
        "330 colours, and end with a vocabulary that they share.",
        origin="The agents are simulated, and made up the words.",
        numbers={
            "categories for each agent": f"{run.measures['categories']:.1f}",
            "of guessing games won": f"{run.measures['communicative_success']:.0%}",
        },
        pages={"words.html": "Watch the words spread"},
        command="chromind naming run belpaeme --stimuli my-pictures/ --report words.html",
        exhibit={
            "map": figure_uri(report.plot_category_maps([replace(run.vocabulary, language="")])),
            "terms": run.vocabulary.categories().to_dict("records"),
        },
    )
