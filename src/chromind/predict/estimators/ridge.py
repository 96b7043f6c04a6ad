"""Ridge regression that chooses its own penalty on rows that it holds out."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg import cholesky, solve_triangular

PENALTIES = np.logspace(-3, 6, 28)
_EXACT_CELLS = 5_000_000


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


class _RidgePath:
    """Weighted ridge at every penalty, from one eigendecomposition XᵀWX = V diag(s) Vᵀ.

    See section 3.4.1 of Hastie, Tibshirani and Friedman (2009). scikit-learn's `RidgeCV` gives
    the same several times as slowly: `benchmarks/predict.py --ridge` compares them.
    """

    def __init__(self, X: np.ndarray, y: np.ndarray, w: np.ndarray) -> None:
        self.center, self.mean = w @ X / w.sum(), w @ y / w.sum()
        self.Z = X - self.center
        self.Z *= np.sqrt(w)[:, None]
        s, self.V = np.linalg.eigh(self.Z.T @ self.Z)
        self.inverse = 1 / (np.maximum(s, 0)[:, None] + PENALTIES)
        self.df = s @ self.inverse
        moments = self.V.T @ (self.Z.T @ (np.sqrt(w) * (y - self.mean)))
        self.slopes = self.V @ (self.inverse * moments[:, None])

    def effects(self, X: np.ndarray) -> np.ndarray:
        """(rows, penalties): what the predictors add to the mean."""
        return X @ self.slopes - self.center @ self.slopes

    def best(self, held_out: np.ndarray, errors: np.ndarray) -> RidgeFit:
        slopes = self.slopes[:, errors.argmin()]
        intercept = float(self.mean - self.center @ slopes)
        return RidgeFit(slopes, intercept, held_out[:, errors.argmin()], errors)


def leave_one_out(X: np.ndarray, y: np.ndarray, w: np.ndarray) -> RidgeFit:
    """Ridge with the weights `w`, with every row held out in turn."""
    w = w / w.mean()
    path = _RidgePath(X, y, w)
    if X.size <= _EXACT_CELLS:
        leverage = (w / len(y))[:, None] + (path.Z @ path.V) ** 2 @ path.inverse
    else:  # generalised cross-validation: among many rows, each has about the mean leverage
        leverage = np.outer(w, 1 + path.df) / len(y)
    residuals = ((y - path.mean)[:, None] - path.effects(X)) / (1 - leverage)
    mean_of_others = (w @ y - w * y) / (len(y) - w)
    return path.best((y - mean_of_others)[:, None] - residuals, w @ residuals**2 / len(y))


def leave_folds_out(X: np.ndarray, y: np.ndarray, folds: np.ndarray) -> RidgeFit:
    """Ridge, with each fold of rows held out in turn."""
    held_out = np.zeros((len(y), len(PENALTIES)))
    residuals = held_out.copy()
    for fold in np.unique(folds) if np.ptp(folds) else ():
        test = folds == fold
        path = _RidgePath(X[~test], y[~test], np.ones((~test).sum()))
        held_out[test] = path.effects(X[test])
        residuals[test] = y[test, None] - path.mean - held_out[test]
    return _RidgePath(X, y, np.ones(len(y))).best(held_out, np.mean(residuals**2, axis=0))


class Nystroem:
    """Features whose inner products equal a kernel: exactly among the landmarks, nearly elsewhere.

    With K = L Lᵀ among the landmarks, a row's features are L⁻¹ k (Williams and Seeger 2001). Ridge
    on them is kernel ridge, at a cost that grows only in step with the rows.
    """

    def __init__(self, K: np.ndarray) -> None:
        self._L = cholesky(K + 1e-8 * np.eye(len(K)), lower=True)

    def transform(self, K: np.ndarray) -> np.ndarray:
        """The features of rows that have this kernel with the landmarks."""
        return solve_triangular(self._L, K.T, lower=True).T

    def dual(self, ridge: RidgeFit) -> RidgeFit:
        """The same fit, with slopes that apply to the kernel itself."""
        return replace(ridge, slopes=solve_triangular(self._L, ridge.slopes, lower=True, trans=1))
