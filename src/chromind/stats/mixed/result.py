"""A fitted mixed model, with its means and comparisons."""

from dataclasses import dataclass, field
from itertools import combinations, product
from typing import Any

import numpy as np
import pandas as pd

from chromind.errors import ChromindError, unknown
from chromind.io.display import Displayed
from chromind.io.keys import column_key, match_keys
from chromind.options import Names, as_list
from chromind.stats.apa import apa_sentence, holm_sentence
from chromind.stats.mixed.design import Design, is_factor
from chromind.stats.mixed.formula import Formula, term_name
from chromind.stats.mixed.reml import Fit
from chromind.stats.multiplicity import Adjustment, adjust_p

MAX_PAIRS = 20_000
_PAIRS = [
    "at",
    "effect",
    "comparison",
    "difference",
    "se",
    "df",
    "t",
    "p",
    "p_adjusted",
    "ci_low",
    "ci_high",
]
_STEPS = 21  # along a number's range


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
    def omissions(self) -> list[str]:
        """The notes that say who or what was left out."""
        return [note for note in self.notes if not note.startswith("The fit ")]

    @property
    def covariates(self) -> list[str]:
        """The fixed predictors that are numbers."""
        return [t[0] for t in self._formula.fixed if len(t) == 1 and t[0] not in self.levels]

    def summary(self) -> dict[str, Any]:
        """The model's tables and words by name, as `--json` prints them."""
        shown = {name: part for name, part in vars(self).items() if not name.startswith("_")}
        means = {name: self.means(name) for name in self.levels}
        return shown | {"means": means, "sentences": self.sentences}

    @property
    def sentences(self) -> list[str]:
        """Every effect in APA form."""
        rows = self.effects.to_dict("records")
        for row in rows:
            terms = [term for term in self._formula.fixed if term_name(term) == row["effect"]]
            if row["df1"] == 1 and len(terms[0]) == 1:
                row |= self._estimate(terms[0][0])
        return [*map(apa_sentence, rows), *holm_sentence(self.effects)]

    def _estimate(self, name: str) -> dict[str, Any]:
        """A number's slope at its mean, or the difference between two levels, with its interval."""
        owners = self._design.columns(self._formula.fixed, at={name: np.zeros(1, int)})[2]
        test = self._fit.t_tests(np.eye(len(owners))[[owners.index((name,))]])
        label = " − ".join(self.levels[name][::-1]) if name in self.levels else "b"
        return {"label": label} | {key: test[key][0] for key in ("estimate", "ci_low", "ci_high")}

    def means(self, factors: Names) -> pd.DataFrame:
        """Estimate marginal means, as R's emmeans does.

        Parameters
        ----------
        factors
            One factor or several. The levels of the others count equally, and numbers are held at
            their means. A number that is named here runs over its range.

        Returns
        -------
        pandas.DataFrame
            A row for each combination of levels: `mean`, `se`, `df`, `ci_low` and `ci_high`.
        """
        grid, weights = self._grid(as_list(factors))
        tests = pd.DataFrame(self._fit.t_tests(weights)).drop(columns=["t", "p"])
        return pd.concat([grid, tests.rename(columns={"estimate": "mean"})], axis=1)

    def pairs(
        self, factor: str | None = None, *, each: Names | None = (), adjust: Adjustment = "holm"
    ) -> pd.DataFrame:
        """Compare the marginal means of every two levels of a factor.

        Parameters
        ----------
        factor
            The factor whose levels are compared. The default is each factor in turn.
        each
            Compare them at each level of these factors, instead of on average.
        adjust
            How `p_adjusted` allows for one factor's comparisons. Intervals are not adjusted.

        Returns
        -------
        pandas.DataFrame
            A row for each `comparison`, with its `difference`, test and 95% interval.
        """
        others = self._named(as_list(each), list(self.levels))
        if factor is None:
            parts = [
                self.pairs(n, each=each, adjust=adjust) for n in self.levels if n not in others
            ]
            return pd.concat(parts, ignore_index=True) if parts else pd.DataFrame(columns=_PAIRS)
        [factor] = self._named([factor], list(self.levels))
        grid, weights = self._grid([*others, factor])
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
        tests |= {"difference": tests["estimate"], "p_adjusted": adjust_p(tests["p"], adjust)}
        return pd.DataFrame(labels, columns=_PAIRS[:3]).assign(**tests)[_PAIRS]

    def _named(self, typed: list[str], known: list[str]) -> list[str]:
        found = match_keys(typed, known, column_key)
        for index in np.flatnonzero(found < 0):
            raise unknown("factor", typed[index], known)
        return [known[index] for index in found]

    def _grid(self, typed: list[str]) -> tuple[pd.DataFrame, np.ndarray]:
        """Every combination of some predictors' values, and the weights that give its mean."""
        levels, rows = self.levels, self._design.rows
        named = self._named(typed, [*levels, *self.covariates])
        if not 0 < len(named) == len(set(named)):
            raise ChromindError("Name at least one factor, and each only once.")
        if clash := {*named} & {"mean", "se", "df", "ci_low", "ci_high"}:
            raise ChromindError(f"The table of means has a column {clash.pop()!r}. Rename yours.")
        values = [levels.get(n) or np.linspace(rows[n].min(), rows[n].max(), _STEPS) for n in named]
        grid = pd.DataFrame(product(*values), columns=named)
        at = {
            n: pd.Index(levels[n]).get_indexer(grid[n]) if n in levels else grid[n].to_numpy()
            for n in named
        }
        formula = self._formula
        return grid, self._design.columns(formula.fixed, centered=formula.predictors, at=at)[0]

    def _summary(self) -> tuple[str, pd.DataFrame]:
        table = self.effects.loc[:, :"p"] if len(self.effects) else self.variances
        return " ".join([f"{self.formula}, on {self.counts['rows']:,} rows.", *self.notes]), table
