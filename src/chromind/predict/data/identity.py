"""Which ratings are of the same picture, by the same person or in the same group."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from chromind.errors import ChromindError
from chromind.features import family_of
from chromind.io.keys import column_key, key_codes
from chromind.predict.data import names
from chromind.predict.data.inputs import Inputs, combinations
from chromind.predict.data.join import Source, keys_of_kind
from chromind.predict.data.predictors import Predictor
from chromind.tables import find_column

MIN_PICTURES = 10


def renumbered(values: np.ndarray | pd.Series) -> np.ndarray:
    """Codes from 0 up without gaps, in the values' order."""
    return pd.factorize(values, sort=True)[0]


def _codes(cells: pd.Series) -> np.ndarray:
    """Codes for a key column, in the order of its labels, so that sub-02 precedes sub-10."""
    same = key_codes(cells, names.key_rule(str(cells.name)))
    return renumbered(pd.Series(key_codes(cells)).groupby(same).transform("min"))


def codes_of_kind(sources: Sequence[Source], kind: str) -> np.ndarray | None:
    """Codes for a picture or a person, from the first such column that tells them apart."""
    for source, column in keys_of_kind(sources, kind):
        if (codes := _codes(source.cells(column))).any():
            return codes
    return None


def group_codes(sources: Sequence[Source], group: str) -> np.ndarray:
    """Codes for the values of the column that the user wants held out."""
    source = next(
        source for source in sources if column_key(group) in map(column_key, source.table)
    )
    cells = source.cells(find_column(source.table.columns, group))
    if cells.isna().any():
        raise ChromindError(f"{source.name}: {group} is empty in some rows. Fill them in.")
    codes = _codes(cells)
    if not codes.any():
        raise ChromindError(f"{source.name}: {group} has one value: none to hold out.")
    return codes


def key_columns(sources: Sequence[Source], extra: Sequence[str] = ()) -> pd.DataFrame:
    """The columns that say which rating is which."""
    keys: dict[tuple[str, ...], pd.Series] = {}
    linking = {names.words(key) for source in sources for key in (*source.keys, *extra)}
    for source in sources:
        for column in source.table:
            if not family_of(column) and (names.key_kind(column) or names.words(column) in linking):
                keys.setdefault(names.words(column), source.cells(column))
    frame = pd.DataFrame({cells.name: cells for cells in keys.values()})
    return frame if keys else pd.DataFrame({"row": sources[0].rows + 1})


def repeated_rows(sources: Sequence[Source], predictors: Sequence[Predictor]) -> np.ndarray:
    """Codes for pictures that no column names: rows whose fractional features recur together."""
    by_name = {source.name: source for source in sources}
    columns = [by_name[p.table].cells(p.column) for p in predictors if p.role in ("object", "")]
    recurring = [
        cells
        for cells in columns
        if cells.dtype.kind == "f" and (cells % 1).any() and cells.nunique() < len(cells)
    ]
    # Rounded measures recur by chance, but not in step: take the commonest number of values.
    tally = Counter(cells.nunique() for cells in recurring).most_common(1)
    if tally and tally[0][1] >= min(3, len(columns) / 2):
        columns = [cells for cells in recurring if cells.nunique() == tally[0][0]]
    every_row = np.arange(len(sources[0].rows))
    return combinations(*(pd.factorize(cells)[0] for cells in columns))[1] if columns else every_row


def picture_codes(named: np.ndarray | None, inputs: Inputs, rows: int) -> np.ndarray:
    """Ratings are of one picture if they share its name, or all its features."""
    named = np.arange(rows) if named is None else named
    part = inputs.get("object")
    if part is None:
        return named
    fractions = sum((np.nan_to_num(v[:100]) % 1).any(axis=0).sum() for v in part.families.values())
    if part.rows.max() + 1 < MIN_PICTURES and fractions < 3:
        return named  # a few categories, which many different pictures share
    return linked(named, part.rows)


def linked(codes: np.ndarray, others: np.ndarray) -> np.ndarray:
    """The connected components of the rows, where sharing either code connects two rows."""
    size = codes.max() + others.max() + 2
    links = coo_array((np.ones(len(codes)), (codes, codes.max() + 1 + others)), shape=(size, size))
    return renumbered(connected_components(links, directed=False)[1][codes])
