"""Angles among features that are otherwise straight lines."""

import numpy as np
import pandas as pd

IN_TURNS = ("hue_mean",)


def with_angles_unrolled(table: pd.DataFrame) -> pd.DataFrame:
    """The table with each angle's circle cut at its widest gap, so that reds stay together."""
    unrolled = {}
    for name in table.columns.intersection(IN_TURNS):
        turns = np.sort(table[name].dropna().to_numpy(float))
        if len(turns) and 0 <= turns[0] <= turns[-1] <= 1:  # other units are not ours
            last = turns[np.diff(turns, append=turns[0] + 1).argmax()]
            unrolled[name] = table[name] - (table[name] > last)
    return table.assign(**unrolled)
