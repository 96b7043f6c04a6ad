"""Putting each trial's rows together into tables that start with its labels."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from chromind.io.keys import as_typed

Columns = dict[str, np.ndarray]

OWNER = "_trial"  # the column that gives each row's place among the trials


def stacked(parts: Sequence[Columns]) -> Columns:
    """The parts one below the other, with NaN where one lacks a column."""
    counts = [len(next(iter(part.values()))) for part in parts]
    return {
        name: np.concatenate(
            [
                part[name] if name in part else np.full(count, np.nan)
                for part, count in zip(parts, counts, strict=True)
            ]
        )
        for name in dict.fromkeys(name for part in parts for name in part)
    }


def of_trials(parts: Mapping[int, Columns]) -> Columns:
    """The rows of the trials at these places, each with its `OWNER`."""
    counts = [len(next(iter(part.values()))) for part in parts.values()]
    return stacked(list(parts.values())) | {OWNER: np.repeat(np.array(list(parts), int), counts)}


def label_table(labels: Sequence[Mapping[str, object]]) -> pd.DataFrame:
    """A row for each trial. A column that mixes text and numbers becomes text."""
    columns = {}
    for name in dict.fromkeys(name for own in labels for name in own):
        cells = [own.get(name) for own in labels]
        is_text = any(isinstance(cell, str) for cell in cells)
        columns[name] = [as_typed(cell) or None for cell in cells] if is_text else cells
    return pd.DataFrame(columns, index=range(len(labels)))


def labelled(labels: pd.DataFrame, columns: Columns) -> pd.DataFrame:
    """The rows, each led by its trial's labels. A variable never hides a measure."""
    if not columns:
        return pd.DataFrame()
    led = {
        f"{name}_variable" if name in columns else name: cells.array.take(columns[OWNER])
        for name, cells in labels.items()
    }
    return pd.DataFrame(led | {k: v for k, v in columns.items() if k != OWNER}, copy=False)
