"""Angles among features that are otherwise straight lines."""

import numpy as np
import pandas as pd

IN_TURNS = ("hue_mean",)


def with_angles_unrolled(table: pd.DataFrame) -> pd.DataFrame:
    """The table with each angle's circle cut opposite its mean, so that reds stay together."""
    unrolled = {}
    for name in table.columns.intersection(IN_TURNS):
        if (turns := table[name]).dropna().between(0, 1).all():  # other units are not ours
            mean = np.angle(np.exp(2j * np.pi * turns.dropna().to_numpy(float)).sum()) / (2 * np.pi)
            unrolled[name] = turns - (turns - mean).round()
    return table.assign(**unrolled)
