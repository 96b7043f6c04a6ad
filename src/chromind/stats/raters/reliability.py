"""Variance components of ratings, and the reliabilities that follow from them.

The intraclass correlations are Shrout and Fleiss's (1979), with McGraw and Wong's (1996)
intervals. For incomplete tables they follow ten Hove, Jorgensen and van der Ark (2024).
"""

import warnings
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import fdtrc, fdtri

_SPLITS = 100
_FEWEST_ITEMS = 5


@dataclass(frozen=True)
class Components:
    """The variances of pictures, raters and the rest, with the design that they come from.

    Attributes
    ----------
    k, m
        Raters for each picture (their harmonic mean), and pictures for each rater.
    unshared
        0 if all pictures have the same raters, and 1 if no two share any: ten Hove's q times k.
        It is also 0 where the raters' variance is part of the residual already.
    """

    picture: float
    rater: float
    residual: float
    k: float
    m: float
    unshared: float
    df_picture: int
    df_rater: int
    df_residual: int


def variance_components(values: np.ndarray, pictures: np.ndarray, raters: np.ndarray) -> Components:
    """From one value for each pair: by mean squares if the table is complete, otherwise by REML."""
    per_picture, per_rater = np.bincount(pictures), np.bincount(raters)
    n, people = len(per_picture), len(per_rater)
    k, m = n / (1 / per_picture).sum(), len(values) / people
    df = len(values) - n - people + 1
    if df < 1:  # such as one rating from each person: leniency cannot be told from noise
        return one_way_components(values, pictures)
    if len(values) == n * people:
        centered = values - values.mean()
        a, b = np.bincount(pictures, centered) / k, np.bincount(raters, centered) / m
        residual = ((centered - a[pictures] - b[raters]) ** 2).sum() / df
        picture, rater = a.var(ddof=1) - residual / k, b.var(ddof=1) - residual / m
    else:
        picture, rater, residual = _reml(values, pictures, raters)
    overlap = (np.bincount(raters, 1 / per_picture[pictures]) ** 2).sum() - n / k
    unshared = round(1 - k * overlap / (n * (n - 1)), 12)
    return Components(picture, rater, residual, k, m, unshared, n - 1, people - 1, df)


def _reml(values: np.ndarray, pictures: np.ndarray, raters: np.ndarray) -> np.ndarray:
    from mixedlm import lmer

    frame = pd.DataFrame({"y": (values - values.mean()) / values.std(), "a": pictures, "b": raters})
    with warnings.catch_warnings(action="ignore"):  # a variance of zero is an answer here
        fit = lmer("y ~ 1 + (1|a) + (1|b)", frame)
    return np.array([*fit.theta, 1]) ** 2 * fit.sigma**2 * values.var()


def one_way_components(values: np.ndarray, pictures: np.ndarray) -> Components:
    """The components when it is ignored who gave each rating."""
    counts = np.bincount(pictures)
    n, total = len(counts), len(values)
    means = np.bincount(pictures, values) / counts
    within = ((values - means[pictures]) ** 2).sum() / (total - n)
    between = counts @ (means - values.mean()) ** 2 / (n - 1)
    picture = (between - within) * (n - 1) / (total - counts @ counts / total)
    return Components(picture, 0.0, within, n / (1 / counts).sum(), 1, 0, n - 1, 1, total - n)


def intraclass(parts: Components, c: float) -> tuple[dict[str, float], dict[str, float]]:
    """The ICC of one rating and of the mean of k, when a share c of raters' variance is error."""
    k, m, df1, df2 = parts.k, parts.m, parts.df_picture, parts.df_residual
    error = max(parts.residual, 1e-12 * (abs(parts.picture) + abs(parts.rater)))
    msr, msc = k * parts.picture + error, m * parts.rater + error
    odds = k * max(parts.picture, 0) / max(c * parts.rater + error, error / 2)
    a, b = c * odds / m * msc, (1 + odds * (1 - c / m)) * error
    v = (a + b) ** 2 / (a**2 / parts.df_rater + b**2 / df2)  # Satterthwaite
    f = np.array([1, fdtri(df1, v, 0.975), 1 / fdtri(v, df1, 0.975)])
    with np.errstate(divide="ignore", invalid="ignore"):
        single = (msr - f * error) / (f * (k * c * parts.rater + (k - 1) * error) + msr)
        mean = (msr - f * error) / (f * c * parts.rater + msr)
    test = {"F": msr / error, "df1": df1, "df2": df2, "p": fdtrc(df1, df2, msr / error)}
    names = ("icc", "low", "high")
    return dict(zip(names, single, strict=True)) | test, dict(zip(names, mean, strict=True)) | test


def split_half(
    ratings: np.ndarray, items: np.ndarray, raters: np.ndarray, rng: np.random.Generator
) -> float | None:
    """The mean r between random halves of the raters, stepped up by the Spearman-Brown formula.

    Items with few ratings often miss a half. The step is then to the ratings that all items have.
    """
    agreement, steps = [], []
    error = (1 / np.bincount(items)[np.unique(items)]).mean()
    for _ in range(_SPLITS):
        cells = 2 * items + (rng.permutation(raters.max() + 1) % 2)[raters]
        counts = np.bincount(cells, minlength=2 * items.max() + 2).reshape(-1, 2)
        sums = np.bincount(cells, ratings, counts.size).reshape(-1, 2)
        in_both = counts.all(axis=1)
        if in_both.sum() >= _FEWEST_ITEMS:
            means = sums[in_both] / counts[in_both]
            agreement.append(np.corrcoef(means.T).min() if np.ptp(means, axis=0).all() else 0)
            steps.append(2 * (1 / counts[in_both].sum(axis=1)).mean() / error)
    if not agreement:
        return None
    half, step = max(float(np.mean(agreement)), 0), float(np.mean(steps))
    return step * half / (1 + (step - 1) * half)
