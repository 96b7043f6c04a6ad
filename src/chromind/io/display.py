"""How results show themselves: briefly in a terminal, and as a table in a notebook."""

from __future__ import annotations

from html import escape
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pandas as pd


def short_number(value: float, digits: int = 3) -> str:
    """A few significant digits, but 123,456 in place of 1.23e+05."""
    return f"{value:,.0f}" if 10**digits - 1 < abs(value) < 1e9 else f"{value:.{digits}g}"


_COLUMNS = 8
_STYLE: dict = {"index": False, "max_rows": 10, "na_rep": "", "float_format": short_number}


class Displayed:
    """A result with a summary. A dataclass that inherits this needs `repr=False`."""

    def _summary(self) -> tuple[str, pd.DataFrame | None]:
        """One line that says what this is, and its main table."""
        raise NotImplementedError

    def __repr__(self) -> str:
        line, table = self._summary()
        head = f"<{type(self).__name__}: {line}>"
        if table is None or table.empty:
            return head
        return f"{head}\n{table.to_string(max_cols=_COLUMNS, max_colwidth=30, **_STYLE)}"

    def _repr_html_(self) -> str:
        line, table = self._summary()
        head = f"<p><strong>{type(self).__name__}</strong>: {escape(line)}</p>"
        if table is None or table.empty:
            return head
        return head + table.to_html(max_cols=2 * _COLUMNS, border=0, **_STYLE)
