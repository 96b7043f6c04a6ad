"""The headline of a contrast between groups of people."""

from itertools import product
from operator import getitem
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from chromind.stats import Anova


def group_summary(planned: Anova, factors: list[str], keys: list[str]) -> dict[str, Any]:
    """Whether the first factor's groups differ in amplitude, or in a second factor's effect."""

    def effect(table: pd.DataFrame) -> dict[str, Any]:
        found = table["effect"].map(lambda name: set(name.split(":")) == set(factors))
        return table[found].iloc[0].to_dict() if found.any() else {}

    test, mixed, n = effect(planned.effects), planned.mixed, planned.n_subjects
    test |= {"test": "by person", "by_person_F": test["F"], "by_person_p": test["p"]}
    means = _cell_means(planned)
    if mixed and (over_trials := effect(mixed.effects)):
        n, over_pictures = mixed.counts["participant"], "file" in mixed.counts
        test |= over_trials
        test |= {"test": "people and pictures" if over_pictures else "trials", "epsilon": 1.0}
        means = mixed.means(factors).set_index(factors)["mean"]
    test["comparison"] = " × ".join(factors)
    levels = [planned.cells.levels[name] for name in factors]
    if all(len(pair) == 2 for pair in levels):
        signs = np.ones(len(means))
        for name, pair in zip(factors, levels, strict=True):
            signs *= np.where(means.index.get_level_values(name).astype(str) == pair[1], 1, -1)
        estimate = means.to_numpy() @ signs / (len(means) / 2 ** len(factors))
        margin = stdtrit(test["df2"], 0.975) * abs(estimate) / np.sqrt(test["F"])
        (first, second), *within = levels
        named = f"({within[0][1]} − {within[0][0]}) in {second} − in " if within else f"{second} − "
        test |= {"comparison": named + first, "estimate_uv": estimate}
        test |= {"ci_low": estimate - margin, "ci_high": estimate + margin}
    return {"n": n} | {key: test[key] for key in keys if key in test}


def _cell_means(planned: Anova) -> pd.Series:
    """The mean over people at each combination of all the factors' levels."""
    cells = planned.cells
    labels = [
        (*map(getitem, cells.between.values(), group), *within)
        for group in cells.groups
        for within in product(*cells.within.values())
    ]
    index = pd.MultiIndex.from_tuples(labels, names=list(cells.levels))
    return pd.Series(cells.values.ravel(), index).groupby(list(cells.levels)).mean()
