"""Finding pictures that are near copies, such as one painting saved twice at different sizes."""

import numpy as np
import pandas as pd

from chromind.predict.data.dataset import Dataset
from chromind.predict.data.identity import MIN_PICTURES, linked
from chromind.predict.data.inputs import nearest_rows

MAX_PICTURES = 50_000  # the search compares every pair
_MOST_COPIES = 6
_GAP = 1 / 4  # in squared distance: copies are twice as near each other as any other picture
_FEWEST_COLUMNS, _MOST_COLUMNS = 5, 500


def unite_near_copies(data: Dataset) -> np.ndarray:
    """The pictures' codes, with one code for pictures that some table can hardly tell apart."""
    part = data.inputs["object"].used() if "object" in data.inputs else None
    if part is None or not MIN_PICTURES <= part.rows.max() + 1 <= MAX_PICTURES:
        return data.pictures
    tables = {p.family: p.table for p in data.predictors if p.role == "object"}
    codes = data.pictures
    for table in dict.fromkeys(tables.values()):
        values = np.hstack([part.families[name] for name in tables if tables[name] == table])
        values = values[:, (np.nan_to_num(values) % 1).any(axis=0)]  # categories recur anyway
        if values.shape[1] >= _FEWEST_COLUMNS:
            codes = linked(codes, _near_duplicates(values)[part.rows])
    return codes if codes.max() + 1 >= MIN_PICTURES else data.pictures


def _near_duplicates(values: np.ndarray) -> np.ndarray:
    """A code for each row, shared by a few rows that lie together and far from all the rest."""
    columns = values[:, :: -(-values.shape[1] // _MOST_COLUMNS)]
    ranks = pd.DataFrame(columns).rank().fillna(len(values) / 2).to_numpy()
    distances, nearest = nearest_rows(ranks, ranks, _MOST_COPIES + 1)
    gaps = distances[:, :-1] < _GAP * distances[:, 1:]
    sizes = (gaps * np.arange(1, _MOST_COPIES + 1)).max(axis=1)
    clusters = [tuple(sorted(row[:size])) for row, size in zip(nearest, sizes, strict=True)]
    # Rows share a code if they find the same cluster. A row that finds none stays alone.
    return pd.factorize(pd.Series([found or (row,) for row, found in enumerate(clusters)]))[0]
