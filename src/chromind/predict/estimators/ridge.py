"""Ridge regression that chooses its own penalty on rows that it holds out."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import eigh

PENALTIES = np.logspace(-3, 6, 28)
_EXACT_CELLS = 5_000_000
_LARGEST_GROUP = 12
_ROWS_AT_ONCE = 2000
_JITTER = 1e-9  # for each row, since the rounding errors of XᵀWX grow with them


@dataclass(frozen=True)
class RidgeFit:
    """A fit at its best penalty.

    Attributes
    ----------
    held_out
        What the predictors add to the mean for each row, in a fit without that row.
    errors
        The held-out mean squared error at each of `PENALTIES`.
    """

    slopes: np.ndarray
    intercept: float
    held_out: np.ndarray
    errors: np.ndarray


class Ridge:
    """Weighted ridge at every penalty, from one eigendecomposition XᵀWX V = B V diag(s).

    The penalty is on βᵀBβ, where B is the identity (Hastie, Tibshirani and Friedman, 2009, section
    3.4.1). For kernel ridge, X is the rows' kernel with some landmarks and B the landmarks' own
    `kernel` (Nyström's method). That is exact if every row is a landmark.

    scikit-learn's `RidgeCV` is several times as slow: `benchmarks/predict.py --ridge`.
    """

    def __init__(self, X: np.ndarray, w: np.ndarray, kernel: np.ndarray | None = None) -> None:
        self.X, self.w = X, w / w.mean()
        self.center, gram = self.w @ X / len(X), np.zeros((X.shape[1],) * 2)
        for start in range(0, len(X), _ROWS_AT_ONCE):
            Z = self._standardized(slice(start, start + _ROWS_AT_ONCE))
            gram += Z.T @ Z
        if kernel is None:
            s, self.V = np.linalg.eigh(gram)
        else:
            s, self.V = eigh(gram, kernel + _JITTER * len(X) * np.eye(len(kernel)))
        self.inverse = 1 / (np.maximum(s, 0)[:, None] + PENALTIES)
        self.df = np.maximum(s, 0) @ self.inverse

    def _standardized(self, rows: slice | np.ndarray) -> np.ndarray:
        return (self.X[rows] - self.center) * np.sqrt(self.w[rows, None])

    @cached_property
    def _leverage(self) -> np.ndarray:
        n = len(self.X)
        if self.X.size > _EXACT_CELLS:  # generalised cross-validation: each row has about the mean
            return np.outer(self.w, 1 + self.df) / n
        return self.w[:, None] / n + (self._standardized(slice(n)) @ self.V) ** 2 @ self.inverse

    def path(self, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The slopes (columns, penalties), and the intercept at each penalty."""
        mean = self.w @ y / len(y)
        moments = self.V.T @ (self.w * (y - mean) @ self.X)
        slopes = self.V @ (self.inverse * moments[:, None])
        return slopes, mean - self.center @ slopes

    def leave_one_out(self, y: np.ndarray, groups: np.ndarray | None = None) -> RidgeFit:
        """The best fit when every row is held out in turn, with the others of a small group.

        A near copy that stayed in would reward a penalty far too small for new rows.
        """
        (slopes, intercepts), w, n = self.path(y), self.w, len(y)
        inside = y[:, None] - intercepts - self.X @ slopes
        residuals, mean_of_others = inside / (1 - self._leverage), (w @ y - w * y) / (n - w)
        for rows in _small_groups(groups):
            root, U = np.sqrt(w[rows]), self._standardized(rows) @ self.V
            hat = (U * self.inverse.T[:, None]) @ U.T + np.outer(root, root) / n
            weighted = (root * inside[rows].T)[..., None]
            residuals[rows] = (np.linalg.solve(np.eye(len(rows)) - hat, weighted)[..., 0] / root).T
            mean_of_others[rows] = (w @ y - w[rows] @ y[rows]) / (n - w[rows].sum())
        held_out = (y - mean_of_others)[:, None] - residuals
        return _best(slopes, intercepts, held_out, w @ residuals**2 / len(y))


def _small_groups(groups: np.ndarray | None) -> list[np.ndarray]:
    if groups is None:
        return []
    codes, sizes = np.unique(groups, return_counts=True)
    small = (sizes > 1) & (sizes <= min(_LARGEST_GROUP, len(groups) / 4))
    return [np.flatnonzero(groups == code) for code in codes[small]]


def leave_folds_out(
    X: np.ndarray, y: np.ndarray, folds: np.ndarray, kernel: np.ndarray | None = None
) -> RidgeFit:
    """The best fit when each fold of rows is held out in turn."""
    held_out = np.zeros((len(y), len(PENALTIES)))
    residuals = held_out.copy()
    for fold in np.unique(folds) if np.ptp(folds) else ():
        test = folds == fold
        slopes, intercepts = Ridge(X[~test], np.ones((~test).sum()), kernel).path(y[~test])
        predicted = X[test] @ slopes + intercepts
        held_out[test], residuals[test] = predicted - y[~test].mean(), y[test, None] - predicted
    return _best(*Ridge(X, np.ones(len(y)), kernel).path(y), held_out, (residuals**2).mean(axis=0))


def _best(
    slopes: np.ndarray, intercepts: np.ndarray, held_out: np.ndarray, errors: np.ndarray
) -> RidgeFit:
    best = errors.argmin()
    return RidgeFit(slopes[:, best], float(intercepts[best]), held_out[:, best], errors)
