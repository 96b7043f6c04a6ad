"""Whether an ANOVA's table samples pictures too, and the test that then holds for new ones."""

import math

import pandas as pd

from chromind.errors import ChromindError, abridged
from chromind.io.keys import key_codes, participant_key, picture_key
from chromind.stats.cells import Cells, sparse_subjects
from chromind.stats.mixed.design import categories_in, group_codes
from chromind.stats.mixed.model import crossed_model
from chromind.stats.mixed.result import MixedModel
from chromind.tables import names, numbers_in

_FEWEST_PICTURES = 4  # fewer are conditions, not a sample
# The model has no correction for sphericity, which a factor such as channel needs.
_MOST_LEVELS, _MOST_CELLS = 3, 64


def model_of_trials(
    rows: pd.DataFrame,
    cells: Cells,
    subject: str,
    value: str,
    picture: str | None,
    taste: bool = True,
) -> tuple[MixedModel | None, list[str]]:
    """The mixed model to report instead of the ANOVA, if the table calls for one, and notes."""
    if picture is None and len(rows) <= cells.values.size:
        return None, []
    labels = _coded(rows, cells, subject)
    sparse = rows[subject][labels[subject].isin(sparse_subjects(labels[subject]))].unique()
    if picture is None and not len(sparse):
        return None, []
    sampled, owned = [subject], []
    if picture is not None:
        labels[picture] = key_codes(rows[picture], picture_key)
        sampled.append(picture)
        owned = [name for name in cells.levels if _belongs_to(labels, name, picture)]
        reason = (
            f"Each {picture} has one level of {abridged(owned)}, so the ANOVA takes chance "
            "differences between them for an effect."
            if owned
            else f"The ANOVA holds only for the {labels[picture].nunique():,} values of {picture}."
        )
    else:
        reason = (
            f"The ANOVA counts {subject} {abridged(sparse)} like the others, with under half as "
            "many rows."
        )
    averaged = [n for n in cells.within if n not in owned and len(cells.within[n]) > _MOST_LEVELS]
    factors = [name for name in cells.levels if name not in averaged]
    try:
        if not factors or math.prod(len(cells.levels[name]) for name in factors) > _MOST_CELLS:
            raise ChromindError("The factors have too many levels for the default model.")
        trials = pd.DataFrame({name: categories_in(rows, name) for name in [*sampled, *factors]})
        trials[value] = numbers_in(rows, value)
        if averaged:
            trials = trials.groupby([*sampled, *factors], as_index=False)[value].mean()
        trials.attrs = rows.attrs
        model = crossed_model(trials, value=value, factors=factors, sampled=sampled, taste=taste)
    except ChromindError as error:
        return None, [f"{reason} No mixed model could be fitted instead. {error}"]
    return model, [
        f"{reason} Report the mixed model over {' and '.join(sampled)}"
        f"{f', which averages over {abridged(averaged)}' if averaged else ''}."
    ]


def picture_column(rows: pd.DataFrame, cells: Cells, subject: str, value: str) -> str | None:
    """The column named like pictures or, under any name, the finest that a factor belongs to."""
    if len(rows) <= cells.values.size and not any(map(names.is_picture, rows.columns)):
        return None
    labels, found = _coded(rows, cells, subject), []
    for name in rows.columns.difference([*labels.columns, value], sort=False):
        named = names.is_picture(name)
        measured = rows[name].dtype == float and (rows[name] % 1).any()  # gaps make any ids floats
        if not named and (names.is_counter(name) or names.is_outcome(name) or measured):
            continue
        if not (known := rows[name].notna()).any():
            continue
        both = labels.assign(**{name: pd.factorize(rows[name])[0]})[known]
        count, pairs = both[name].nunique(), group_codes(both, [subject, name]).max() + 1
        # Pictures that only one person saw are part of that person's noise already.
        if count < _FEWEST_PICTURES or pairs < 1.5 * count:
            continue
        varies = pairs > both[subject].nunique()  # unlike age, which a group may belong to
        owned = [factor for factor in cells.levels if varies and _belongs_to(both, factor, name)]
        if named or (owned and count > group_codes(both, owned).max() + 1):
            found.append((named, count, name))
    return max(found)[2] if found else None


def _coded(rows: pd.DataFrame, cells: Cells, subject: str) -> pd.DataFrame:
    people = {subject: key_codes(rows[subject], participant_key)}
    return pd.DataFrame(people | {name: key_codes(rows[name]) for name in cells.levels})


def _belongs_to(labels: pd.DataFrame, factor: str, picture: str) -> bool:
    return bool(
        group_codes(labels, [picture, factor]).max() == group_codes(labels, [picture]).max()
    )
