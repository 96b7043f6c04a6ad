"""Ridge regression that chooses its own penalty on rows that it holds out."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg import cholesky, eigh, solve_triangular

PENALTIES = np.logspace(-3, 6, 28)


@dataclass(frozen=True)
class Ridge:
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


def leave_one_out(features: np.ndarray, values: np.ndarray, weights: np.ndarray) -> Ridge:
    """Weighted ridge, with every row held out in turn, in closed form."""
    weights = weights / weights.mean()
    center, mean = weights @ features / len(values), weights @ values / len(values)
    rooted = (features - center) * np.sqrt(weights)[:, None]
    spectrum, axes = eigh(rooted.T @ rooted, driver="evd")
    rooted = rooted @ axes
    shrinkage = 1 / (np.maximum(spectrum, 0)[:, None] + PENALTIES)
    paths = shrinkage * (rooted.T @ ((values - mean) * np.sqrt(weights)))[:, None]
    fitted = rooted @ paths / np.sqrt(weights)[:, None]
    own_share = weights / len(values)
    leverage = np.square(rooted, out=rooted) @ shrinkage + own_share[:, None]
    residuals = ((values - mean)[:, None] - fitted) / np.maximum(1 - leverage, 1e-9)
    errors = weights @ residuals**2 / len(values)
    best = errors.argmin()
    slopes = axes @ paths[:, best]
    held_out = (values - mean) / np.maximum(1 - own_share, 1e-9) - residuals[:, best]
    return Ridge(slopes, float(mean - center @ slopes), held_out, errors)


def leave_folds_out(features: np.ndarray, values: np.ndarray, folds: np.ndarray) -> Ridge:
    """Ridge, with each fold of rows held out in turn."""
    table = np.column_stack([features, values])
    center = table.mean(axis=0)
    table -= center
    pieces = [table[folds == fold] for fold in np.unique(folds)]
    grams = [piece.T @ piece for piece in pieces]
    whole = np.sum(grams, axis=0)
    added = np.empty((len(values), len(PENALTIES)))
    errors = np.zeros(len(PENALTIES))
    for fold, piece, gram in zip(np.unique(folds), pieces, grams, strict=True):
        rest = max(len(values) - len(piece), 1)
        mean = -piece.sum(axis=0) / rest
        paths = _paths(whole - gram - rest * np.outer(mean, mean))
        added[folds == fold] = effect = (piece[:, :-1] - mean[:-1]) @ paths
        errors += ((piece[:, -1:] - mean[-1] - effect) ** 2).sum(axis=0) / len(values)
    best = errors.argmin()
    slopes = _paths(whole)[:, best]
    return Ridge(slopes, float(center[-1] - center[:-1] @ slopes), added[:, best], errors)


def _paths(gram: np.ndarray) -> np.ndarray:
    """Slopes at every penalty, from the cross-products of the features and, last, the values."""
    spectrum, axes = eigh(gram[:-1, :-1], driver="evd")
    return axes @ (
        (axes.T @ gram[:-1, -1])[:, None] / (np.maximum(spectrum, 0)[:, None] + PENALTIES)
    )


class KernelBasis:
    """Features whose products equal a kernel: exactly among the landmarks, nearly elsewhere.

    With them, ridge is kernel ridge, and its cost grows only in step with the rows (Nyström).
    """

    def __init__(self, among_landmarks: np.ndarray) -> None:
        jitter = 1e-8 * np.eye(len(among_landmarks))
        self._root = cholesky(among_landmarks + jitter, lower=True)

    def features(self, to_landmarks: np.ndarray) -> np.ndarray:
        """The features of rows that have this kernel with the landmarks."""
        return solve_triangular(self._root, to_landmarks.T, lower=True).T

    def on_landmarks(self, ridge: Ridge) -> Ridge:
        """The same fit, with slopes that apply to the kernel itself."""
        return replace(
            ridge, slopes=solve_triangular(self._root, ridge.slopes, lower=True, trans=1)
        )
