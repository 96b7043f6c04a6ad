"""The one table reader."""

import csv
import gzip
import io
import json
import os
import re
import zlib
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import Any, TypeAlias, TypedDict

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from chromind.errors import ChromindError, blaming
from chromind.io.files import decode_text
from chromind.io.keys import column_key
from chromind.options import Names, as_list
from chromind.tables.cells import retyped, typed_columns
from chromind.tables.columns import find_column
from chromind.tables.delimited import delimited_columns
from chromind.tables.layout import looks_like_data
from chromind.tables.missing import Codes, parsed_codes, without_codes
from chromind.tables.selection import Where, conditions, rows_where
from chromind.tables.workbook import SheetChoice, workbook_columns
from chromind.tables.write import FORMULA_START

TableSource: TypeAlias = (
    str | os.PathLike[str] | pd.DataFrame | Mapping[str, Any] | Sequence[Mapping[str, Any]]
)

MAX_BYTES = 2 * 2**30

_SUMMARY = re.compile(r"(grand )?totals?:?|sum(me|a)?:?|mean:?|average:?|gesamt|合计|合計", re.I)
_WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
# Takes off the apostrophe that keeps a spreadsheet from running text as a formula.
_UNESCAPE = (f"^'({FORMULA_START})", r"\1")


class TableOptions(TypedDict, total=False):
    """How to read a table. Every analysis takes these, and `read_table` describes them."""

    where: Where
    sheet: Names | None
    missing: Codes
    not_missing: Codes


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

    whole = [_loaded(source, required, labels, is_needed, sheets) for source in given]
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
            else:
                table = _read(Path(source), require, text, wanted, sheets)
                if table.empty and table.columns.size:
                    raise ChromindError("the table has no rows.")
        except ChromindError as error:
            raise ChromindError(str(error).removeprefix(f"{source}: ")) from error
        except (OSError, EOFError, ValueError, csv.Error, zlib.error) as error:
            cause = getattr(error, "strerror", None) or f"it cannot be read as a table ({error})"
            raise ChromindError(f"{cause}.") from error
        return table.rename(columns={find_column(table.columns, name): name for name in require})


def _read(
    path: Path,
    require: Collection[str],
    text: Collection[str],
    wanted: Callable[[str], bool],
    sheets: SheetChoice,
) -> pd.DataFrame:
    suffix = path.suffix.lower()
    if suffix in (".parquet", ".json"):
        data = _read_bytes(path)
        table = (
            pd.DataFrame(json.loads(data))
            if suffix == ".json"
            else pd.read_parquet(io.BytesIO(data))
        )
        table = table.reset_index(drop=table.index.names == [None])
        return table[[name for name in table.columns if wanted(str(name))]]
    cells = _tidied(_text_cells(path, require, wanted, sheets))
    labels = {}
    if cells.num_rows > 1 and '"ImportId"' in str(cells[0][1]):  # Qualtrics has three headers
        labels, cells = cells.slice(0, 1).to_pylist()[0], cells.slice(2)
    keep = {column_key(name) for name in text}
    names = cells.column_names
    typed = typed_columns(
        dict(zip(names, cells.columns, strict=True)), [n for n in names if column_key(n) in keep]
    )
    del cells
    pa.default_memory_pool().release_unused()  # the text was several times the size of the numbers
    table = pa.table({name: _plain_text(column) for name, column in typed.items()}).to_pandas()
    if labels:
        table.attrs["labels"] = {name: label or "" for name, label in labels.items()}
    numeric = [name for name, column in typed.items() if column.type != pa.string()]
    if not require and looks_like_data([n for n in numeric if not n.startswith("unnamed_")]):
        raise ChromindError("the first row holds numbers, not names. Add a row of column names.")
    return table.iloc[:-1] if _ends_in_totals(table) else table


def _text_cells(
    path: Path, require: Collection[str], wanted: Callable[[str], bool], sheets: SheetChoice
) -> pa.Table:
    if path.suffix.lower() in _WORKBOOKS:
        return workbook_columns(_read_bytes(path), require, wanted, sheets)
    data = decode_text(_read_bytes(path), path).encode()
    if not data or data.isspace():
        raise ChromindError("the file is empty.")
    return delimited_columns(data, require, wanted)


def _read_bytes(path: Path) -> bytes:
    too_large = ChromindError(f"the table is over {MAX_BYTES // 2**30} GiB. Split it.")
    if path.stat().st_size > MAX_BYTES:
        raise too_large
    if path.suffix.lower() != ".gz":
        return path.read_bytes()
    with gzip.open(path) as stream:
        data = stream.read(MAX_BYTES + 1)
    if len(data) > MAX_BYTES:
        raise too_large
    return data


def _tidied(cells: pa.Table) -> pa.Table:
    """Trimmed cells, null where blank, without empty rows, spare columns or repeated headers."""
    columns: dict[str, pa.ChunkedArray] = {}
    blank, is_header = True, cells.num_columns > 1
    for position, (heading, raw) in enumerate(zip(cells.column_names, cells.columns, strict=True)):
        column = pc.utf8_trim_whitespace(raw)
        empty = pc.equal(column, "")
        if not heading.strip() and pc.all(empty, min_count=0).as_py():
            continue
        name = re.sub(*_UNESCAPE, heading.strip()) or f"unnamed_{position + 1}"
        if name in columns:
            raise ChromindError(f"two columns are named {name!r}. Rename one.")
        blank = pc.and_(blank, empty)
        is_header = pc.and_(is_header, pc.equal(column, heading.strip()))
        columns[name] = pc.if_else(empty, None, column) if pc.any(empty).as_py() else column
    spare = pc.or_(blank, is_header)
    table = pa.table(columns)
    return table.filter(pc.invert(spare)) if columns and pc.sum(spare).as_py() else table


def _plain_text(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Unescaped, and with accents composed, so that a name from macOS equals one that was typed."""
    if column.type != pa.string():
        return column
    return pc.utf8_normalize(pc.replace_substring_regex(column, *_UNESCAPE), "NFC")


def _ends_in_totals(table: pd.DataFrame) -> bool:
    """Whether the last row is labelled as a summary, and holds the sums or means of the rest."""
    if len(table) < 3 or not any(_SUMMARY.fullmatch(str(cell)) for cell in table.iloc[-1, :3]):
        return False
    numbers = table.select_dtypes("number")
    last, above = numbers.iloc[-1], numbers.iloc[:-1]
    return any(
        ((last - summary).abs() <= 0.005 * summary.abs())[last.notna()].mean() > 0.5
        for summary in (above.sum(), above.mean())
    )
