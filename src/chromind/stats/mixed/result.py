"""A fitted mixed model, with its means and comparisons."""

from dataclasses import dataclass, field
from itertools import combinations, product

import numpy as np
import pandas as pd

from chromind.errors import ChromindError, unknown
from chromind.io.display import Displayed
from chromind.io.keys import column_key, match_keys
from chromind.options import Names, as_list
from chromind.stats.apa import apa_sentence, holm_sentence
from chromind.stats.mixed.design import Design, is_factor
from chromind.stats.mixed.formula import Formula
from chromind.stats.mixed.reml import Fit
from chromind.stats.multiplicity import Adjustment, adjust_p

MAX_PAIRS = 20_000


@dataclass(frozen=True, repr=False)
class MixedModel(Displayed):
    """A linear mixed model, fitted by REML and tested with Satterthwaite's degrees of freedom.

    Attributes
    ----------
    formula
        The model that was fitted, after any simplification.
    effects
        A type III test of each `effect`: `df1`, `df2`, `F` and `p`, and `p_holm`, which allows for
        the number of effects. Each is averaged over the other factors, at the means of numbers.
    coefficients
        A row for each fixed `term`, coded as R does: `estimate`, `se`, `df`, `t`, `p`, `ci_low`
        and `ci_high`.
    variances
        The `variance` and `sd` of each `term` in each `group`, ending with the `Residual`. A term
        that was dropped for want of variance is listed with 0.
    correlations
        The correlation `r` of each `term` with each `other` in its `group`.
    counts
        The number of `rows`, and of the levels of each column that was sampled.
    reml
        The REML criterion, as lme4 prints it.
    singular
        Whether the formula as given had a variance of 0 or a correlation of ±1.
    notes
        What was left out or simplified, and what the formula overlooks.
    """

    formula: str
    effects: pd.DataFrame
    coefficients: pd.DataFrame
    variances: pd.DataFrame
    correlations: pd.DataFrame
    counts: dict[str, int]
    reml: float
    singular: bool
    notes: list[str]
    _formula: Formula = field(repr=False)
    _design: Design = field(repr=False)
    _fit: Fit = field(repr=False)

    @property
    def value(self) -> str:
        """The column that the model explains."""
        return self._formula.value

    @property
    def levels(self) -> dict[str, list[str]]:
        """The levels of each fixed factor."""
        names = [term[0] for term in self._formula.fixed if len(term) == 1]
        return {n: self._design.levels(n) for n in names if is_factor(self._design.rows, n)}

    @property
    def sentences(self) -> list[str]:
        """Every effect in APA form."""
        rows = self.effects.to_dict("records")
        return [*map(apa_sentence, rows), *holm_sentence(self.effects)]

    def means(self, factors: Names) -> pd.DataFrame:
        """Estimate marginal means, as R's emmeans does.

        Parameters
        ----------
        factors
            One factor or several. The levels of the others count equally, and numbers are held at
            their means.

        Returns
        -------
        pandas.DataFrame
            A row for each combination of levels: `mean`, `se`, `df`, `ci_low` and `ci_high`.
        """
        grid, weights = self._grid(as_list(factors))
        tests = pd.DataFrame(self._fit.t_tests(weights)).drop(columns=["t", "p"])
        return pd.concat([grid, tests.rename(columns={"estimate": "mean"})], axis=1)

    def pairs(
        self, factor: str, *, each: Names | None = (), adjust: Adjustment = "holm"
    ) -> pd.DataFrame:
        """Compare the marginal means of every two levels of a factor.

        Parameters
        ----------
        factor
            The factor whose levels are compared.
        each
            Compare them at each level of these factors, instead of on average.
        adjust
            How `p_adjusted` allows for the number of rows. Intervals are not adjusted.

        Returns
        -------
        pandas.DataFrame
            A row for each `comparison`, with its `difference`, test and 95% interval.
        """
        grid, weights = self._grid([*as_list(each), factor])
        *others, factor = grid.columns
        levels = self.levels[factor]
        if len(grid) * (len(levels) - 1) / 2 > MAX_PAIRS:
            raise ChromindError(f"That is over {MAX_PAIRS:,} comparisons. Ask for fewer.")
        labels, contrasts = [], []
        for start in range(0, len(grid), len(levels)):
            at = ", ".join(f"{name} {grid[name][start]}" for name in others)
            for a, b in combinations(range(len(levels)), 2):
                labels.append((at, factor, f"{levels[b]} − {levels[a]}"))
                contrasts.append(weights[start + b] - weights[start + a])
        tests = self._fit.t_tests(np.array(contrasts))
        table = pd.DataFrame(labels, columns=["at", "effect", "comparison"]).assign(**tests)
        table.insert(len(table.columns) - 2, "p_adjusted", adjust_p(tests["p"], adjust))
        return table.rename(columns={"estimate": "difference"})

    def _grid(self, typed: list[str]) -> tuple[pd.DataFrame, np.ndarray]:
        """Every combination of some factors' levels, and the weights that give its mean."""
        levels = self.levels
        found = match_keys(typed, list(levels), column_key)
        for index in np.flatnonzero(found < 0):
            raise unknown("factor", typed[index], levels)
        factors = [list(levels)[index] for index in found]
        if not 0 < len(factors) == len(set(factors)):
            raise ChromindError("Name at least one factor, and each only once.")
        codes = np.array(list(product(*(range(len(levels[name])) for name in factors))))
        at = dict(zip(factors, codes.T, strict=True))
        grid = pd.DataFrame({name: np.array(levels[name])[at[name]] for name in factors})
        return grid, self._design.columns(self._formula.fixed, centered=True, at=at)[0]

    def _summary(self) -> tuple[str, pd.DataFrame]:
        table = self.effects.loc[:, :"p"] if len(self.effects) else self.variances
        return " ".join([f"{self.formula}, on {self.counts['rows']:,} rows.", *self.notes]), table
