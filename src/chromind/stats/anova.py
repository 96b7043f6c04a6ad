"""Repeated-measures and mixed analysis of variance."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import combinations, product
from typing import Any, Literal, Unpack

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from chromind.errors import ChromindError, abridged
from chromind.io.display import Displayed
from chromind.options import Names, as_list, checked
from chromind.stats.apa import ALPHA, apa_pair, apa_sentence, holm_sentence
from chromind.stats.cells import Cells, cell_means
from chromind.stats.effects import effect_tests
from chromind.stats.mixed.result import MixedModel
from chromind.stats.multiplicity import Adjustment, adjust_p
from chromind.stats.pictures import model_of_trials, picture_column
from chromind.tables import (
    TableOptions,
    TableSource,
    read_table,
    refuse_unlike_rows,
    without_practice,
)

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


@dataclass(frozen=True, repr=False)
class Anova(Displayed):
    """The tests of a design.

    Attributes
    ----------
    effects
        A row for each effect. `df1` and `df2` are uncorrected; `p` uses them times `epsilon`.
    follow_ups
        The tests that `each` and `pairs` asked for, with the levels in `at`, and `p_adjusted`.
    notes
        What was averaged or left out.
    cells
        The value of each subject in each cell, and the factors' levels.
    value, correction, adjust
        As given to `repeated_anova`.
    mixed
        The model over people and pictures, which is the one to report, if the table has a row for
        each picture or someone has few rows. Otherwise None.
    mixed_pairs
        The comparisons that `pairs` asked for, in that model.
    """

    effects: pd.DataFrame
    follow_ups: pd.DataFrame
    notes: list[str]
    cells: Cells
    value: str
    correction: Correction
    adjust: Adjustment
    mixed: MixedModel | None = None
    mixed_pairs: pd.DataFrame = field(default_factory=pd.DataFrame)

    @property
    def n_subjects(self) -> int:
        """The number of subjects tested."""
        return len(self.cells.values)

    @property
    def table(self) -> pd.DataFrame:
        """The `effects`, with any test over people and pictures in columns that begin `mixed_`."""
        if not self.mixed:
            return self.effects
        tests = self.mixed.effects.set_index("effect").add_prefix("mixed_")
        return self.effects.join(tests, on="effect")

    @property
    def sentences(self) -> list[str]:
        """Every effect in APA form, then the follow-up tests that survive adjustment.

        They are those of `mixed` where it has the test. Any other is then marked as by person.
        """
        effects, follow_ups, said, mark = self.effects, self.follow_ups, [], ""
        if self.mixed:
            effects = effects[~effects["effect"].isin(self.mixed.effects["effect"])]
            pairs, mark = self.mixed_pairs.to_dict("records"), "By person only: "
            said = self.mixed.sentences + [
                apa_pair(p) for p in pairs if p["p_adjusted"] < ALPHA and len(pairs) > 1
            ]
            follow_ups = follow_ups[:0] if pairs else follow_ups
        found = follow_ups[follow_ups["p_adjusted"] < ALPHA].to_dict("records")
        own = [*map(apa_sentence, effects.to_dict("records")), *holm_sentence(effects)]
        own += [apa_sentence(row, row["at"]) for row in found]
        return said + [mark + sentence for sentence in own]

    def _summary(self) -> tuple[str, pd.DataFrame]:
        line = f"{self.value} of {self.n_subjects} subjects, with {CORRECTIONS[self.correction]}"
        if self.mixed:
            line += ". Report `mixed` instead, as in `sentences`"
        return line, self.effects[_TEST]


@checked
def repeated_anova(
    table: TableSource,
    *,
    subject: str,
    value: str,
    within: Names | None = (),
    between: Names | None = (),
    correction: Correction = "greenhouse-geisser",
    each: Names | None = (),
    pairs: str | None = None,
    adjust: Adjustment = "holm",
    drop_incomplete: bool = False,
    picture: str | None = None,
    pool: Names | None = None,
    **reading: Unpack[TableOptions],
) -> Anova:
    """Test every effect of a design with type III sums of squares, as R's afex does.

    Parameters
    ----------
    table
        A row for each observation. Rows in the same cell of the same subject are averaged,
        unless another column of few labels, such as two questions, tells them apart.
        Practice trials are left out.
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
    picture
        The column that names each picture or other item, for the test over people and pictures.
        It is found by its name, or by a factor that belongs to it.
    pool
        Columns of few labels to average over all the same.
    **reading
        `where`, `sheet`, `missing` and `not_missing`, as in `read_table`.

    Returns
    -------
    Anova
        The effects, any follow-up tests, and their sentences in APA form.

    Examples
    --------
    >>> table = pd.DataFrame({"person": list("aabbcc"), "hue": ["red", "blue"] * 3})
    >>> table["rating"] = [2, 5, 3, 5, 1, 5]
    >>> repeated_anova(table, subject="person", within="hue", value="rating").sentences
    ['The main effect of hue was significant, F(1, 2) = 27.00, p = .035, ηp² = .93.']
    """
    within, between, each = as_list(within), as_list(between), as_list(each)
    labels, pool = [subject, *within, *between], as_list(pool)
    named = [*labels, value, *pool, *as_list(picture)]
    rows = read_table(table, require=named, text=labels, **reading)
    rows, notes = without_practice(rows, where=reading.get("where"), used=named)
    # Logs such as PsychoPy's give instructions and breaks a row too.
    if (blank := rows[value].isna() & rows[labels].isna().any(axis=1)).any() and not blank.all():
        rows = rows[~blank].reset_index(drop=True)
        rows.attrs["rows_chosen"] = True
        notes.append(f"Rows with neither a {value} nor a cell were left out: {blank.sum():,}.")
    cells, averaged = cell_means(rows, subject, within, between, value, drop_incomplete)
    rows = rows[rows[value].notna()].reset_index(drop=True)
    picture = picture or picture_column(rows, cells, subject, value)
    try:
        refuse_unlike_rows(rows, labels, known=value, pool=[*pool, *as_list(picture)])
    except ChromindError as error:  # pooled pictures would be tested over people alone
        hint = " If it names pictures or other items, give it as `picture=` instead."
        raise ChromindError(f"{error}{hint * (not picture)}") from None
    mixed, advice = model_of_trials(rows, cells, subject, value, picture)
    notes += averaged + advice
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
    if len(which := effects["effect"][(effects["epsilon_gg"] < 1) & effects["mauchly_w"].isna()]):
        notes.append(
            f"Mauchly's test is undefined for {abridged(which)}: {len(cells.values)} subjects give "
            "too few independent values for that many levels. The corrections still apply."
        )
    compared = pd.DataFrame()
    if mixed and pairs and all(cells.factor(name) in mixed.levels for name in [pairs, *each]):
        compared = mixed.pairs(pairs, each=each, adjust=adjust)
    return Anova(effects, follow_ups, notes, cells, value, correction, adjust, mixed, compared)


def marginal_means(cells: Anova | Cells, factor: str) -> pd.DataFrame:
    """Estimate each level's mean, with groups weighted equally as in the tests.

    Parameters
    ----------
    cells
        The result of `repeated_anova`, or its `cells`.
    factor
        The name of one of its factors.

    Returns
    -------
    pandas.DataFrame
        A row for each `level`, with its `mean` and the 95% interval `ci_low` to `ci_high`.
    """
    cells = cells.cells if isinstance(cells, Anova) else cells
    if not isinstance(cells, Cells):
        raise ChromindError("`cells=` should be the result of repeated_anova.")
    factor, rows = cells.factor(factor), []
    for level in cells.levels[factor]:
        means, sizes, ss_error = _group_means(cells.only(factor, [level]))
        df = sizes.sum() - len(sizes)
        variance = ss_error / df if df else math.nan
        margin = stdtrit(df, 1 - ALPHA / 2) * math.sqrt(variance * np.sum(1 / sizes)) / len(sizes)
        rows.append((level, means.mean(), means.mean() - margin, means.mean() + margin))
    return pd.DataFrame(rows, columns=["level", "mean", "ci_low", "ci_high"])


def _group_means(cells: Cells) -> tuple[np.ndarray, np.ndarray, float]:
    """Each group's mean over all cells, its size, and the sum of squares within the groups."""
    scores, group = cells.values.reshape(len(cells.values), -1).mean(axis=1), cells.group_index()[0]
    means = np.bincount(group, scores) / np.bincount(group)
    return means, np.bincount(group), np.sum((scores - means[group]) ** 2)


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
    choices: dict[str, Sequence[tuple[str, ...]]] = {
        factor: [(level,) for level in cells.levels[factor]] for factor in map(cells.factor, each)
    }
    paired = cells.factor(pairs) if pairs else None
    if paired in choices or len(choices) == len(cells.levels):
        raise ChromindError("Follow-up tests need a factor to test besides those named by `each=`.")
    n_pairs = math.comb(len(cells.levels[paired]), 2) if paired else 1
    if n_pairs * math.prod(map(len, choices.values())) > MAX_FOLLOW_UPS:
        raise ChromindError(f"That is over {MAX_FOLLOW_UPS:,} follow-up tests. Ask for fewer.")
    if paired:
        choices[paired] = list(combinations(cells.levels[paired], 2))

    rows = []
    for chosen in product(*choices.values()):
        part = cells
        for factor, levels in zip(choices, chosen, strict=True):
            part = part.only(factor, levels)
        at = ", ".join(f"{name} {' vs '.join(part.levels[name])}" for name in choices)
        if len(part.values) == math.prod(part.group_index()[1]):
            raise ChromindError(f"There are too few subjects for a test at {at}.")
        for row in effect_tests(part):
            if paired in (None, row["effect"]):
                rows.append({"at": at, **_corrected(row, correction), **_difference(part, row)})
    return rows


def _difference(cells: Cells, row: dict[str, Any]) -> dict[str, Any]:
    """For the main effect of two levels: the second minus the first, with its 95% interval."""
    factor = row["effect"]
    if len(levels := cells.levels.get(factor, [])) != 2:
        return {}
    first, second = (_group_means(cells.only(factor, [level]))[0].mean() for level in levels)
    difference, sizes = second - first, np.bincount(cells.group_index()[0])
    # The effect's sum of squares is that of a contrast, so the error follows from its weights.
    weight = 4 * np.sum(1 / sizes) / (len(sizes) ** 2 * cells.values[0].size)
    margin = stdtrit(row["df2"], 1 - ALPHA / 2) * math.sqrt(weight * row["ss_error"] / row["df2"])
    values = (f"{levels[1]} − {levels[0]}", difference, difference - margin, difference + margin)
    return dict(zip(_DIFFERENCE, values, strict=True))
