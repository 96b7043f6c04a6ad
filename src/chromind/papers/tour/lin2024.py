"""Measure the built-in compositions, and model simulated ratings of them."""

from pathlib import Path

import numpy as np
import pandas as pd

from chromind import features, predict, report
from chromind.compositions import draw_examples
from chromind.io.pictures import load_picture
from chromind.papers.tour.stop import Stop
from chromind.report.page import picture_uri
from chromind.stats import repeated_anova
from chromind.tables import write_table

_PICTURES, _RATERS, _SHOWN = 30, 12, 8


def visit(folder: Path, rng: np.random.Generator) -> Stop:
    draw_examples(folder / "pictures", _PICTURES, rng)
    measured = features.measure(folder / "pictures", "lin2024", jobs=1)
    table = measured.table
    report.picture_report(measured, folder / "pictures.html", jobs=1)
    ratings = _simulated_ratings(table, rng)
    write_table(table, folder / "features.csv")
    write_table(ratings, folder / "simulated_ratings.csv")

    target = "simulated_liking"
    fit = predict.fit([table, ratings], target, folds=5, importance=True, rng=rng, jobs=1)
    report.prediction_report(fit, folder / "ratings.html")
    thirds = pd.qcut(table.set_index("file")["blank_space"], 3, ["little", "some", "much"])
    factors, spaced = ["blank space", "context"], ratings["file"].map(thirds).rename("blank space")
    means = ratings.groupby(["participant", spaced, "context"])[target].mean().reset_index()
    anova = repeated_anova(means, subject="participant", within=factors, value=target)
    report.anova_report(anova, folder / "context.html")

    ranked = table.sort_values("blank_space")
    shown = ranked.iloc[np.linspace(0, len(ranked) - 1, _SHOWN).round().astype(int)]
    return Stop(
        title="Measure pictures, predict ratings",
        text="Composition, tone and texture become numbers, and the pictures fall into classes. "
        "A model then learns how they are rated, and is scored on pictures that it has not seen.",
        origin=f"Chromind drew the pictures. The {_RATERS} raters are simulated: they like blank "
        "space, and the label “genuine”. The paper’s EEG analysis needs the extra eeg.",
        numbers={
            f"measures of {len(table)} pictures": str(table.select_dtypes("number").shape[1]),
            "r with held-out mean ratings": f"{fit.scores['r_means'].value:.2f}",
        },
        pages={
            "pictures.html": "The measures",
            "ratings.html": "The rating model",
            "context.html": "Effects of context",
        },
        command="chromind measure my-pictures/ -o features.csv --report pictures.html",
        exhibit=[
            (_thumbnail(folder / "pictures" / row.file), row.blank_space)
            for row in shown.itertuples()
        ],
    )


def _simulated_ratings(table: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    """Each rater sees each picture in both of the paper's contexts."""
    raters = [f"sim{number:02}" for number in range(1, _RATERS + 1)]
    design = {"participant": raters, "context": ["fake", "genuine"], "file": table["file"]}
    trials = pd.MultiIndex.from_product(design.values(), names=design).to_frame(index=False)
    appeal = table.set_index("file")["blank_space"].rank(pct=True)
    liking = 1.6 + 2.5 * trials["file"].map(appeal) + 0.3 * (trials["context"] == "genuine")
    liking += rng.normal(0, 0.2, _RATERS).repeat(2 * len(table))
    return trials.assign(simulated_liking=rng.normal(liking, 0.7).round().clip(1, 5).astype(int))


def _thumbnail(path: Path) -> str:
    picture = load_picture(path)
    picture.thumbnail((300, 300))
    return picture_uri(picture, quality=85)
