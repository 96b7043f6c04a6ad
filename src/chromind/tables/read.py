"""The one table reader."""

import csv
import gzip
import io
import json
import os
import re
import zlib
from collections.abc import Callable, Collection
from pathlib import Path
from typing import TypeAlias

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from chromind.errors import ChromindError
from chromind.io.files import decode_text
from chromind.io.keys import column_key
from chromind.tables.cells import typed_columns
from chromind.tables.columns import find_column
from chromind.tables.delimited import delimited_columns
from chromind.tables.layout import looks_like_data
from chromind.tables.workbook import workbook_columns
from chromind.tables.write import FORMULA_START

TableSource: TypeAlias = str | os.PathLike[str] | pd.DataFrame

MAX_BYTES = 2 * 2**30

_SUMMARY = re.compile(r"(grand )?totals?:?|sum(me|a)?:?|mean:?|average:?|gesamt|合计|合計", re.I)
_WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
# Takes off the apostrophe that keeps a spreadsheet from running text as a formula.
_UNESCAPE = (f"^'({FORMULA_START})", r"\1")


def read_table(
    source: TableSource,
    *,
    require: Collection[str] = (),
    text: Collection[str] = (),
    only: Callable[[str], bool] | None = None,
) -> pd.DataFrame:
    """Read a table as a person saved it: delimited text, a workbook, Parquet or JSON records.

    Any encoding, separator and decimal mark will do. Titles above the header, empty rows and
    spaces round cells are dropped. A column is numeric if all its cells are, except that
    identifiers such as `007` stay text.

    Parameters
    ----------
    source
        A path, or a frame, which only has its columns checked and renamed.
    require
        Columns that must be there, in any letter case. They come back spelt as given here.
    text
        Columns to leave as text if they are there, such as hex colours.
    only
        Says which columns to read, by name, so that a wide file takes less time and memory.
    """
    if isinstance(source, pd.DataFrame):
        return _with_required(source, require)
    try:
        table = _read(Path(source), require, text, only or (lambda name: True))
        if table.empty and len(table.columns):
            raise ChromindError("the table has no rows.")
        return _with_required(table, require)
    except ChromindError as error:
        raise ChromindError(f"{source}: {str(error).removeprefix(f'{source}: ')}") from error
    except (OSError, EOFError, ValueError, csv.Error, zlib.error) as error:
        cause = getattr(error, "strerror", None) or f"it cannot be read as a table ({error})"
        raise ChromindError(f"{source}: {cause}.") from error


def _with_required(table: pd.DataFrame, require: Collection[str]) -> pd.DataFrame:
    return table.rename(columns={find_column(table.columns, name): name for name in require})


def _read(
    path: Path, require: Collection[str], text: Collection[str], wanted: Callable[[str], bool]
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
    cells = _tidied(_text_cells(path, require, wanted))
    keep = {column_key(name) for name in text}
    names = cells.column_names
    typed = typed_columns(
        dict(zip(names, cells.columns, strict=True)), [n for n in names if column_key(n) in keep]
    )
    del cells
    pa.default_memory_pool().release_unused()  # the text was several times the size of the numbers
    table = pa.table({name: _plain_text(column) for name, column in typed.items()}).to_pandas()
    numeric = [name for name, column in typed.items() if column.type != pa.string()]
    if not require and looks_like_data([n for n in numeric if not n.startswith("unnamed_")]):
        raise ChromindError("the first row holds numbers, not names. Add a row of column names.")
    return table.iloc[:-1] if _ends_in_totals(table) else table


def _text_cells(path: Path, require: Collection[str], wanted: Callable[[str], bool]) -> pa.Table:
    if path.suffix.lower() in _WORKBOOKS:
        return workbook_columns(_read_bytes(path), require, wanted)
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
