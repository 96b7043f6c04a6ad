"""The one table reader."""

import csv
import os
import zlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import Any, TypeAlias, TypedDict

import pandas as pd

from chromind.errors import ChromindError, blaming
from chromind.io.keys import column_key
from chromind.options import Names, as_list, checked
from chromind.tables.cells import retyped
from chromind.tables.columns import find_column
from chromind.tables.formats import read_file
from chromind.tables.missing import Codes, parsed_codes, without_codes
from chromind.tables.selection import Condition, Where, conditions, rows_where
from chromind.tables.workbook import SheetChoice

TableSource: TypeAlias = (
    str | os.PathLike[str] | pd.DataFrame | Mapping[str, Any] | Sequence[Mapping[str, Any]]
)


class TableOptions(TypedDict, total=False):
    """How to read a table. Every analysis takes these, and `read_table` describes them."""

    where: Where
    sheet: Names | None
    missing: Codes
    not_missing: Codes


@checked
def read_table(
    source: TableSource,
    *,
    require: Names = (),
    text: Names = (),
    only: Callable[[str], bool] | None = None,
    where: Where = None,
    sheet: Names | None = None,
    missing: Codes = None,
    not_missing: Codes = None,
) -> pd.DataFrame:
    """Read a table as a person saved it: delimited text, a workbook, SPSS, Parquet or JSON.

    Any encoding, separator and decimal mark will do. Titles above the header, empty rows and
    spaces round cells are dropped. A column is numeric if all its cells are, except that
    identifiers such as `007` stay text.

    Parameters
    ----------
    source
        A path, a frame, a dict of columns or a list of records.
    require
        Columns that must be there, in any letter case. They come back spelt as given here.
    text
        Columns to leave as text if they are there, such as hex colours.
    only
        Says which columns to read, by name, so that a wide file takes less time and memory.
    where
        The rows to keep: `"task=liking"`, `"hue=red,blue"`, `"person!=p3"`, a list of such
        conditions, which must all hold, or a dict of columns and values.
    sheet
        The sheet of a workbook. Several names, or `"*"` for all, stack the sheets and add the
        column `sheet`.
    missing
        Codes that mean no answer: `-99`, `[-99, "refused"]`, or `"rating=99"` for one column.
    not_missing
        Values such as 99 that look like those codes but are real.

    Returns
    -------
    pandas.DataFrame

    Examples
    --------
    >>> rows = {"task": ["liking", "liking", "order"], "rating": [6, -99, 2]}
    >>> read_table(rows, where="task=Liking", missing=-99)["rating"].tolist()
    [6.0, nan]
    """
    options = TableOptions(where=where, sheet=sheet, missing=missing, not_missing=not_missing)
    return read_tables([source], require=require, text=text, only=only, **options)[0]


@checked
def read_tables(
    sources: TableSource | Iterable[TableSource],
    *,
    require: Names = (),
    text: Names = (),
    only: Callable[[str], bool] | None = None,
    where: Where = None,
    sheet: Names | None = None,
    missing: Codes = None,
    not_missing: Codes = None,
) -> list[pd.DataFrame]:
    """Read several tables. Each option applies to the tables that have its column or sheet.

    Parameters
    ----------
    sources
        One table or several.
    require, text, only, where, sheet, missing, not_missing
        As in `read_table`. A column, value or sheet that no table has is refused.

    Returns
    -------
    list of pandas.DataFrame
    """
    given: list[Any] = [sources] if is_table(sources) else as_list(sources)
    required, labels, wanted = as_list(require), as_list(text), conditions(where)
    tested = {column_key(condition.column) for condition in wanted}
    sheets = SheetChoice([str(name) for name in as_list(sheet)])

    def is_needed(name: str) -> bool:
        return only is None or only(name) or column_key(name) in tested

    whole = [_loaded(source, required, labels, is_needed, sheets, wanted) for source in given]
    with blaming(given[0]) if len(given) == 1 and _is_path(given[0]) else nullcontext():
        sheets.check_all_found()
        tables = without_codes(rows_where(whole, wanted), missing, labels)
    for index, table in enumerate(tables):
        if len(table) < len(whole[index]):
            table = table.reset_index(drop=True) if table.index.names == [None] else table
            table.attrs["rows_chosen"] = True
        if not_missing is not None:
            table.attrs["not_missing"] = parsed_codes(not_missing)
        tables[index] = retyped(table, labels) if wanted or missing is not None else table
    return tables


def whole_tables(sources: Sequence[TableSource], reading: TableOptions) -> list[pd.DataFrame]:
    """Tables to reshape, with all their rows. `where` only settles rows that may be summaries."""
    sheets = SheetChoice([str(name) for name in as_list(reading.get("sheet"))])
    wanted = conditions(reading.get("where"))
    tables = [_loaded(source, [], [], lambda _: True, sheets, wanted) for source in sources]
    sheets.check_all_found()
    return tables


def is_table(source: object) -> bool:
    """Whether this is one table, and not several tables or a list of values.

    Parameters
    ----------
    source
        Anything. A path, a frame, a dict of columns and a list of records are tables.

    Returns
    -------
    bool
    """
    if isinstance(source, list | tuple) and source and isinstance(source[0], Mapping):
        return all(map(pd.api.types.is_scalar, source[0].values()))
    return _is_path(source) or isinstance(source, pd.DataFrame | Mapping)


def _is_path(source: object) -> bool:
    return isinstance(source, str | os.PathLike)


def _loaded(
    source: Any,
    require: list[str],
    text: list[str],
    wanted: Callable[[str], bool],
    sheets: SheetChoice,
    where: list[Condition],
) -> pd.DataFrame:
    if not is_table(source):
        raise ChromindError(
            "A table is a path, a data frame, a dict of columns or a list of records, "
            f"not this {type(source).__name__}."
        )
    with blaming(source) if _is_path(source) else nullcontext():
        try:
            if not _is_path(source):
                table = source if isinstance(source, pd.DataFrame) else pd.DataFrame(source)
            elif Path(source).is_dir():
                raise ChromindError("this is a folder. Give the file of a table.")
            else:
                table = read_file(Path(source), require, text, wanted, sheets, where)
                if table.empty and table.columns.size:
                    raise ChromindError("the table has no rows.")
        except ChromindError as error:
            raise ChromindError(str(error).removeprefix(f"{source}: ")) from error
        except (OSError, EOFError, ValueError, csv.Error, zlib.error) as error:
            cause = getattr(error, "strerror", None) or f"it cannot be read as a table ({error})"
            raise ChromindError(f"{cause}.") from error
        return table.rename(columns={find_column(table.columns, name): name for name in require})
