"""The one table reader."""

import csv
import gzip
import io
import json
import os
import zipfile
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from itertools import islice, zip_longest
from pathlib import Path
from typing import TypeAlias

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from chromind.errors import ChromindError
from chromind.files import decode_text
from chromind.tables.cells import typed_columns
from chromind.tables.columns import find_column, loose_name
from chromind.tables.layout import ROWS_INSPECTED, find_header, find_separator, split_rows
from chromind.tables.write import FORMULA_START

TableSource: TypeAlias = str | os.PathLike[str] | pd.DataFrame

MAX_BYTES = 2 * 2**30

_WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
_Grid = tuple[Sequence[str], list[pa.ChunkedArray]]  # the header, and the columns below it


def read_table(
    source: TableSource, *, require: Collection[str] = (), text: Collection[str] = ()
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
    """
    if isinstance(source, pd.DataFrame):
        return _with_required(source, require)
    try:
        table = _read(Path(source), require, text)
        if table.empty:
            raise ChromindError("the table has no rows.")
        return _with_required(table, require)
    except ChromindError as error:
        raise ChromindError(f"{source}: {str(error).removeprefix(f'{source}: ')}") from error
    except (OSError, EOFError, ValueError, csv.Error, zipfile.BadZipFile) as error:
        cause = getattr(error, "strerror", None) or f"it cannot be read as a table ({error})"
        raise ChromindError(f"{source}: {cause}.") from error


def _with_required(table: pd.DataFrame, require: Collection[str]) -> pd.DataFrame:
    return table.rename(columns={find_column(table.columns, name): name for name in require})


def _read(path: Path, require: Collection[str], text: Collection[str]) -> pd.DataFrame:
    suffix = path.suffix.lower()
    data = _read_bytes(path)
    if suffix == ".parquet":
        table = pd.read_parquet(io.BytesIO(data))
        return table.reset_index(drop=table.index.names == [None])
    if suffix == ".json":
        return pd.DataFrame(json.loads(data))
    if suffix in _WORKBOOKS:
        header, columns = _workbook_grid(data, require)
    else:
        header, columns = _text_grid(decode_text(data, path), require)
    cells = _named_columns(header, columns)
    keep = {loose_name(name) for name in text}
    typed = typed_columns(cells, [name for name in cells if loose_name(name) in keep])
    return pa.table({name: _unescaped(column) for name, column in typed.items()}).to_pandas()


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


def _workbook_grid(data: bytes, require: Collection[str]) -> _Grid:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        sheets = [book.get_sheet_by_name(name).to_python() for name in book.sheet_names]
    except CalamineError as error:
        raise ValueError(error) from error
    # A cover sheet or notes may come first, so take the sheet with the columns, or the most cells.
    wanted = {loose_name(name) for name in require}

    def merit(sheet: Sequence[Sequence[object]]) -> tuple[bool, int]:
        names = {loose_name(cell) for row in sheet[:ROWS_INSPECTED] for cell in row}
        return wanted <= names, sum(map(len, sheet))

    rows = [[_cell_text(cell) for cell in row] for row in max(sheets, key=merit)]
    return _grid(rows, require)


def _cell_text(cell: object) -> str:
    if not isinstance(cell, float):
        return str(cell)
    return str(int(cell)) if cell.is_integer() else repr(cell)


def _text_grid(text: str, require: Collection[str]) -> _Grid:
    if text[:4].lower() == "sep=":  # Excel's hint
        separator, text = text[4], text[5:]
    else:
        separator = find_separator(text[: 2**20])
    top = list(islice(split_rows(text[: 2**22], separator), ROWS_INSPECTED))
    if len(top) == ROWS_INSPECTED and find_header(top, require) == 0:
        try:
            return top[0], _regular_columns(text, separator, len(top[0]))
        except pa.ArrowInvalid:
            pass  # rows of unequal length, which the slower reader can place or name
    return _grid(list(split_rows(text, separator)), require)


def _regular_columns(text: str, separator: str, width: int) -> list[pa.ChunkedArray]:
    names = [str(index) for index in range(width)]
    table = pyarrow.csv.read_csv(
        pa.BufferReader(text.encode()),
        pyarrow.csv.ReadOptions(column_names=names, block_size=2**24),
        pyarrow.csv.ParseOptions(delimiter=separator, newlines_in_values=True),
        pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
    )
    return table.slice(1).columns


def _grid(rows: list[list[str]], require: Collection[str]) -> _Grid:
    if not any(map(any, rows)):
        raise ChromindError("the file is empty.")
    start = find_header(rows[:ROWS_INSPECTED], require)
    header, body = rows[start], rows[start + 1 :]
    for number, row in enumerate(body, start + 2):
        if any(cell.strip() for cell in row[len(header) :]):
            raise ChromindError(
                f"row {number} has {len(row)} cells, but the header has {len(header)}. "
                "Name every column, and put quotes round cells that contain the separator."
            )
    columns = islice(zip_longest(header, *body, fillvalue=""), len(header))
    return header, [pa.chunked_array([column[1:]], pa.string()) for column in columns]


def _named_columns(
    header: Sequence[str], columns: Iterable[pa.ChunkedArray]
) -> dict[str, pa.ChunkedArray]:
    """Trimmed cells, null where blank, without empty rows, spare columns or repeated headers."""
    names, kept = [], []
    for position, (name, column) in enumerate(zip(header, columns, strict=True), 1):
        column = pc.utf8_trim_whitespace(column)
        column = pc.if_else(pc.equal(column, ""), None, column)
        if name.strip() or column.null_count < len(column):
            names.append(name.strip() or f"unnamed_{position}")
            kept.append(column)
    repeated = [name for name, count in Counter(names).items() if count > 1]
    if repeated:
        raise ChromindError(f"two columns are named {repeated[0]!r}. Rename one.")
    blank, is_header = True, len(names) > 1
    for name, column in zip(names, kept, strict=True):
        blank = pc.and_(blank, pc.is_null(column))
        is_header = pc.and_(is_header, pc.equal(column, name).fill_null(False))
    table = pa.table(kept, names).filter(pc.invert(pc.or_(blank, is_header)))
    return dict(zip(names, table.columns, strict=True))


def _unescaped(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Text without the apostrophe that keeps a spreadsheet from running it as a formula."""
    if column.type != pa.string():
        return column
    return pc.replace_substring_regex(column, f"^'({FORMULA_START})", r"\1")
