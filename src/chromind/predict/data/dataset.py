"""From the user's tables to ratings, predictors and the groups that folds must keep together."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from chromind.errors import ChromindError, abridged
from chromind.features import family_of
from chromind.io.keys import as_typed, column_key, columns_fitting, level_key
from chromind.options import as_list
from chromind.predict.data import names
from chromind.predict.data.identity import (
    MIN_PICTURES,
    codes_of_kind,
    group_codes,
    key_columns,
    picture_codes,
    renumbered,
    repeated_rows,
)
from chromind.predict.data.inputs import Inputs, encode, missing_values
from chromind.predict.data.join import Omission, Source, join, omission
from chromind.predict.data.measured import recorded_settings
from chromind.predict.data.overlap import disagreements
from chromind.predict.data.predictors import (
    Choice,
    Predictor,
    choose_predictors,
    settle_roles,
)
from chromind.predict.data.reading import Tables, all_columns
from chromind.predict.data.restating import SAME, SUSPECT, likeness_to_ratings
from chromind.tables import find_column, refuse_unlike_rows
from chromind.tables.columns import row_name


@dataclass(frozen=True)
class Dataset:
    """Everything that a model is fitted to, with a row for each rating.

    Attributes
    ----------
    keys
        The columns that identify a rating.
    pictures, raters, groups
        Whole numbers that are equal for ratings of one picture, by one person, or in one of the
        groups that the user named.
    left_out
        The reason for each column that is not a predictor.
    measured_with
        For each table from `measure`, its settings.
    """

    target: str
    ratings: np.ndarray
    inputs: Inputs
    keys: pd.DataFrame
    pictures: np.ndarray
    raters: np.ndarray | None
    group: str | None
    groups: np.ndarray | None
    predictors: Sequence[Predictor]
    left_out: Mapping[str, str]
    measured_with: Mapping[str, str]
    omissions: list[Omission] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)

    def take(self, rows: np.ndarray) -> "Dataset":
        """The data of only these ratings, with the codes renumbered."""
        return replace(
            self,
            ratings=self.ratings[rows],
            inputs=self.inputs.take(rows),
            keys=self.keys[rows].reset_index(drop=True),
            pictures=renumbered(self.pictures[rows]),
            raters=None if self.raters is None else renumbered(self.raters[rows]),
            groups=None if self.groups is None else renumbered(self.groups[rows]),
        )


def assemble(
    tables: Tables,
    column: str,
    choice: Choice,
    group: str | None,
    on: Sequence[str],
    scale: tuple[float, float] | None = None,
) -> Dataset:
    """Join the tables to the ratings in `column`, choose the predictors and find the pictures."""
    everything = all_columns(tables)
    for name in (*on, *choice.pool):
        find_column(everything, name)
    name = max((name for name in tables if column in tables[name]), key=lambda n: len(tables[n]))
    others = dict(tables)
    table = others.pop(name)
    _refuse_mixed_scales(name, table, column, choice.pool)
    ratings = Source(name, table, np.empty(0)).numbers(column)
    rated = ~np.isnan(ratings)
    if not rated.any():
        raise ChromindError(f"{name}: {column} is empty.")
    if scale:
        _refuse_off_the_scale(name, table, ratings, *scale)
    omissions = [] if rated.all() else [omission(name, table[~rated], f"with no {column}")]
    base = Source(name, table, np.flatnonzero(rated))
    sources, unmatched, remarks = join(base, others, column, on, choice.pool)

    ratings = ratings[sources[0].rows]
    check_enough(len(ratings), "rows")
    if np.ptp(ratings) == 0:
        raise ChromindError(f"{name}: every {column} is {ratings[0]:g}: nothing to predict.")
    group = group and find_column(everything, group)
    keys = [codes_of_kind(sources, kind) for kind in ("picture", "participant", "context")]
    named, raters, _ = keys
    likeness = pd.concat([likeness_to_ratings(each, column, ratings, keys) for each in sources])
    restated = set(likeness.index[likeness >= SAME])
    predictors, left_out = choose_predictors(sources, column, ratings, group, choice, restated)
    if suspects := [p.column for p in predictors if p.column in likeness[likeness > SUSPECT]]:
        remarks.append(
            f"{abridged(suspects)}: the correlation with {column} is above {SUSPECT}. If that is "
            "because it was made from the ratings, leave it out with `exclude=`."
        )
    guessed = repeated_rows(sources, predictors) if named is None else named
    known = [column, *as_list(group), *(p.column for p in predictors if p.role)]
    _refuse_two_questions(sources[0], guessed, raters, known, choice)
    predictors = settle_roles(predictors, sources, guessed)
    inputs = encode(sources, predictors)
    remarks += disagreements(sources, [column, *(p.column for p in predictors)])
    return Dataset(
        target=column,
        ratings=ratings,
        inputs=inputs,
        keys=key_columns(sources, [group] if group else []),
        pictures=picture_codes(named, inputs, len(ratings)),
        raters=raters,
        group=group,
        groups=group_codes(sources, group) if group else None,
        predictors=predictors,
        left_out=left_out,
        measured_with=recorded_settings(sources, predictors),
        omissions=[*omissions, *unmatched],
        remarks=[*remarks, *missing_values(inputs)],
    )


def check_enough(number: int, things: str) -> None:
    """Refuse too few rows or pictures to fill the folds."""
    if number < MIN_PICTURES:
        raise ChromindError(
            f"Too few {things} to validate a model: {number}, and it takes at least {MIN_PICTURES}."
        )


def _refuse_off_the_scale(
    name: str, table: pd.DataFrame, ratings: np.ndarray, low: float, high: float
) -> None:
    if not low < high:
        raise ChromindError("`scale=` takes the lowest rating first, and then the highest.")
    if len(rows := np.flatnonzero((ratings < low) | (ratings > high))):
        value, row = as_typed(ratings[rows[0]]), table.iloc[rows[0]]
        keys = ", ".join(f"{c} {as_typed(row[c])}" for c in table if names.key_kind(c))
        where = f"the row with {keys}" if keys else row_name(table, rows[0])
        count = f" In all, {len(rows):,} ratings are." * (len(rows) > 1)
        raise ChromindError(
            f"{name}: {value}, in {where}, is off the scale from {low:g} to {high:g}.{count} "
            f"Correct it or `scale=`, or give `missing={value}` if it means no answer."
        )


def _refuse_mixed_scales(name: str, table: pd.DataFrame, target: str, pool: Sequence[str]) -> None:
    for column in table:
        if column == target or family_of(column) or column_key(column) in map(column_key, pool):
            continue
        is_scale = names.key_kind(column) == "scale"
        if is_scale or not pd.api.types.is_numeric_dtype(table[column]):
            scales = list(dict.fromkeys(map(level_key, table[column].dropna().unique())))
            if len(scales) > 1 and (is_scale or all(map(names.is_scale_name, scales))):
                raise ChromindError(
                    f"{name}: {target} holds ratings on several scales ({abridged(scales)}). "
                    f"Choose one, as in `where='{column}={scales[0]}'`."
                )


def _refuse_two_questions(
    source: Source,
    pictures: np.ndarray,
    raters: np.ndarray | None,
    known: list[str],
    choice: Choice,
) -> None:
    """Refuse a column of unknown meaning that splits one person's ratings of one picture."""
    keys = {"picture": pictures} | ({} if raters is None else {"participant": raters})
    table = source.table.iloc[source.rows].assign(**keys)
    included = [c for wish in choice.include for c in columns_fitting(wish, list(table))]
    try:
        refuse_unlike_rows(table, keys, known=[*known, *included], pool=choice.pool)
    except ChromindError as error:
        raise ChromindError(f"{source.name}: {error} Name a condition with `context=`.") from None
