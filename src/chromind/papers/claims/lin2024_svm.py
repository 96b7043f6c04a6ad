"""The claims of Lin et al. (2024) about the SVM."""

import itertools
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from chromind import features, predict
from chromind.papers.charts import plot_bars, plot_beside, plot_runs
from chromind.papers.inputs import Inputs, not_here
from chromind.papers.sources import PAINTING_RATINGS, PAINTINGS
from chromind.papers.verdicts import (
    ARITHMETIC,
    OTHER_DATA,
    SIMULATED_PEOPLE,
    Check,
    Claim,
    close_to,
    exactly,
)
from chromind.predict import GRID

_PICTURES, _RATERS, _SEEDS = 240, 12, 3
_WITH_EEG, _PICTURES_ALONE = 0.76866, 0.68657
_BEST_CELL = {"C": 46.9441, "gamma": 14.2943}
_PICTURE_SHARE = 0.3  # of the variance of a simulated rating


def paintings(inputs: Inputs) -> Iterator[Claim]:
    claim = "Picture features alone tell liked paintings from disliked.", "Accuracy 0.687"
    if reason := inputs.lacks(PAINTINGS, PAINTING_RATINGS):
        yield from not_here(reason, claim)
        return
    table = features.measure(inputs.path(PAINTINGS), "lin2024", jobs=1).table
    ratings = inputs.read(PAINTING_RATINGS).query("scale == 'liking'")
    raters = inputs.rng.permutation(ratings["rater"].unique())[:_RATERS]
    ratings = ratings.loc[ratings["rater"].isin(raters), ["file", "rater", "rating"]]
    fit: Any = predict.fit([table, ratings], "rating", paper=True, folds=5, rng=inputs.rng, jobs=1)
    score = fit.scores["accuracy"]
    bars = {
        "published": _PICTURES_ALONE,
        "the paper’s procedure": fit.paper.accuracy,
        "unseen paintings": score.value,
    }
    yield Claim(
        *claim,
        f"{score.value:.3f} on unseen paintings (chance {score.chance:.3f}), and "
        f"{fit.paper.accuracy:.3f} by the paper’s procedure",
        OTHER_DATA,
        [
            close_to("accuracy on unseen paintings", score.value, _PICTURES_ALONE),
            Check("its 95% interval’s lower end less chance", score.low - score.chance, low=0),
        ],
        1,
        f"Single ratings by {len(raters)} people, drawn at random, of {len(table)} other abstract "
        "paintings (Sidhu et al., 2018). The paper’s own may be easier to tell apart.",
        draw=partial(plot_bars, bars, "Accuracy", {"chance": score.chance}, ".3f"),
    )


def printed_figures(_: Inputs) -> Iterator[Claim]:
    cells = len(GRID) ** 2
    yield Claim(
        "Fifty values each of C and gamma make 25,000 combinations.",
        "25,000",
        f"{cells:,}",
        ARITHMETIC,
        [exactly("combinations", cells, 25_000)],
        draw=partial(plot_beside, 25_000, cells, "Combinations"),
    )
    nearest = {name: GRID[np.abs(GRID - value).argmin()] for name, value in _BEST_CELL.items()}
    gap = max(abs(nearest[name] - value) for name, value in _BEST_CELL.items())
    bars: dict[str, float] = {}
    for name, value in _BEST_CELL.items():
        bars |= {f"published {name}": value, f"nearest {name}": nearest[name]}
    yield Claim(
        "The best C and gamma come from a linear grid of 50 values from 0.01 to 100.",
        "46.9441 and 14.2943",
        "The grid has " + " and ".join(f"{cell:.4f}" for cell in nearest.values()),
        ARITHMETIC,
        [Check("largest gap from a value of the grid", gap, high=5e-5, style=".5f")],
        draw=partial(plot_bars, bars, "Value", style=".4f"),
    )
    scores = np.array([_WITH_EEG, _PICTURES_ALONE])
    sizes = [n for n in range(1, 500) if (abs(np.rint(scores * n) / n - scores) <= 5e-6).all()]
    single = (983 + 1028) // 5
    bars = {"published, at most": 100, "fewest that fit": sizes[0], "single ratings": single}
    yield Claim(
        "The SVM is tested on a fifth of the mean ratings of each picture in each context.",
        "249 pictures in two contexts, so at most 100 test rows",
        f"Both accuracies arise only from {', '.join(map(str, sizes))} rows; a fifth of the "
        f"paper’s 983 + 1,028 single ratings is {single}",
        ARITHMETIC,
        [Check("fewest test rows that give both accuracies", sizes[0], high=100)],
        method=f"The accuracies {_WITH_EEG} and {_PICTURES_ALONE} are whole numbers of hits over "
        "the test rows. Single ratings split at random put the same picture on both sides.",
        draw=partial(plot_bars, bars, "Test rows"),
    )


def _meaningless_study(rng: np.random.Generator) -> list[pd.DataFrame]:
    """Features that are pure noise, and ratings on which people partly agree."""
    files = [f"simulated_{number}.png" for number in range(_PICTURES)]
    noise = pd.DataFrame(rng.normal(size=(_PICTURES, 20))).add_prefix("noise_").assign(file=files)
    trials = pd.DataFrame(itertools.product(files, range(_RATERS)), columns=["file", "rater"])
    appeal = rng.normal(3, 1.25 * _PICTURE_SHARE**0.5, _PICTURES).repeat(_RATERS)
    ratings = rng.normal(appeal, 1.25 * (1 - _PICTURE_SHARE) ** 0.5)
    return [noise, trials.assign(rating=ratings.round().clip(1, 5).astype(int))]


def leakage(inputs: Inputs) -> Iterator[Claim]:
    fits: list[Any] = [
        predict.fit(
            _meaningless_study(inputs.rng), "rating", paper=True, folds=5, rng=inputs.rng, jobs=1
        )
        for _ in range(_SEEDS)
    ]
    leaky = [fit.paper.accuracy for fit in fits]
    grouped = [fit.scores["accuracy"].value for fit in fits]
    groups = {"the paper’s procedure": leaky, "split by picture": grouped}
    yield Claim(
        "The SVM’s test accuracy shows that it generalises.",
        "0.687 from picture features, where chance is 0.5",
        f"Random features reach an accuracy of {np.mean(leaky):.3f} by the paper’s procedure, and "
        f"{np.mean(grouped):.3f} when split by picture",
        SIMULATED_PEOPLE,
        [close_to("accuracy of random features by its procedure", float(np.mean(leaky)), 0.5)],
        _SEEDS,
        f"{_RATERS} simulated people rate {_PICTURES} pictures, which explain {_PICTURE_SHARE:.0%} "
        f"of the variance. {fits[0].paper.seen_share:.0%} of the test rows show a picture from "
        "training. That the paper split single ratings is our inference from its figures.",
        finding="The SVM’s test leaks",
        draw=partial(
            plot_runs,
            groups,
            "Accuracy of random features",
            {"chance": 0.5, "published": _PICTURES_ALONE},
        ),
    )
