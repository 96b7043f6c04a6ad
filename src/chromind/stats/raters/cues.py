"""What a cue adds to each rating, which is neither the rater's taste nor the picture's merit."""

import numpy as np
import pandas as pd

_SWEEPS = 50
_MOST_CUES = 20


def cue_shifts(
    values: np.ndarray, cues: pd.Series, raters: np.ndarray, pictures: np.ndarray
) -> np.ndarray:
    """Each rating's cue effect, by least squares beside a mean for each rater and picture.

    The effects sum to zero over the cues. A cue that belongs to people or to pictures has none.
    """
    codes, levels = pd.factorize(cues, use_na_sentinel=False)
    crossed = all(pd.Series(codes).groupby(side).nunique().max() > 1 for side in (raters, pictures))
    if not crossed or len(levels) > _MOST_CUES:
        return np.zeros(len(values))
    dummies = np.eye(len(levels))[codes, 1:]
    rest = np.vstack([values, dummies.T])
    for side in (raters, pictures) * _SWEEPS:
        counts = np.maximum(np.bincount(side), 1)
        rest -= [(np.bincount(side, row) / counts)[side] for row in rest]
    if np.abs(rest[1:]).max() < 1e-6:  # raters and pictures together already fix the cue
        return np.zeros(len(values))
    effects = np.append(0, np.linalg.lstsq(rest[1:].T, rest[0], rcond=1e-6)[0])
    return (effects - effects.mean())[codes]
