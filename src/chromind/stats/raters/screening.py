"""Each rater beside the others, with flags for those who may not have done the task."""

import numpy as np
import pandas as pd

from chromind.io.keys import column_key, natural_order
from chromind.stats.raters.reading import Ratings

_FEWEST = 8  # ratings from one person, below which nothing is flagged
_SAME, _RUN = 0.9, 10
_FASTER, _FASTEST_MS = 3, 300


def screen_raters(ratings: Ratings, cells: pd.DataFrame) -> pd.DataFrame:
    """A row a rater. `cells` has one `value` for each `rater` and `picture`."""
    values = pd.Series(ratings.values)
    own = values.groupby(ratings.raters)
    runs = values.ne(own.shift()).groupby(ratings.raters).cumsum()
    table = pd.DataFrame(
        {
            "rater": ratings.rater_names,
            "ratings": own.size(),
            "mean": own.mean(),
            "sd": own.std(),
            **_agreement(cells),
            "same_answer": _commonest(values, ratings.raters) / own.size(),
            "longest_run": _commonest(runs, ratings.raters),
        }
    )
    table.loc[table["sd"] == 0, ["r", "r_low", "r_high"]] = np.nan  # whatever the cues took off
    # In a table that was sorted by rating, a run says nothing about the order of the answers.
    in_order = ~(own.is_monotonic_increasing | own.is_monotonic_decreasing)
    long_run = in_order & (table["longest_run"] >= np.maximum(_RUN, table["ratings"] / 2))
    usual = table["same_answer"].median()  # high where one answer fits most of the pictures
    monotonous = (table["same_answer"] >= max(_SAME, (1 + usual) / 2)) | (long_run & (usual < 0.7))
    flags = {"straight-liner": monotonous, "opposite to the rest": table["r_high"] < 0}
    if ratings.times is not None:
        times = table["median_time"] = pd.Series(ratings.times).groupby(ratings.raters).median()
        unit = column_key(ratings.time_column).rpartition("_")[2]
        floor = {"ms": _FASTEST_MS, "s": _FASTEST_MS / 1000}.get(unit, 0)
        flags["too fast"] = times < max(floor, times.median() / _FASTER)
    raised = pd.DataFrame(flags).to_numpy() & (table[["ratings"]].to_numpy() >= _FEWEST)
    table["flags"] = [", ".join(np.array(list(flags))[row]) for row in raised]
    order = sorted(table.index, key=lambda row: natural_order(ratings.rater_names[row]))
    return table.loc[order].reset_index(drop=True)


def _commonest(labels: pd.Series, raters: np.ndarray) -> pd.Series:
    return labels.groupby([raters, labels]).size().groupby(level=0).max()


def _agreement(cells: pd.DataFrame) -> dict[str, pd.Series]:
    """Each rater's r with the mean of the others, after allowing for the others' leniency."""
    value, rater, picture = cells["value"], cells["rater"], cells["picture"]
    leniency = (value - value.groupby(picture).transform("mean")).groupby(rater).transform("mean")
    level = (value - leniency).groupby(picture)
    others = level.transform("size") - 1
    rest = (level.transform("sum") - (value - leniency)) / others.where(others > 0)
    pairs = pd.DataFrame({"x": value.where(others > 0), "y": rest})
    pairs = (pairs - pairs.groupby(rater).transform("mean")) / value.std()
    sums = (pairs**2).assign(xy=pairs["x"] * pairs["y"]).groupby(rater).sum()
    n = rest.groupby(rater).count()
    defined = (n > 2) & (sums["x"] > 1e-18) & (sums["y"] > 1e-18)
    r = (sums["xy"] / np.sqrt(sums["x"] * sums["y"]).where(defined)).clip(-1, 1)
    z, half = np.arctanh(r * (1 - 1e-15)), 1.96 / np.sqrt((n - 3).where(n > 3))
    return {"r": r, "r_low": np.tanh(z - half), "r_high": np.tanh(z + half)}
