"""Robust scaling of one family of predictors, learnt from training rows alone."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg import eigh

from chromind.predict.data.inputs import Part
from chromind.predict.estimators.arrays import Array

WIDE = 256  # a family with more columns than this is an embedding
_EMBEDDING_WEIGHT = 3
_KNOTS = 65
_SAMPLE = 2000


@dataclass(frozen=True)
class Scaler:
    """Maps a family so that two rows lie at a squared distance of 1 on average."""

    median: Array
    gain: Array
    quantiles: Array | None = None
    center: Array | None = None
    rotation: Array | None = None
    size: float = 1

    def __call__(self, values: np.ndarray) -> np.ndarray:
        filled = np.where(np.isnan(values), self.median, values)
        if self.quantiles is None:
            scores = np.clip((filled - self.median) * self.gain, -1e6, 1e6)
            scores /= np.sqrt(1 + scores**2 / 9)  # no value counts for more than 3 SD
        else:
            scores = _ranks(filled, self.quantiles) * self.gain
        if self.center is not None:
            scores -= self.center
        return (scores if self.rotation is None else scores @ self.rotation) / self.size


def fit_scalers(part: Part, *, pictures: bool, rng: np.random.Generator) -> dict[str, Scaler]:
    """A scaler for each family, from the rows that the part's ratings point to.

    Designed measures of `pictures` are skewed and redundant, so they become ranks, and are
    partly whitened: each principal component is divided by sqrt(variance + 1).
    """
    rows = rng.permutation(np.unique(part.rows))[:_SAMPLE]
    return {name: _fit(values[rows], pictures) for name, values in part.families.items()}


def _fit(values: np.ndarray, pictures: bool) -> Scaler:
    ordered = np.sort(values, axis=0)  # NaN last
    known = np.maximum((~np.isnan(values)).sum(axis=0), 1)

    def quantiles(shares: np.ndarray) -> np.ndarray:
        places = np.rint(np.outer(shares, known - 1)).astype(int)
        return np.nan_to_num(np.take_along_axis(ordered, places, axis=0))

    tail = max(0.02, 1 / len(values)) if len(values) >= 10 else 0
    low, median, high = quantiles(np.array([tail, 0.5, 1 - tail]))
    filled = np.where(np.isnan(values), median, values)
    is_wide = values.shape[1] > WIDE
    if pictures and not is_wide:
        knots = quantiles(np.linspace(0, 1, _KNOTS))
        scaler = Scaler(median, _inverse_sd(_ranks(filled, knots)), knots)
    else:
        trimmed = np.where(high > low, np.clip(filled, low, high), filled)
        scaler = Scaler(median, _inverse_sd(trimmed))
    scores = scaler(filled)
    center = scores.mean(axis=0)
    scores -= center
    rotation = None
    if pictures and not is_wide:
        variances, axes = eigh(scores.T @ scores / len(scores))
        rotation = axes / np.sqrt(variances + 1)
    elif is_wide and not pictures:
        rotation = np.linalg.svd(scores, full_matrices=False)[2][:WIDE].T
    scores = scores if rotation is None else scores @ rotation
    size = float(np.sqrt(2 * (scores**2).sum() / len(scores)))
    return replace(scaler, center=center, rotation=rotation, size=size or 1)


def _inverse_sd(values: np.ndarray) -> np.ndarray:
    """Zero for a column that is constant but for rounding."""
    sd = values.std(axis=0)
    return np.divide(1, sd, out=np.zeros_like(sd), where=sd > 1e-12 * np.abs(values).max(axis=0))


def _ranks(values: np.ndarray, knots: np.ndarray) -> np.ndarray:
    shares = np.linspace(0, 1, len(knots))
    # Read from both ends, so that tied values get the middle of their ranks.
    return np.column_stack(
        [
            np.interp(column, own, shares) - np.interp(-column, -own[::-1], shares)
            for column, own in zip(values.T, knots.T, strict=True)
        ]
    )


def family_shares(part: Part) -> np.ndarray:
    """Each family's prior weight: the square root of its width, tripled for an embedding."""
    widths = np.array([values.shape[1] for values in part.families.values()])
    roots = np.sqrt(widths) * np.where(widths > WIDE, _EMBEDDING_WEIGHT, 1)
    return roots / roots.sum()
