"""Which columns become predictors, in which role, and why the others do not."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import PurePath

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from chromind.errors import ChromindError, abridged
from chromind.features import family_of
from chromind.features.catalog import columns_meant
from chromind.io.keys import column_key, columns_fitting, picture_key
from chromind.predict.data import giveaways, names
from chromind.predict.data.join import Source
from chromind.stats.angles import IN_TURNS

ROLES = ("object", "context", "subject")
MAX_LEVELS = 200
_NUMBER = r"[-+−(]?[\d.,]+([eE][-+]?\d+)?[-)]?"  # with negatives as accountants write them
_FEW_SIGNALS = 8  # up to here, each measure of the subject is a family of its own


@dataclass(frozen=True)
class Predictor:
    """A column that the model uses.

    Attributes
    ----------
    role
        `object` (the picture), `context` (the conditions) or `subject` (the viewer).
    levels
        The categories of a column of text; empty for numbers.
    is_angle
        The model sees it as a point on a circle, so that 0.01 and 0.99 turns are neighbours.
    """

    column: str
    table: str
    family: str
    role: str
    levels: tuple[str, ...] = ()
    is_angle: bool = False

    def level(self, value: object) -> str:
        """The category of a cell. It may name a folder, so the lean of slashes does not count."""
        return picture_key(names.key_rule(self.column)(value))


@dataclass(frozen=True)
class Choice:
    """The user's wishes: names of columns, families or sets, or patterns such as `gabor_*`."""

    include: Sequence[str] = ()
    exclude: Sequence[str] = ()
    context: Sequence[str] = ()
    subject: Sequence[str] = ()
    pool: Sequence[str] = ()


def choose_predictors(
    sources: Sequence[Source],
    target: str,
    ratings: np.ndarray,
    group: str | None,
    choice: Choice,
    restated: Collection[str],
) -> tuple[list[Predictor], dict[str, str]]:
    """The predictors, and the reason for each column that is not one.

    A role that the column's name does not settle is left empty for `settle_roles`.
    """
    places: dict[str, tuple[Source, str]] = {}
    for source in sources:
        for column in source.table.columns:
            places.setdefault(column_key(column), (source, column))
    del places[column_key(target)]
    columns = [column for _, column in places.values()]
    roles = dict.fromkeys(_selected(choice.context, columns), "context")
    roles |= dict.fromkeys(_selected(choice.subject, columns), "subject")
    asked = _selected(choice.include, columns) | set(roles)
    excluded = _selected(choice.exclude, columns)
    constant = {source.name: _constant_columns(source) for source in sources}
    derived = giveaways.summaries(sources, target, ratings)
    derived = derived.union(*(giveaways.single_raters(each, target, ratings) for each in sources))
    of_ratings = {source.name for source in sources if {target, *derived} & set(source.table)}

    chosen, left_out, doubtful = [], {}, set()
    for source, column in places.values():
        if column in excluded:
            left_out[column] = "excluded on request"
        elif column not in asked and column in derived:
            left_out[column] = "gives the ratings away"
        elif column not in asked and (reason := _objection(source, column, target, ratings, group)):
            left_out[column] = reason
        elif column not in asked and column in restated:
            left_out[column] = "gives the ratings away"
        elif column in constant[source.name]:
            left_out[column] = "constant or empty"
        else:
            predictor = _predictor(source, column, roles.get(column))
            if len(predictor.levels) > giveaways.USUAL_LEVELS and column not in asked:
                left_out[column] = "text with too many values"
                continue
            chosen.append(predictor)
            if source.name in of_ratings and not predictor.role and column not in asked:
                doubtful.add(column)

    # A column beside the ratings could be a second scale. Such columns are used only if no other
    # table brings features, and they outnumber the known ones.
    trusted = [p for p in chosen if p.column not in doubtful and p.role in ("object", "")]
    elsewhere = any(p.table != sources[0].name and p.column not in asked for p in trusted)
    measured = "measured_with" in places and any(p.role == "object" for p in trusted)
    if elsewhere or measured or sum(p.role == "object" for p in trusted) >= len(doubtful):
        left_out |= {p.column: "beside the ratings" for p in chosen if p.column in doubtful}
    chosen = [predictor for predictor in chosen if predictor.column not in left_out]
    if not chosen:
        same = f" {abridged(restated)} restates it." if restated else ""
        raise ChromindError(
            f"No column can predict {target}.{same} Add a table of features, such as the one from "
            "`chromind measure`, or name columns with `include=`."
        )
    return chosen, left_out


def _selected(wishes: Sequence[str], columns: list[str]) -> set[str]:
    return {column for wish in wishes for column in columns_meant(wish, columns)}


def _constant_columns(source: Source) -> set[str]:
    used = source.table.iloc[np.unique(source.rows)]
    numbers = used.select_dtypes("number")
    values = numbers.to_numpy(float, na_value=np.nan)
    varies = np.fmax.reduce(values, axis=0) > np.fmin.reduce(values, axis=0)
    texts = used.columns.difference(numbers.columns)
    return {*numbers.columns[~varies], *(column for column in texts if used[column].nunique() < 2)}


def _objection(
    source: Source, column: str, target: str, ratings: np.ndarray, group: str | None
) -> str | None:
    if column == group:
        return "key"
    if columns_fitting("palette_color_*", [column]):
        return "colour codes, which are no categories"
    if family_of(column) or names.key_kind(column) == "context":
        return None
    if names.key_kind(column) or column in source.keys:
        return "key"
    if names.is_bookkeeping(column):
        return "bookkeeping"
    if names.is_class(column):
        return "classes formed outside the folds"
    stem = names.stem(target)
    is_amplitude = names.words(column)[-1:] == ("uv",)  # even if it is called a response
    if (names.is_judgment(column) and not is_amplitude) or (stem and stem == names.stem(column)):
        return "gives the ratings away"
    if names.is_signal(column):
        return None
    if names.is_timing(column):
        return "timing"
    if giveaways.is_other_scale(source, column, target, ratings):
        return "gives the ratings away"
    if giveaways.is_numbering(source, column):
        return "bookkeeping"
    return None


def _family(column: str) -> str | None:
    layer = re.fullmatch(r"(?i)deep_(\d+)_.+", column)
    return f"deep, layer {layer[1]}" if layer else family_of(column)


def _predictor(source: Source, column: str, role: str | None) -> Predictor:
    family = _family(column)
    if not role and family:
        role = "object"
    elif not role and names.key_kind(column) == "context":
        role = "context"
    elif not role and names.is_signal(column):
        role = "subject"
    predictor = Predictor(column, source.name, family or PurePath(source.name).stem, role or "")
    cells = source.table[column]
    if not names.key_kind(column):
        if is_numeric_dtype(cells):
            return replace(predictor, is_angle=_is_angle(cells))
        if cells.dropna().astype(str).str.fullmatch(_NUMBER).mean() > 0.5:
            source.numbers(column)  # names the cell that kept the column from being numbers
            return predictor
    levels = sorted(set(map(predictor.level, source.cells(column).dropna().unique())))
    if len(levels) > MAX_LEVELS and (role or names.key_kind(column)):
        raise ChromindError(
            f"{source.name}: {column} has {len(levels):,} values, and a predictor takes at most "
            f"{MAX_LEVELS} categories. Leave it out with `exclude=`."
        )
    return replace(predictor, levels=tuple(levels))


def _is_angle(cells: pd.Series) -> bool:
    """A column of this name in other units is the user's own."""
    return cells.name in IN_TURNS and bool(cells.dropna().between(0, 1).all())


def array_predictors(
    X: pd.DataFrame, context: Sequence[str | int], subject: Sequence[str | int]
) -> list[Predictor]:
    """A predictor for each column of an estimator's X, in the role that it was given."""
    columns = list(X)
    by_position: dict[str | int, str] = dict(enumerate(columns))
    roles = {
        column: role
        for role, wishes in (("context", context), ("subject", subject))
        for column in _selected([by_position.get(wish, str(wish)) for wish in wishes], columns)
    }
    return _with_families(
        [
            Predictor(c, "X", _family(c) or "features", roles.get(c, "object"), (), _is_angle(own))
            for c, own in X.items()
        ]
    )


def settle_roles(
    predictors: Sequence[Predictor], sources: Sequence[Source], pictures: np.ndarray
) -> list[Predictor]:
    """Give each predictor a role from how it varies, where its name gave none."""
    by_name = {source.name: source for source in sources}
    settled = [
        p if p.role else replace(p, role=_role(p, by_name[p.table], pictures)) for p in predictors
    ]
    return sorted(_with_families(settled), key=lambda predictor: ROLES.index(predictor.role))


def _with_families(predictors: list[Predictor]) -> list[Predictor]:
    """Each context is a family of its own, and so is each measure of the subject, if few."""
    many = sum(p.role == "subject" for p in predictors) > _FEW_SIGNALS
    shared = {"subject": "subject measures"} if many else {}
    return [
        p if p.role == "object" else replace(p, family=shared.get(p.role, p.column))
        for p in predictors
    ]


def _role(predictor: Predictor, source: Source, pictures: np.ndarray) -> str:
    kinds = set(map(names.key_kind, source.keys))
    if kinds == {"participant"} or names.key_kind(predictor.column) == "participant":
        return "subject"
    if kinds == {"context"}:
        return "context"
    if kinds == {"picture"} or source.cells(predictor.column).groupby(pictures).nunique().max() < 2:
        return "object"
    return "context" if predictor.levels else "subject"
