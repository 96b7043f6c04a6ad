"""Predictors as arrays. Each distinct row is kept once, however many ratings share it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from chromind.errors import ChromindError, abridged
from chromind.predict.data.join import Source
from chromind.predict.data.predictors import ROLES, Predictor, numbers_from
from chromind.predict.data.spelling import loosely


@dataclass(frozen=True)
class Part:
    """The predictors of one role: a matrix for each family, and each rating's row in them."""

    families: Mapping[str, np.ndarray]
    rows: np.ndarray

    def used(self) -> "Part":
        """The same part without the distinct rows that no rating points to."""
        kept, rows = np.unique(self.rows, return_inverse=True)
        return Part({name: values[kept] for name, values in self.families.items()}, rows)


Inputs = Mapping[str, Part]


def take(inputs: Inputs, ratings: np.ndarray | slice) -> Inputs:
    """The inputs of only these ratings."""
    return {role: replace(part, rows=part.rows[ratings]) for role, part in inputs.items()}


def count(inputs: Inputs) -> int:
    """How many ratings there are."""
    return len(next(iter(inputs.values())).rows)


def combinations(*codes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Where each distinct combination of codes first occurs, and every row's combination."""
    joint = np.zeros(len(codes[0]), int)
    for code in codes:
        _, first, joint = np.unique(
            joint * (code.max() + 2) + code + 1, return_index=True, return_inverse=True
        )
    return first, joint


def encode(sources: Sequence[Source], predictors: Sequence[Predictor]) -> Inputs:
    """The predictors' values for each rating: NaN where missing, categories as indicators."""
    by_name = {source.name: source for source in sources}
    inputs = {}
    for role in ROLES:
        families: dict[str, list[Predictor]] = {}
        for predictor in predictors:
            if predictor.role == role:
                families.setdefault(predictor.family, []).append(predictor)
        if not families:
            continue
        tables = dict.fromkeys(p.table for members in families.values() for p in members)
        first, rows = combinations(*(by_name[name].rows for name in tables))
        values = {name: _matrix(members, by_name, first) for name, members in families.items()}
        content = [hash(row.tobytes()) for row in np.hstack(list(values.values()))]
        kept, same = combinations(pd.factorize(np.array(content))[0])
        inputs[role] = Part({name: matrix[kept] for name, matrix in values.items()}, same[rows])
    return inputs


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
            _indicators(p, sources[p.table].take(ratings)) if p.levels else arrays[p.column]
            for p in members
        ]
    )


def _numbers(source: Source, columns: list[str]) -> np.ndarray:
    table = source.table[columns]
    if all(map(is_numeric_dtype, set(table.dtypes))):
        values = table.to_numpy(float, na_value=np.nan)
        if not np.isinf(values).any():
            return values
    return np.column_stack([numbers_from(source, column) for column in columns])


def _indicators(predictor: Predictor, source: Source) -> np.ndarray:
    codes, values = pd.factorize(source.cells(predictor.column))
    levels = np.array([*map(loosely, values), ""])
    strangers = sorted(set(levels[:-1].tolist()) - set(predictor.levels))
    if strangers and predictor.role != "object":
        raise ChromindError(
            f"{source.name}: the model has never seen {predictor.column} {strangers[0]!r}. "
            f"It knows {', '.join(predictor.levels[:20])}."
        )
    return (levels[:, None] == np.array(predictor.levels)).astype(float)[codes]


def missing_values(inputs: Inputs) -> list[str]:
    """A remark on the families that have gaps, if any do."""
    gaps = {
        name: int(np.isnan(values).any(axis=1)[part.rows].sum())
        for part in inputs.values()
        for name, values in part.families.items()
    }
    listed = [f"{name} ({rows:,} row{'s' * (rows != 1)})" for name, rows in gaps.items() if rows]
    return [f"Missing values take the training median: {abridged(listed)}."] if listed else []
