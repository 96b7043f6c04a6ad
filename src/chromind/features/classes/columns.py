"""Which columns of a table are clustered, and which of them together."""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import cache

import numpy as np
import pandas as pd

from chromind.errors import ChromindError
from chromind.features.batch import Measurement
from chromind.features.catalog import columns_meant, family_of
from chromind.features.settings import refuse_mixed_methods
from chromind.io.keys import level_key
from chromind.options import Names, as_list
from chromind.stats.angles import with_angles_unrolled
from chromind.tables import TableSource, column_among, numbers_in
from chromind.tables.columns import column_if_any

_IDENTIFIER = re.compile(
    r"(.*[_ .-])?id|(?-i:.*[a-z]I[Dd])|index|row|n[or]\.?|unnamed.*|file|participant|subject|trial"
    r"|class(_.*)?",
    re.IGNORECASE,
)
_FEWEST_TO_TELL_A_COUNTER = 20


def as_table(given: TableSource | Measurement | np.ndarray) -> TableSource:
    """Also from the result of `measure`, or from an array, whose columns are `x0`, `x1`, ..."""
    if isinstance(given, np.ndarray) and given.ndim in (1, 2):
        return pd.DataFrame(given).add_prefix("x")
    return given.table if isinstance(given, Measurement) else given


def columns_named(frame: pd.DataFrame, names: Names | None) -> list[str]:
    """The columns that a person means by these names, patterns or families."""
    columns, named = list(frame), []
    for name in names.split(",") if isinstance(names, str) else as_list(names):
        column = column_if_any(frame, name)
        named += columns_meant(name, columns) if column is None else [column]
    return list(dict.fromkeys(named))


def values_in(frame: pd.DataFrame, columns: Sequence[str]) -> pd.DataFrame:
    """These columns as numbers whose differences mean something."""
    if any(map(family_of, columns)) and (record := column_among(frame, ["measured_with"])):
        refuse_mixed_methods(frame[record].dropna().astype(str).unique(), "The table")
    # A size of 999 pixels is real, and no missing-value code.
    numbers = {c: numbers_in(frame, c, check_codes=family_of(c) != "size") for c in columns}
    return with_angles_unrolled(pd.DataFrame(numbers, range(len(frame))))


def varying(numbers: pd.DataFrame) -> pd.DataFrame:
    """The columns that vary by more than rounding, which z-scores would blow up."""
    # A picture feature that should be 0, as an even histogram's skewness, may be 1e-17.
    least_size = [1.0 if family_of(name) else 0.0 for name in numbers]
    return numbers.loc[:, numbers.std() > 1e-12 * np.maximum(numbers.abs().max(), least_size)]


def measures_in(frame: pd.DataFrame) -> list[str]:
    """The columns to cluster by default. A mostly empty one would cost most rows their class."""
    return [
        name
        for name, cells in frame.items()
        if not _IDENTIFIER.fullmatch(str(name))
        and cells.notna().mean() > 0.5
        and meant_as_numbers(cells)
        and not _counts_rows(cells)
    ]


def meant_as_numbers(cells: pd.Series) -> bool:
    """True even if a stray word or an odd notation will stop the run."""
    if pd.api.types.is_numeric_dtype(cells):
        return True
    text = cells.dropna().head(1000).astype(str)
    decimals = text.str.fullmatch(r"[-+(]?(0|[1-9]\d*)([.,]\d+)?([eE][-+]?\d+)?[-)%]?")
    return decimals.mean() > 0.7 and not text.str.fullmatch(r"\d+").all()


def _counts_rows(cells: pd.Series) -> bool:
    """Whether each row has its own whole number, from a run with few gaps."""
    if len(cells) < _FEWEST_TO_TELL_A_COUNTER or not pd.api.types.is_integer_dtype(cells):
        return False
    return bool(cells.is_unique and cells.max() - cells.min() < 1.5 * len(cells))


def family_groups(columns: Sequence[str]) -> dict[str, list[str]]:
    """The features behind each `class_<family>`."""
    groups = defaultdict(list)
    for name in columns:
        if family := family_of(str(name), parts=True):
            groups[f"class_{family}"].append(name)
    if not groups:
        raise ChromindError("No column is a picture feature, so there are no families to class by.")
    return groups


def categories_in(frame: pd.DataFrame, columns: Sequence[str]) -> pd.DataFrame:
    """These columns as text in one spelling, so that `Oil` and `oil` are one category."""
    text = {name: frame[name].convert_dtypes().astype("str") for name in columns}
    return pd.DataFrame(text, frame.index).map(cache(level_key), na_action="ignore")
