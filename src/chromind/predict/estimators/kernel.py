"""How alike two pictures are: a weighted sum of an RBF kernel for each family of features."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import cho_factor, cho_solve
from scipy.optimize import minimize

from chromind.predict.data.inputs import Part, squared_distances
from chromind.predict.estimators.arrays import Array
from chromind.predict.estimators.ridge import Ridge
from chromind.predict.estimators.scaling import Scaler, family_shares, fit_scalers

GAMMAS = (0.25, 0.5, 1.0, 2.0)
# Another gamma must lower the error by 5%: following smaller gains only adds noise.
_DEFAULT_GAMMA, _MARGIN = 0.5, 0.95
_LANDMARKS = 1000
_ROWS_AT_ONCE = 250
_WEIGHING_ROWS = 400
# The prior SD of a log weight. A few hundred ratings cannot place a dozen free weights.
_PRIOR_SD = 0.5


@dataclass(frozen=True)
class PictureKernel:
    """Compares pictures with the landmarks, which are training pictures."""

    scalers: dict[str, Scaler]
    landmarks: dict[str, Array]
    weights: dict[str, float]
    gamma: float

    def __call__(self, part: Part, pictures: np.ndarray) -> np.ndarray:
        """(pictures, landmarks), for these distinct rows of the part."""
        K = np.zeros((len(pictures), len(next(iter(self.landmarks.values())))))
        for name, scaler in self.scalers.items():
            values = scaler(part.families[name][pictures])
            for start in range(0, len(K), _ROWS_AT_ONCE):
                rows = slice(start, start + _ROWS_AT_ONCE)
                distances = squared_distances(values[rows], self.landmarks[name])
                K[rows] += self.weights[name] * np.exp(-self.gamma * distances)
        return K


def _rbf_sum(distances: np.ndarray, weights: np.ndarray, gamma: float) -> np.ndarray:
    return np.tensordot(weights, np.exp(-gamma * distances), 1)


def fit_kernel(
    part: Part,
    pictures: np.ndarray,
    means: np.ndarray,
    precision: np.ndarray,
    groups: np.ndarray,
    rng: np.random.Generator,
) -> tuple[PictureKernel, np.ndarray, np.ndarray, np.ndarray]:
    """The kernel for these pictures' mean ratings; its values for the pictures and for the
    landmarks; and the leave-one-out errors (gamma, penalty) by which its width was chosen."""
    scalers = fit_scalers(part, pictures=True, rng=rng)
    chosen = rng.permutation(len(pictures))[:_LANDMARKS]
    landmarks = {name: scalers[name](v[pictures[chosen]]) for name, v in part.families.items()}
    distances = np.array([squared_distances(each, each) for each in landmarks.values()])
    few = slice(_WEIGHING_ROWS)
    weights = _family_weights(
        np.exp(-_DEFAULT_GAMMA * distances[:, few, few]), means[chosen[few]], family_shares(part)
    )
    are_all = len(chosen) == len(pictures)
    some = slice(None if are_all else _LANDMARKS // 2)
    y, w, own = (each[chosen[some]] for each in (means, precision, groups))
    matrices = (_rbf_sum(distances[:, some, some], weights, gamma) for gamma in GAMMAS)
    errors = np.array([Ridge(K, w, K).leave_one_out(y, own).errors for K in matrices])
    best = (errors.min(axis=1) * np.where(np.equal(GAMMAS, _DEFAULT_GAMMA), _MARGIN, 1)).argmin()
    by_family = dict(zip(scalers, weights.tolist(), strict=True))
    kernel = PictureKernel(scalers, landmarks, by_family, GAMMAS[best])
    K = _rbf_sum(distances, weights, kernel.gamma)
    values = K[np.argsort(chosen)] if are_all else kernel(part, pictures)
    return kernel, values, K, errors


def _family_weights(kernels: np.ndarray, means: np.ndarray, prior: np.ndarray) -> np.ndarray:
    """The families' maximum a posteriori weights, if the ratings come from a Gaussian process.

    The covariance is K = sum(w[f] * kernels[f]) + noise * I, where w[f] = prior[f] * exp(s + d[f]).
    The parameters theta are s, log(noise) and d, which has a normal prior around 0. The likelihood
    and its gradient are equations 5.8 and 5.9 of Rasmussen and Williams (2006), Gaussian Processes
    for Machine Learning.
    """
    if len(prior) == 1 or means.std() == 0:
        return prior
    y, identity = (means - means.mean()) / means.std(), np.eye(len(means))
    flat = kernels.reshape(len(kernels), -1)

    def negative_log_posterior(theta: np.ndarray) -> tuple[float, np.ndarray]:
        s, noise, d = theta[0], np.exp(theta[1]), theta[2:]
        w = prior * np.exp(s + d)
        L = cho_factor((w @ flat).reshape(identity.shape) + noise * identity)
        K_inv = cho_solve(L, identity)
        alpha = K_inv @ y
        value = y @ alpha / 2 + np.log(L[0].diagonal()).sum() + d @ d / (2 * _PRIOR_SD**2)
        grad_K = (K_inv - np.outer(alpha, alpha)) / 2
        grad_log_w = w * (flat @ grad_K.ravel())
        return value, np.r_[grad_log_w.sum(), noise * grad_K.trace(), grad_log_w + d / _PRIOR_SD**2]

    start = np.r_[0.5, -1, np.zeros(len(prior))]
    bounds = [(-6, 6)] * len(start)
    best = minimize(negative_log_posterior, start, jac=True, bounds=bounds, options={"ftol": 1e-3})
    weights = prior * np.exp(best.x[2:])
    return weights / weights.sum()
