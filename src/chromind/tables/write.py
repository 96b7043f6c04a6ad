"""The one table writer."""

from __future__ import annotations

import dataclasses
import io
import json
import math
import os
import re
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from chromind.errors import ChromindError
from chromind.io.files import PathLike, atomic_path, check_writable
from chromind.options import checked

if TYPE_CHECKING:
    import pandas as pd

FORMULA_START = r"'*[=+\-@\t\r]"

_FORMATS = (".csv", ".tsv", ".xlsx", ".parquet", ".json")
_XLSX_ROWS, _XLSX_COLUMNS, _XLSX_LETTERS = 1_048_575, 16_384, 32_767


@checked
def check_table_path(path: PathLike) -> None:
    """Refuse a path that `write_table` could not write, before the work is done.

    Parameters
    ----------
    path
        Where the table will go.
    """
    if Path(path).suffix.lower() not in _FORMATS:
        raise ChromindError(f"{path}: a table's name must end in one of {', '.join(_FORMATS)}.")
    check_writable(path)


@checked
def write_table(table: pd.DataFrame, path: PathLike) -> None:
    """Write a table in the format of the path's extension, whole or not at all.

    Text stays text: in CSV and TSV, a cell that a spreadsheet would run as a formula is led by
    an apostrophe, which `read_table` takes off again.

    Parameters
    ----------
    table
        A frame. Its index is written only if it has a name, as after `groupby`.
    path
        A name that ends in csv, tsv, xlsx, parquet or json.
    """
    check_table_path(path)
    if named := [name for name in table.index.names if name is not None and name not in table]:
        table = table.reset_index(named)
    if (twice := table.columns.duplicated()).any():
        raise ChromindError(f"{path}: two columns are named {table.columns[twice][0]!r}.")
    suffix = Path(path).suffix.lower()
    if suffix == ".xlsx" and (len(table) > _XLSX_ROWS or table.shape[1] > _XLSX_COLUMNS):
        raise ChromindError(f"{path}: the table is too large for a workbook. Use csv or parquet.")
    with atomic_path(path) as scratch:
        if suffix == ".parquet":
            _write_parquet(table, scratch)
        elif suffix == ".json":
            scratch.write_text(json.dumps(plain_data(table), ensure_ascii=False), encoding="utf-8")
        elif suffix == ".xlsx":
            _write_workbook(table, scratch)
        else:
            _write_text(table, scratch, "," if suffix == ".csv" else "\t")


def _write_text(table: pd.DataFrame, path: Path, separator: str) -> None:
    import numpy as np

    # Importing colour-science turns on NumPy's old printing, which keeps only 12 digits.
    with np.printoptions(legacy=False):
        _escaped(table).to_csv(path, sep=separator, index=False, lineterminator="\n")


def _write_parquet(table: pd.DataFrame, path: Path) -> None:
    import pyarrow as pa

    table = table.copy(deep=False)
    for name in table.columns[table.dtypes == "object"]:
        try:
            pa.array(table[name], from_pandas=True)
        except pa.ArrowException:  # a column has one type, so numbers among words become text
            table[name] = table[name].astype("str")
    table.to_parquet(path, index=False)


def _write_workbook(table: pd.DataFrame, path: Path) -> None:
    import xlsxwriter

    cut = []
    packed = io.BytesIO()  # XlsxWriter cannot close an archive on a full disk
    with tempfile.TemporaryDirectory() as folder:
        book = xlsxwriter.Workbook(packed, {"constant_memory": True, "tmpdir": folder})
        sheet = book.add_worksheet()
        sheet.add_write_handler(str, type(sheet).write_string)  # never a formula or a link
        for nested in (list, dict):
            sheet.add_write_handler(nested, _write_as_json)
        sheet.freeze_panes(1, 0)
        sheet.write_row(0, 0, map(str, table.columns), book.add_format({"bold": True}))
        for number, row in enumerate(table.itertuples(index=False, name=None), 1):
            if sheet.write_row(number, 0, plain_data(row)):  # it gives up on the rest of the row
                cut.append(number)
        try:
            book.close()
        except xlsxwriter.exceptions.FileCreateError as error:
            raise error.args[0] from None
    if cut:
        raise ChromindError(
            f"Row {cut[0]} has a cell of over {_XLSX_LETTERS:,} characters, which a workbook "
            "cannot hold. Use csv or parquet."
        )
    path.write_bytes(packed.getbuffer())


def _write_as_json(sheet: Any, row: int, column: int, cell: object, *_: object) -> int:
    return int(sheet.write_string(row, column, json.dumps(cell, ensure_ascii=False)))


def _escaped(table: pd.DataFrame) -> pd.DataFrame:
    risky = re.compile(rf"(?![-+]?[\d.]+(e[-+]?\d+)?$){FORMULA_START}")

    def escape(cell: object) -> object:
        return f"'{cell}" if isinstance(cell, str) and risky.match(cell) else cell

    safe = table.copy(deep=False)
    for name in table.select_dtypes(exclude=["number", "bool", "datetime"]).columns:
        if any(escape(cell) is not cell for cell in table[name].drop_duplicates().tolist()):
            safe[name] = table[name].map(escape)
    return safe.rename(columns=escape)


def plain_data(value: Any) -> Any:
    """A result as JSON's own types: frames become records, and missing numbers None.

    Parameters
    ----------
    value
        Frames, arrays, dataclasses and paths, nested in any way.

    Returns
    -------
    object
        Dicts, lists, text, numbers and None.
    """
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else None
    if isinstance(value, Mapping):
        return {str(key): plain_data(item) for key, item in value.items()}
    if isinstance(value, list | tuple | set | frozenset):
        return [plain_data(item) for item in value]
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if dataclasses.is_dataclass(value):
        return {f.name: plain_data(getattr(value, f.name)) for f in dataclasses.fields(value)}
    # By duck type, so that a command that needs no table does not wait for pandas.
    if hasattr(value, "columns"):
        return plain_data(value.to_dict("records"))
    if hasattr(value, "tolist"):
        return plain_data(value.tolist())
    return None if str(value) in ("<NA>", "NaT") else str(value)
