"""The commands that no other benchmark times, each beside its Python function, small and large.

    python benchmarks/commands.py

The inputs are simulated, except for the World Color Survey in the reference data.
"""

import tempfile
from contextlib import chdir
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from timing import REFERENCE_DATA, command_cost, print_rows, seconds

import chromind
from chromind import naming, palette, predict, report, stats, study

RNG = np.random.default_rng(2718)


def features(rows):
    table = pd.DataFrame(RNG.normal(size=(rows, 20))).add_prefix("x")
    table.insert(0, "file", [f"{number}.jpg" for number in range(rows)])
    table.to_csv("features.csv", index=False)
    return table


def matching(rows):
    features(rows)
    size = min(rows // 10, 500)
    work = partial(chromind.match_sets, "features.csv", "x0", size)
    return f"{rows:,} pictures", f"match features.csv --vary x0 --size {size}", work


def applying(rows):
    rated = features(200).assign(liking=lambda table: table["x0"] + RNG.normal(size=200))
    predict.fit(rated, "liking").model.save("model.json")
    features(rows)
    work = partial(predict.apply, "model.json", "features.csv")
    return f"{rows:,} rows", "predict apply model.json features.csv -o out.csv", work


def training(rows):
    colors = [f"#{code:06x}" for code in RNG.integers(2**24, size=rows // 20)]
    words = RNG.choice(["calm", "bold", "soft", "odd"], rows)
    ratings = {"color": RNG.choice(colors, rows), "word": words, "rating": RNG.random(rows)}
    pd.DataFrame(ratings).to_csv("ratings.csv", index=False)
    work = partial(palette.train_model, "ratings.csv")
    return f"{rows:,} ratings", "palette train ratings.csv --save words.json", work


def rated(people, pictures):
    person, picture = np.indices((people, pictures)).reshape(2, -1)
    rating = RNG.normal(size=people)[person] + RNG.normal(size=pictures)[picture]
    table = {
        "participant": person,
        "file": [f"{n}.jpg" for n in picture],
        "kind": np.array(["a", "b"])[picture % 2],
    }
    pd.DataFrame(table | {"rating": rating + RNG.normal(size=len(rating))}).to_csv(
        "rated.csv", index=False
    )
    return f"{people} people × {pictures} pictures"


def mixing(people):
    formula = "rating~kind+(1+kind|participant)+(1|file)"
    work = partial(stats.mixed_model, "rated.csv", formula)
    return rated(people, people), f"mixed rated.csv --formula {formula}", work


def agreeing(people):
    return rated(people, people), "raters rated.csv", partial(stats.rater_agreement, "rated.csv")


def theming(count):
    colors = [f"{code:06x}" for code in RNG.integers(2**24, size=count)]
    return (
        f"{count} colours",
        f"palette theme {' '.join(colors)}",
        partial(palette.make_theme, colors),
    )


def running(runs):
    work = partial(naming.run_ensemble, naming.Belpaeme(), runs, history=False)
    return f"{runs} runs", f"naming run belpaeme --runs {runs}", work


def sweeping(runs):
    work = partial(naming.sweep, naming.Komarova(), {"k_sim": [3, 5, 7]}, runs)
    return f"3 × {runs} runs", f"naming sweep komarova --vary k_sim=3,5,7 --runs {runs}", work


def scoring(count):
    def work():
        survey = naming.load_survey("survey")
        naming.score(survey.language("Culina") if count == 1 else survey.languages, survey)

    source = "wcs:Culina" if count == 1 else "wcs"
    return f"{count} of the languages", f"naming score {source} --data survey", work


def simulating(people):
    study.init_study(f"study{people}", "kandinsky")
    work = partial(study.simulate_study, f"study{people}", people)
    return f"{people} people", f"study simulate study{people} --participants {people}", work


def reporting(people):
    def work():
        report.study_report(study.analyze_study(f"study{people}"), "report.html")

    return f"{people} people", f"study report study{people}", work


def rows():
    for case, *sizes in (
        (matching, 200, 20_000),
        (applying, 100, 100_000),
        (training, 1000, 100_000),
        (mixing, 30, 300),
        (agreeing, 30, 300),
        (theming, 2, 12),
        (running, 2, 20),
        (sweeping, 5, 50),
        (scoring, 1, 110),
        (simulating, 4, 40),
        (reporting, 4, 40),
    ):
        for size in sizes:
            label, command, work = case(size)
            in_python = seconds(work, repeats=1, warm_up=size == sizes[0])
            name = " ".join(word for word in command.split()[:2] if "." not in word)
            yield name, label, in_python, *command_cost(*command.split())


if __name__ == "__main__":
    survey = (REFERENCE_DATA / "naming").resolve()
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        Path("survey").symlink_to(survey)
        print_rows(("Command", "Input", "Python (s)", "Command (s)", "Peak MB"), rows())
