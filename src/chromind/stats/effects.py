"""Type III tests of every effect in a complete design, with corrections for sphericity."""

import math
from collections.abc import Iterator
from itertools import combinations
from typing import Any

import numpy as np
from scipy.fft import dct, dctn
from scipy.special import chdtrc, fdtrc

from chromind.stats.cells import Cells

# Sums of squares below this share of the data's own are rounding error.
_ROUNDING = 1e-26


def effect_tests(cells: Cells) -> list[dict[str, Any]]:
    """A record for each effect of the factors that have more than one level."""
    group, shape = cells.group_index()
    sizes = np.bincount(group)
    error_df = len(group) - len(sizes)
    # Along each factor, the cosine transform gives the mean and then orthonormal contrasts.
    scores = dctn(cells.values, axes=range(1, cells.values.ndim), norm="ortho")
    means = np.stack([scores[group == index].mean(axis=0) for index in range(len(sizes))])
    residuals = scores - means[group]
    negligible = _ROUNDING * float(np.vdot(scores, scores))
    hypotheses = [
        (factors, _hypothesis(parts, shape, sizes)) for factors, parts in _terms(cells.between)
    ]
    all_error = float(np.vdot(residuals, residuals))

    rows = []
    for within, parts in _terms(cells.within):
        errors = residuals[:, *parts].reshape(len(group), -1)
        n_contrasts = errors.shape[1]
        ss_error = float(np.vdot(errors, errors))
        testable = ss_error > negligible
        sphericity = _sphericity(errors, error_df, cells.values[0].size, testable)
        for between, hypothesis in hypotheses:
            if not (between or within):
                continue
            ss = float(np.sum((hypothesis @ means[:, *parts].reshape(len(sizes), -1)) ** 2))
            df1, df2 = len(hypothesis) * n_contrasts, error_df * n_contrasts
            f = ss / df1 / (ss_error / df2) if testable else math.nan
            gg, hf = sphericity["epsilon_gg"], min(sphericity["epsilon_hf"], 1)
            rows.append(
                {
                    "effect": ":".join(between + within),
                    "df1": df1,
                    "df2": df2,
                    "F": f,
                    "p_uncorrected": fdtrc(df1, df2, f),
                    "partial_eta2": ss / (ss + ss_error) if testable else math.nan,
                    "generalized_eta2": ss / (ss + all_error) if testable else math.nan,
                    "ss": ss,
                    "ss_error": ss_error,
                    "p_gg": fdtrc(gg * df1, gg * df2, f),
                    "p_hf": fdtrc(hf * df1, hf * df2, f),
                    **sphericity,
                }
            )
    return rows


def _terms(levels: dict[str, list[str]]) -> Iterator[tuple[tuple[str, ...], list[slice]]]:
    """Each combination of factors, and for every factor the slice of contrasts or of the mean."""
    varying = [factor for factor in levels if len(levels[factor]) > 1]
    for size in range(len(varying) + 1):
        for factors in combinations(varying, size):
            yield factors, [slice(1, None) if name in factors else slice(1) for name in levels]


def _hypothesis(parts: list[slice], shape: tuple[int, ...], sizes: np.ndarray) -> np.ndarray:
    """The matrix that turns group means into terms whose squares add up to a type III sum."""
    contrasts: np.ndarray = np.ones((1, 1))
    for n, part in zip(shape, parts, strict=True):
        contrasts = np.kron(contrasts, dct(np.eye(n), axis=0, norm="ortho")[part])
    return np.linalg.solve(np.linalg.cholesky(contrasts / sizes @ contrasts.T), contrasts)


def _sphericity(errors: np.ndarray, df: int, n_cells: int, testable: bool) -> dict[str, float]:
    n, q = errors.shape
    gg, hf, mauchly = 1.0, 1.0, (math.nan, math.nan)
    if q > 1 and testable:
        # Both products have the same non-zero eigenvalues, so take the smaller one.
        eigenvalues = np.linalg.eigvalsh(errors.T @ errors if q <= n else errors @ errors.T)
        gg = float(eigenvalues.sum() ** 2 / (q * np.sum(eigenvalues**2)))
        # Huynh and Feldt (1976), with Lecoutre's (1991) correction for groups.
        denominator = q * (df - q * gg)
        hf = gg if df == 1 else ((df + 1) * q * gg - 2) / denominator if denominator > 0 else 1.0
        if q <= df and eigenvalues[0] > 1e-12 * eigenvalues[-1]:
            mauchly = _mauchly(eigenvalues, df, n_cells)
    return {"epsilon_gg": gg, "epsilon_hf": hf, "mauchly_w": mauchly[0], "mauchly_p": mauchly[1]}


def _mauchly(eigenvalues: np.ndarray, df: int, n_cells: int) -> tuple[float, float]:
    """Mauchly's W and its p, by Box's chi-squared series as R's car package computes it."""
    q = len(eigenvalues)
    log_w = min(float(np.log(eigenvalues / eigenvalues.mean()).sum()), 0)
    scale = df - (2 * q**2 + q + 2) / (6 * q)
    weight = (q + 2) * (q - 1) * (q - 2) * (2 * q**3 + 6 * q**2 + 3 * n_cells + 2)
    first, second = chdtrc(q * (q + 1) / 2 + np.array([-1, 3]), -scale * log_w)
    return math.exp(log_w), min(first + weight / (288 * (q * scale) ** 2) * (second - first), 1.0)
