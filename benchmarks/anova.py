"""The ANOVA beside statsmodels, and how often it fires on null data.

pip install statsmodels
python benchmarks/anova.py
"""

import time
from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd
from statsmodels.stats.anova import AnovaRM
from timing import REFERENCE_DATA, command_cost, print_rows, seconds

from chromind.stats import repeated_anova
from chromind.stats.effects import effect_tests

PAPER_SIZED = REFERENCE_DATA / "stats" / "synthetic_erp_12x60x2x2.csv"
WITHIN = ["channel", "context", "feature_class"]


def ours(table, **options):
    return repeated_anova(table, subject="subject", value="amplitude", within=WITHIN, **options)


def speed():
    table = pd.read_csv(PAPER_SIZED)
    start = time.perf_counter()
    theirs = AnovaRM(table, "amplitude", "subject", WITHIN).fit().anova_table
    peer = time.perf_counter() - start
    effects = ours(table).effects.set_index("effect")
    np.testing.assert_allclose(effects["F"][theirs.index], theirs["F Value"], rtol=1e-6)

    large = pd.DataFrame(
        product(range(120), range(256), range(4), range(3)), columns=["subject", *WITHIN]
    )
    large["amplitude"] = np.random.default_rng(0).normal(size=len(large))
    options = ("--subject", "subject", "--value", "amplitude", "--within", ",".join(WITHIN))
    times = {
        "12 × 60 × 2 × 2": seconds(lambda: ours(table), 25),
        "The same, followed up at each channel": seconds(lambda: ours(table, each=["channel"])),
        "The same, as a whole command": command_cost("anova", PAPER_SIZED, *options)[0],
    }
    rows = [(name, own, peer, f"{peer / own:,.0f}") for name, own in times.items()]
    rows.append(("120 × 256 × 4 × 3", seconds(lambda: ours(large)), "not run", ""))
    print_rows(["Design", "Chromind (s)", "statsmodels (s)", "Times faster"], rows)


def false_alarms(studies=5000):
    """The channel × context interaction, on noise whose correlation falls off between channels."""
    cells = ours(PAPER_SIZED).cells
    rng, rows = np.random.default_rng(0), []
    for reach in (3, 10, 30):
        distance = np.abs(np.subtract.outer(range(60), range(60)))
        mixing = np.linalg.cholesky(np.exp(-distance / reach))
        draws = (mixing @ rng.normal(size=(12, 60, 4)) for _ in range(studies))
        tests = (effect_tests(replace(cells, values=x.reshape(12, 60, 2, 2))) for x in draws)
        p = pd.DataFrame(
            row for test in tests for row in test if row["effect"] == "channel:context"
        )
        rates = (p[["p_gg", "p_hf", "p_uncorrected"]] < 0.05).mean()
        rows.append((f"{np.exp(-1 / reach):.2f}", *(f"{rate:.1%}" for rate in rates)))
    print_rows(["Neighbours' correlation", "Greenhouse-Geisser", "Huynh-Feldt", "None"], rows)


if __name__ == "__main__":
    speed()
    false_alarms()
