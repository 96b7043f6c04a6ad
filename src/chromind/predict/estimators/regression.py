"""The rating model: a score for each picture, then what context and subject add to it.

Each step is a ridge regression on what the steps before it left unexplained in pictures that
they had not seen. A step that finds nothing takes a large penalty and so adds nothing.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from chromind.predict.data.inputs import Inputs, squared_distances
from chromind.predict.estimators.arrays import Array
from chromind.predict.estimators.kernel import GAMMAS, PictureKernel, fit_kernel
from chromind.predict.estimators.ridge import PENALTIES, Ridge, leave_folds_out
from chromind.predict.estimators.scaling import Scaler, fit_scalers
from chromind.predict.estimators.trend import Trend, fit_trend
from chromind.predict.validation.folds import stratified_group_folds

_INNER_FOLDS = 5
_CENTERS = 100
_CONTRASTS = 8
# Of a single rating's variance, about this share is usually the picture's. It only decides how
# much more a mean of many ratings counts than a mean of few.
_SHARED_VARIANCE = 0.2


@dataclass(frozen=True)
class TrialEffects:
    """What context and subject add: linear `slopes`, and RBF features with their `heights`."""

    scalers: dict[str, dict[str, Scaler]]
    score_gain: float
    slopes: Array
    centers: Array
    heights: Array

    def __call__(self, inputs: Inputs, scores: np.ndarray) -> np.ndarray:
        design = _design(self.scalers, inputs, scores * self.score_gain)
        return design @ self.slopes + _rbf_features(design, self.centers) @ self.heights


@dataclass(frozen=True)
class Interaction:
    """How the effect of context depends on the picture: a picture model for each contrast."""

    contrasts: Array
    slopes: Array
    intercepts: Array


@dataclass(frozen=True)
class Regression:
    """A fitted model. Call it on inputs to get ratings."""

    intercept: float
    kernel: PictureKernel | None = None
    slopes: Array | None = None
    offset: float = 0
    trials: TrialEffects | None = None
    interplay: Interaction | None = None
    trend: Trend | None = None
    kind: Literal["regression"] = "regression"

    def __call__(self, inputs: Inputs) -> np.ndarray:
        scores = np.zeros(inputs.size)
        if self.kernel:
            pictures, rows = np.unique(inputs["object"].rows, return_inverse=True)
            K = self.kernel(inputs["object"], pictures)
            lines = self.trend(inputs["object"], pictures) if self.trend else 0
            scores = (K @ self.slopes + lines + self.offset)[rows]
        ratings = self.intercept + scores
        if self.trials:
            ratings += self.trials(inputs, scores)
            if self.interplay:
                effects = K @ self.interplay.slopes + self.interplay.intercepts
                context = _context(self.trials, inputs) @ self.interplay.contrasts
                ratings += (effects[rows] * context).sum(axis=1)
        return ratings


def fit_regression(
    inputs: Inputs, ratings: np.ndarray, groups: np.ndarray, rng: np.random.Generator
) -> tuple[Regression, pd.DataFrame | None]:
    """The model, and the held-out RMSE of its picture score for each gamma and penalty."""
    folds = stratified_group_folds(groups, ratings, _INNER_FOLDS, rng)
    if "object" not in inputs:
        trials, intercept, _ = _fit_trials(inputs, np.zeros(len(ratings)), ratings, folds, rng)
        return Regression(intercept, trials=trials), None

    pictures, first, rows, counts = np.unique_all(inputs["object"].rows)
    means = np.bincount(rows, ratings) / counts
    precision = 1 / (_SHARED_VARIANCE + (1 - _SHARED_VARIANCE) / counts)
    kernel, K, among_landmarks, errors = fit_kernel(
        inputs["object"], pictures, means, precision, groups[first], rng
    )
    solver = Ridge(K, precision, among_landmarks)
    trend, ridge = fit_trend(inputs["object"], pictures, means, groups[first], solver)
    grid = pd.DataFrame(
        np.sqrt(errors), pd.Index(GAMMAS, name="gamma"), pd.Index(PENALTIES, name="penalty")
    )
    if len(inputs) == 1:
        return Regression(ridge.intercept, kernel, ridge.slopes, trend=trend), grid

    offset = ridge.intercept - float(np.average(means, weights=precision))
    trials, intercept, residuals = _fit_trials(inputs, ridge.held_out[rows], ratings, folds, rng)
    interplay = None
    if "context" in inputs:
        interplay = _fit_interaction(_context(trials, inputs), residuals, rows, K, among_landmarks)
    return Regression(intercept, kernel, ridge.slopes, offset, trials, interplay, trend), grid


def _fit_trials(
    inputs: Inputs,
    scores: np.ndarray,
    ratings: np.ndarray,
    folds: np.ndarray,
    rng: np.random.Generator,
) -> tuple[TrialEffects, float, np.ndarray]:
    scalers = {
        role: fit_scalers(part, pictures=False, rng=rng)
        for role, part in inputs.items()
        if role != "object"
    }
    # In units of the ratings' SD, a score that knows little stays small and cannot be inflated.
    gain = 1 / float(ratings.std() or 1)
    design = _design(scalers, inputs, scores * gain)
    linear = leave_folds_out(design, ratings - scores, folds)
    residuals = ratings - scores - linear.held_out
    centers = design[rng.permutation(len(design))[:_CENTERS]]
    curved = leave_folds_out(
        _rbf_features(design, centers), residuals, folds, _rbf_features(centers, centers)
    )
    intercept = linear.intercept + curved.intercept - residuals.mean()
    residuals -= curved.held_out
    trials = TrialEffects(scalers, gain, linear.slopes, centers, curved.slopes)
    return trials, float(intercept), residuals - residuals.mean()


def _fit_interaction(
    context: np.ndarray,
    residuals: np.ndarray,
    rows: np.ndarray,
    K: np.ndarray,
    among_landmarks: np.ndarray,
) -> Interaction | None:
    # The last column of `context` is constant, so that contrasts can be centred.
    center = context.mean(axis=0)[:-1]
    centered = context[:, :-1] - center
    variances, axes = np.linalg.eigh(centered.T @ centered / len(context))
    axes = axes[:, variances > 1e-9][:, -_CONTRASTS:]
    if not axes.size:
        return None
    contrasts = np.vstack([axes, -center @ axes])
    fits = []
    for contrast in (context @ contrasts).T:
        leverage = np.bincount(rows, contrast**2) + 1e-12
        effects = np.bincount(rows, contrast * residuals) / leverage
        fits.append(Ridge(K, leverage, among_landmarks).leave_one_out(effects))
    slopes = np.column_stack([fit.slopes for fit in fits])
    return Interaction(contrasts, slopes, np.array([fit.intercept for fit in fits]))


def _scaled(scalers: dict[str, Scaler], inputs: Inputs, role: str) -> list[np.ndarray]:
    part = inputs[role].used()
    return [scaler(part.families[name])[part.rows] for name, scaler in scalers.items()]


def _context(trials: TrialEffects, inputs: Inputs) -> np.ndarray:
    scaled = _scaled(trials.scalers["context"], inputs, "context")
    return np.column_stack([*scaled, np.ones(inputs.size)])


def _design(
    scalers: dict[str, dict[str, Scaler]], inputs: Inputs, scores: np.ndarray
) -> np.ndarray:
    columns = [scores[:, None]]
    for role, own in scalers.items():
        columns += [values / np.sqrt(len(own)) for values in _scaled(own, inputs, role)]
    return np.hstack(columns)


def _rbf_features(design: np.ndarray, centers: np.ndarray) -> np.ndarray:
    return np.exp(-squared_distances(design, centers) / 2)
