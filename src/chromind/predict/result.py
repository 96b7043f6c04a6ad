"""What `fit` gives back."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import pandas as pd

from chromind.io.display import Displayed
from chromind.predict.data.join import Omission
from chromind.predict.data.names import key_kind
from chromind.predict.model import Model
from chromind.predict.validation.scores import Score
from chromind.stats import ALPHA

if TYPE_CHECKING:
    from chromind.predict.lin2024.procedure import PaperResult

SCORE_NAMES = {
    "r": "r",
    "r_means": "r of mean ratings",
    "r2": "R²",
    "rmse": "RMSE",
    "accuracy": "accuracy",
    "auc": "AUC",
}


@dataclass(frozen=True, repr=False)
class Fit(Displayed):
    """A model of ratings, and how well it does on pictures that it has not seen.

    Attributes
    ----------
    scores
        `r`, `r2`, `rmse` and, for single ratings, `r_means`; or `accuracy` and `auc`.
    reliability
        Of the mean ratings, by split halves, where single ratings were given.
    predictions
        A row a rating: its keys, `fold`, `observed` and the held-out `prediction`. A
        classification adds `observed_class` and `probability`.
    held_out
        What no fold has on both sides.
    between_cutoffs
        How many ratings were neither low nor high.
    left_out, omissions
        The columns and the rows that were not used, and why.
    model
        Fitted to all the rows.
    grid
        The final model's search: inner RMSE by gamma and penalty, or inner AUC by gamma and C.
    correlations
        A row a feature, the strongest clear one first: `r` with the pictures' mean ratings, its 95%
        interval from `low` to `high`, `p`, `p_fdr` (the false discovery rate) and Spearman's `rho`.
    effects
        A small linear model, with a row for each feature that adds something of its own: the
        standardised `beta` with `low` and `high`, `p_adjusted`, and the near duplicates that it
        `stands_for`. It is empty if no feature passes.
    """

    target: str
    scores: Mapping[str, Score]
    reliability: float | None
    predictions: pd.DataFrame
    pictures: int
    held_out: tuple[str, ...]
    folds: int
    between_cutoffs: int
    left_out: Mapping[str, str]
    omissions: Sequence[Omission]
    remarks: Sequence[str]
    model: Model
    grid: pd.DataFrame | None
    comparison: pd.DataFrame | None
    importance: pd.DataFrame | None
    paper: PaperResult | None
    correlations: pd.DataFrame = field(default_factory=pd.DataFrame)
    effects: pd.DataFrame = field(default_factory=pd.DataFrame)

    def _summary(self) -> tuple[str, pd.DataFrame]:
        scores = pd.DataFrame(self.scores.values()).astype(float).dropna(axis=1, how="all")
        scores.insert(0, "score", list(self.scores))
        return f"{self.target}. {self.describe()}", scores

    def describe(self) -> str:
        """The task and its validation, in a sentence or two."""
        text = (
            f"{len(self.predictions):,} ratings of {self.pictures:,} pictures. Nested "
            f"cross-validation in {self.folds} folds, grouped by {' and '.join(self.held_out)}."
        )
        if self.model.cutoffs is None:
            return text
        low, high = self.model.cutoffs
        return (
            f"Low is {low:g} or less, and high {high:g} or more; "
            f"{self.between_cutoffs:,} between are left out. {text}"
        )

    def describe_effects(self) -> str:
        """Which features go with higher and with lower ratings, in a sentence or two."""
        if self.correlations.empty:
            return "There are no picture features whose single effects can be read."
        clear = (self.correlations["p_fdr"] < ALPHA).sum()
        verb = "correlates" if clear == 1 else "correlate"
        text = (
            f"{clear:,} of {len(self.correlations):,} features {verb} with "
            f"{self.target} at a false discovery rate of 5%."
        )
        if len(self.correlations) == 1:
            verb = "correlates" if clear else "does not clearly correlate"
            text = f"The one feature {verb} with {self.target}."
        terms = [
            f"{'higher' if row.beta > 0 else 'lower'} with {row.feature} (β = {row.beta:.2f})"
            for row in self.effects.itertuples()
        ]
        return text + f" In one model, it is {', '.join(terms)}." * bool(terms)

    def feature_table(self) -> pd.DataFrame:
        """`correlations` and `effects` as one table, with a row for each feature."""
        names = {"low": "beta_low", "high": "beta_high", "p_adjusted": "beta_p_adjusted"}
        return self.correlations.merge(self.effects.rename(columns=names), "left", "feature")

    def picture_means(self) -> pd.DataFrame | None:
        """The mean rating and prediction by picture and context, if a column names the pictures."""
        table = self.predictions
        keys = [column for column in table if key_kind(column) in ("picture", "context")]
        named = "picture" in map(key_kind, keys)
        return table.groupby(keys)[["observed", "prediction"]].mean() if named else None

    def families(self) -> dict[tuple[str, str], list[str]]:
        """The predictors' columns, by role and family."""
        found: dict[tuple[str, str], list[str]] = {}
        for predictor in self.model.predictors:
            found.setdefault((predictor.role, predictor.family), []).append(predictor.column)
        return found

    def unused(self) -> dict[str, list[str]]:
        """The columns that are not predictors, by reason."""
        found: dict[str, list[str]] = {}
        for column, reason in self.left_out.items():
            found.setdefault(reason, []).append(column)
        return found

    def summary(self) -> dict[str, Any]:
        """What `predict fit --json` prints."""
        scores, predictors = self.scores.items(), self.model.predictors
        paper = self.paper and {k: v for k, v in vars(self.paper).items() if k != "grid"}
        return {
            "target": self.target,
            **{name: score.value for name, score in scores},
            "intervals": {name: [score.low, score.high] for name, score in scores},
            "chance": {name: score.chance for name, score in scores},
            "ceiling": {name: s.ceiling for name, s in scores if s.ceiling is not None} or None,
            "reliability": self.reliability,
            "rows": len(self.predictions),
            "pictures": self.pictures,
            "grouped_by": self.held_out,
            "folds": self.folds,
            "cutoffs": self.model.cutoffs,
            "between_cutoffs": self.between_cutoffs,
            "comparison": self.comparison,
            "paper": paper,
            "importance": self.importance,
            "correlations": self.correlations,
            "effects": self.effects,
            "unmatched": self.omissions,
            "remarks": self.remarks,
            "left_out": self.left_out,
            "roles": {
                role: [family for own, family in self.families() if own == role]
                for role in dict.fromkeys(predictor.role for predictor in predictors)
            },
            "predictors": [predictor.column for predictor in predictors],
        }
