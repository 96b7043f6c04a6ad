"""Taking columns of text from a spreadsheet workbook."""

import io
from collections.abc import Callable, Collection, Sequence

import pyarrow as pa
from python_calamine import CalamineError, CalamineWorkbook

from chromind.errors import ChromindError
from chromind.io.keys import column_key
from chromind.tables.layout import ROWS_INSPECTED, find_header


def workbook_columns(
    data: bytes, expected: Collection[str], wanted: Callable[[str], bool]
) -> pa.Table:
    """The wanted columns of the sheet that holds the data, from below its header.

    A cover or notes may come first, so that is the largest sheet with the expected columns.
    """
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        sheets = [
            book.get_sheet_by_name(name, load_merged_cells=False).to_python()
            for name in book.sheet_names
        ]
    except CalamineError as error:
        raise ValueError(error) from error

    def merit(sheet: Sequence[Sequence[object]]) -> tuple[bool, int]:
        names = {column_key(cell) for row in sheet[:ROWS_INSPECTED] for cell in row}
        return names.issuperset(map(column_key, expected)), sum(map(len, sheet))

    rows = [[_text(cell) for cell in row] for row in max(sheets, key=merit)]
    if not rows:
        raise ChromindError("the workbook is empty.")
    start = find_header(rows[:ROWS_INSPECTED], expected)
    columns = [column for column in zip(*rows[start:], strict=True) if wanted(column[0].strip())]
    cells = [pa.array(column[1:], pa.string()) for column in columns]
    return pa.table(cells, [column[0] for column in columns])


def _text(cell: object) -> str:
    return str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell)
