"""Errors over people and pictures, and a cluster test's statistic for a factor of pictures.

Flipping people's differences would take chance differences between pictures for an effect. So the
levels are shuffled between pictures, and each difference is divided by its error over both people
and pictures: the denominator of Clark's (1973) quasi-F.
"""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

from chromind.erp.preprocessing.participant import Participant
from chromind.io.keys import key_codes, picture_key

FEWEST_PICTURES = 8  # fewer are conditions, not a sample


def sampled_pictures(people: Sequence[Participant]) -> np.ndarray | None:
    """A number for the picture of everyone's kept trials, if people shared a sample of pictures."""
    if "file" not in people[0].kept:
        return None
    files = pd.concat([person.kept["file"] for person in people], ignore_index=True)
    named = files.notna().to_numpy()
    codes = -1 - np.arange(len(files))  # a trial that names none counts as a picture of its own
    codes[named] = key_codes(files[named], picture_key)
    person = np.repeat(np.arange(len(people)), [len(one.kept) for one in people])
    count = len(set(codes[named]))
    if count < FEWEST_PICTURES or len({*zip(person[named], codes[named], strict=True)}) == count:
        return None
    return np.unique(codes, return_inverse=True)[1]


def crossed_variance(
    by_people: np.ndarray,
    df_people: np.ndarray | int,
    by_pictures: np.ndarray,
    df_pictures: float,
    by_trials: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """An estimate's variance over people and pictures, and Satterthwaite's degrees of freedom."""
    # Both hold the noise of single trials, which should count once.
    twice = np.minimum(by_trials, np.minimum(by_people, by_pictures))
    variance = by_people + by_pictures - twice + 1e-30
    shares = (by_people / variance) ** 2 / (df_people + 1e-30)
    return variance, 1 / (shares + (by_pictures / variance) ** 2 / df_pictures + 1e-9)


def normal_deviate(estimate: np.ndarray, variance: np.ndarray, df: np.ndarray | int) -> np.ndarray:
    """The z that has the same p as the estimate's t, nearly."""
    squared = np.maximum(df - 0.5, 0) * np.log1p(estimate**2 / (variance + 1e-30) / df)
    return np.sign(estimate) * np.sqrt(squared)


def crossed_statistic(waves: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
    """From people × pictures × points (NaN if unseen), a function of the second level's pictures.

    It gives the t of each point as a normal deviate, since the degrees of freedom vary.
    """
    seen = ~np.isnan(waves[..., 0])
    waves = np.nan_to_num(waves - np.nanmean(waves, axis=1, keepdims=True), copy=False)
    pictures = waves.sum(axis=0) / seen.sum(axis=0)[:, None]
    squares = (pictures**2).sum(axis=0)
    left = np.einsum("pik,pik->k", waves, waves) - seen.sum(axis=0) @ pictures**2
    residual = left.clip(0) / max(seen.sum() - sum(seen.shape) + 1, 1)

    def statistic(second: np.ndarray) -> np.ndarray:
        levels = np.stack([~second, second])
        counts = (seen[:, None] & levels).sum(axis=2)
        both = counts.all(axis=1)
        weights = (seen * both[:, None]) * ((np.array([-1, 1]) / counts.clip(1)) @ levels)
        own = (weights[:, None].astype(waves.dtype) @ waves)[both, 0]
        n, sizes, df_pictures = len(own), levels.sum(axis=1), len(second) - 2
        within = squares - ((levels @ pictures) ** 2 / sizes[:, None]).sum(axis=0)
        by_people = own.var(axis=0, ddof=1) / n
        by_pictures = within.clip(0) / df_pictures * np.sum(1 / sizes)
        by_trials = residual * np.sum(weights**2) / n**2
        error = crossed_variance(by_people, n - 1, by_pictures, df_pictures, by_trials)
        return normal_deviate(own.mean(axis=0), *error)

    return statistic
