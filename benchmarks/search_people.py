"""The search for a favourite painting, replayed on the ratings of real people.

    python benchmarks/search_people.py [--scale X] [--ratings beauty] [--deep features.csv]

Each rater of Sidhu et al. (2018) who used the scale (an SD of 1 or more) chooses among eight
paintings by their own standardised ratings, with the calibrated noise of a choice or with none. A
prior is learnt from the other raters alone. Regret is the rater's best rating less that of the
painting named, in SD. The search's constants were chosen on the raters of `liking`, who are other
people than those of `beauty`. For deep features, first write their table:

    chromind measure REFERENCE_DATA/images/sidhu2018_abstract/images --features deep -o features.csv
"""

import argparse
from functools import partial

import numpy as np
import pandas as pd
from scipy import stats
from timing import REFERENCE_DATA, print_rows

from chromind import evolve
from chromind.evolve.earlier import searched_evidence
from chromind.evolve.observers import CHOICE_BETA
from chromind.evolve.prior import pooled_prior

PAINTINGS = REFERENCE_DATA / "images" / "sidhu2018_abstract"
NO_NOISE = 1000  # so that only ties fall at random


def choose(liking, shown, beta, rng):
    return int(np.argmax([beta * liking[name] + rng.gumbel() for name in shown]))


def keep_the_winner(liking, beta, rng):
    """The favourites after each of eight screens: the last choice, against seven new paintings."""
    winner, *rest = rng.permutation(list(liking))
    for screen in range(8):
        shown = [winner, *rest[7 * screen : 7 * screen + 7]]
        yield (winner := shown[choose(liking, shown, beta, rng)])


def bayesian(space, prior, liking, beta, rng):
    search = evolve.BayesianSearch(space, screens=8, prior=prior, rng=rng)
    while not search.done:
        shown = [design["picture"] for design in search.ask().designs]
        search.tell(choice=choose(liking, shown, beta, rng))
        yield search.favorite()["picture"]


def regrets(tastes, searches, beta, runs):
    """After 3 and 8 screens, with 95% intervals for these raters."""
    found = np.empty((len(tastes), runs, 8))
    for row, (rater, liking) in enumerate(tastes.to_dict("index").items()):
        for run in range(runs):
            named = searches[rater](liking, beta, np.random.default_rng([2018, row, run]))
            found[row, run] = [max(liking.values()) - liking[name] for name in named]
    margin = 1.96 * np.sqrt((stats.sem(found, axis=1) ** 2).sum(axis=0)) / len(tastes)
    return [f"{found[..., screen].mean():.2f} ± {margin[screen]:.2f}" for screen in (2, 7)]


def main(scale, question, deep):
    ratings = pd.read_csv(PAINTINGS / "ratings_long.csv").query("scale == @question")
    tastes = ratings.pivot(index="rater", columns="file", values="rating")
    tastes = tastes[tastes.std(axis=1) >= 1].apply(
        lambda own: (own - own.mean()) / own.std(), axis=1
    )
    raters, runs = tastes.index, max(2, round(10 * scale))
    colors = evolve.picture_space(PAINTINGS / "images")
    spaces = {"colour and texture": colors}
    if deep:
        spaces["deep features"] = evolve.picture_space(PAINTINGS / "images", features=deep)

    cases = [("Keeping the winner", tastes, dict.fromkeys(raters, keep_the_winner), 20 * runs)]
    for name, space in spaces.items():
        alone = dict.fromkeys(raters, partial(bayesian, space, None))
        cases.append((f"No prior, {name}", tastes, alone, 4 * runs))
    others = {
        rater: evolve.learn_prior(colors, ratings, where=f"rater!={rater}") for rater in raters
    }
    informed = {rater: partial(bayesian, colors, prior) for rater, prior in others.items()}
    cases.append(("A prior from the others' ratings", tastes, informed, runs))

    rng, searched = np.random.default_rng(0), {}
    for rater, liking in tastes.to_dict("index").items():
        searched[rater] = search = evolve.BayesianSearch(colors, screens=24, rng=rng)
        while not search.done:
            shown = [design["picture"] for design in search.ask().designs]
            search.tell(choice=choose(liking, shown, CHOICE_BETA, rng))
    evidence = {rater: searched_evidence(colors, search) for rater, search in searched.items()}
    learnt = {
        rater: partial(
            bayesian, colors, pooled_prior(colors, [evidence[r] for r in raters.drop(rater)])
        )
        for rater in raters
    }
    cases.append(("A prior from the others' searches of 24 screens", tastes, learnt, runs))
    cases.append(("Reversed tastes, keeping the winner", -tastes, cases[0][2], 20 * runs))
    cases.append(("Reversed tastes, a prior from the others' ratings", -tastes, informed, runs))

    print(f"Regret in SD of {len(raters)} raters of {question}\n")
    print_rows(
        ["Search", "3 screens", "8 screens", "Without noise, 3", "8"],
        (
            [
                name,
                *regrets(people, searches, CHOICE_BETA, n),
                *regrets(people, searches, NO_NOISE, n),
            ]
            for name, people, searches, n in cases
        ),
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=float, default=1, help="multiplies the number of runs")
    parser.add_argument("--ratings", choices=["beauty", "liking"], default="beauty")
    parser.add_argument("--deep", help="a table of the paintings' deep features")
    arguments = parser.parse_args()
    main(arguments.scale, arguments.ratings, arguments.deep)
