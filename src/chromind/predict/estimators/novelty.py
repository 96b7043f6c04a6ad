"""Whether a picture is unlike those that a model was trained on."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from chromind.predict.data.inputs import Part
from chromind.predict.estimators.arrays import Array

_MOST_COLUMNS, _MOST_PICTURES = 256, 2000
_FOLDS = 10
_SHRINKAGE = 0.1
_SHARE, _SDS = 0.98, 3  # the limit is the lower of this quantile and this many robust SDs
_EXCESS = 0.25  # of the training range, as a root mean square over the features


@dataclass(frozen=True)
class TrainingSet:
    """The range and the shape of the training pictures' features.

    A picture is unlike them if it lies well outside their range, or if its Mahalanobis distance is
    beyond the `limit` that training pictures keep to when they are held out.
    """

    low: Array
    high: Array
    median: Array
    spread: Array
    center: Array
    whitening: Array
    limit: float = 0

    def is_unlike(self, part: Part) -> np.ndarray:
        """For each rating's picture."""
        X = _columns(part)
        width = self.high - self.low
        outside = np.fmax(np.fmax(X - self.high, self.low - X), 0)
        excess = np.divide(outside, width, out=np.zeros_like(X), where=width > 0).clip(max=1e6)
        far = np.sqrt((excess**2).mean(axis=1)) > _EXCESS
        return (far | (self._log_distances(X) > self.limit))[part.rows]

    def _log_distances(self, X: np.ndarray) -> np.ndarray:
        z = _squashed(X, self.median, self.spread) - self.center
        return np.log(((z @ self.whitening) ** 2).sum(axis=1) + 1e-9)


def describe_training_set(part: Part, rng: np.random.Generator) -> TrainingSet | None:
    """The description of these pictures, unless too few differ."""
    everything = _columns(part.used())
    X = rng.permutation(everything)[:_MOST_PICTURES]
    if len(X) < _FOLDS:
        return None
    folds = np.arange(len(X)) % _FOLDS
    held_out = np.concatenate(
        [_shape(X[folds != fold])._log_distances(X[folds == fold]) for fold in range(_FOLDS)]
    )
    median = np.median(held_out)
    # A few odd training pictures must not raise the limit so far that nothing passes it. With
    # few features, the distances are skewed and their quantile is the lower anyway.
    fence = median + _SDS * 1.4826 * np.median(np.abs(held_out - median))
    limit = float(min(np.quantile(held_out, _SHARE), fence))
    low, high = np.fmin.reduce(everything), np.fmax.reduce(everything)
    return replace(_shape(X), low=low, high=high, limit=limit)


def _columns(part: Part) -> np.ndarray:
    X = np.hstack(list(part.families.values()))
    return X[:, :: -(-X.shape[1] // _MOST_COLUMNS)]


def _squashed(X: np.ndarray, median: np.ndarray, spread: np.ndarray) -> np.ndarray:
    """Robust z-scores whose tails are drawn in, as features of pictures have long ones."""
    return np.nan_to_num(np.arcsinh((X - median) / spread))


def _shape(X: np.ndarray) -> TrainingSet:
    frame = pd.DataFrame(X)
    low, lower, median, upper, high = frame.quantile([0, 0.25, 0.5, 0.75, 1]).fillna(0).to_numpy()
    spread = np.fmax((upper - lower) / 1.35, frame.std().to_numpy() / 10)
    spread = np.where(spread > 0, spread, 1)
    z = _squashed(X, median, spread)
    variances, axes = np.linalg.eigh(np.atleast_2d(np.cov(z.T)))
    whitening = axes / np.sqrt(variances + _SHRINKAGE * variances.mean() + 1e-9)
    return TrainingSet(low, high, median, spread, z.mean(axis=0), whitening.astype(np.float32))
