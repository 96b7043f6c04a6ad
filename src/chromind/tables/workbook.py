"""Taking columns of text from the right sheets of a workbook."""

import io
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

import pyarrow as pa
from python_calamine import (
    CalamineError,
    CalamineWorkbook,
    MergedCellsNotSupported,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from chromind.errors import ChromindError, abridged, unknown
from chromind.io.keys import as_typed, column_key, level_key
from chromind.tables.layout import ROWS_INSPECTED, find_header

Rows = list[list[str]]


@dataclass
class SheetChoice:
    """The sheets that were asked for, and the visible ones in the workbooks read so far."""

    asked: Sequence[str]
    seen: list[str] = field(default_factory=list)

    def among(self, names: Sequence[str]) -> list[str]:
        """Which of a workbook's sheets were asked for."""
        self.seen += names
        return [name for name in names if level_key(name) in map(level_key, self.asked)]

    def check_all_found(self) -> None:
        """Refuse a name that no workbook had."""
        if self.asked and not self.seen:
            raise ChromindError("`sheet=` is for workbooks, and no workbook was given.")
        for name in self.asked:
            if name != "*" and level_key(name) not in map(level_key, self.seen):
                raise unknown("visible sheet", name, self.seen)


def workbook_columns(
    data: bytes, expected: Collection[str], wanted: Callable[[str], bool], choice: SheetChoice
) -> pa.Table:
    """The wanted columns of the chosen sheets, or of the only one that could hold the data."""
    if choice.asked:  # stacking adds this column
        expected = [name for name in expected if column_key(name) != "sheet"]
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        visible = [
            sheet.name
            for sheet in book.sheets_metadata
            if sheet.visible == SheetVisibleEnum.Visible and sheet.typ == SheetTypeEnum.WorkSheet
        ]
        named = choice.among(visible)
        sheets = {name: _rows(book, name, expected) for name in named or visible}
    except CalamineError as error:
        raise ValueError(error) from error
    sheets = {name: rows for name, rows in sheets.items() if rows}
    if not sheets:
        raise ChromindError("no visible sheet has anything in it.")
    if not named:
        fit = _serviceable(sheets, expected)
        sheets = _with_look_alikes(fit, sheets) if "*" in choice.asked else fit
    if len(sheets) > 1 and not named and "*" not in choice.asked:
        raise ChromindError(
            f"the sheets {abridged(map(repr, sheets), 10)} could each be the table. Choose one, as "
            f"in `sheet={next(iter(sheets))!r}`, or stack them with `sheet='*'`."
        )
    tables = {name: _columns(rows, wanted) for name, rows in sheets.items()}
    return _stacked(tables) if len(tables) > 1 else next(iter(tables.values()))


def _rows(book: CalamineWorkbook, name: str, expected: Collection[str]) -> Rows:
    """A sheet's cells as text, from its header down."""
    sheet = book.get_sheet_by_name(name, load_merged_cells=False).to_python()
    rows = [[cell if isinstance(cell, str) else as_typed(cell) for cell in row] for row in sheet]
    header = find_header(rows[:ROWS_INSPECTED], expected)
    if not all(map(all, rows[header:])):  # looking for merged cells reads the sheet again
        _fill_merged(rows, book, name, header)
    return rows[header:]


def _fill_merged(rows: Rows, book: CalamineWorkbook, name: str, header: int) -> None:
    """A cell that is merged over several rows, such as a person's name, belongs to each."""
    with suppress(MergedCellsNotSupported):  # in ods
        sheet = book.get_sheet_by_name(name, load_merged_cells=True)
        top, left = sheet.start or (0, 0)
        for (first, column), (last, end) in sheet.merged_cell_ranges:
            if first - top > header and column == end and 0 <= column - left < len(rows[0]):
                for row in rows[first - top + 1 : last - top + 1]:
                    row[column - left] = rows[first - top][column - left]


def _serviceable(sheets: dict[str, Rows], expected: Collection[str]) -> dict[str, Rows]:
    """The sheets with the expected columns, or else with a table. A cover or notes have neither."""
    keys = set(map(column_key, expected))
    tables = {name: rows for name, rows in sheets.items() if len(rows) > 1}
    if keys:
        fit = {name: rows for name, rows in tables.items() if keys <= set(map(column_key, rows[0]))}
        # With none, the nearest sheet gives the best message about the missing column.
        nearest = max(sheets, key=lambda name: len(keys & set(map(column_key, sheets[name][0]))))
        return fit or {nearest: sheets[nearest]}
    wide = {name: rows for name, rows in tables.items() if len(rows[0]) > 1}
    return wide or tables or sheets


def _with_look_alikes(fit: dict[str, Rows], sheets: dict[str, Rows]) -> dict[str, Rows]:
    """Also the sheets with most of these columns, lest a mistyped heading lose a participant."""
    keys = {column_key(heading) for rows in fit.values() for heading in rows[0] if heading.strip()}
    return {
        name: rows
        for name, rows in sheets.items()
        if name in fit
        or (len(rows) > 1 and 2 * len(keys & set(map(column_key, rows[0]))) >= max(len(keys), 3))
    }


def _columns(rows: Rows, wanted: Callable[[str], bool]) -> pa.Table:
    columns = [column for column in zip(*rows, strict=True) if wanted(column[0].strip())]
    cells = [pa.array(column[1:], pa.string()) for column in columns]
    return pa.table(cells, [column[0] for column in columns])


def _stacked(tables: dict[str, pa.Table]) -> pa.Table:
    """The sheets one below another, with each row's sheet in a new column."""
    spelling: dict[str, str] = {}
    parts: list[pa.Table] = []
    for name, table in tables.items():
        table = table.select([i for i, heading in enumerate(table.column_names) if heading.strip()])
        headings = [spelling.setdefault(column_key(each), each) for each in table.column_names]
        if parts and set(headings) != set(parts[0].column_names[:-1]):
            odd = set(headings) ^ set(parts[0].column_names[:-1])
            raise ChromindError(
                f"sheet {name!r} cannot be stacked, as only some sheets have the columns "
                f"{abridged(sorted(odd))}. Give `sheet=` for each one that belongs."
            )
        filled = [any(row) for row in zip(*table.to_pydict().values(), strict=True)]
        label = pa.array([name if is_filled else "" for is_filled in filled], pa.string())
        parts.append(table.rename_columns(headings).append_column("sheet", label))
    return pa.concat_tables(parts, promote_options="default")
