"""Fitting a formula to its rows, and simplifying it where the data cannot support it."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations, compress
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from chromind.errors import ChromindError, abridged
from chromind.stats.mixed.design import (
    INTERCEPT,
    Design,
    dependent_columns,
    group_codes,
    holds_labels,
    is_factor,
    whitening,
)
from chromind.stats.mixed.formula import Block, Formula, term_name
from chromind.stats.mixed.reml import Effects, Fit, fit_reml
from chromind.stats.mixed.result import MixedModel
from chromind.stats.multiplicity import adjust_p


class _Coded(NamedTuple):
    """A block's whitened columns, with the matrix that made them and the names they had."""

    effects: Effects
    whitening: np.ndarray
    labels: list[str]


def fit_model(
    formula: Formula, rows: pd.DataFrame, notes: list[str], simplify: bool = True
) -> MixedModel:
    """Fit a model. A singular or unconverged one loses its correlations, then its idle terms."""
    design, notes = Design(rows), list(notes)
    numbered = {
        name
        for name in formula.predictors
        if is_factor(rows, name) and not holds_labels(pd.Series(design.levels(name), name=name))
    }
    formula = replace(formula, factors=frozenset(numbered))  # the rest need no factor() in print
    x, labels, owners = design.columns(formula.fixed, centered=formula.predictors)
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
        random = tuple(design.uncorrelated(b) if b in troubled else b for b in formula.random)
        formula = replace(formula, random=random)
        centered = any(block.centered for block in random)
        notes.append(
            f"The fit {problem}, so the correlations in {' and '.join(map(str, troubled))} were "
            f"removed{', with numbers taken from their means' * centered}."
        )
        fit, coded = _fitted(formula, design, x)
    if not fit.converged:
        raise ChromindError(f"The fit of {formula} did not converge. Use fewer random terms.")
    variances, correlations = _components(formula, fit, coded)
    counts = {"rows": len(rows)} | {
        name: rows[name].nunique() for name in formula.groups if (name,) not in formula.fixed
    }
    if any(fit.singular) and simplify:
        idle = variances[variances["variance"] == 0]
        named = (idle["term"].replace(INTERCEPT, "the intercept") + " by " + idle["group"]).tolist()
        notes.append(
            f"The fit was singular: it found no variance in {abridged(named, 8)}. Such terms "
            "were dropped, which changes no estimate or test."
        )
        formula = replace(formula, random=tuple(_varying(formula, fit, coded)))
    elif any(fit.singular):
        notes.append("The fit is singular: a variance is 0 or a correlation is ±1. It was kept so.")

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
    return [
        block
        for block, part, singular in blocks
        if block.correlated and len(part) > 1 and (singular or not fit.converged)
    ]


def _varying(formula: Formula, fit: Fit, coded: list[_Coded]) -> Iterator[Block]:
    """The blocks without their terms of no variance."""
    for block, factor, part in zip(formula.random, fit.factors, coded, strict=True):
        owners = part.effects.terms
        idle = (
            [t for t, sd in zip(owners, np.diag(factor), strict=True) if not sd] if owners else []
        )
        if factor.any():
            yield block._replace(terms=tuple(term for term in block.terms if term not in idle))


def _fitted(formula: Formula, design: Design, x: np.ndarray) -> tuple[Fit, list[_Coded]]:
    """The fit in the data's units. It is found for standardised data, which any scale suits."""
    coded = [_coded(block, design) for block in formula.random]
    y, w = design.rows[formula.value].to_numpy(), whitening(x)
    mean, sd = y.mean(), y.std()
    fit = fit_reml((y - mean) / sd, x @ w, [block.effects for block in coded])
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
    z, labels, owners = design.columns(
        block.terms, centered=block.centered, orthonormal=not block.correlated
    )
    if block.correlated:  # as in 0 + a + b
        needed = ~dependent_columns(z)
        z, labels = z[:, needed], list(compress(labels, needed))
    group = term_name(block.group)
    if (codes.max() + 1) * (len(labels) if block.correlated else 1) >= len(codes):
        raise ChromindError(
            f"{block} has a random effect for every row, so it cannot be told from the residual. "
            f"It needs repeated rows for each {group}: leave out the term or its last slope."
        )
    for term in filter(None, block.terms if () in block.terms else ()):
        if group_codes(design.rows, block.group + term).max() == codes.max():
            raise ChromindError(
                f"{term_name(term)} never varies within one {group}, so it cannot have a slope "
                f"there. Leave it out of {block}."
            )
    if block.correlated:
        return _Coded(Effects(codes, z @ (w := whitening(z)), None), w, labels)
    scales = {t: np.mean(z[:, [o == t for o in owners]] ** 2) ** -0.5 for t in block.terms}
    w = np.diag([scales[term] for term in owners])
    return _Coded(Effects(codes, z @ w, owners), w, [term_name(t) or INTERCEPT for t in owners])


def _as_in_r(design: Design, formula: Formula, x: np.ndarray) -> np.ndarray:
    """The weights that turn centered coefficients into those at the first levels and at 0."""
    q, r = np.linalg.qr(design.columns(formula.fixed)[0])
    return np.linalg.solve(r, q.T @ x)


def _components(
    formula: Formula, fit: Fit, coded: list[_Coded]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    variances: list[tuple[Any, ...]] = []
    correlations = []
    for block, factor, part in zip(formula.random, fit.factors, coded, strict=True):
        root = fit.sigma * part.whitening @ factor
        covariance, group = root @ root.T, term_name(block.group)
        sd = np.sqrt(np.diag(covariance))
        variances += [
            (group, n, s**2, s) for n, s in dict(zip(part.labels, sd, strict=True)).items()
        ]
        correlations += [
            (group, part.labels[a], part.labels[b], covariance[a, b] / (sd[a] * sd[b] or np.nan))
            for a, b in combinations(range(len(sd)), 2)
            if block.correlated
        ]
    variances.append(("Residual", "", fit.sigma**2, fit.sigma))
    return (
        pd.DataFrame(variances, columns=["group", "term", "variance", "sd"]),
        pd.DataFrame(correlations, columns=["group", "term", "other", "r"]),
    )
