"""High against low ratings, by a support vector machine with an RBF kernel."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd
from scipy.special import expit

from chromind.predict.data.inputs import Inputs, Part, combinations, squared_distances
from chromind.predict.estimators.arrays import Array
from chromind.predict.estimators.scaling import Scaler, family_shares, fit_scalers
from chromind.predict.validation.folds import stratified_group_folds
from chromind.predict.validation.scores import auc

GAMMAS = (1 / 16, 1 / 4, 1.0, 4.0)
COSTS = (1 / 4, 1.0, 4.0, 16.0, 64.0)
_INNER_FOLDS = 4
# An SVM's cost grows with the square of its rows, so more rows are shared among an ensemble.
_MEMBER_ROWS = 1000
_BATCH_CELLS = 4_000_000


@dataclass(frozen=True)
class Space:
    """Scales predictors so that object, context and subject count equally in a distance."""

    scalers: dict[str, dict[str, Scaler]]
    shares: dict[str, Array]

    def __call__(self, inputs: Inputs) -> dict[str, "Points"]:
        return {role: self._place(role, inputs[role].used()) for role in self.scalers}

    def _place(self, role: str, part: Part) -> "Points":
        lengths = np.sqrt(self.shares[role] / len(self.scalers))
        scaled = [scaler(part.families[name]) for name, scaler in self.scalers[role].items()]
        return Points(np.hstack([v * k for v, k in zip(scaled, lengths, strict=True)]), part.rows)


@dataclass(frozen=True)
class Points:
    """The distinct places that ratings have in one role's part of the space."""

    places: Array
    rows: Array


def _distances(these: dict[str, Points], those: dict[str, Points]) -> np.ndarray:
    return sum(  # type: ignore[return-value]
        squared_distances(own.places, those[role].places)[own.rows].take(those[role].rows, axis=1)
        for role, own in these.items()
    )


@dataclass(frozen=True)
class Classifier:
    """A fitted model. Call it on inputs to get the probability of a high rating."""

    space: Space
    support: dict[str, Points]
    slopes: Array
    intercept: float
    gamma: float
    cost: float
    kind: Literal["classifier"] = "classifier"

    def __call__(self, inputs: Inputs) -> np.ndarray:
        first, same = combinations(*(inputs[role].rows for role in self.support))
        batches = np.array_split(first, -(-len(first) * len(self.slopes) // _BATCH_CELLS))
        odds = [
            np.exp(-self.gamma * _distances(self.space(inputs.take(batch)), self.support))
            @ self.slopes
            for batch in batches
        ]
        return expit(np.concatenate(odds) + self.intercept)[same]


def fit_classifier(
    inputs: Inputs, labels: np.ndarray, groups: np.ndarray, rng: np.random.Generator
) -> tuple[Classifier, pd.DataFrame]:
    """The model, and the inner folds' AUC for each gamma and cost."""
    space = Space(
        {role: fit_scalers(p, pictures=role == "object", rng=rng) for role, p in inputs.items()},
        {role: family_shares(part) for role, part in inputs.items()},
    )
    # Ratings with the same predictors and the same answer become one weighted row.
    first, same = combinations(*(part.rows for part in inputs.values()), labels.astype(int))
    folds = stratified_group_folds(groups, labels, _INNER_FOLDS, rng)[first]
    inputs, labels, weights = inputs.take(first), labels[first], np.bincount(same)
    members = np.array_split(rng.permutation(len(labels)), -(-len(labels) // _MEMBER_ROWS))

    def distances(rows: np.ndarray) -> np.ndarray:
        points = space(inputs.take(rows))
        return _distances(points, points)

    tuning = members[0]
    held_out = _search(distances(tuning), labels[tuning], weights[tuning], folds[tuning])
    with np.errstate(invalid="ignore"):
        scores = np.apply_along_axis(
            lambda values: auc(labels[tuning], values, weights[tuning][None])[0], 2, held_out
        )
    best = np.unravel_index(np.nan_to_num(scores).argmax(), scores.shape)
    gamma, cost = GAMMAS[best[0]], COSTS[best[1]]
    steepness, bias = _calibrate(held_out[best], labels[tuning], weights[tuning])
    slopes, intercept = np.zeros(len(labels)), bias
    for rows in members:
        own, shift = _balanced_svm(
            np.exp(-gamma * distances(rows)), labels[rows], weights[rows], cost
        )
        slopes[rows] = steepness * own / len(members)
        intercept += steepness * shift / len(members)
    grid = pd.DataFrame(scores, pd.Index(GAMMAS, name="gamma"), pd.Index(COSTS, name="C"))
    return Classifier(space, space(inputs), slopes, intercept, gamma, cost), grid


def _search(
    distances: np.ndarray, labels: np.ndarray, weights: np.ndarray, folds: np.ndarray
) -> np.ndarray:
    """Held-out decision values: (gamma, cost, row)."""
    held_out = np.zeros((len(GAMMAS), len(COSTS), len(labels)))
    for row, gamma in enumerate(GAMMAS):
        kernel = np.exp(-gamma * distances)
        for fold in np.unique(folds):
            train = folds != fold
            within, across = kernel[np.ix_(train, train)], kernel[np.ix_(~train, train)]
            for column, cost in enumerate(COSTS):
                slopes, shift = _balanced_svm(within, labels[train], weights[train], cost)
                held_out[row, column, ~train] = across @ slopes + shift
    return held_out


def _balanced_svm(
    kernel: np.ndarray, labels: np.ndarray, weights: np.ndarray, cost: float
) -> tuple[np.ndarray, float]:
    """Each row's coefficient, and a shift that centres the decision values between the classes.

    The SVM's own intercept is unstable at a low C, so folds could not be pooled with it.
    """
    if len(np.unique(labels)) < 2:
        return np.zeros(len(labels)), 0.0
    balanced = weights / np.bincount(labels.astype(int), weights)[labels.astype(int)] / 2
    slopes, _ = solve(kernel, labels, cost, balanced * len(labels))
    return slopes, -float(balanced @ kernel @ slopes)


def solve(
    kernel: np.ndarray, labels: np.ndarray, cost: float, weights: np.ndarray | None = None
) -> tuple[np.ndarray, Any]:
    """LIBSVM's signed coefficient for each row, and the fitted `SVC`."""
    from sklearn import config_context  # late: it is slow to import, and only training needs it
    from sklearn.svm import SVC

    with config_context(assume_finite=True, skip_parameter_validation=True):
        svc = SVC(C=cost, kernel="precomputed", random_state=0)
        svc.fit(kernel, labels, sample_weight=weights)
    slopes = np.zeros(len(labels))
    slopes[svc.support_] = svc.dual_coef_[0]
    return slopes, svc


def _calibrate(values: np.ndarray, labels: np.ndarray, weights: np.ndarray) -> tuple[float, float]:
    """Platt scaling: the line from decision values to log odds, with a positive slope."""
    from sklearn.linear_model import LogisticRegression

    share = (weights @ labels + 0.5) / (weights.sum() + 1)
    if np.ptp(labels) == 0 or values.std() < 1e-12:
        return 0.0, float(np.log(share / (1 - share)))
    line = LogisticRegression().fit(values[:, None] / values.std(), labels, sample_weight=weights)
    return max(float(line.coef_[0, 0]), 1e-3) / values.std(), float(line.intercept_[0])
