"""`predict` beside scikit-learn, which Chromind already installs, on simulated data.

    python benchmarks/predict.py [--full | --null | --ridge]

`GridSearchCV` needs half an hour for the paper's grid at 2,011 rows, so by default it gets a
seeded sample of the cells, and its time is scaled up. `--full` gives it all 2,500. Both sides
run on one core, and are timed by their CPU time. The fits run as commands, on all cores.
`--null` instead counts how often the interval of r misses zero when there is nothing to learn.
`--ridge` times the one part that scikit-learn could do for us.
"""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.linear_model import RidgeCV
from sklearn.model_selection import GridSearchCV
from sklearn.preprocessing import scale
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits
from timing import command_cost, print_rows, seconds

from chromind.predict import fit, svm_grid
from chromind.predict.estimators.ridge import PENALTIES, Ridge

GRID = np.linspace(0.01, 100, 50)


def pictures(count, rng, columns):
    """Correlated features, and each picture's true appeal."""
    causes = rng.normal(size=(count, 12))
    features = causes @ rng.normal(size=(12, columns)) + rng.normal(size=(count, columns))
    return scale(features), causes[:, 0] + rng.normal(size=count)


def cpu_seconds(work):
    start = time.process_time()
    result = work()
    return time.process_time() - start, result


def grid_row(rows, distinct, columns, balanced, sampled):
    rng = np.random.default_rng(rows)
    features, appeal = pictures(distinct, rng, columns)
    shown = rng.permutation(rows) % distinct
    felt = appeal[shown] + 2 * rng.normal(size=rows)
    features, labels = features[shown], felt > (np.median(felt) if balanced else 0)
    # The same number of cells for each gamma, which is what decides a cell's cost.
    cells = [(c, g) for g in range(50) for c in rng.permutation(50)[: sampled // 50]]
    search = GridSearchCV(
        SVC(), [{"C": [GRID[c]], "gamma": [GRID[g]]} for c, g in cells], cv=5, refit=False
    )
    with threadpool_limits(1):
        ours, scores = cpu_seconds(lambda: svm_grid(features, labels, GRID, GRID, jobs=1))
        peer, _ = cpu_seconds(lambda: search.fit(features, labels))
    peer *= 2500 / len(cells)
    equal = np.isclose([scores[cell] for cell in cells], search.cv_results_["mean_test_score"])
    return (
        f"{rows:,}",
        distinct,
        columns,
        f"{labels.mean():.0%}",
        ours,
        f"{peer:,.0f}",
        f"{peer / ours:.0f}×",
        f"{equal.sum()} of {len(cells)}",
    )


def write_study(folder, rows, distinct, columns):
    rng = np.random.default_rng(0)
    features, appeal = pictures(distinct, rng, columns)
    files = np.array([f"{number}.png" for number in range(distinct)])
    table = pd.DataFrame(features).add_prefix("x").assign(file=files)
    table.to_csv(folder / "features.csv", index=False)
    shown = np.arange(rows) % distinct
    trials = pd.DataFrame({"file": files[shown], "rating": appeal[shown]})
    if rows > distinct:
        gallery, amplitudes = rng.random(rows) < 0.5, rng.normal(size=(rows, 6))
        felt = appeal[shown] / 2 + gallery / 2 + amplitudes[:, 0] / 2 + rng.normal(size=rows)
        trials = trials.assign(
            participant=np.arange(rows) // distinct,
            context=np.where(gallery, "gallery", "computer"),
            rating=np.clip(np.rint(2.75 + felt), 1, 5),
        ).join(pd.DataFrame(amplitudes).add_prefix("channel").add_suffix("_uv"))
    trials.to_csv(folder / "ratings.csv", index=False)


def fit_row(label, rows, distinct, columns, *options):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_study(folder, rows, distinct, columns)
        tables = folder.glob("*.csv")
        return label, *command_cost("predict", "fit", *tables, "--target", "rating", *options)


def null_row(count, studies=300):
    scores = []
    for seed in range(studies):
        rng = np.random.default_rng(seed)
        table = pd.DataFrame(rng.normal(size=(count, 9)), columns=[*"abcdefgh", "rating"])
        scores.append(fit(table, "rating", rng=seed, jobs=1).scores["r"])
    r, above, below = np.mean([(each.value, each.low > 0, each.high < 0) for each in scores], 0)
    return count, studies, f"{r:.2f}", f"{above:.1%}", f"{below:.1%}"


def ridge_row(rows, features):
    rng = np.random.default_rng(0)
    X, w = rng.normal(size=(rows, features)), np.ones(rows)
    y = X[:, 0] + rng.normal(size=rows)
    peer = RidgeCV(PENALTIES, gcv_mode="svd", store_cv_results=True)
    with threadpool_limits(1):
        ours = seconds(lambda: Ridge(X, w).leave_one_out(y), 3)
        theirs = seconds(lambda: peer.fit(X, y, w), 3)
    return [rows, features, ours, theirs, theirs / ours]


if __name__ == "__main__":
    if "--ridge" in sys.argv:
        shapes = ((240, 136), (2000, 600), (16_000, 600))
        header = ["Rows", "Features", "Chromind (s)", "RidgeCV (s)", "Ratio"]
        sys.exit(print_rows(header, (ridge_row(*shape) for shape in shapes)))
    if "--null" in sys.argv:
        headings = ["Pictures", "Studies", "Mean r", "Interval above 0", "Interval below 0"]
        print_rows(headings, map(null_row, (30, 100)))
        sys.exit()
    full = "--full" in sys.argv
    # lin2024 has 95 features. With few, no gamma gives an identity kernel: the harder case.
    # Equal classes put test rows on the boundary, where fewer fits can be spared.
    sizes = [
        (335, 335, 95, False, 150),
        (335, 335, 6, False, 150),
        (335, 335, 6, True, 150),
        (335, 335, 3, False, 150),
        (2011, 239, 95, False, 50),
        (2011, 239, 6, False, 50),
    ]
    print_rows(
        [
            "Rows",
            "Pictures",
            "Features",
            "High",
            "Chromind (s)",
            "GridSearchCV (s)",
            "Ratio",
            "Equal cells",
        ],
        (grid_row(*shape, 2500 if full else cells) for *shape, cells in sizes),
    )
    fits = [
        ("239 pictures, 136 features", 239, 239, 136),
        ("239 pictures, 3,456 features", 239, 239, 3456),
        ("239 pictures, --classify", 239, 239, 136, "--classify"),
        ("20,000 trials of 239 pictures", 20_000, 239, 136),
        ("20,000 trials, --group participant", 20_000, 239, 136, "--group", "participant"),
        ("20,000 trials, --classify", 20_000, 239, 136, "--classify"),
        ("2,390 pictures", 2390, 2390, 136),
        ("20,000 pictures", 20_000, 20_000, 95),
    ]
    print_rows(["predict fit", "Wall (s)", "Peak MB"], (fit_row(*each) for each in fits))
