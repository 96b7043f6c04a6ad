"""How alike two pictures are: a weighted sum of an RBF kernel for each family of features."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import cho_factor, cho_solve
from scipy.optimize import minimize

from chromind.predict.data.inputs import Part
from chromind.predict.estimators.arrays import Array
from chromind.predict.estimators.ridge import KernelBasis, leave_one_out
from chromind.predict.estimators.scaling import (
    Scaler,
    family_shares,
    fit_scalers,
    squared_distances,
)

GAMMAS = (0.25, 0.5, 1.0, 2.0)
# Following every small lead of another gamma would add more noise than it removes.
_USUAL_GAMMA, _HEAD_START = 0.5, 0.95
_LANDMARKS = 1000
_WEIGHING_ROWS = 400
# The prior SD of a log weight. A few hundred ratings cannot place a dozen free weights.
_WEIGHT_LEEWAY = 0.5


@dataclass(frozen=True)
class PictureKernel:
    """Compares pictures with the landmarks, which are training pictures."""

    scalers: dict[str, Scaler]
    landmarks: dict[str, Array]
    weights: dict[str, float]
    gamma: float

    def __call__(self, part: Part, pictures: np.ndarray) -> np.ndarray:
        """(pictures, landmarks), for these distinct rows of the part."""
        pieces = np.array_split(pictures, -(-len(pictures) // _LANDMARKS))
        return np.vstack([self._compare(part, piece) for piece in pieces])

    def _compare(self, part: Part, pictures: np.ndarray) -> np.ndarray:
        distances = [
            squared_distances(scaler(part.families[name][pictures]), self.landmarks[name])
            for name, scaler in self.scalers.items()
        ]
        return _blend(np.array(distances), np.array(list(self.weights.values())), self.gamma)


def _blend(distances: np.ndarray, weights: np.ndarray, gamma: float) -> np.ndarray:
    return np.tensordot(weights, np.exp(-gamma * distances), 1)


def learn_kernel(
    part: Part,
    pictures: np.ndarray,
    means: np.ndarray,
    precision: np.ndarray,
    rng: np.random.Generator,
) -> tuple[PictureKernel, KernelBasis, np.ndarray, np.ndarray]:
    """The kernel for these pictures' mean ratings, its basis, its values for the pictures, and
    the leave-one-out errors (gamma, penalty) by which its width was chosen."""
    scalers = fit_scalers(part, pictures=True, rng=rng)
    chosen = rng.permutation(len(pictures))[:_LANDMARKS]
    landmarks = {name: scalers[name](v[pictures[chosen]]) for name, v in part.families.items()}
    distances = np.array([squared_distances(each, each) for each in landmarks.values()])
    few = slice(_WEIGHING_ROWS)
    weights = _weigh(
        np.exp(-_USUAL_GAMMA * distances[:, few, few]), means[chosen[few]], family_shares(part)
    )
    matrices = [_blend(distances, weights, gamma) for gamma in GAMMAS]
    errors = np.array(
        [
            leave_one_out(KernelBasis(each).features(each), means[chosen], precision[chosen]).errors
            for each in matrices
        ]
    )
    best = (errors.min(axis=1) * np.where(np.equal(GAMMAS, _USUAL_GAMMA), _HEAD_START, 1)).argmin()
    by_family = dict(zip(scalers, weights.tolist(), strict=True))
    kernel = PictureKernel(scalers, landmarks, by_family, GAMMAS[best])
    are_all = len(chosen) == len(pictures)
    values = matrices[best][np.argsort(chosen)] if are_all else kernel(part, pictures)
    return kernel, KernelBasis(matrices[best]), values, errors


def _weigh(kernels: np.ndarray, means: np.ndarray, prior: np.ndarray) -> np.ndarray:
    """The families' most probable weights, if the ratings come from a Gaussian process."""
    if len(prior) == 1 or means.std() == 0:
        return prior
    scores, identity = (means - means.mean()) / means.std(), np.eye(len(means))
    flat = kernels.reshape(len(kernels), -1)

    def surprise(logs: np.ndarray) -> tuple[float, np.ndarray]:
        signal, noise, shifts = logs[0], np.exp(logs[1]), logs[2:]
        weights = prior * np.exp(signal + shifts)
        factor = cho_factor((weights @ flat).reshape(identity.shape) + noise * identity)
        inverse = cho_solve(factor, identity)
        pull = inverse @ scores
        slack = (inverse - np.outer(pull, pull)) / 2
        slopes = weights * (flat @ slack.ravel())
        doubt = shifts / _WEIGHT_LEEWAY**2
        value = scores @ pull / 2 + np.log(factor[0].diagonal()).sum() + shifts @ doubt / 2
        return value, np.r_[slopes.sum(), noise * slack.trace(), slopes + doubt]

    start = np.r_[0.5, -1, np.zeros(len(prior))]
    bounds = [(-6, 6)] * len(start)
    logs = minimize(surprise, start, jac=True, bounds=bounds, options={"ftol": 1e-3}).x
    weights = prior * np.exp(logs[2:])
    return weights / weights.sum()
