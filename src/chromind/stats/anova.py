"""Repeated-measures and mixed analysis of variance."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations, product
from typing import Any, Literal

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from chromind.errors import ChromindError, abridged, unknown
from chromind.stats.apa import ALPHA, apa_sentence
from chromind.stats.cells import Cells, cell_means
from chromind.stats.effects import effect_tests
from chromind.stats.multiplicity import ADJUSTMENTS, Adjustment, adjust_p
from chromind.tables import TableSource, find_column, read_table

Correction = Literal["greenhouse-geisser", "huynh-feldt", "none"]

CORRECTIONS = {
    "greenhouse-geisser": "the Greenhouse-Geisser correction",
    "huynh-feldt": "the Huynh-Feldt correction",
    "none": "no correction for sphericity",
}
MAX_FOLLOW_UPS = 20_000

_TEST = ["effect", "df1", "df2", "F", "p_uncorrected", "epsilon", "p", "partial_eta2"]
_DETAIL = ["generalized_eta2", "ss", "ss_error", "epsilon_gg", "p_gg", "epsilon_hf", "p_hf"]
_DIFFERENCE = ["comparison", "difference", "ci_low", "ci_high"]


@dataclass(frozen=True)
class Anova:
    """The tests of a design. `df1` and `df2` are uncorrected; `p` uses them times `epsilon`."""

    effects: pd.DataFrame
    follow_ups: pd.DataFrame  # `at`, then a test and `p_adjusted`; empty unless asked for
    notes: list[str]
    cells: Cells
    value: str
    correction: Correction
    adjust: Adjustment

    @property
    def n_subjects(self) -> int:
        return len(self.cells.values)

    @property
    def sentences(self) -> list[str]:
        """Every effect in APA form, then the follow-up tests that survive adjustment."""
        found = self.follow_ups[self.follow_ups["p_adjusted"] < ALPHA]
        return [apa_sentence(row) for row in self.effects.to_dict("records")] + [
            apa_sentence(row, row["at"]) for row in found.to_dict("records")
        ]


def repeated_anova(
    table: TableSource,
    *,
    subject: str,
    value: str,
    within: Sequence[str] = (),
    between: Sequence[str] = (),
    correction: Correction = "greenhouse-geisser",
    each: Sequence[str] = (),
    pairs: str | None = None,
    adjust: Adjustment = "holm",
    drop_incomplete: bool = False,
) -> Anova:
    """Test every effect of a design with type III sums of squares, as R's afex does.

    Parameters
    ----------
    table
        A row for each observation. Rows in the same cell of the same subject are averaged.
    subject, value, within, between
        Names of columns. Groups may differ in size.
    correction
        Which correction for sphericity gives `epsilon` and `p`. The others are listed too.
    each
        Follow up by testing the other factors at each level of these, such as `["channel"]`.
    pairs
        Follow up by comparing every two levels of this factor.
    adjust
        How the follow-up tests of one effect are adjusted for their number.
    drop_incomplete
        Leave out subjects with a missing cell, with a note, instead of refusing.
    """
    for kind, choice, known in (
        ("correction", correction, CORRECTIONS),
        ("adjust", adjust, ADJUSTMENTS),
    ):
        if choice not in known:
            raise unknown(kind, choice, known)
    within, between, each = ([x] if isinstance(x, str) else x for x in (within, between, each))
    labels = [subject, *within, *between]
    rows = read_table(table, require=[*labels, value], text=labels)
    cells, notes = cell_means(rows, subject, within, between, value, drop_incomplete)
    effects = pd.DataFrame(
        [_corrected(row, correction) for row in effect_tests(cells)],
        columns=[*_TEST, *_DETAIL, "mauchly_w", "mauchly_p"],
    )
    follow_ups = pd.DataFrame(
        _follow_ups(cells, each, pairs, correction) if each or pairs else [],
        columns=["at", *_TEST[:-1], "p_adjusted", "partial_eta2", *_DIFFERENCE],
    )
    for family in follow_ups.groupby("effect").indices.values() if each or pairs else ():
        follow_ups.loc[family, "p_adjusted"] = adjust_p(follow_ups["p"].iloc[family], adjust)
    notes += _mauchly_notes(effects, cells)
    return Anova(effects, follow_ups, notes, cells, value, correction, adjust)


def marginal_means(cells: Cells, factor: str) -> pd.DataFrame:
    """Each level's mean, with groups weighted equally as in the tests, and its 95% interval."""
    rows = []
    for level in cells.levels[factor]:
        part = cells.only(factor, [level])
        scores = part.values.reshape(len(part.values), -1).mean(axis=1)
        group = part.group_index()[0]
        sizes = np.bincount(group)
        means = np.bincount(group, scores) / sizes
        df = len(group) - len(sizes)
        variance = np.sum((scores - means[group]) ** 2) / df if df else math.nan
        margin = stdtrit(df, 1 - ALPHA / 2) * math.sqrt(variance * np.sum(1 / sizes)) / len(sizes)
        rows.append((level, means.mean(), means.mean() - margin, means.mean() + margin))
    return pd.DataFrame(rows, columns=["level", "mean", "ci_low", "ci_high"])


def _corrected(row: dict[str, Any], correction: Correction) -> dict[str, Any]:
    epsilon, p = {
        "greenhouse-geisser": (row["epsilon_gg"], row["p_gg"]),
        "huynh-feldt": (min(row["epsilon_hf"], 1.0), row["p_hf"]),
        "none": (1.0, row["p_uncorrected"]),
    }[correction]
    return row | {"epsilon": epsilon, "p": p}


def _follow_ups(
    cells: Cells, each: Sequence[str], pairs: str | None, correction: Correction
) -> list[dict[str, Any]]:
    choices = {}
    for name in each:
        factor = _factor(cells, name)
        choices[factor] = [(level,) for level in cells.levels[factor]]
    paired = _factor(cells, pairs) if pairs else None
    if paired in choices or len(choices) == len(cells.levels):
        raise ChromindError("Follow-up tests need a factor to test besides those named by `each`.")
    n_pairs = math.comb(len(cells.levels[paired]), 2) if paired else 1
    if n_pairs * math.prod(map(len, choices.values())) > MAX_FOLLOW_UPS:
        raise ChromindError(f"That is over {MAX_FOLLOW_UPS:,} follow-up tests. Ask for fewer.")
    options: dict[str, Sequence[tuple[str, ...]]] = dict(choices)
    if paired:
        options[paired] = list(combinations(cells.levels[paired], 2))

    rows = []
    for chosen in product(*options.values()):
        part = cells
        for factor, levels in zip(options, chosen, strict=True):
            part = part.only(factor, levels)
        at = ", ".join(f"{name} {' vs '.join(part.levels[name])}" for name in options)
        if len(part.values) == math.prod(part.group_index()[1]):
            raise ChromindError(f"There are too few subjects for a test at {at}.")
        for row in effect_tests(part):
            if paired in (None, row["effect"]):
                rows.append({"at": at, **_corrected(row, correction), **_difference(part, row)})
    return rows


def _factor(cells: Cells, name: str) -> str:
    try:
        return find_column(cells.levels, name)
    except ChromindError:
        raise unknown("factor", name, cells.levels) from None


def _difference(cells: Cells, row: dict[str, Any]) -> dict[str, Any]:
    """For the main effect of two levels: the second minus the first, with its 95% interval."""
    factor = row["effect"]
    if len(levels := cells.levels.get(factor, [])) != 2:
        return {}
    group, shape = cells.group_index()
    means = np.stack([cells.values[group == i].mean(axis=0) for i in range(math.prod(shape))])
    by_level = np.moveaxis(
        means.reshape(*shape, *means.shape[1:]), list(cells.levels).index(factor), 0
    )
    difference = float(by_level[1].mean() - by_level[0].mean())
    # The effect's sum of squares is that of a contrast, so the error follows from its weights.
    weight = 4 * np.sum(1 / np.bincount(group)) / (len(means) ** 2 * cells.values[0].size)
    margin = stdtrit(row["df2"], 1 - ALPHA / 2) * math.sqrt(weight * row["ss_error"] / row["df2"])
    values = (f"{levels[1]} − {levels[0]}", difference, difference - margin, difference + margin)
    return dict(zip(_DIFFERENCE, values, strict=True))


def _mauchly_notes(effects: pd.DataFrame, cells: Cells) -> list[str]:
    undefined = effects["effect"][(effects["epsilon_gg"] < 1) & effects["mauchly_w"].isna()]
    if undefined.empty:
        return []
    return [
        f"Mauchly's test is undefined for {abridged(undefined)}: {len(cells.values)} subjects give "
        "too few independent values for that many levels. The corrections still apply."
    ]
