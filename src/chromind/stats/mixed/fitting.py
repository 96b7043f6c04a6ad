"""Fitting a formula to its rows, and simplifying it where the data cannot support it."""

from dataclasses import replace
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from chromind.errors import ChromindError
from chromind.stats.mixed.design import Design, dependent_columns, group_codes, whitening
from chromind.stats.mixed.formula import Block, Formula, term_name
from chromind.stats.mixed.reml import Fit, fit_reml
from chromind.stats.mixed.result import MixedModel
from chromind.stats.multiplicity import adjust_p


class _Coded(NamedTuple):
    """A block's whitened columns, with the matrix that made them and the names they had."""

    codes: np.ndarray
    columns: np.ndarray
    whitening: np.ndarray
    labels: list[str]


def fit_model(
    formula: Formula, rows: pd.DataFrame, notes: list[str], simplify: bool = True
) -> MixedModel:
    """Fit a model. A singular or unconverged one loses its correlations, then its idle terms."""
    design, notes = Design(rows), list(notes)
    x, labels, owners = design.columns(formula.fixed, centered=True)
    if len(rows) <= len(labels) + 1:
        raise ChromindError(f"{len(rows):,} rows are too few for {len(labels)} coefficients.")
    for index in np.flatnonzero(dependent_columns(x)):
        raise ChromindError(
            f"{labels[index]} cannot be told from the terms before it: a combination of levels has "
            f"no rows, or a predictor repeats others. Leave {term_name(owners[index])} out."
        )
    fit, coded = _fitted(formula, design, x)
    singular = any(fit.singular)
    if simplify and (troubled := _troubled(formula, fit)):
        problem = "was singular" if fit.converged else "did not converge"
        split = (design.uncorrelated(b, True) if b in troubled else [b] for b in formula.random)
        formula = replace(formula, random=tuple(dict.fromkeys(b for part in split for b in part)))
        centered = ", with numbers taken from their means" * any(b.centered for b in formula.random)
        notes.append(
            f"The fit {problem}, so {' and '.join(map(str, troubled))} became uncorrelated "
            f"terms{centered}."
        )
        fit, coded = _fitted(formula, design, x)
    if not fit.converged:
        raise ChromindError(f"The fit of {formula} did not converge. Use fewer random terms.")
    variances, correlations = _components(formula, fit, coded)
    idle = [block for block, zero in zip(formula.random, fit.singular, strict=True) if zero]
    counts = {"rows": len(rows)} | {
        name: rows[name].nunique() for name in formula.groups if (name,) not in formula.fixed
    }
    if idle and simplify:
        formula = replace(formula, random=tuple(b for b in formula.random if b not in idle))
        notes.append(
            f"The fit was singular, with no variance in {' or '.join(map(str, idle))}. Dropping "
            f"{'those terms' if idle[1:] else 'that term'} changes no estimate or test."
        )
    elif idle:
        notes.append(f"The fit is singular in {' and '.join(map(str, idle))}, and was kept so.")

    weights, terms = np.eye(len(labels)), formula.fixed[1:]
    effects = pd.DataFrame(
        [{"effect": term_name(t)} | fit.f_test(weights[[o == t for o in owners]]) for t in terms],
        columns=["effect", "df1", "df2", "F", "p"],
    )
    effects["p_holm"] = adjust_p(effects["p"])
    coefficients = pd.DataFrame({"term": labels} | fit.t_tests(_as_in_r(design, formula, x)))
    tables = (effects, coefficients, variances, correlations)
    return MixedModel(
        str(formula), *tables, counts, fit.deviance, singular, notes, formula, design, fit
    )


def _troubled(formula: Formula, fit: Fit) -> list[Block]:
    """The blocks whose correlations may be why the fit is singular or has not converged."""
    blocks = zip(formula.random, fit.factors, fit.singular, strict=True)
    return [b for b, part, singular in blocks if len(part) > 1 and (singular or not fit.converged)]


def _fitted(formula: Formula, design: Design, x: np.ndarray) -> tuple[Fit, list[_Coded]]:
    """The fit in the data's units. It is found for standardised data, which any scale suits."""
    coded = [_coded(block, design) for block in formula.random]
    y, w = design.rows[formula.value].to_numpy(), whitening(x)
    mean, sd = y.mean(), y.std()
    fit = fit_reml((y - mean) / sd, x @ w, [(block.codes, block.columns) for block in coded])
    back = sd * w
    jacobian = 2 * (fit.residual_df * np.log(sd) - np.log(abs(np.diag(w))).sum())
    return replace(
        fit,
        beta=back @ fit.beta + mean * np.eye(len(w))[0],
        vcov=back @ fit.vcov @ back.T,
        vcov_errors=back @ fit.vcov_errors @ back.T,
        sigma=sd * fit.sigma,
        deviance=float(fit.deviance + jacobian),
    ), coded


def _coded(block: Block, design: Design) -> _Coded:
    codes = group_codes(design.rows, block.group)
    z, labels, owners = design.columns(block.terms, centered=block.centered)
    needed = ~dependent_columns(z)
    z, labels = z[:, needed], [label for label, keep in zip(labels, needed, strict=True) if keep]
    group = term_name(block.group)
    if (codes.max() + 1) * len(labels) >= len(codes):
        raise ChromindError(
            f"{block} has a random effect for every row, so it cannot be told from the residual. "
            f"It needs repeated rows for each {group}: leave out the term or its last slope."
        )
    for term in filter(None, owners if () in block.terms else ()):
        if group_codes(design.rows, block.group + term).max() == codes.max():
            raise ChromindError(
                f"{term_name(term)} never varies within one {group}, so it cannot have a slope "
                f"there. Leave it out of {block}."
            )
    w = whitening(z)
    return _Coded(codes, z @ w, w, labels)


def _as_in_r(design: Design, formula: Formula, x: np.ndarray) -> np.ndarray:
    """The weights that turn centered coefficients into those at the first levels and at 0."""
    q, r = np.linalg.qr(design.columns(formula.fixed, centered=False)[0])
    return np.linalg.solve(r, q.T @ x)


def _components(
    formula: Formula, fit: Fit, coded: list[_Coded]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    variances: list[tuple[Any, ...]] = []
    correlations = []
    for block, factor, zero, part in zip(
        formula.random, fit.factors, fit.singular, coded, strict=True
    ):
        root = fit.sigma * part.whitening @ factor * (not zero or len(factor) > 1)
        covariance, group = root @ root.T, term_name(block.group)
        sd = np.sqrt(np.diag(covariance))
        variances += [(group, label, s**2, s) for label, s in zip(part.labels, sd, strict=True)]
        correlations += [
            (group, part.labels[a], part.labels[b], covariance[a, b] / (sd[a] * sd[b] or np.nan))
            for a, b in combinations(range(len(sd)), 2)
        ]
    variances.append(("Residual", "", fit.sigma**2, fit.sigma))
    return (
        pd.DataFrame(variances, columns=["group", "term", "variance", "sd"]),
        pd.DataFrame(correlations, columns=["group", "term", "other", "r"]),
    )
