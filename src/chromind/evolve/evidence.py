"""What one screen says: draws from a softmax whose logits have a normal prior.

Both approximations take the prior of each hypothesis, (hypotheses, designs) and its covariance.
They give the gradient of the draws' log probability in the prior mean, minus its second
derivative, and the log probability itself.
"""

from functools import cache

import numpy as np
from scipy.special import ndtri

_POINTS = 1024


def laplace(
    mean: np.ndarray, covariance: np.ndarray, draws: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """From the posterior's mode. Good for dwell, where one screen says little."""
    identity, total = np.eye(len(draws)), draws.sum()
    gradient, logits = np.zeros_like(mean), mean
    for _ in range(50):
        shares = softmax(logits)
        information = total * shares[..., None] * (identity - shares[:, None])
        system = identity + information @ covariance
        step = np.linalg.solve(system, (draws - total * shares - gradient)[..., None])[..., 0]
        moved = np.abs(np.matvec(covariance, step)).max(axis=1, keepdims=True)
        gradient += step / np.maximum(moved / 1.5, 1)  # Newton overshoots where the softmax is flat
        logits = mean + np.matvec(covariance, gradient)
        if moved.max() < 0.02:
            break
    fit = np.log(softmax(logits) + 1e-300) @ draws - np.vecdot(gradient, logits - mean) / 2
    return gradient, np.linalg.solve(system, information), fit - np.linalg.slogdet(system)[1] / 2


def matched_moments(
    mean: np.ndarray, covariance: np.ndarray, draws: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """From the posterior's mean and variance, by importance sampling around its mode.

    A choice cuts the prior so lopsidedly that the mode alone would learn far too little from it.
    """
    identity, points = np.eye(len(draws)), _normal_points(len(draws))
    root = np.linalg.cholesky(covariance)  # logits = mean + root @ z, with z standard normal
    gradient, curvature, _ = laplace(mean, covariance, draws)
    # Halfway between the mode's curvature and the prior's, so that the long tail is reached.
    spread = np.linalg.cholesky(identity - root.mT @ curvature @ root / 2)
    z = spread @ points
    z += np.vecmat(gradient, root)[..., None]
    logits = root @ z
    logits += mean[..., None]
    logits -= logits.max(axis=1, keepdims=True)
    fit = draws @ logits - draws.sum() * np.log(np.exp(logits, out=logits).sum(axis=1))
    log_weights = fit + ((points**2).sum(axis=0) - np.einsum("hdp,hdp->hp", z, z)) / 2
    weights = softmax(log_weights)
    center = np.matvec(z, weights)
    variance = np.multiply(z, weights[:, None], out=logits) @ z.mT
    variance -= center[..., None] * center[:, None]
    inverse_root = np.linalg.inv(root)
    log_total = log_weights.max(axis=1) - np.log(weights.max(axis=1) * _POINTS)
    return (
        np.vecmat(center, inverse_root),
        inverse_root.mT @ (identity - variance) @ inverse_root,
        log_total + np.linalg.slogdet(spread)[1],
    )


@cache
def _normal_points(dimensions: int) -> np.ndarray:
    """Evenly spread points (dimensions, count) whose mean is exactly 0 and covariance exactly 1."""
    steps = np.sqrt([2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37][:dimensions])  # Richtmyer's
    half = ndtri(np.outer(steps, np.arange(1, _POINTS // 2 + 1)) % 1)
    points = np.c_[half, -half]
    return np.linalg.solve(np.linalg.cholesky(np.cov(points, bias=True)), points)


def softmax(logits: np.ndarray) -> np.ndarray:
    """Along the last axis. On arrays this small, SciPy's checks take longer than the sums."""
    odds = np.exp(logits - logits.max(axis=-1, keepdims=True))
    return odds / odds.sum(axis=-1, keepdims=True)
