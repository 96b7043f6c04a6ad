"""Finding the table in a file: its separator, and its header below any title."""

import csv
import io
import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from itertools import islice, pairwise

from chromind.io.keys import column_key

ROWS_INSPECTED = 100
_SEPARATORS = "\t;|,"  # a comma is last because it also turns up inside numbers and names


def split_rows(text: str, separator: str) -> Iterator[list[str]]:
    """The cells of each row of delimited text."""
    return csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)


def find_separator(text: str) -> str:
    """The character that splits the first rows most evenly, with a header to match."""

    def evenness(separator: str) -> float:
        try:
            rows = [row for row in islice(split_rows(text, separator), ROWS_INSPECTED) if any(row)]
        except csv.Error:
            return 0
        widths = Counter(len(row) for row in rows if len(row) > 1)
        if not widths:
            return 0
        width, count = widths.most_common(1)[0]
        first = next(row for row in rows if len(row) >= width)
        decimal_commas = first is not rows[0] and all(map(_is_number, first))
        return 0 if decimal_commas else count / len(rows)

    best = max(_SEPARATORS, key=lambda separator: round(evenness(separator), 1))
    return best if evenness(best) >= 0.3 else "\t"  # otherwise there is one column


def find_header(rows: Sequence[Sequence[str]], expected: Collection[str]) -> int:
    """The index of the header: the row with the expected names, or else the first full row."""
    filled = {
        index: [cell.strip() for cell in row]
        for index, row in enumerate(rows)
        if any(cell.strip() for cell in row)
    }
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
