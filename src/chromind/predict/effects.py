"""Which features of the pictures go with the ratings, and in which direction.

Every estimate is a weighted sum of the pictures' mean ratings. Its variance is that of ordinary
least squares over pictures, plus what raters' own slopes add, as in Clark's (1973) quasi-F.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from scipy.special import ndtri, stdtr, stdtrit

from chromind.predict.data.dataset import Dataset
from chromind.predict.data.identity import linked
from chromind.predict.data.inputs import decode
from chromind.predict.validation.folds import lies_within
from chromind.stats import ALPHA, adjust_p
from chromind.stats.angles import with_angles_unrolled

NEAR_DUPLICATE = 0.8  # |r| between two features
_MOST_TERMS, _PICTURES_PER_TERM = 8, 8
_MOST_INFLATION = 5
_FEWEST_PICTURES = 5
_SWEEPS = 10


@dataclass(frozen=True)
class _Means:
    """The pictures' mean ratings, and what else their error depends on.

    Attributes
    ----------
    by_rater
        (raters, pictures): each rater's residuals, as shares of the pictures' means.
    groups
        Codes of larger units whose errors may correlate: near copies, or the user's artists.
    """

    values: np.ndarray
    by_rater: csr_array | None
    groups: np.ndarray | None

    def variance(
        self, weights: np.ndarray, residuals: np.ndarray, df: np.ndarray | int
    ) -> tuple[np.ndarray, np.ndarray]:
        """Of the sum that each column of `weights` gives, with Satterthwaite's df."""
        V = (weights**2).sum(axis=0) * (residuals**2).sum(axis=0) / df
        if self.groups is not None:
            terms = weights * residuals
            sums = pd.DataFrame(terms).groupby(self.groups).sum().to_numpy()
            df = np.minimum(df, len(sums) - 1)
            clustered = (sums**2).sum(axis=0) * len(sums) / (len(sums) - 1)
            V += np.maximum(clustered - (terms**2).sum(axis=0), 0)  # covariances within groups
        V = np.maximum(V, 1e-30)
        if self.by_rater is None:
            return V, df * np.ones(len(V))
        n = self.by_rater.shape[0]
        between = ((self.by_rater @ weights) ** 2).sum(axis=0) * n / (n - 1)
        noise = self.by_rater.power(2).sum(axis=0) @ weights**2 * n / (n - 1)  # already in V
        slopes = np.maximum(between - noise, 0)
        return V + slopes, (V + slopes) ** 2 / (V**2 / df + (slopes > 0) * between**2 / (n - 1))


def feature_effects(data: Dataset, originals: np.ndarray) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Each feature's correlation with the mean ratings, and a small model of them.

    `originals` has one code for a picture and its near copies. They stay apart, since their small
    differences may be the manipulation, but they do not count as independent.
    """
    features, families = _features(data)
    means = _mean_ratings(data, originals)
    usable = (features.count() >= _FEWEST_PICTURES) & (features.max() > features.min())
    features = features.loc[:, usable & (np.ptp(means.values) > 1e-9 * data.ratings.std())]
    table = _correlations(features, means)
    table.insert(1, "family", table["feature"].map(families))
    # The best feature has the fewest degrees of freedom, so its p need not be the smallest.
    order = np.lexsort((-table["r"].abs(), table["p_fdr"] >= ALPHA))
    return table.iloc[order].reset_index(drop=True), _small_model(features, means)


def _features(data: Dataset) -> tuple[pd.DataFrame, dict[str, str]]:
    """A row a picture. An embedding's columns mean nothing alone, so they are left out."""
    chosen = [p for p in data.predictors if p.role == "object" and not p.family.startswith("deep")]
    first = np.unique(data.pictures, return_index=True)[1]
    columns, families = {}, {}
    for p, values in decode(data.inputs["object"], chosen).items() if chosen else ():
        names = [f"{p.column}: {level}" for level in p.levels] or [p.column]
        own = list(zip(names, values[data.inputs["object"].rows[first]].T, strict=True))
        for name, column in own[len(own) == 2 :]:  # a category of two levels needs only one
            columns[name], families[name] = column, p.family
    return with_angles_unrolled(pd.DataFrame(columns, range(len(first)))), families


def _mean_ratings(data: Dataset, originals: np.ndarray) -> _Means:
    """The means after allowing for who rated each picture, and in which context."""

    def means(values: np.ndarray, codes: np.ndarray) -> np.ndarray:
        return np.bincount(codes, values) / np.maximum(np.bincount(codes), 1)

    pictures = data.pictures
    context = data.inputs["context"].rows if "context" in data.inputs else None
    others = [c for c in (data.raters, context) if c is not None and not lies_within(c, pictures)]
    others = [codes for codes in others if codes.max() < len(codes) / 4]
    values = means(data.ratings, pictures)
    residuals = data.ratings - values[pictures]
    for codes in others * _SWEEPS:  # backfitting, which is done at once in a complete design
        residuals -= means(residuals, codes)[codes]
        step = means(residuals, pictures)
        values, residuals = values + step, residuals - step[pictures]
    by_rater, units = None, originals
    if data.raters is not None and data.raters.any():
        shares = residuals / np.bincount(pictures)[pictures]
        by_rater = csr_array((shares, (data.raters, pictures)))
    if data.groups is not None and lies_within(pictures, data.groups):
        units = linked(originals, data.groups)
    groups = units[np.unique(pictures, return_index=True)[1]]
    return _Means(values, by_rater, groups if 0 < groups.max() < len(groups) - 1 else None)


def _correlations(features: pd.DataFrame, means: _Means) -> pd.DataFrame:
    """Pearson's r over the pictures that have the feature, with Fisher's interval."""
    known = features.notna().to_numpy(bool)
    n = known.sum(axis=0)
    x = (features - features.mean()).fillna(0).to_numpy(float)
    y = known * (means.values[:, None] - means.values @ known / n)
    weights = x / (x**2).sum(axis=0)
    slope = (weights * y).sum(axis=0)
    residuals = y - slope * x
    V, df = means.variance(weights, residuals, n - 2)
    plain, _ = _Means(means.values, None, None).variance(weights, residuals, n - 2)
    r = slope * np.sqrt((x**2).sum(axis=0) / np.maximum((y**2).sum(axis=0), 1e-300))
    widening = np.sqrt(V / plain) * stdtrit(df, 0.975) / stdtrit(n - 2, 0.975)
    z, half = np.arctanh(np.clip(r, -1 + 1e-15, 1 - 1e-15)), ndtri(0.975) / np.sqrt(n - 3)
    p = 2 * stdtr(df, -np.abs(slope) / np.sqrt(V))
    ranks = pd.DataFrame(np.where(known, y, np.nan), columns=features.columns).rank()
    a, b = (each - each.mean() for each in (features.rank(), ranks))
    return pd.DataFrame(
        {
            "feature": features.columns,
            "pictures": n,
            "r": r,
            "low": np.tanh(z - half * widening),
            "high": np.tanh(z + half * widening),
            "p": p,
            "p_fdr": adjust_p(p, "fdr"),
            "rho": ((a * b).sum() / np.sqrt((a**2).sum() * (b**2).sum())).to_numpy(),
        }
    )


def _small_model(features: pd.DataFrame, means: _Means) -> pd.DataFrame:
    """Forward selection of the best-fitting feature among those that pass Bonferroni's test."""
    X = ((features - features.mean()) / features.std(ddof=0)).fillna(0).to_numpy(float)
    n, tests = X.shape
    X = X / X.std(axis=0)
    y = means.values - means.values.mean()
    chosen: list[int] = []
    rest, residuals, free = X, y, np.ones(tests, bool)
    while free.any() and len(chosen) < min(_MOST_TERMS, max(n // _PICTURES_PER_TERM, 1)):
        weights = rest[:, free] / (rest[:, free] ** 2).sum(axis=0)
        slopes = residuals @ weights
        left = residuals[:, None] - slopes * rest[:, free]
        V, df = means.variance(weights, left, n - len(chosen) - 2)
        p = 2 * stdtr(df, -np.abs(slopes) / np.sqrt(V))
        if p.min() * tests >= ALPHA:
            break
        unexplained = np.where(p * tests < ALPHA, (left**2).sum(axis=0), np.inf)
        chosen.append(int(np.flatnonzero(free)[unexplained.argmin()]))
        Q = np.linalg.qr(X[:, chosen])[0]
        rest, residuals = X - Q @ (Q.T @ X), y - Q @ (Q.T @ y)
        free &= np.abs(X[:, chosen[-1]] @ X) / n < NEAR_DUPLICATE
        free &= rest.var(axis=0) > 1 / _MOST_INFLATION
    weights = np.linalg.pinv(X[:, chosen]).T
    V, df = means.variance(weights, residuals[:, None], n - len(chosen) - 1)
    beta, se = y @ weights / (y.std() or 1), np.sqrt(V) / (y.std() or 1)
    alike = np.abs(X[:, chosen].T @ X) / n >= NEAR_DUPLICATE
    alike[:, chosen] = False
    table = pd.DataFrame(
        {
            "feature": features.columns[chosen],
            "beta": beta,
            "low": beta - stdtrit(df, 0.975) * se,
            "high": beta + stdtrit(df, 0.975) * se,
            "p_adjusted": np.minimum(2 * stdtr(df, -np.abs(beta) / se) * tests, 1),
            "stands_for": [", ".join(features.columns[row]) for row in alike],
        }
    )
    return table.sort_values("beta", key=np.abs, ascending=False, ignore_index=True)
