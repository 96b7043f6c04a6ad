"""Turning columns of text into numbers, as spreadsheets in any country write them."""

import re
from collections.abc import Collection
from contextlib import suppress

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from chromind.errors import ChromindError
from chromind.io.keys import column_key, level_key
from chromind.tables.names import is_person, is_picture

# Only a column of numbers loses these: elsewhere "NA" is Namibia, or a colour term.
_SPREADSHEET_ERRORS = ["#n/a", "#div/0!", "#value!", "#num!", "#ref!", "#null!"]
_MISSING = pa.array(["na", "n/a", "nan", "-nan", "null", "-", "–", ".", "?", *_SPREADSHEET_ERRORS])
_GROUP_MARKS = "[ '’\xa0\u202f]"


def _number(decimal: str, group: str) -> str:
    grouped = rf"[1-9]\d{{0,2}}(({group}|{_GROUP_MARKS})\d{{2,3}})*({group}|{_GROUP_MARKS})\d{{3}}"
    digits = rf"(\d+|{grouped})({decimal}\d*)?|{decimal}\d+"
    return rf"^[-+]?(({digits})([eE][-+]?\d+)?|(?i:inf(inity)?))$"


_PATTERNS = {".": _number(r"\.", ","), ",": _number(",", r"\.")}
_IDENTIFIER = r"^(0\d+|\d{16,})$"  # 007, or more digits than a float can hold


def typed_columns(
    columns: dict[str, pa.ChunkedArray], text: Collection[str], separator: str = ""
) -> dict[str, pa.ChunkedArray]:
    """Each column as numbers where all its cells are numbers, and otherwise as it is.

    A value such as 1,234 takes its meaning from the other numbers in its column, or failing
    that in the table, but never against the file's separator.
    """
    cells = {name: _without_missing(column) for name, column in columns.items() if name not in text}
    marks = {name: _possible_decimal_marks(column, separator) for name, column in cells.items()}
    only = list(marks.values())
    if (separator == "," and any("." in marks[n] and _has(cells[n], ".") for n in marks)) or (
        separator != ";" and only.count(".") >= only.count(",")
    ):
        # Beside decimal points a cell such as "1,2" is a list, unless semicolons part the cells.
        marks = {name: possible for name, possible in marks.items() if possible != ","}
    evidence = {mark for possible in marks.values() if len(possible) == 1 for mark in possible}
    typed = dict(columns)
    for name, possible in marks.items():
        if possible:
            mark = (
                possible[0]
                if len(possible) == 1
                else _settle(name, cells[name], evidence, separator)
            )
            numbers = _to_numbers(cells[name], mark)
            if not ((is_person(name) or is_picture(name)) and _merges(cells[name], numbers)):
                typed[name] = numbers
    return typed


def _merges(cells: pa.ChunkedArray, numbers: pa.ChunkedArray) -> bool:
    """Whether different names are the same as numbers, as items 1.1 and 1.10 are."""
    if numbers.type != pa.float64():
        return False
    names = cells.filter(numbers.is_valid()).unique().to_pylist()
    return bool(len(set(map(level_key, names))) > pc.count_distinct(numbers).as_py())


def has_decimal_points(
    cells: dict[str, pa.ChunkedArray], typed: dict[str, pa.ChunkedArray]
) -> bool:
    """Whether some column of numbers was written with points alone."""
    numbers = [cells[name] for name in cells if typed[name].type == pa.float64()]
    return any(_has(each, ".") and not _has(each, ",") for each in numbers)


def _without_missing(column: pa.ChunkedArray) -> pa.ChunkedArray:
    # Python writes None for no value. A person types none for a level, as in noise of none, 5, 10.
    missing = pc.or_(pc.is_in(pc.ascii_lower(column), _MISSING), pc.equal(column, "None"))
    if pc.any(missing).as_py():
        column = pc.if_else(missing, None, column)
    if _has(column, "\uff10".encode()[:2]):  # full-width digits, from an East Asian keyboard
        column = pc.utf8_normalize(column, "NFKC")
    return pc.replace_substring(column, "−", "-") if _has(column, "−") else column


def _has(column: pa.ChunkedArray, character: str | bytes) -> bool:
    """A quick look through the raw bytes; it may say yes for a cell that has been blanked."""
    data = (chunk.buffers()[2] for chunk in column.chunks)
    sought = character.encode() if isinstance(character, str) else character
    return any(sought in part.to_pybytes() for part in data if part)


def _cast(column: pa.ChunkedArray, kind: pa.DataType) -> pa.ChunkedArray | None:
    try:
        return column.cast(kind)
    except pa.ArrowInvalid:
        return None


def _could_use(column: pa.ChunkedArray, mark: str) -> bool:
    """Whether every cell is a number with this decimal mark. The cheap tests come first."""
    pattern = _PATTERNS[mark]
    if not all(re.match(pattern, cell) for cell in column[:8].to_pylist() if cell):
        return False
    if _cast(column, pa.float64()) is not None and (mark == "." or not _has(column, ".")):
        return True
    return bool(pc.all(pc.match_substring_regex(column, pattern), min_count=0).as_py())


def _possible_decimal_marks(column: pa.ChunkedArray, separator: str) -> str:
    marks = "".join(mark for mark in _PATTERNS if _could_use(column, mark))
    if len(marks) == 2 and _any_match(column, _IDENTIFIER):
        return ""
    if marks == separator == "," and _any_match(column, r"^[^,.]*\.[^,.]*$"):
        return ""  # 1.234 among cells such as 1,5: the column mixes two decimal marks
    return marks


def _settle(name: str, column: pa.ChunkedArray, evidence: set[str], separator: str) -> str:
    """The decimal mark of a column that holds only values like 12, 1,234 or 1.234."""
    marked = column.filter(pc.or_(*(pc.match_substring(column, mark) for mark in _PATTERNS)))
    if not len(marked):
        return "."
    example = marked[0].as_py()
    if "," in example:
        # Commas between cells go with decimal points, and semicolons with decimal commas.
        if len(evidence) == 1 and evidence != {{",": ",", ";": "."}.get(separator)}:
            return next(iter(evidence))
    elif separator == ",":
        return "."
    elif not _any_match(column, r"^[-+]?\d{3}$"):
        if "," not in evidence:
            return "."
    elif len(evidence) == 1:  # beside 987, 1.234 may well be a number of thousands
        return next(iter(evidence))
    raise ChromindError(
        f"in column {name!r}, {example!r} could be a fraction or a number of thousands. "
        "Save the table as xlsx, or with commas between cells and no commas in numbers."
    )


def _any_match(column: pa.ChunkedArray, pattern: str) -> bool:
    return bool(pc.any(pc.match_substring_regex(column, pattern)).as_py())


def _to_numbers(column: pa.ChunkedArray, decimal_mark: str) -> pa.ChunkedArray:
    for mark in ("." if decimal_mark == "," else ",", *" '’\xa0\u202f+"):
        if _has(column, mark):
            column = pc.replace_substring(column, mark, "")
    if decimal_mark == ",":
        column = pc.replace_substring(column, ",", ".")
    may_be_whole = column.null_count < len(column) and not _has(column, ".")
    whole = _cast(column, pa.int64()) if may_be_whole else None
    return column.cast(pa.float64()) if whole is None else whole


def retyped(table: pd.DataFrame, text: Collection[str]) -> pd.DataFrame:
    """The table with numbers in the columns of text that have lost all their other cells."""
    table, spared = table.copy(deep=False), set(map(column_key, text))
    for name in table:
        cells = table[name]
        if column_key(name) not in spared and cells.dtype in (object, "str"):
            with suppress(ChromindError):  # 1,234 stays text, and is named if it is analysed
                written = pa.chunked_array([_as_text(cells)])
                column = typed_columns({name: written}, ())[name]
                is_list = table.attrs.get("decimal_points") and not _could_use(
                    _without_missing(written), "."
                )
                if column.type != pa.string() and not is_list:
                    table[name] = column.to_numpy()
    return table


def _as_text(cells: pd.Series) -> pa.Array:
    return pa.array(cells.astype("str").to_numpy(object, na_value=None), pa.string())
