"""Ridge regression that chooses its own penalty on rows that it holds out."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg import cholesky, solve_triangular

PENALTIES = np.logspace(-3, 6, 28)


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


def leave_one_out(X: np.ndarray, y: np.ndarray, w: np.ndarray) -> RidgeFit:
    """Ridge with the weights `w`, with every row held out in turn."""
    from sklearn.linear_model import RidgeCV  # late: a saved model predicts without scikit-learn

    w = w / w.mean()
    ridge = RidgeCV(
        PENALTIES,
        # Given a scorer, `cv_results_` holds the held-out predictions, not their squared errors.
        scoring=lambda _, predicted, y, sample_weight=None: -w @ (predicted - y) ** 2,
        gcv_mode="svd" if len(X) > X.shape[1] else "eigen",
        store_cv_results=True,
    ).fit(X, y, sample_weight=w)
    errors = w @ (ridge.cv_results_ - y[:, None]) ** 2 / len(y)
    mean_of_others = (w @ y - w * y) / (len(y) - w)
    held_out = ridge.cv_results_[:, errors.argmin()] - mean_of_others
    return RidgeFit(ridge.coef_, float(ridge.intercept_), held_out, errors)


def leave_folds_out(X: np.ndarray, y: np.ndarray, folds: np.ndarray) -> RidgeFit:
    """Ridge, with each fold of rows held out in turn."""
    from sklearn.linear_model import Ridge
    from sklearn.model_selection import LeaveOneGroupOut

    held_out = np.zeros((len(y), len(PENALTIES)))
    residuals = held_out.copy()
    # One copy of the target for each penalty lets a single fit try them all.
    Y = np.tile(y[:, None], len(PENALTIES))
    for train, test in LeaveOneGroupOut().split(X, groups=folds) if np.ptp(folds) else ():
        predicted = Ridge(PENALTIES, copy_X=False).fit(X[train], Y[train]).predict(X[test])
        held_out[test], residuals[test] = predicted - y[train].mean(), Y[test] - predicted
    errors = np.mean(residuals**2, axis=0)
    ridge = Ridge(PENALTIES[errors.argmin()]).fit(X, y)
    return RidgeFit(ridge.coef_, float(ridge.intercept_), held_out[:, errors.argmin()], errors)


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
