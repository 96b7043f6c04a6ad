"""From a table to the columns of a linear model."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np
import pandas as pd
from scipy.fft import dct

from chromind.errors import ChromindError
from chromind.io.keys import crossed_codes, level_key, natural_order, participant_key, picture_key
from chromind.stats.cells import labels_in
from chromind.stats.mixed.formula import Block, Formula, Term, has_margin, term_name
from chromind.tables import names, numbers_in

INTERCEPT = "(Intercept)"
MAX_COEFFICIENTS = 200
_DEPENDENT = 1e-7  # of a column's length, what must be left once earlier columns are taken out


def model_rows(table: pd.DataFrame, formula: Formula) -> tuple[pd.DataFrame, list[str]]:
    """The complete rows of the formula's columns, each as floats or as categories, and notes."""
    columns: dict[str, np.ndarray | pd.Categorical] = {}
    for name in dict.fromkeys([formula.value, *formula.predictors, *formula.groups]):
        declared = name in {*formula.factors, *formula.groups}
        if name != formula.value and (declared or holds_labels(table[name])):
            columns[name] = categories_in(table, name)
        else:
            columns[name] = numbers_in(table, name)
    rows = pd.DataFrame(columns)
    lacking = rows.isna().sum()
    notes = [f"Rows with no {name} were left out: {n:,}." for name, n in lacking.items() if n]
    for name in lacking.index[lacking == len(rows)]:
        raise ChromindError(f"Column {name!r} is empty.")
    rows = rows.dropna()
    for name in rows:
        if rows[name].nunique() < 2:
            raise ChromindError(f"{name} does not vary in the {len(rows):,} complete rows.")
        if is_factor(rows, name):
            rows[name] = rows[name].cat.remove_unused_categories()
    for name in formula.predictors:
        if is_factor(rows, name):
            _refuse_stray_level(rows[name])
    return rows, notes


def _refuse_stray_level(cells: pd.Series) -> None:
    """Levels count equally in every test, so a slip of the pen would outweigh its one row."""
    counts = cells.value_counts()
    if counts.iloc[-1] <= min(2, counts.iloc[:-1].median() / 10):
        raise ChromindError(
            f"Only {counts.iloc[-1]} of {len(cells):,} rows have {cells.name} "
            f"{counts.index[-1]!r}. Correct the spelling, or leave that level out with `where=`."
        )


def holds_labels(cells: pd.Series) -> bool:
    """Whether a formula takes this column as a factor without being told to."""
    if cells.dtype in (bool, "category"):
        return True
    if str(cells.name).partition("_")[0].lower() == "class":  # as `cluster` numbers its classes
        return True
    # Mostly numbers are numbers with a slip, which `numbers_in` names.
    distinct = pd.Series(cells.dropna().unique()).astype(str).str.replace(",", ".")
    numbers = pd.to_numeric(distinct, errors="coerce").notna()
    return not (numbers.all() or (len(distinct) > 4 and numbers.mean() > 0.6))


def categories_in(table: pd.DataFrame, name: str) -> pd.Categorical:
    """A column's labels, however each is spelt, in their natural or their declared order."""
    key = participant_key if names.is_person(name) else level_key
    present = table[name].notna().to_numpy()
    codes = np.full(len(table), -1)
    codes[present], levels = labels_in(
        table.loc[present, [name]], name, picture_key if names.is_picture(name) else key
    )
    order = sorted(levels, key=natural_order)
    if table[name].dtype == "category":
        order = [levels[i] for i in pd.unique(codes[np.argsort(table[name].cat.codes)]) if i >= 0]
    return pd.Categorical.from_codes(codes, pd.Index(levels)).reorder_categories(order)


def is_factor(rows: pd.DataFrame, name: str) -> bool:
    return isinstance(rows[name].dtype, pd.CategoricalDtype)


def group_codes(rows: pd.DataFrame, group: Iterable[str]) -> np.ndarray:
    """A code from 0 up for each combination of these factors' levels."""
    codes = (pd.factorize(rows[name], sort=True)[0] for name in group)
    return crossed_codes(len(rows), codes, sort=True)


@dataclass(frozen=True)
class Design:
    """Codes the predictors of some rows as columns."""

    rows: pd.DataFrame

    def levels(self, name: str) -> list[str]:
        return list(self.rows[name].cat.categories)

    def columns(
        self,
        terms: Sequence[Term],
        *,
        centered: Collection[str] = (),
        orthonormal: bool = False,
        at: Mapping[str, np.ndarray] | None = None,
    ) -> tuple[np.ndarray, list[str], list[Term]]:
        """The terms' columns, with the name and the term of each.

        A factor has a column for each level but the first, as in R, or `orthonormal` contrasts.
        A `centered` predictor is taken from its mean over the levels or the rows, so that other
        terms' coefficients are averages over it. `at` replaces the rows by some predictors' codes
        or values, with every other at its center.
        """
        n = len(self.rows) if at is None else len(next(iter(at.values())))

        def coded(name: str, term: Term) -> Iterable[tuple[str, np.ndarray]]:
            cells, power, shift = self.rows[name], term.count(name), name in centered
            if not is_factor(self.rows, name):
                values = cells.to_numpy() if at is None else at.get(name, np.full(n, cells.mean()))
                return [(term_name((name,) * power), (values - shift * cells.mean()) ** power)]
            if power > 1 or len(levels := self.levels(name)) > MAX_COEFFICIENTS:
                raise ChromindError(f"{name} has too many labels, or labels where numbers belong.")
            coding = np.eye(len(levels))
            if orthonormal:
                coding = dct(coding, axis=0, norm="ortho")[1:]
            elif has_margin(terms, term, name):
                coding = coding[1:] - shift / len(levels)
            codes = cells.cat.codes.to_numpy() if at is None else at.get(name)
            found = np.zeros((len(coding), n)) if codes is None else coding[:, codes]
            return zip((name + level for level in levels[-len(coding) :]), found, strict=True)

        parts, labels, owners = [], [], []
        for term in terms:
            for chosen in product(*(coded(name, term) for name in dict.fromkeys(term))):
                labels.append(":".join(label for label, _ in chosen) or INTERCEPT)
                if len(labels) > MAX_COEFFICIENTS:
                    raise ChromindError(
                        f"With {term_name(term)}, the model has over {MAX_COEFFICIENTS} "
                        "coefficients. Give people and pictures as random terms: (1 | name)."
                    )
                parts.append(np.prod([np.ones(n), *(column for _, column in chosen)], axis=0))
                owners.append(term)
        return np.column_stack(parts), labels, owners

    def uncorrelated(self, block: Block) -> Block:
        """The block without its correlations. `0 + a` stood for the intercept and a's contrasts."""
        means = [tuple(n for n in term if not is_factor(self.rows, n)) for term in block.terms]
        terms = tuple(sorted(dict.fromkeys([*means, *block.terms]), key=len))
        centered = self.numbers(terms) if () in terms else block.centered
        return Block(terms, block.group, correlated=False, centered=centered)

    def numbers(self, terms: Iterable[Term]) -> frozenset[str]:
        return frozenset(n for term in terms for n in term if not is_factor(self.rows, n))


def whitening(columns: np.ndarray) -> np.ndarray:
    """The upper triangular matrix that makes columns orthogonal, with a mean square of 1."""
    return np.linalg.inv(np.linalg.qr(columns, mode="r")) * np.sqrt(len(columns))


def dependent_columns(columns: np.ndarray) -> np.ndarray:
    """Which columns follow from earlier ones."""
    left = np.zeros(columns.shape[1])
    left[: len(columns)] = np.abs(np.diag(np.linalg.qr(columns, mode="r")))
    return left <= _DEPENDENT * np.linalg.norm(columns, axis=0)
