"""Predictors as arrays. Each distinct row is kept once, however many ratings share it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from chromind.errors import ChromindError, abridged
from chromind.io.keys import crossed_codes
from chromind.predict.data.join import Source
from chromind.predict.data.predictors import ROLES, Predictor

_FEW_PAIRS = 5_000_000


@dataclass(frozen=True)
class Part:
    """The predictors of one role: a matrix for each family, and each rating's row in them."""

    families: Mapping[str, np.ndarray]
    rows: np.ndarray

    def used(self) -> "Part":
        """The same part without the distinct rows that no rating points to."""
        kept, rows = np.unique(self.rows, return_inverse=True)
        return Part({name: values[kept] for name, values in self.families.items()}, rows)


class Inputs(dict[str, Part]):
    """The predictors of some ratings, by role."""

    @property
    def size(self) -> int:
        """How many ratings there are."""
        return len(next(iter(self.values())).rows)

    def take(self, ratings: np.ndarray) -> "Inputs":
        """The inputs of only these ratings."""
        return Inputs(
            {role: Part(part.families, part.rows[ratings]) for role, part in self.items()}
        )

    def of(self, roles: Iterable[str]) -> "Inputs":
        """The inputs of only these roles."""
        return Inputs({role: self[role] for role in roles})


def combinations(*codes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Where each distinct combination of codes first occurs, and every row's combination."""
    joint = crossed_codes(len(codes[0]), codes, sort=True)
    return np.unique(joint, return_index=True)[1], joint


def squared_distances(rows: np.ndarray, others: np.ndarray) -> np.ndarray:
    """From each of `rows` to each of `others`, by one matrix product."""
    distances = rows @ others.T
    distances *= -2
    distances += np.einsum("ij,ij->i", rows, rows)[:, None]
    distances += np.einsum("ij,ij->i", others, others)
    return np.maximum(distances, 0, out=distances)


def nearest_rows(rows: np.ndarray, others: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """For each of `rows`, the squared distances and the places of the nearest `others`."""
    if len(rows) * len(others) > _FEW_PAIRS:  # scikit-learn is faster, but slow to import
        from sklearn.neighbors import NearestNeighbors

        found = NearestNeighbors(algorithm="brute").fit(others).kneighbors(rows, count)
        return found[0] ** 2, found[1]
    distances = squared_distances(rows, others)
    places = np.argsort(distances, axis=1)[:, :count]
    return np.take_along_axis(distances, places, axis=1), places


def encode(sources: Sequence[Source], predictors: Sequence[Predictor]) -> Inputs:
    """The predictors' values for each rating: NaN where missing, categories as indicators."""
    by_name = {source.name: source for source in sources}
    inputs = Inputs()
    for role, families in _by_role(predictors).items():
        tables = dict.fromkeys(p.table for p in predictors if p.role == role)
        first, rows = combinations(*(by_name[name].rows for name in tables))
        values = {
            name: _matrix([predictors[i] for i in members], by_name, first)
            for name, members in families.items()
        }
        inputs[role] = _distinct(values, rows)
    return inputs


def from_matrix(X: np.ndarray, predictors: Sequence[Predictor]) -> Inputs:
    """The inputs in a matrix with a row for each rating and a column for each predictor."""
    inputs, rows = Inputs(), np.arange(len(X))
    for role, families in _by_role(predictors).items():
        values = {
            name: np.column_stack([_placed(predictors[i], X[:, i]) for i in members])
            for name, members in families.items()
        }
        inputs[role] = _distinct(values, rows)
    return inputs


def _by_role(predictors: Sequence[Predictor]) -> dict[str, dict[str, list[int]]]:
    """The predictors' positions, by role and family."""
    roles: dict[str, dict[str, list[int]]] = {role: {} for role in ROLES}
    for position, predictor in enumerate(predictors):
        roles[predictor.role].setdefault(predictor.family, []).append(position)
    return {role: families for role, families in roles.items() if families}


def _distinct(families: Mapping[str, np.ndarray], rows: np.ndarray) -> Part:
    content = [hash(row.tobytes()) for row in np.hstack(list(families.values()))]
    kept, same = combinations(pd.factorize(np.array(content))[0])
    return Part({name: matrix[kept] for name, matrix in families.items()}, same[rows])


def _matrix(
    members: list[Predictor], sources: Mapping[str, Source], ratings: np.ndarray
) -> np.ndarray:
    arrays: dict[str, np.ndarray] = {}
    for name in {p.table for p in members}:
        source = sources[name]
        columns = [p.column for p in members if p.table == name and not p.levels]
        numbers = _numbers(source, columns)[source.rows[ratings]]
        arrays.update(zip(columns, numbers.T, strict=True))
    return np.column_stack(
        [
            _indicators(p, sources[p.table].take(ratings))
            if p.levels
            else _placed(p, arrays[p.column])
            for p in members
        ]
    )


def _placed(predictor: Predictor, values: np.ndarray) -> np.ndarray:
    """Numbers as they are, and an angle as its cosine and sine."""
    if not predictor.is_angle:
        return values
    if len(odd := values[(values < 0) | (values > 1)]):
        raise ChromindError(
            f"{predictor.column} is {odd[0]:g}, but the model knows it in turns, from 0 to 1. "
            "Divide degrees by 360."
        )
    return np.column_stack([np.cos(2 * np.pi * values), np.sin(2 * np.pi * values)])


def decode(part: Part, predictors: Sequence[Predictor]) -> dict[Predictor, np.ndarray]:
    """Each predictor's (distinct rows, columns): its numbers, or an indicator for each level."""
    found, taken = {}, dict.fromkeys(part.families, 0)
    for p in predictors:
        width = 2 if p.is_angle else len(p.levels) or 1
        own = part.families[p.family][:, taken[p.family] :][:, :width]
        found[p] = np.arctan2(own[:, 1:], own[:, :1]) / (2 * np.pi) % 1 if p.is_angle else own
        taken[p.family] += width
    return found


def _numbers(source: Source, columns: list[str]) -> np.ndarray:
    table = source.table[columns]
    if all(map(is_numeric_dtype, set(table.dtypes))):
        values = table.to_numpy(float, na_value=np.nan)
        # Only an infinite or a large whole number can be refused, so wide tables stay quick.
        doubtful = (np.abs(values) >= 9) & (values == np.rint(values))
        for column in table.columns[doubtful.any(axis=0)]:
            source.numbers(column)
        return values
    return np.column_stack([source.numbers(column) for column in columns])


def _indicators(predictor: Predictor, source: Source) -> np.ndarray:
    codes, values = pd.factorize(source.cells(predictor.column))
    seen, known = ([*map(predictor.level, each)] for each in (values, predictor.levels))
    if (unseen := sorted(set(seen) - set(known))) and predictor.role != "object":
        raise ChromindError(
            f"{source.name}: the model has never seen {predictor.column} {unseen[0]!r}. "
            f"It knows {abridged(known, 20)}."
        )
    return (np.array([*seen, ""])[:, None] == known).astype(float)[codes]  # -1 is an empty cell


def missing_values(inputs: Inputs) -> list[str]:
    """A remark on the families that have gaps, if any do."""
    gaps = {
        name: int(np.isnan(values).any(axis=1)[part.rows].sum())
        for part in inputs.values()
        for name, values in part.families.items()
    }
    listed = [f"{name} ({rows:,} row{'s' * (rows != 1)})" for name, rows in gaps.items() if rows]
    return [f"Missing values take the training median: {abridged(listed)}."] if listed else []
