"""Restricted maximum likelihood, and Satterthwaite's tests of the fit.

mixedlm gives the criterion and its gradient (Bates, Mächler, Bolker and Walker, 2015). θ holds the
Cholesky factor of each block's covariance, relative to the residual's σ. The tests are those of
lmerTest (Kuznetsova, Brockhoff and Christensen, 2017).
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import fdtrc, stdtr, stdtrit

from chromind.errors import ChromindError
from chromind.stats.apa import ALPHA

# Beyond the largest term, the random effects make a dense matrix that each step factorises.
MAX_CROSSED_LEVELS = 6000
_COSTLY_LEVELS, _ROWS_PER_EFFECT = 100, 10
_ZERO = 1e-3  # a standard deviation below this share of σ is none
_STEP = 1e-5
OPTIONS = {"ftol": 1e-14, "gtol": 5e-5, "maxiter": 1000, "maxcor": 30}


class Effects(NamedTuple):
    """A block of random effects: each row's level of the group, and its columns."""

    codes: np.ndarray
    columns: np.ndarray
    terms: Sequence[object] | None  # columns of one term share a variance; None lets all correlate

    @property
    def levels(self) -> int:
        return int(self.codes.max()) + 1

    def matrix(self) -> sparse.csc_matrix:
        """The block's part of Z."""
        n, q = self.columns.shape
        places = (np.arange(n).repeat(q), (self.codes[:, None] * q + np.arange(q)).ravel())
        return sparse.csc_matrix((self.columns.ravel(), places), shape=(n, self.levels * q))


@dataclass(frozen=True)
class Fit:
    beta: np.ndarray
    vcov: np.ndarray
    sigma: float
    factors: list[np.ndarray]  # each block's part of θ, as a lower triangle
    deviance: float
    converged: bool
    residual_df: int
    # The change of `vcov` over one standard error of each independent combination of θ.
    vcov_errors: np.ndarray

    @property
    def singular(self) -> list[bool]:
        """For each block, whether a variance is 0 or a correlation is ±1."""
        return [bool(np.linalg.svd(part, compute_uv=False)[-1] < _ZERO) for part in self.factors]

    def t_tests(self, contrasts: np.ndarray) -> dict[str, np.ndarray]:
        """The estimate and the test of each row of weights on the coefficients."""
        estimate = contrasts @ self.beta
        variance = np.einsum("ij,jk,ik->i", contrasts, self.vcov, contrasts, optimize=True)
        errors = ((contrasts @ self.vcov_errors) * contrasts).sum(axis=-1) / variance
        df = np.maximum(2 / ((errors**2).sum(axis=0) + 2 / self.residual_df), 1)
        se = np.sqrt(variance)
        t, margin = estimate / se, se * stdtrit(df, 1 - ALPHA / 2)
        test = {"estimate": estimate, "se": se, "df": df, "t": t, "p": 2 * stdtr(df, -abs(t))}
        return test | {"ci_low": estimate - margin, "ci_high": estimate + margin}

    def f_test(self, contrasts: np.ndarray) -> dict[str, Any]:
        """The joint test of several rows, with Fai and Cornelius's (1996) degrees of freedom."""
        directions = np.linalg.eigh(contrasts @ self.vcov @ contrasts.T).eigenvectors
        tests = self.t_tests(directions.T @ contrasts)
        df1, f, df = len(contrasts), float(np.mean(tests["t"] ** 2)), tests["df"]
        expected = np.sum(df / (df - 2)) if df.min() > 2 else 0
        df2 = float(2 * expected / (expected - df1) if expected else df.min())
        return {"df1": df1, "df2": df2, "F": f, "p": float(fdtrc(df1, df2, f))}


def fit_reml(y: np.ndarray, x: np.ndarray, blocks: Sequence[Effects]) -> Fit:
    """Fit a model whose columns have about the same scale."""
    counts = [block.levels * block.columns.shape[1] for block in blocks]
    if (crossed := sum(counts) - max(counts)) > MAX_CROSSED_LEVELS:
        raise ChromindError(
            f"Besides its largest term, the model has {crossed:,} random effects, and the limit is "
            f"{MAX_CROSSED_LEVELS:,}. Use fewer slopes, or part of the table."
        )
    # For each entry of the factors that is not 0: its block, its place, and its parameter in θ.
    entries = [
        (index, row, column, (index, row, column) if terms is None else (index, terms[int(row)]))
        for index, (_, z, terms) in enumerate(blocks)
        for row, column in zip(*np.tril_indices(z.shape[1]), strict=True)
        if terms is None or row == column
    ]
    keys = list(dict.fromkeys(key for *_, key in entries))
    tied = np.array([keys.index(key) for *_, key in entries])
    deviance, solution = _criterion(y, x, blocks, tied)
    start = np.zeros(len(keys))
    start[tied] = [0.5 * (row == column) for _, row, column, _ in entries]
    # The curvature grows with a group's levels. The sign of θ is free, so it needs no bounds.
    owners = np.array([index for index, *_ in entries])
    axes = np.diag(np.bincount(tied, [blocks[index].levels for index in owners]) ** -0.5 / 4)
    if crossed > _COSTLY_LEVELS and len(y) > _ROWS_PER_EFFECT * sum(counts):
        # Each step is costly, so a cheap likeness gives the start and the directions to search.
        rough = _block_by_block(y, x, blocks, [tied[owners == i] for i in range(len(blocks))])
        found = _minimum(rough, start, axes)
        # At a variance of 0 the gradient is 0 too, so a search could never leave it.
        start = np.where((start > 0) & (abs(found) < 10 * _ZERO), 10 * _ZERO, found)
        curvature, turn = np.linalg.eigh(axes @ _hessian(rough, start) @ axes)
        axes = axes @ turn / np.sqrt(np.maximum(curvature, 0.01))
    theta = _minimum(deviance, start, axes)
    (value, gradient), (beta, vcov, sigma) = deviance(theta), solution(theta)
    jacobian = _derivatives(lambda point: solution(point)[1], theta, vcov)
    curvature, axes = np.linalg.eigh(_hessian(deviance, theta))
    known = curvature > 1e-7 * abs(curvature).max()
    errors = axes[:, known] * np.sqrt(2 / curvature[known])
    # At the optimum nothing curves down, and a Newton step would gain nothing.
    converged = curvature[0] > -1e-3 * curvature[-1] and np.sum((gradient @ errors) ** 2) < 1e-3

    factors = [np.zeros((block.columns.shape[1],) * 2) for block in blocks]
    for (index, row, column, _), entry in zip(entries, theta[tied], strict=True):
        factors[index][row, column] = entry * (abs(entry) > _ZERO)
    vcov_errors = np.tensordot(errors.T, jacobian, 1)
    return Fit(beta, vcov, sigma, factors, value, bool(converged), len(y) - len(beta), vcov_errors)


def _minimum(deviance: Callable, start: np.ndarray, axes: np.ndarray) -> np.ndarray:
    """Search along the columns of `axes`, on which the curvature should be about 1."""
    from scipy.optimize import minimize

    def along(point: np.ndarray) -> tuple[float, np.ndarray]:
        value, gradient = deviance(start + axes @ point)
        return value, gradient @ axes

    return start + axes @ minimize(along, 0 * start, jac=True, method="L-BFGS-B", options=OPTIONS).x


def _derivatives(function: Callable, theta: np.ndarray, value: np.ndarray) -> np.ndarray:
    """Forward differences, from the function's `value` at θ."""
    steps = np.diag(_STEP * np.maximum(abs(theta), 1))
    return np.array([(function(theta + step) - value) / step.sum() for step in steps])


def _hessian(deviance: Callable, theta: np.ndarray) -> np.ndarray:
    hessian = _derivatives(lambda point: deviance(point)[1], theta, deviance(theta)[1])
    return (hessian + hessian.T) / 2


def _block_by_block(
    y: np.ndarray, x: np.ndarray, blocks: Sequence[Effects], tied: list[np.ndarray]
) -> Callable:
    """The sum of each block's deviance, as if the other blocks' effects were known."""
    from scipy.sparse.linalg import lsqr

    zs = [block.matrix() for block in blocks]
    rest = y - x @ np.linalg.lstsq(x, y)[0]
    effects = lsqr(sparse.hstack(zs), rest, damp=1, iter_lim=20)[0]
    ends = np.cumsum([z.shape[1] for z in zs])
    fitted = [z @ own for z, own in zip(zs, np.split(effects, ends[:-1]), strict=True)]
    parts = [
        _criterion(y - sum(fitted) + own, x, [block], places - places.min())[0]
        for block, own, places in zip(blocks, fitted, tied, strict=True)
    ]

    def deviance(theta: np.ndarray) -> tuple[float, np.ndarray]:
        found = [part(theta[np.unique(own)]) for part, own in zip(parts, tied, strict=True)]
        return sum(value for value, _ in found), np.concatenate([slope for _, slope in found])

    return deviance


def _criterion(
    y: np.ndarray, x: np.ndarray, blocks: Sequence[Effects], tied: np.ndarray
) -> tuple[Callable, Callable]:
    """Two functions of θ: the deviance with its gradient, and β with its covariance and σ."""
    from mixedlm.estimation.reml import LMMOptimizer
    from mixedlm.matrices.design import ModelMatrices, RandomEffectStructure

    structures = []
    for block in blocks:
        q, correlated = block.columns.shape[1], block.terms is None
        structures.append(RandomEffectStructure("", [""] * q, block.levels, q, correlated, {}))
    z, (n, p) = sparse.hstack([block.matrix() for block in blocks], format="csc"), x.shape
    model = LMMOptimizer(
        ModelMatrices(y, x, z, [""] * p, structures, n, p, z.shape[1], np.ones(n), np.zeros(n))
    )
    # These two methods are not public, so pyproject.toml holds mixedlm to one minor version.
    value, gradient = model._optimization_functions("L-BFGS-B", True)

    def solution(theta: np.ndarray) -> tuple[np.ndarray, np.ndarray, float]:
        found = model._evaluate_core(theta[tied])
        if found is None or not found.sigma > 1e-4 * y.std():
            raise ChromindError("The model fits every value exactly, so there is nothing to test.")
        return found.beta, found.sigma**2 * np.linalg.inv(found.fixed_information), found.sigma

    assert gradient
    solution(np.zeros(tied.max() + 1))
    return lambda theta: (value(theta[tied]), np.bincount(tied, gradient(theta[tied]))), solution
