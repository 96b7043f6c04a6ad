"""An analysis's main tests as one family, so that the report as a whole holds its error rate."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from chromind.erp.statistics.contrasts import ContrastResult
from chromind.erp.statistics.permutation import ClusterResult
from chromind.stats import ALPHA, Anova, adjust_p


def adjust_together(
    contrasts: Sequence[ContrastResult],
    searches: Sequence[ClusterResult],
    ratings: Anova | None,
    method: str,
) -> tuple[pd.DataFrame, list[str]]:
    """A row for each test, and notes. Each result's own table gains `p_adjusted` too.

    A search counts once, by its strongest cluster, since its p already allows for the others.
    """
    rows = [("contrast", one.name, _p_of(one)) for one in contrasts]
    for one in contrasts:
        for shift in one.latencies.to_dict("records"):
            group = f" ({shift['group']})" if shift.get("group") else ""
            rows.append(("latency", f"{one.name}: {shift['level']}{group}", shift["p"]))
    for test in searches:
        p = min(test.clusters["p"], default=1.0)
        rows.append(("clusters", f"{test.factor}: {test.comparison}", p))
    if ratings:
        rows.append(("ratings", "context", (ratings.mixed or ratings).effects["p"].iloc[0]))
    table = pd.DataFrame(rows, columns=["kind", "test", "p"])
    table["p_adjusted"] = adjust_p(table["p"], method)

    adjusted = iter(table["p_adjusted"])
    for one in contrasts:
        one.summary["p_adjusted"] = next(adjusted)
    for one in (one for one in contrasts if len(one.latencies)):
        one.latencies["p_adjusted"] = [next(adjusted) for _ in one.latencies.index]
    notes = []
    for place, test in zip(table.index[table["kind"] == "clusters"], searches, strict=True):
        others = table["p"].drop(place).to_numpy()
        values = [1 / test.permutations, *test.clusters["p"]]
        least, *own = (adjust_p(np.append(others, p), method)[-1] for p in values)
        test.clusters["p_adjusted"] = np.array(own, float)
        if least >= ALPHA:
            notes.append(
                f"The search for clusters of {test.factor} cannot reach an adjusted p of .05 with "
                f"{test.permutations:,} permutations. It needs more of them, or more people."
            )
    return table.dropna(subset="p", ignore_index=True), notes


def _p_of(contrast: ContrastResult) -> float:
    """With one participant, the test is that over their trials."""
    alone = contrast.participant_tests.to_dict("records")
    return (alone[0] if len(alone) == 1 else contrast.summary).get("p", np.nan)
