"""Finding the table in a file: its separator, and its header below any title."""

import csv
import io
import re
from collections.abc import Collection, Iterator, Sequence
from itertools import pairwise

from chromind.io.keys import column_key

ROWS_INSPECTED = 100
_SEPARATORS = "\t;|,"  # a comma is last because it also turns up inside numbers and names
_UNIT = re.compile(
    r"[(\[][^\d()\[\]][^()\[\]]*[)\]]|[mµμnck]?[smgV]|m?sec|seconds|min|h|k?Hz|px|pixels|deg"
    r"|degrees|years|dB|cd/m[2²]|[-%°]"
)
_FOOTNOTE = re.compile(r"(?i)(notes?|sources?)[.:]\s|[*#†]+\s")

csv.field_size_limit(2**31 - 1)  # jsPsych keeps a recording, or a trial's gaze, in one cell


def split_rows(text: str, separator: str) -> Iterator[list[str]]:
    """The cells of each row of delimited text."""
    return csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)


def find_separator(text: str) -> str:
    """The character between cells. A single column is taken to have tabs."""
    lines = [line for line in text.replace("\0", "").splitlines()[:ROWS_INSPECTED] if line.strip()]
    # Quoted cells are masked, so that what is in them counts for nothing.
    lines = re.sub(r'"[^"]*"', "x", "\n".join(lines)).split("\n")
    shares = {mark: sum(mark in line for line in lines) / len(lines) for mark in _SEPARATORS}
    one_number_each = "," not in lines[0] and all(map(_is_number, lines[1:]))
    if one_number_each or max(shares, key=shares.__getitem__) != ",":
        del shares[","]  # they are inside the cells
    everywhere = [mark for mark, share in shares.items() if share == 1]
    likely = everywhere[:1] or [mark for mark, share in shares.items() if share >= 0.3] or ["\t"]
    return likely[0] if len(likely) == 1 else _most_consistent(lines, likely)


def _most_consistent(lines: list[str], separators: list[str]) -> str:
    """The separator that gives the most regular table, by CleverCSV's measure."""
    from clevercsv.consistency import ConsistencyDetector
    from clevercsv.dialect import SimpleDialect

    dialects = [SimpleDialect(separator, "", "") for separator in separators]
    scores = ConsistencyDetector(skip=False).compute_consistency_scores("\n".join(lines), dialects)
    return str(max(dialects, key=lambda dialect: scores[dialect].Q or 0).delimiter)


def find_header(rows: Sequence[Sequence[str]], expected: Collection[str]) -> int:
    """The index of the header: the row with the expected names, or else the first full row."""
    filled = {
        index: [cell.strip() for cell in row]
        for index, row in enumerate(rows)
        if any(cell.strip() for cell in row)
    }
    plain = [len(row) for row in filled.values() if not row[0].startswith("# ")]  # comments
    filled = {i: row for i, row in filled.items() if len(row) <= max(plain, default=len(row))}
    wanted = {column_key(name) for name in expected}
    for index, row in filled.items():
        if wanted and wanted <= {column_key(cell) for cell in row}:
            return index

    def names(row: list[str]) -> int:
        return 1 + sum(map(bool, row[1:]))  # a column of row labels often has no name

    header = next(iter(filled), 0)
    for index, row in filled.items():
        if names(row) > names(filled[header]):
            is_title = names(filled[header]) == 1 or not any(map(_is_number, row))
            if not is_title:
                break
            header = index
    return header


def are_units(row: Sequence[str | None], below: Sequence[str | None]) -> bool:
    """Whether the row under the header holds nothing but units, some of them above numbers."""
    cells = [(cell, next_cell) for cell, next_cell in zip(row, below, strict=True) if cell]
    return all(_UNIT.fullmatch(cell) for cell, _ in cells) and any(
        cell != "-" and _is_number(next_cell or "") for cell, next_cell in cells
    )


def is_footnote(row: Sequence[str | None]) -> bool:
    """Whether a row at the foot holds only a remark, such as `Note. Times are in ms`."""
    return len(row) > 1 and not any(row[1:]) and bool(_FOOTNOTE.match(row[0] or ""))


def looks_like_data(headings: Sequence[str]) -> bool:
    """Whether the headings of columns of numbers are a row of data, unlike `0, 1, 2` or years."""
    if not headings or not all(map(_is_number, headings)):
        return False
    if not all(heading.isdecimal() for heading in headings):
        return True
    steps = {int(second) - int(first) for first, second in pairwise(headings)}
    return (len(steps) > 1 or min(steps) <= 0) if steps else headings[0] != "0"


def _is_number(cell: str) -> bool:
    return bool(re.fullmatch(r"\s*[-+−]?[\d.,]*\d([eE][-+]?\d+)?\s*", cell))
