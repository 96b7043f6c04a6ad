"""Mixed models beside R's lmerTest, in CPU seconds from a table in memory to the tested terms.

apt-get install r-cran-lmertest
OMP_NUM_THREADS=1 python benchmarks/mixed.py
"""

import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from calibration_data import ratings
from timing import REFERENCE_DATA, print_rows

from chromind.stats import mixed_model

IN_R = """
suppressMessages(library(lmerTest)); given <- commandArgs(TRUE); rows <- read.csv(given[1])
invisible(summary(lmer(Reaction ~ Days + (1 | Subject), sleepstudy)))
spent <- system.time(found <- coef(summary(lmer(as.formula(given[2]), rows))))
cat(spent[[1]] + spent[[2]], found[, "t value"])
"""


def compare(name, table, formula):
    with tempfile.TemporaryDirectory() as folder:
        table.to_csv(path := Path(folder) / "rows.csv", index=False)
        printed = subprocess.check_output(["Rscript", "-e", IN_R, path, formula])
    peer, *t = map(float, printed.split())
    start = time.process_time()
    model = mixed_model(table, formula, simplify=False)
    own = time.process_time() - start
    np.testing.assert_allclose(model.coefficients["t"], t, rtol=0.01, atol=0.01)
    return name, f"{len(table):,}", own, peer, f"{peer / own:.1f}"


def cases():
    folder = REFERENCE_DATA / "images" / "sidhu2018_abstract"
    paintings = pd.read_csv(folder / "ratings_long.csv").query("scale == 'beauty'")
    predictors = pd.read_csv(folder / "published_predictors.csv")
    paintings = paintings.merge(predictors[["file", "Complexity", "Saturation"]])
    for name, fixed, slopes in [
        ("intercepts", "Complexity", "1"),
        ("one slope", "Complexity", "Complexity"),
        ("two slopes", "Complexity + Saturation", "Complexity + Saturation"),
    ]:
        yield f"Paintings, {name}", paintings, f"rating ~ {fixed} + ({slopes} | rater) + (1 | file)"
    formula = "rating ~ tone * context + (tone + context | participant) + (context | file)"
    for people, pictures in [(30, 40), (150, 120)]:
        table = ratings(np.random.default_rng(0), 0.5, people, pictures)
        table = table.rename(columns={"class_tone": "tone"})
        table = table[["participant", "file", "tone", "context", "rating"]]
        yield f"Simulated, {people} people × {pictures} pictures, three slopes", table, formula
    rng, (person, picture) = np.random.default_rng(2718), np.indices((300, 300)).reshape(2, -1)
    rating = rng.normal(size=300)[person] + rng.normal(size=300)[picture] + rng.normal(size=300**2)
    table = pd.DataFrame({"person": person, "file": picture, "kind": picture % 2, "rating": rating})
    formula = "rating ~ kind + (kind | person) + (1 | file)"
    yield "Simulated, 300 people × 300 pictures, one slope", table, formula


if __name__ == "__main__":
    studies = list(cases())
    mixed_model(*studies[0][1:])  # imports, as R's are left out too
    print_rows(
        ["Model", "Rows", "Chromind (s)", "lmerTest (s)", "Times faster"],
        [compare(*case) for case in studies],
    )
