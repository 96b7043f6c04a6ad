"""Splitting delimited text into columns of text."""

import csv
import io
import re
from collections.abc import Callable, Collection
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.csv

from chromind.errors import ChromindError
from chromind.tables.layout import ROWS_INSPECTED, find_header, find_separator, split_rows

_HEAD_BYTES = 2**23
# Markdown's line under the header, and the fences round a table that was copied from a page.
_MARKDOWN = re.compile(rb"(?m)^(?=.*\|)[ |:]*--[-+ |:]*(?=\r?$)|^```\w*(?=\r?$)")


def delimited_columns(
    data: bytes, expected: Collection[str], wanted: Callable[[str], bool]
) -> tuple[pa.Table, str]:
    """The wanted columns of UTF-8 text, from below its header, and the separator between them."""
    if _MARKDOWN.search(data, endpos=2**12):
        data = _MARKDOWN.sub(b"", data)
    hint = re.match(rb'"?sep=(.)"?\s*?[\r\n]', data, re.IGNORECASE)  # as Excel reads it
    head = data[hint.end() if hint else 0 : _HEAD_BYTES].decode(errors="ignore")
    separator = hint[1].decode() if hint else find_separator(head[: 2**20])
    top = list(islice(split_rows(head, separator), ROWS_INSPECTED))
    rows_above = find_header(top, expected) + 1
    header = top[rows_above - 1]

    lines = io.StringIO(head, newline="")
    above = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    list(islice(above, rows_above))
    start = (hint.end() if hint else 0) + len(head[: lines.tell()].encode())
    if f'{separator} "'.encode() in data:  # typed by hand; Arrow would keep these quotes
        data = re.sub(
            re.escape(separator.encode()) + rb' +"(?!")', f'{separator}"'.encode(), data[start:]
        )
        start = 0

    kept = [index for index, name in enumerate(header) if wanted(name.strip())]
    body = _parse(pa.py_buffer(data)[start:], separator, len(header), kept, rows_above)
    if kept and (quotes := data.count(b'"', start)):
        breaks = max(data.count(end, start, -2) for end in b"\r\n")  # but not the last row's
        if quotes % 2 or breaks >= len(body):
            _refuse_open_quote(data[start:].decode(), separator, rows_above)
    return body.rename_columns([header[index] for index in kept]), separator


def _refuse_open_quote(body: str, separator: str, above: int) -> None:
    """Arrow lets a cell that merely starts with a quotation mark swallow the rows below it."""
    rows, line = csv.reader(io.StringIO(body, newline=""), delimiter=separator, strict=True), 0
    try:
        for _ in rows:
            line = rows.line_num
    except csv.Error as error:
        raise ChromindError(
            f"a quotation mark in line {above + line + 1} is never closed at the end of its cell, "
            "so rows may run together. Close it or remove it."
        ) from error


def _parse(body: pa.Buffer, separator: str, width: int, kept: list[int], above: int) -> pa.Table:
    names = [str(index) for index in kept]
    schema = pa.schema(dict.fromkeys(names, pa.string()))
    if not body.size or not kept:
        return schema.empty_table()
    uneven: dict[int, str] = {}

    def set_aside(row: pyarrow.csv.InvalidRow) -> str:
        uneven[row.number] = row.text
        return "skip"

    table = pyarrow.csv.read_csv(
        pa.BufferReader(body),
        pyarrow.csv.ReadOptions(
            column_names=[str(index) for index in range(width)], block_size=2**23, use_threads=False
        ),
        pyarrow.csv.ParseOptions(
            delimiter=separator,
            newlines_in_values=True,
            ignore_empty_lines=False,
            invalid_row_handler=set_aside,
        ),
        pyarrow.csv.ConvertOptions(column_types=schema, include_columns=names),
    )
    if not uneven:
        return table
    rows = [_padded(text, separator, width, above + number) for number, text in uneven.items()]
    padded = pa.table([[row[index] for row in rows] for index in kept], schema=schema)
    # Put each row that was set aside back where it stood.
    places = np.fromiter(uneven, int) - 1 - np.arange(len(rows))
    order = np.insert(np.arange(len(table)), places, len(table) + np.arange(len(rows)))
    return pa.concat_tables([table, padded]).take(order)


def _padded(text: str, separator: str, width: int, number: int) -> list[str]:
    cells = next(split_rows(text, separator), [])
    if any(cell.strip() for cell in cells[width:]):
        raise ChromindError(
            f"row {number} has {len(cells)} cells, but the header has {width}. "
            "Name every column, and put quotes round cells that contain the separator."
        )
    return cells + [""] * (width - len(cells))
