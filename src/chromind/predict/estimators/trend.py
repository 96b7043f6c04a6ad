"""Straight lines on the few features that stand out, which a kernel over all of them blurs."""

from dataclasses import dataclass, replace

import numpy as np

from chromind.predict.data.inputs import Part
from chromind.predict.estimators.arrays import Array
from chromind.predict.estimators.ridge import Ridge, RidgeFit
from chromind.predict.estimators.scaling import WIDE, Scaler, fit_scalers

_MOST_TERMS, _PICTURES_PER_TERM = 8, 8
_MOST_LEVERAGE = 0.9  # a category that only one picture has gives it a leverage of 1


@dataclass(frozen=True)
class Trend:
    """A slope for each column of these families. Most are 0."""

    scalers: dict[str, Scaler]
    slopes: Array

    def __call__(self, part: Part, pictures: np.ndarray) -> np.ndarray:
        return _design(self.scalers, part, pictures) @ self.slopes


def _design(scalers: dict[str, Scaler], part: Part, pictures: np.ndarray) -> np.ndarray:
    return np.hstack([scaler(part.families[name][pictures]) for name, scaler in scalers.items()])


def fit_trend(
    part: Part, pictures: np.ndarray, means: np.ndarray, groups: np.ndarray, ridge: Ridge
) -> tuple[Trend | None, RidgeFit]:
    """A trend, if it predicts better than the kernel's `ridge` alone; and the ridge of the rest."""
    alone, w = ridge.leave_one_out(means, groups), ridge.w
    designed = {name: v for name, v in part.families.items() if v.shape[1] <= WIDE}
    if not designed:
        return None, alone
    scalers = fit_scalers(Part(designed, pictures), pictures=False, rng=np.random.default_rng(0))
    X = _design(scalers, part, pictures)
    (n, p), root, centered = X.shape, np.sqrt(w), means - w @ means / len(w)
    Z, y = (X - w @ X / n) * root[:, None], centered * root
    if not (chosen := _forward_selection(Z, y)):
        return None, alone
    slopes, inverse = np.zeros(p), np.linalg.pinv(Z[:, chosen])
    slopes[chosen] = inverse @ y
    leverage = np.minimum((Z[:, chosen].T * inverse).sum(axis=0), _MOST_LEVERAGE)
    rest = ridge.leave_one_out(means - X @ slopes, groups)
    held_out = centered - (y - Z @ slopes) / root / (1 - leverage) + rest.held_out
    # Each picture helped to choose the features, so each feature must earn log(p) in deviance.
    with_trend, without = (w @ (centered - each) ** 2 for each in (held_out, alone.held_out))
    if with_trend * p ** (len(chosen) / n) >= without:
        return None, alone
    return Trend(scalers, slopes), replace(rest, held_out=held_out)


def _forward_selection(X: np.ndarray, y: np.ndarray) -> list[int]:
    """The centered columns that enter while the extended BIC (Chen and Chen, 2008) falls."""
    (n, p), chosen, negligible = X.shape, list[int](), 1e-9 * (y @ y)
    while len(chosen) < min(_MOST_TERMS, n // _PICTURES_PER_TERM):
        gains = (y @ X) ** 2 / ((X**2).sum(axis=0) + 1e-9)
        if gains.max() <= y @ y * (1 - (n * p**2) ** (-1 / n)) + negligible:
            break
        chosen.append(int(gains.argmax()))
        q = X[:, chosen[-1]] / np.linalg.norm(X[:, chosen[-1]])
        X, y = X - np.outer(q, q @ X), y - (q @ y) * q
    return chosen
