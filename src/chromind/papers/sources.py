"""Other people's data that some claims need, and where each lies in the folder given as `data`."""

import math
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from chromind.errors import ChromindError
from chromind.tables import numbers_in, read_table

_LABELS = ("file", "scale", "rater", "subject", "word")


@dataclass(frozen=True)
class Source:
    """A table with these columns or, without any, a folder of pictures."""

    name: str
    columns: tuple[str, ...] = ()

    def read(self, folder: Path) -> pd.DataFrame:
        table = read_table(folder / self.name, require=self.columns)
        # The published tables have no gaps, and a result that is not a number would "differ".
        for column in self.columns:
            if table[column].isna().any() or table[column].isin([math.inf, -math.inf]).any():
                raise ChromindError(
                    f"{folder / self.name}: the column {column} has an empty or infinite cell. "
                    "Use the table as it was published."
                )
            if column not in _LABELS:
                _check_numbers(table, column, folder / self.name)
        return table


def _check_numbers(table: pd.DataFrame, column: str, path: Path) -> None:
    try:
        numbers_in(table, column)
    except ChromindError as error:  # its remedies are options that `reproduce` does not have
        cause = str(error).split(". ")[0]
        raise ChromindError(f"{path}: {cause}. Use the table as it was published.") from error


DWELLS = [f"cumulative_gaze_{item}" for item in range(9)]
LIKINGS = [f"item_value_{item}" for item in range(9)]

PAINTINGS = Source("images/sidhu2018_abstract/images")
PAINTING_RATINGS = Source(
    "images/sidhu2018_abstract/ratings_long.csv", ("file", "scale", "rater", "rating")
)
SNACKS = Source("gaze/thomas2021/trials_setsize-9.csv", ("subject", "choice", *DWELLS, *LIKINGS))
EMOTAPAL_ROWS = Source("emotion/emotapal_training_rows.csv", ("word", "r", "g", "b"))
COLOR_RATINGS = Source("emotion/bcp37_means.csv", ("L", "a", "b", "happy", "sad", "angry"))
TABLES = (PAINTING_RATINGS, SNACKS, EMOTAPAL_ROWS, COLOR_RATINGS)


def check_data(folder: Path) -> None:
    """Refuse a missing folder or an unreadable table now, rather than minutes into the work."""
    if not folder.is_dir():
        raise ChromindError(f"{folder}: there is no such folder of data.")
    for source in TABLES:
        if (folder / source.name).exists():
            source.read(folder)
