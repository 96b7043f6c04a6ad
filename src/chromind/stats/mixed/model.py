"""A mixed model from a formula, and the default model of people and pictures."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations
from typing import Unpack

import pandas as pd

from chromind.errors import ChromindError, abridged
from chromind.options import Names, as_list, checked
from chromind.stats.cells import sparse_subjects
from chromind.stats.mixed.design import Design, group_codes, is_factor, model_rows
from chromind.stats.mixed.fitting import fit_model
from chromind.stats.mixed.formula import Block, Formula, Term, parse_formula, term_name
from chromind.stats.mixed.result import MixedModel
from chromind.tables import (
    TableOptions,
    TableSource,
    names,
    read_table,
    refuse_unlike_rows,
    without_practice,
)
from chromind.tables.pooling import refuse_copied_rows

_FEW_VALUES = 6
_REPEATED = 0.9  # a random term needs fewer cells than this share of the rows


@checked
def mixed_model(
    table: TableSource,
    formula: str,
    *,
    simplify: bool = True,
    pool: Names | None = None,
    **reading: Unpack[TableOptions],
) -> MixedModel:
    """Fit a linear mixed model by REML and test it, as R's lmerTest does.

    Parameters
    ----------
    table
        A row for each observation. Practice trials and incomplete rows are left out, with a note.
    formula
        In lme4's notation, such as `"rating ~ style + (1 + style | person) + (1 | picture)"`.
        Text columns and `class` columns are factors. Write `factor(x)` for other numbered labels.
    simplify
        If the fit is singular or does not converge, remove the correlations of the terms at
        fault, and then any term with no variance. Otherwise keep a singular fit as it is.
    pool
        Columns of few labels whose rows are to be taken as repeats of one thing.
    **reading
        `where`, `sheet`, `missing` and `not_missing`, as in `read_table`.

    Returns
    -------
    MixedModel
        The tests, coefficients and variances, with methods for `means` and `pairs`.

    Examples
    --------
    >>> table = pd.DataFrame({"person": list("aabbcc"), "hue": ["red", "blue"] * 3})
    >>> table["rating"] = [2, 5, 5, 7, 1, 5]
    >>> mixed_model(table, "rating ~ hue + (1 | person)").effects.round(3)
      effect  df1  df2     F      p  p_holm
    0    hue    1  2.0  27.0  0.035   0.035
    """
    whole, pool = read_table(table, require=as_list(pool), **reading), as_list(pool)
    parsed = parse_formula(formula, list(whole.columns))
    labels = [*parsed.groups, *parsed.predictors]
    whole, notes = without_practice(whole, where=reading.get("where"), used=[*labels, *pool])
    rows, left_out = model_rows(whole.reset_index(drop=True), parsed)
    whole = whole.iloc[rows.index]
    try:
        refuse_unlike_rows(whole, list(dict.fromkeys(labels)), known=parsed.value, pool=pool)
    except ChromindError as error:
        raise ChromindError(f"{error} If it is a condition, add it to the formula.") from None
    refuse_copied_rows(whole, list(dict.fromkeys(labels)), parsed.value)
    notes += [*left_out, *_overlooked(parsed, rows, whole, pool)]
    return fit_model(parsed, rows, notes, simplify)


@checked
def crossed_model(
    table: TableSource,
    *,
    value: str,
    factors: Names | None = (),
    covariates: Names | None = (),
    sampled: Names = ("participant", "file"),
    taste: bool = True,
) -> MixedModel:
    """Test factors over both people and pictures, so that the result holds for new ones.

    People and pictures each get a random intercept, and a variance for every effect that varies
    within them (Judd, Westfall and Kenny, 2017). Cells may be unequal or empty for some people.

    Parameters
    ----------
    table
        A row for each trial. Leave out practice and other questions first.
    value
        The column to explain.
    factors
        Columns of labels, tested with all their interactions. They may belong to people, to
        pictures or to trials. With none, the model just parts the variance.
    covariates
        Columns of numbers, each tested as a straight line.
    sampled
        The columns that name what was sampled: people, and then pictures. If there is anything to
        test, people with under a quarter of the median number of rows are left out, with a note.
    taste
        Where people saw a picture more than once, whether each pair of person and picture has an
        intercept too. It is slow, and matters little where trials are mostly noise, as in EEG.

    Returns
    -------
    MixedModel
        See its `effects`, `variances`, `means` and `pairs`.

    Examples
    --------
    >>> table = pd.DataFrame({"participant": list("aaaabbbbcccc"), "file": list("wxyz") * 3})
    >>> table["style"] = ["old", "old", "new", "new"] * 3
    >>> table["rating"] = [1, 4, 4, 7, 2, 4, 3, 6, 2, 6, 5, 7]
    >>> crossed_model(table, value="rating", factors="style").effects["p"].round(2).tolist()
    [0.39]
    """
    factors, covariates, sampled = as_list(factors), as_list(covariates), as_list(sampled)
    columns = [value, *factors, *covariates, *sampled]
    for name in (name for name in columns if columns.count(name) > 1):
        raise ChromindError(f"Column {name!r} is named twice. Give each column one role.")
    terms = [term for n in range(len(factors) + 1) for term in combinations(factors, n)]
    fixed = (*terms, *((name,) for name in covariates))
    intercepts = tuple(Block(((),), (name,)) for name in sampled)
    formula = Formula(value, fixed, intercepts, frozenset(factors))
    rows, notes = model_rows(read_table(table, require=columns).reset_index(drop=True), formula)
    # With a few rows, a person's stray answer would pass for a slope that people vary by.
    if fixed[1:] and len(few := sparse_subjects(rows[sampled[0]], 0.25)):
        rows = model_rows(rows[~rows[sampled[0]].isin(few)], formula)[0]
        notes.append(
            f"The mixed model leaves out {sampled[0]} {abridged(few)}, with under a quarter of the "
            "usual number of rows."
        )
    units = [*combinations(sampled, 1), *combinations(sampled, 2 if taste else 1)]
    blocks = (_supported(rows, unit, fixed) for unit in dict.fromkeys(units))
    # A column that merely repeats another, as pictures that each one person saw once, adds nothing.
    random = {_partition(rows, block.group): block for block in reversed([*filter(None, blocks)])}
    if not random:
        raise ChromindError(f"A mixed model needs repeated rows for each {' or '.join(sampled)}.")
    return fit_model(replace(formula, random=tuple(reversed(random.values()))), rows, notes)


def _supported(rows: pd.DataFrame, unit: Term, fixed: tuple[Term, ...]) -> Block | None:
    """A unit's intercept and slopes, as far as its repeated rows tell them from the residual."""
    if group_codes(rows, unit).max() + 1 > _REPEATED * len(rows):
        return None
    own = [n for (n, *more) in fixed[1:] if not more and is_factor(rows, n)]
    if _partition(rows, tuple(n for n in own if not _varies(rows, unit, n))) == _partition(
        rows, unit
    ):
        raise ChromindError(
            f"Each level has only one {unit[0]}, so an effect cannot be told from that {unit[0]}."
        )
    slopes = _possible_slopes(rows, unit, fixed) if len(unit) == 1 else []
    return Block(((), *slopes), unit, correlated=False, centered=Design(rows).numbers(slopes))


def _possible_slopes(rows: pd.DataFrame, unit: Term, fixed: tuple[Term, ...]) -> list[Term]:
    """The fixed terms that vary within a unit, with rows to spare for the residual."""
    varying = {name for name in sum(fixed, ()) if _varies(rows, unit, name)}

    def cells(term: Term) -> int:
        factors = tuple(name for name in term if is_factor(rows, name))
        return int(group_codes(rows, unit + factors).max() + 1) * 2 ** (len(term) - len(factors))

    return [t for t in fixed[1:] if varying.issuperset(t) and cells(t) <= _REPEATED * len(rows)]


def _partition(rows: pd.DataFrame, group: Term) -> bytes:
    """The same for any two groupings that put the same rows together."""
    return pd.factorize(group_codes(rows, group))[0].tobytes()


def _overlooked(
    formula: Formula, rows: pd.DataFrame, table: pd.DataFrame, pool: list[str]
) -> Iterator[str]:
    """What the table shows and the formula ignores, which usually makes p too small."""
    used = [formula.value, *formula.predictors, *formula.groups]
    for name in table.columns.difference(used) if formula.fixed[1:] else ():
        if (names.is_person(name) or names.is_picture(name) or name in pool) and table[
            name
        ].nunique() > 3:
            own = pd.factorize(table[name])[0]
            known = [_partition(rows, block.group) for block in formula.random]
            if own.max() + 1 < len(rows) and own.tobytes() not in known:
                yield (
                    f"The formula ignores {name}, so the tests hold for these ones alone and p "
                    f"may be far too small. Add {Block(((),), (name,))}."
                )
    for unit in dict.fromkeys(block.group for block in formula.random if len(block.group) == 1):
        blocks = [block for block in formula.random if unit[0] in block.group]
        has = [{*term, *block.group} - {*unit} for block in blocks for term in block.terms]
        slopes = _possible_slopes(rows, unit, formula.fixed)
        lacking = [term_name(term) for term in slopes if set(term) not in has]
        if lacking:
            yield (
                f"Each {unit[0]} is assumed to have the same effect of {', '.join(lacking)}. If "
                f"they differ, p is too small: add the slope to the term for {unit[0]}."
            )
    if rows[formula.value].nunique() == 2:
        yield f"{formula.value} has two values, for which a linear model is only approximate."
    for name in formula.predictors:
        values = rows[name].unique()
        if not is_factor(rows, name) and 2 < len(values) <= _FEW_VALUES and not (values % 1).any():
            yield f"{name} is taken as a number. If it holds labels, write factor({name})."


def _varies(rows: pd.DataFrame, unit: Term, name: str) -> bool:
    return bool(group_codes(rows, (*unit, name)).max() > group_codes(rows, unit).max())
