"""Evolve a colour vocabulary on the survey's chips."""

from pathlib import Path

import numpy as np

from chromind import naming, report
from chromind.color import ink_on
from chromind.papers.tour.maps import map_uri
from chromind.papers.tour.stop import Stop

_RUNS = 5


def visit(folder: Path, rng: np.random.Generator) -> Stop:
    ensemble = naming.run_ensemble(naming.Belpaeme(), _RUNS, rng=rng, jobs=1)
    report.naming_run_report(ensemble, folder / "words.html")
    words, medians = ensemble.runs[0].vocabulary, ensemble.table.median()
    terms = words.categories()
    return Stop(
        title="Watch a colour language appear",
        text="Twenty agents start with no categories and no words. They play guessing games about "
        "330 colours, and end with a vocabulary that they share.",
        origin="The agents are simulated, and made up the words. They follow our amended rule, "
        "under which both players learn from a success.",
        numbers={
            "categories for each agent": f"{medians['categories']:.1f}",
            "of guessing games won": f"{medians['communicative_success']:.0%}",
        },
        pages={"words.html": "Watch the words spread"},
        command="chromind naming run belpaeme --stimuli my-pictures/ --report words.html",
        exhibit={
            "chips": map_uri(words.stimuli),
            "map": map_uri(words.stimuli, words.modes),
            "terms": terms.assign(ink=terms["hex"].map(ink_on)).to_dict("records"),
        },
    )
