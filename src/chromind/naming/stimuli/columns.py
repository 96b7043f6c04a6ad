"""Colours, chips and weights in a user's table, under any of their usual names."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from chromind.color import srgb_to_lab
from chromind.errors import ChromindError
from chromind.io.keys import level_key
from chromind.options import as_list
from chromind.tables import TableSource, is_table, numbers_in
from chromind.tables.colors import COLOR_COLUMNS, column_colors
from chromind.tables.columns import column_among

CHIP_COLUMNS = ("chip", "cnum", "chip_number", "chip_id")
COUNT_COLUMNS = (
    *("count", "counts", "frequency", "freq", "votes", "tally", "occurrences", "n_responses"),
    *("n_answers", "num_responses", "response_count"),
)
SHARE_COLUMNS = ("probability", "proportion", "share")
WEIGHT_COLUMNS = ("weight", *COUNT_COLUMNS, "prior", *SHARE_COLUMNS)

# A bare letter comes last, since `b` may also be blue.
_LAB_COLUMNS = [(f"{axis}*", f"lab_{axis}", f"{axis}_star", axis) for axis in "lab"]
_RGB_COLUMNS = [("r", "red"), ("g", "green"), ("blue", "b")]
COORDINATE_COLUMNS = [name for names in (*_LAB_COLUMNS, *_RGB_COLUMNS) for name in names]
_SAME_COLOR = 5  # in CIELAB, which allows for rounding


def source_name(source: object) -> str:
    """What to call a table in results and messages."""
    return Path(source).name if isinstance(source, str | os.PathLike) else "table"


def pairs_table(source: Any, columns: Sequence[str]) -> TableSource:
    """A mapping or a list of pairs as a table of two columns. What is a table already is kept."""
    # In a dict of columns the keys are names, and in a dict of pairs the values are single.
    is_pairs = isinstance(source, Mapping) and any(map(np.isscalar, source.values()))
    if is_table(source) and not is_pairs:
        return source
    pairs = as_list(source.items() if isinstance(source, Mapping | pd.Series) else source)
    if not pairs or any(len(as_list(pair)) != 2 for pair in pairs):
        raise ChromindError(f"Give a table, or a list of ({', '.join(columns)}) pairs.")
    return pd.DataFrame(map(list, pairs), columns=list(columns))


def filled_numbers(table: pd.DataFrame, columns: Iterable[str]) -> np.ndarray:
    """Columns of numbers without gaps, shape (rows, columns). In colours, 99 is a real value."""
    columns = list(columns)
    values = np.column_stack([numbers_in(table, name, check_codes=False) for name in columns])
    if np.isnan(values).any():
        row, column = np.argwhere(np.isnan(values))[0]
        raise ChromindError(f"Column {columns[column]!r} is empty in data row {row + 1}.")
    return values


def weights_in(table: pd.DataFrame, column: str | None = None) -> np.ndarray:
    """The weight of each row: 1, unless a column says otherwise."""
    column = column or column_among(table, WEIGHT_COLUMNS)
    weights = filled_numbers(table, [column])[:, 0] if column else np.ones(len(table))
    if (weights < 0).any():
        raise ChromindError(f"Column {column!r} is negative in data row {weights.argmin() + 1}.")
    return weights


def colors_in(table: pd.DataFrame) -> np.ndarray | None:
    """CIELAB for each row, from `L`, `a` and `b`, `hex`, or `r`, `g` and `b`. Otherwise None."""
    lab_names, rgb_names = (
        [column for names in axes if (column := column_among(table, names))]
        for axes in (_LAB_COLUMNS, _RGB_COLUMNS)
    )
    if len(lab_names) == 3:
        if len(rgb_names) == 3 and rgb_names[2] == lab_names[2]:
            raise ChromindError(
                f"column {lab_names[2]!r} could be blue or CIELAB's b. Call the latter b*."
            )
        lab = filled_numbers(table, lab_names)
        if not ((lab >= (0, -250, -250)) & (lab <= (110, 250, 250))).all():
            raise ChromindError("These are not CIELAB colours: L runs from 0 to 100.")
        return lab
    from_rgb = _rgb_as_lab(table, rgb_names) if len(rgb_names) == 3 else None
    if (column := column_among(table, COLOR_COLUMNS)) is None:
        return from_rgb
    if (empty := table[column].isna().to_numpy()).any():
        raise ChromindError(f"Column {column!r} is empty in data row {empty.argmax() + 1}.")
    lab = srgb_to_lab(column_colors(table[column]))
    if from_rgb is not None and (off := np.linalg.norm(lab - from_rgb, axis=1) > _SAME_COLOR).any():
        raise ChromindError(
            f"Column {column!r} and columns {', '.join(rgb_names)} give different colours in data "
            f"row {off.argmax() + 1}. Rename or remove those that are not the colour shown."
        )
    return lab


def _rgb_as_lab(table: pd.DataFrame, columns: list[str]) -> np.ndarray:
    rgb = filled_numbers(table, columns)
    if rgb.min() < 0 or rgb.max() > 255:
        raise ChromindError("Columns r, g and b run from 0 to 255, or from 0 to 1.")
    return srgb_to_lab(rgb / (255 if rgb.max() > 1 else 1))


def needs_chip_numbers(table: pd.DataFrame) -> bool:
    """Whether a table gives its colours only as numbers, which must then be the survey's."""
    column = column_among(table, CHIP_COLUMNS)
    colored = column_among(table, (*COLOR_COLUMNS, *_LAB_COLUMNS[-1], *_RGB_COLUMNS[-1]))
    if column is None or colored:
        return False
    return bool(pd.to_numeric(table[column], errors="coerce").notna().all())


def chip_indices(chips: pd.Series, labels: Sequence[str], numbers: np.ndarray | None) -> np.ndarray:
    """Where each chip is among the labels, or among the survey's chip numbers: -1 if nowhere."""

    def tidy(chip: object) -> str:
        """F 07 is F7."""
        return re.sub(r"\s|\.0+$|(?<!\d)0+(?=\d)", "", level_key(chip))

    names = [*enumerate(labels), *enumerate(() if numbers is None else numbers)]
    known = {tidy(name): index for index, name in names}
    codes, written = pd.factorize(chips, use_na_sentinel=False)
    return np.array([known.get(tidy(chip), -1) for chip in written])[codes]


def distinct_colors(lab: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """An index for each colour, into the different colours in the order of their first rows."""
    codes = pd.DataFrame(lab).groupby([0, 1, 2], sort=False).ngroup().to_numpy()
    return codes, lab[np.unique(codes, return_index=True)[1]]
