"""How far a table of ratings can be trusted."""

import math
from dataclasses import dataclass
from typing import Annotated, Any, Unpack

import numpy as np
import pandas as pd
from annotated_types import Interval

from chromind.errors import ChromindError, abridged, blaming
from chromind.io.display import Displayed
from chromind.options import Names, checked
from chromind.stats.raters.reading import ratings_in
from chromind.stats.raters.reliability import (
    Components,
    intraclass,
    one_way_components,
    split_half,
    variance_components,
)
from chromind.stats.raters.screening import screen_raters
from chromind.tables import TableOptions, TableSource
from chromind.tables.read import whole_tables

_FORMS = {
    "ICC1": "other raters for each picture",
    "ICC2": "absolute agreement",
    "ICC3": "consistency",
}
_FEWEST_REPEATS = 10


@dataclass(frozen=True, repr=False)
class RaterAgreement(Displayed):
    """How well raters agree about pictures.

    Attributes
    ----------
    reliability, reliability_interval
        Of the pictures' mean ratings, with its 95% interval. For a complete table this is ICC3k,
        which equals Cronbach's alpha.
    split_half
        The same, estimated from random halves of the raters.
    raters_per_picture
        Their harmonic mean.
    icc
        The intraclass correlations, with their intervals and tests.
    needed
        For each `reliability`, the `raters` that a picture needs, from `low` to `high`. A number
        is missing where no number of raters is sure to be enough.
    variance
        The `variance` and the `share` of each `source` of differences between ratings.
    shared_taste
        The shared part of all taste. It needs people who rated some pictures more than once.
    raters
        A row a rater, with `r` against the mean of the rest, and `flags`.
    """

    value: str
    n_ratings: int
    n_pictures: int
    raters_per_picture: float
    reliability: float
    reliability_interval: tuple[float, float]
    split_half: float | None
    wanted: float
    icc: pd.DataFrame
    needed: pd.DataFrame
    variance: pd.DataFrame
    shared_taste: float | None
    raters: pd.DataFrame
    notes: list[str]

    def _summary(self) -> tuple[str, pd.DataFrame]:
        return self.sentences[0], self.icc.drop(columns="meaning")

    @property
    def flagged(self) -> pd.DataFrame:
        """The rows of `raters` that have a flag. They count in every figure."""
        return self.raters[self.raters["flags"] != ""]

    @property
    def raters_needed(self) -> int | None:
        """The raters that each picture needs for the wanted reliability."""
        needed = self.needed.set_index("reliability")["raters"][self.wanted]
        return None if pd.isna(needed) else int(needed)

    @property
    def sentences(self) -> list[str]:
        """The findings in words."""
        low, high = self.reliability_interval
        said = [
            f"{len(self.raters):,} raters gave {self.n_ratings:,} ratings of {self.n_pictures:,} "
            f"pictures. The mean ratings have a reliability of {self.reliability:.2f}, "
            f"95% CI [{low:.2f}, {high:.2f}]."
        ]
        if low > 0:
            raters = f"{self.raters_needed:,} rater{'s' * (self.raters_needed != 1)}"
            said.append(
                f"A reliability of {self.wanted:g} needs about {raters} for each picture, and "
                f"there are {round(self.raters_per_picture, 1):g}."
            )
        else:
            said.append("These ratings do not show that the raters agree about the pictures.")
        shares = (f"{row.source} {row.share:.0%}" for row in self.variance.itertuples())
        said.append(f"The variance of single ratings divides into {', '.join(shares)}.")
        if self.shared_taste is not None:
            said.append(f"Of the taste that people repeat, {self.shared_taste:.0%} is shared.")
        if len(self.flagged):
            named = self.flagged["rater"] + " (" + self.flagged["flags"] + ")"
            said.append(f"Check these raters, who count in every figure: {abridged(named, 10)}.")
        return said

    def summary(self) -> dict[str, Any]:
        """What `chromind raters --json` prints."""
        return vars(self) | {"raters_needed": self.raters_needed, "sentences": self.sentences}


@checked
def rater_agreement(
    table: TableSource,
    value: str = "rating",
    *,
    rater: str | None = None,
    picture: str | None = None,
    time: str | None = None,
    wanted: Annotated[float, Interval(gt=0, lt=1)] = 0.8,
    wide: Names | None = None,
    pool: Names | None = None,
    rng: np.random.Generator | int | None = 0,
    **reading: Unpack[TableOptions],
) -> RaterAgreement:
    """Find how well raters agree, how many are needed, and who may not have done the task.

    Parameters
    ----------
    table
        Ratings, long or wide. People need not have rated every picture, and may repeat some.
    value
        The column of ratings.
    rater, picture, time
        The columns of people, pictures and response times, if they lack the usual names.
    wanted
        The reliability for which to find the number of raters.
    wide
        The columns of ratings in a wide table, where their headings do not show it.
    pool
        Columns whose rows count as repeats of one rating, though their labels differ.
    rng
        The seed of the split halves.
    **reading
        `where`, `sheet`, `missing` and `not_missing`, as in `read_table`.

    Returns
    -------
    RaterAgreement

    Examples
    --------
    Shrout and Fleiss's (1979) example has four judges and six targets.

    >>> judges = {"p1": [9, 6, 8, 7, 10, 6], "p2": [2, 1, 4, 1, 5, 2],
    ...           "p3": [5, 3, 6, 2, 6, 4], "p4": [8, 2, 8, 6, 9, 7]}
    >>> found = rater_agreement({"item": list("abcdef"), **judges}, picture="item", wide="p*")
    >>> found.icc["icc"].round(2).tolist()
    [0.17, 0.29, 0.71, 0.44, 0.62, 0.91]
    """
    [frame] = whole_tables([table], reading)
    with blaming(table):
        ratings = ratings_in(frame, value, rater, picture, time, wide, pool, reading)
    pairs = pd.Series(ratings.values - ratings.shifts).groupby([ratings.pictures, ratings.raters])
    cells = pairs.mean().rename_axis(["picture", "rater"]).reset_index(name="value")
    values, pictures, raters = (cells[name].to_numpy() for name in ("value", "picture", "rater"))
    if (np.bincount(pictures) > 1).sum() < 2 or np.ptp(values) == 0:
        raise ChromindError("Agreement needs pictures that several people rated, not all alike.")
    parts = variance_components(values, pictures, raters)
    single, mean = intraclass(parts, parts.unshared)
    variance, shared = _sources(parts, pairs.size().to_numpy(), pairs.var().fillna(0).to_numpy())
    low, reliability, high = (max(float(mean[name]), 0) for name in ("low", "icc", "high"))
    notes = list(ratings.notes)
    if repeated := (pairs.size() > 1).sum():
        notes.append(f"Repeated ratings of a picture by one person were averaged: {repeated:,}.")
    return RaterAgreement(
        value=value,
        n_ratings=len(ratings.values),
        n_pictures=parts.df_picture + 1,
        raters_per_picture=parts.k,
        reliability=reliability,
        reliability_interval=(low, high),
        split_half=split_half(values, pictures, raters, np.random.default_rng(rng)),
        wanted=wanted,
        icc=_icc_table(parts, one_way_components(values, pictures)),
        needed=_raters_needed(single, wanted),
        variance=variance,
        shared_taste=shared,
        raters=screen_raters(ratings, cells),
        notes=notes,
    )


def _icc_table(parts: Components, one_way: Components) -> pd.DataFrame:
    forms = {"ICC1": intraclass(one_way, 0)}
    if parts != one_way:
        forms |= {"ICC2": intraclass(parts, 1), "ICC3": intraclass(parts, 0)}
    return pd.DataFrame(
        {"type": name + ending, "meaning": f"{unit}, {_FORMS[name]}", **form[index]}
        for index, (ending, unit) in enumerate([("", "one rater"), ("k", "the mean")])
        for name, form in forms.items()
    )


def _raters_needed(single: dict[str, float], wanted: float) -> pd.DataFrame:
    """The Spearman-Brown formula, solved for the number of raters."""

    def raters(goal: float, icc: float) -> int | None:
        return max(1, math.ceil(goal / (1 - goal) * (1 - icc) / icc - 1e-9)) if icc > 1e-6 else None

    rows = [
        (goal, *(raters(goal, single[name]) for name in ("icc", "high", "low")))
        for goal in sorted({0.7, 0.8, 0.9, 0.95, wanted})
    ]
    counts = dict.fromkeys(["raters", "low", "high"], "Int64")
    return pd.DataFrame(rows, columns=["reliability", *counts]).astype(counts)


def _sources(
    parts: Components, repeats: np.ndarray, spread: np.ndarray
) -> tuple[pd.DataFrame, float | None]:
    """The variance by source. Only repeats tell individual taste from noise (Hönekopp, 2006)."""
    found = {"shared taste": max(parts.picture, 0), "use of the scale": max(parts.rater, 0)}
    shared = None
    if (repeats - 1).sum() < _FEWEST_REPEATS:
        found["individual taste and noise"] = parts.residual
    else:
        noise = float(np.average(spread, weights=repeats - 1))
        individual = max(parts.residual - noise * (1 / repeats).mean(), 0)
        found |= {"individual taste": individual, "noise": noise}
        if taste := found["shared taste"] + individual:
            shared = float(found["shared taste"] / taste)
    table = pd.DataFrame({"source": list(found), "variance": list(found.values())})
    return table.assign(share=table["variance"] / table["variance"].sum()), shared
