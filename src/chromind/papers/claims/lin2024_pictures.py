"""The claims of Lin et al. (2024) about picture measures and the SVM."""

import itertools
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from PIL import Image

from chromind import features, predict, report
from chromind.erp.plan import LIN2024
from chromind.papers.bench import Bench, needs_data
from chromind.papers.charts import plot_runs
from chromind.papers.verdicts import (
    ARITHMETIC,
    REAL_DATA,
    SIMULATED_PEOPLE,
    Check,
    Claim,
    close_to,
    exactly,
    most,
)
from chromind.predict.paper import GRID
from chromind.tables import read_table

_PAINTINGS = "images/sidhu2018_abstract/images"
_RATINGS = "images/sidhu2018_abstract/ratings_long.csv"
_PICTURES, _RATERS, _SEEDS = 240, 12, 3
_WITH_EEG, _PICTURES_ALONE = 0.76866, 0.68657
_PICTURE_SHARE = 0.3  # of the variance of a simulated rating


def histograms(_: Bench) -> Iterator[Claim]:
    ramp = np.tile(np.linspace(0, 1, 500), (600, 1))
    with tempfile.TemporaryDirectory() as folder:
        for name, power in {"even": 1, "dark": 4, "light": 1 / 4}.items():
            gray = np.rint(255 * ramp**power).astype(np.uint8)
            Image.fromarray(gray).save(Path(folder) / f"{name}.png")
        table = features.measure(folder, "tone", jobs=1).table
    table.index = table["file"].str.removesuffix(".png")
    energy, skewness = table["tone_energy"], table["tone_skewness"]
    method = "Three grey ramps: an even one, and two that crowd towards black and towards white."
    ratio = energy["even"] / energy[["dark", "light"]].max()
    yield Claim(
        "A higher energy means a more even grey histogram (equation 5).",
        "Even is higher",
        f"{energy['even']:.4f} for an even ramp, and {energy['dark']:.4f} for a crowded one",
        ARITHMETIC,
        [Check("energy of the even ramp over the crowded", ratio, low=1, strict=True)],
        method=method,
        draw=partial(plot_runs, dict(energy.items()), "Energy"),
    )
    yield Claim(
        "A positive skewness means a lighter picture (equation 3).",
        "Light is positive",
        f"{skewness['light']:+.2f} for a light ramp, and {skewness['dark']:+.2f} for a dark one",
        ARITHMETIC,
        [Check("skewness of the light ramp", skewness["light"], low=0, strict=True)],
        method=method,
        draw=partial(plot_runs, dict(skewness.items()), "Skewness"),
    )


def paintings(bench: Bench) -> Iterator[Claim]:
    two_classes = "Each family of features sorts abstract paintings into two classes.", "Two each"
    accuracy = "Picture features alone tell liked paintings from disliked.", "Accuracy 0.687"
    if not bench.has(_PAINTINGS, _RATINGS):
        yield from (needs_data(*each, _PAINTINGS, _RATINGS) for each in (two_classes, accuracy))
        return
    table = features.measure(bench.path(_PAINTINGS), "lin2024", jobs=1).table
    source = f"{len(table)} other abstract paintings (Sidhu et al., 2018), not the paper’s own."
    classes = features.cluster(table, by_family=True, rng=bench.rng, jobs=1).summary()
    classes = classes[classes["column"].isin([factor for factor, *_ in LIN2024.values()])]
    two, gaps = classes["classes"] == 2, classes["verdict"].isin(["weak", "fair", "strong"])
    counts = dict(
        zip(classes["column"].str.removeprefix("class_"), classes["classes"], strict=True)
    )
    yield Claim(
        *two_classes,
        f"Two in {two.sum()} of {len(two)} families; {gaps.sum()} of the {len(two)} have classes "
        "that are stable and beat chance",
        REAL_DATA,
        [most("share of the families with two classes", two)],
        1,
        f"TwoStep clustering of {source}",
        draw=partial(plot_runs, counts, "Classes", {"published": 2}),
    )
    ratings = read_table(bench.path(_RATINGS)).query("scale == 'liking'")
    raters = bench.rng.choice(ratings["rater"].unique(), _RATERS, replace=False)
    ratings = ratings.loc[ratings["rater"].isin(raters), ["file", "rater", "rating"]]
    fit: Any = predict.fit([table, ratings], "rating", paper=True, folds=5, rng=bench.rng, jobs=1)
    score = fit.scores["accuracy"]
    yield Claim(
        *accuracy,
        f"{score.value:.3f} on unseen paintings (chance {score.chance:.3f}), and "
        f"{fit.paper.accuracy:.3f} by the paper’s procedure",
        REAL_DATA,
        [
            close_to("accuracy on unseen paintings", score.value, _PICTURES_ALONE),
            Check("its 95% interval’s lower end less chance", score.low - score.chance, low=0),
        ],
        1,
        f"Single ratings by {_RATERS} people, drawn at random, of {source}",
        draw=partial(report.plot_roc, fit),
    )


def svm_figures(_: Bench) -> Iterator[Claim]:
    cells = len(GRID) ** 2
    yield Claim(
        "Fifty values each of C and gamma make 25,000 combinations.",
        "25,000",
        f"{cells:,}",
        ARITHMETIC,
        [exactly("combinations", cells, 25_000)],
    )
    nearest = {value: GRID[np.abs(GRID - value).argmin()] for value in (46.9441, 14.2943)}
    gap = max(abs(value - cell) for value, cell in nearest.items())
    yield Claim(
        "The best C and gamma come from a linear grid of 50 values from 0.01 to 100.",
        "46.9441 and 14.2943",
        "The grid has " + " and ".join(f"{cell:.4f}" for cell in nearest.values()),
        ARITHMETIC,
        [Check("largest gap from a value of the grid", gap, high=5e-5, style=".5f")],
    )
    scores = np.array([_WITH_EEG, _PICTURES_ALONE])
    sizes = [n for n in range(1, 500) if (abs(np.rint(scores * n) / n - scores) <= 5e-6).all()]
    yield Claim(
        "The SVM is tested on a fifth of the mean ratings of each picture in each context.",
        "249 pictures in two contexts, so at most 100 test rows",
        f"Both accuracies arise only from {', '.join(map(str, sizes))} rows; a fifth of the "
        f"paper’s 983 + 1,028 single ratings is {(983 + 1028) // 5}",
        ARITHMETIC,
        [Check("fewest test rows that give both accuracies", sizes[0], high=100)],
        method="An accuracy is a whole number of hits over the test rows. Single ratings split at "
        "random put the same picture on both sides.",
    )


def _meaningless_study(rng: np.random.Generator) -> list[pd.DataFrame]:
    """Features that are pure noise, and ratings on which people partly agree."""
    files = [f"simulated_{number}.png" for number in range(_PICTURES)]
    noise = pd.DataFrame(rng.normal(size=(_PICTURES, 20))).add_prefix("noise_").assign(file=files)
    trials = pd.DataFrame(itertools.product(files, range(_RATERS)), columns=["file", "rater"])
    appeal = rng.normal(3, 1.25 * _PICTURE_SHARE**0.5, _PICTURES).repeat(_RATERS)
    ratings = rng.normal(appeal, 1.25 * (1 - _PICTURE_SHARE) ** 0.5)
    return [noise, trials.assign(rating=ratings.round().clip(1, 5).astype(int))]


def leakage(bench: Bench) -> Iterator[Claim]:
    fits: list[Any] = [
        predict.fit(
            _meaningless_study(bench.rng), "rating", paper=True, folds=5, rng=bench.rng, jobs=1
        )
        for _ in range(_SEEDS)
    ]
    leaky = [fit.paper.accuracy for fit in fits]
    grouped = [fit.scores["accuracy"].value for fit in fits]
    groups = {"the paper’s procedure": leaky, "split by picture": grouped}
    yield Claim(
        "The SVM’s test accuracy shows that it generalises.",
        "0.687 from picture features, where chance is 0.5",
        f"Random features score {np.mean(leaky):.3f} by its procedure, and "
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
