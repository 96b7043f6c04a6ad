"""Reading a table from a file, whose content tells its format whatever its name says."""

import gzip
import io
import json
import re
from collections.abc import Callable, Collection
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from chromind.errors import ChromindError
from chromind.io.files import decode_text
from chromind.io.keys import column_key
from chromind.tables.cells import has_decimal_points, typed_columns
from chromind.tables.delimited import delimited_columns
from chromind.tables.labels import Labels, spss_table
from chromind.tables.layout import are_units, is_footnote, looks_like_data
from chromind.tables.selection import Condition
from chromind.tables.summaries import summary_rows
from chromind.tables.workbook import SheetChoice, workbook_columns
from chromind.tables.write import FORMULA_START

MAX_BYTES = 2 * 2**30

_WORKBOOK = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_START = rb"(?i)(?:\xef\xbb\xbf)?\s*"
_JSON = re.compile(_START + rb'(\[\s*[{\]]|\{\s*")')
_MARKUP = re.compile(_START + rb"<(!doctype|html|table|\?xml)")
# Takes off the apostrophe with which `write_table` keeps text from being run as a formula.
_UNESCAPE = (f"^'({FORMULA_START})", r"\1")


def read_file(
    path: Path,
    require: Collection[str],
    text: Collection[str],
    wanted: Callable[[str], bool],
    sheets: SheetChoice,
    where: Collection[Condition],
) -> pd.DataFrame:
    """The table in a file. `where` is not applied: it only settles rows that may be summaries."""
    data = _read_bytes(path)
    if data.startswith(_WORKBOOK):
        # A workbook's numbers are rendered with decimal points, as in a file with commas.
        cells, separator = workbook_columns(data, require, wanted, sheets), ","
    elif (table := _typed_format(data)) is not None:
        return table[[name for name in table.columns if wanted(str(name))]]
    else:
        data = decode_text(data, path).replace("\N{BOM}", "").encode()  # joined files have several
        if not data or data.isspace():
            raise ChromindError("the file is empty.")
        cells, separator = delimited_columns(data, require, wanted)
        cells = _unescaped(cells) if b"'" in data else cells
    del data
    cells, labels = _without_remarks(_tidied(cells)), None
    if cells.num_rows > 1 and '"ImportId"' in str(cells[0][1]):  # Qualtrics has three headers
        labels, cells = cells.slice(0, 1).to_pylist()[0], cells.slice(2)
    table = _typed(cells, text, separator)
    if (summaries := summary_rows(table, where)).any():
        table = _typed(cells.filter(pa.array(~summaries)), text, separator)
    del cells
    pa.default_memory_pool().release_unused()  # the text was several times the size of the numbers
    if labels:
        table.attrs["labels"] = Labels({name: label or "" for name, label in labels.items()})
    numeric = [name for name in table.select_dtypes("number") if not name.startswith("unnamed_")]
    if not require and looks_like_data(numeric):
        raise ChromindError("the first row holds numbers, not names. Add a row of column names.")
    return table


def _read_bytes(path: Path) -> bytes:
    too_large = ChromindError(f"the table is over {MAX_BYTES // 2**30} GiB. Split it.")
    if path.stat().st_size > MAX_BYTES:
        raise too_large
    data = path.read_bytes()
    if data.startswith(b"\x1f\x8b"):
        data = gzip.GzipFile(fileobj=io.BytesIO(data)).read(MAX_BYTES + 1)
    if len(data) > MAX_BYTES:
        raise too_large
    return data


def _typed_format(data: bytes) -> pd.DataFrame | None:
    """The table, if its format tells numbers from text: SPSS, Parquet or JSON."""
    if data.startswith((b"$FL2", b"$FL3")):
        return spss_table(data)
    if data.startswith(b"PAR1") and b"\0" in data:
        table = pd.read_parquet(io.BytesIO(data))
    elif _JSON.match(data):
        table = pd.DataFrame(json.loads(data)).replace("", None)
    elif _MARKUP.match(data):
        raise ChromindError("this is a web page or XML. Open it and save the table as xlsx or csv.")
    else:
        return None
    return table.reset_index(drop=table.index.names == [None])


def _unescaped(cells: pa.Table) -> pa.Table:
    columns = [pc.replace_substring_regex(column, *_UNESCAPE) for column in cells.columns]
    return pa.table(columns, [re.sub(*_UNESCAPE, name) for name in cells.column_names])


def _tidied(cells: pa.Table) -> pa.Table:
    """Trimmed cells, null where blank, without empty rows, spare columns or repeated headers."""
    columns: dict[str, pa.ChunkedArray] = {}
    blank, is_header = True, cells.num_columns > 1
    for position, (heading, raw) in enumerate(zip(cells.column_names, cells.columns, strict=True)):
        column = pc.utf8_trim_whitespace(raw)
        empty = pc.equal(column, "")
        if not heading.strip() and pc.all(empty, min_count=0).as_py():
            continue
        name = heading.strip() or f"unnamed_{position + 1}"
        if name in columns:
            raise ChromindError(f"two columns are named {name!r}. Rename one.")
        blank = pc.and_(blank, empty)
        is_header = pc.and_(is_header, pc.equal(column, heading.strip()))
        columns[name] = pc.if_else(empty, None, column) if pc.any(empty).as_py() else column
    spare = pc.or_(blank, is_header)
    table = pa.table(columns)
    return table.filter(pc.invert(spare)) if columns and pc.sum(spare).as_py() else table


def _without_remarks(cells: pa.Table) -> pa.Table:
    """Without a row of units under the header, and without footnotes."""

    def row(index: int) -> list[str | None]:
        return [column[index].as_py() for column in cells.columns]

    if cells.num_rows > 1 and are_units(row(0), row(1)):
        cells = cells.slice(1)
    while cells.num_rows > 1 and is_footnote(row(-1)):
        cells = cells.slice(0, cells.num_rows - 1)
    return cells


def _typed(cells: pa.Table, text: Collection[str], separator: str) -> pd.DataFrame:
    keys, columns = (
        set(map(column_key, text)),
        dict(zip(cells.column_names, cells.columns, strict=True)),
    )
    typed = typed_columns(
        columns, {name for name in columns if column_key(name) in keys}, separator
    )
    for name, column in typed.items():
        if column.type == pa.string():  # so that a name from macOS equals one that was typed
            typed[name] = pc.utf8_normalize(column, "NFC")
    table = pa.table(typed).to_pandas()
    if separator == "," and has_decimal_points(columns, typed):
        table.attrs["decimal_points"] = True  # for `retyped`
    return table
