"""Running the folds, and scoring what they predict."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product

import numpy as np
import pandas as pd

from chromind.parallel import Progress, run_each
from chromind.predict.data.dataset import Dataset
from chromind.predict.data.inputs import Inputs, combinations
from chromind.predict.estimators.regression import Regression, fit_regression
from chromind.predict.estimators.svm import Classifier, fit_classifier
from chromind.predict.intervals import Errors, held_out_errors
from chromind.predict.validation import ceiling, scores
from chromind.predict.validation.comparison import (
    Roles,
    compare_models,
    leniency,
    within_raters,
)
from chromind.predict.validation.folds import Folds
from chromind.predict.validation.importance import Shuffled, rank_families, shuffle_families
from chromind.predict.validation.scores import Score
from chromind.stats.raters.reliability import split_half

Tuned = tuple[Regression | Classifier, pd.DataFrame | None]  # a model and its search


@dataclass(frozen=True)
class CrossValidation:
    """One data set on one set of folds. `observed` holds ratings, or 0 and 1 to `classify`."""

    data: Dataset
    observed: np.ndarray
    plan: Folds
    classify: bool
    seed: int

    @property
    def _metrics(self) -> Mapping[str, scores.Metric]:
        return scores.CLASSIFICATION if self.classify else scores.REGRESSION

    @cached_property
    def known_raters(self) -> np.ndarray | None:
        """The raters' codes, if the same people are in training and test."""
        raters = self.data.raters
        train, test = self.plan.splits[0]
        return raters if raters is not None and np.isin(raters[test], raters[train]).any() else None

    @property
    def _resamplings(self) -> list[Sequence[np.ndarray]]:
        """The units that the folds hold out, and the people if the folds do not."""
        people = [] if self.known_raters is None else [[self.known_raters]]
        return [self.plan.groupings, *people]

    @cached_property
    def _inputs_within_raters(self) -> Inputs:
        assert self.known_raters is not None
        subject = within_raters(self.data.inputs["subject"], self.known_raters)
        return Inputs(self.data.inputs | {"subject": subject})

    def _fit(self, inputs: Inputs, observed: np.ndarray, rows: np.ndarray) -> Tuned:
        learn = fit_classifier if self.classify else fit_regression
        groups, rng = self.plan.groupings[0][rows], np.random.default_rng(self.seed)
        return learn(inputs.take(rows), observed[rows].astype(float), groups, rng)

    def _knowing_raters(self, roles: Roles, train: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """Predictions by the regression, which finds small gains that the SVM would miss."""
        assert self.known_raters is not None
        inputs = self._inputs_within_raters.of(role for role in roles if role != "rater")
        shift = leniency(self.observed, self.known_raters, train)
        groups, rng = self.plan.groupings[0][train], np.random.default_rng(self.seed)
        model, _ = fit_regression(inputs.take(train), (self.observed - shift)[train], groups, rng)
        return model(inputs.take(rows)) + shift[rows]

    def predict(
        self, role_sets: Sequence[Roles], importance: bool, jobs: int | None, progress: Progress
    ) -> tuple[dict[Roles, np.ndarray], pd.DataFrame | None]:
        """Held-out predictions for each set of roles, and the families' importance among all."""
        inputs, splits = self.data.inputs, self.plan.splits

        def test(task: tuple[Roles, int]) -> tuple[np.ndarray, Shuffled | None]:
            roles, (train, rows) = task[0], splits[task[1]]
            if "rater" in roles:
                return self._knowing_raters(roles, train, rows), None
            model, _ = self._fit(inputs.of(roles), self.observed, train)
            shuffled = None
            if importance and roles == tuple(inputs):
                rng = np.random.default_rng([self.seed, task[1]])
                shuffled = shuffle_families(model, inputs, rows, self.known_raters, rng)
            return model(inputs.take(rows)), shuffled

        predicted = {roles: np.empty(len(self.observed)) for roles in role_sets}
        tasks, shuffles = list(product(predicted, range(len(splits)))), []
        outcomes = run_each(test, tasks, jobs=jobs, progress=progress, label="Validating")
        for (roles, split), (values, shuffled) in zip(tasks, outcomes, strict=True):
            predicted[roles][splits[split][1]] = values
            shuffles += [shuffled] if shuffled else []
        if not importance:
            return predicted, None
        metric = scores.auc if self.classify else scores.correlation
        full, units = predicted[tuple(inputs)], self._resamplings
        return predicted, rank_families(shuffles, metric, self.observed, full, units, self.seed)

    def refit(self, jobs: int | None) -> list[Tuned]:
        """The final model and, if it needs more than a picture, one of the picture alone."""
        inputs = [self.data.inputs]
        if "object" in inputs[0] and len(inputs[0]) > 1:
            inputs.append(inputs[0].of(["object"]))
        rows = np.arange(len(self.observed))
        return list(run_each(lambda each: self._fit(each, self.observed, rows), inputs, jobs=jobs))

    def errors(self, roles: Roles, predicted: np.ndarray) -> Errors:
        """Of the model with these roles, for the intervals of its later predictions."""
        others = [self.data.inputs[role].rows for role in roles if role != "object"]
        items = combinations(self.data.pictures, *others)[1]
        single = np.arange(len(items)) if "subject" in roles else items
        return held_out_errors(self.observed, predicted, single)

    def scores(self, predicted: np.ndarray) -> tuple[dict[str, Score], float | None]:
        """The scores with their ceilings, and the reliability of the mean ratings."""
        data, observed = self.data, self.observed
        context = [data.inputs["context"].rows] if "context" in data.inputs else []
        first, items = combinations(data.pictures, *context)
        single = ceiling.are_single(observed, items)
        raters = np.arange(len(items)) if data.raters is None else data.raters
        tops: dict[str, float] = {}
        reliability = None
        if single and self.classify:
            tops = ceiling.classification_ceilings(observed, items, raters)
        elif single:
            reliability = split_half(observed, items, raters, np.random.default_rng(self.seed))
            if reliability is not None:
                tops = ceiling.regression_ceilings(observed, items, reliability)
        groupings = self.plan.groupings
        found = {
            name: scores.score(metric, observed, predicted, groupings, self.seed, tops.get(name))
            for name, metric in self._metrics.items()
        }
        if single and not self.classify:
            counts = np.bincount(items)
            found["r_means"] = scores.score(
                scores.correlation,
                np.bincount(items, observed) / counts,
                np.bincount(items, predicted) / counts,
                [data.pictures[first]],
                self.seed,
                tops.get("r_means"),
            )
        return found, reliability

    def comparison(
        self, role_sets: Sequence[Roles], predicted: Mapping[Roles, np.ndarray]
    ) -> pd.DataFrame:
        """The models' scores and gains. A gain from the viewer must hold for other people too."""
        metrics = scores.CLASSIFICATION if self.classify else {"r": scores.correlation}
        resamplings = self._resamplings if "subject" in self.data.inputs else [self.plan.groupings]
        compared = {roles: predicted[roles] for roles in role_sets}
        return compare_models(compared, self.observed, metrics, resamplings, self.seed)

    def table(self, predicted: np.ndarray) -> pd.DataFrame:
        """A row a rating: its keys, its fold, and what was observed and predicted."""
        fold = np.empty(len(predicted), int)
        for number, (_, rows) in enumerate(self.plan.splits, 1):
            fold[rows] = number
        table = self.data.keys.assign(fold=fold, observed=self.data.ratings)
        if not self.classify:
            return table.assign(prediction=predicted)
        return table.assign(
            observed_class=self.observed.astype(int),
            prediction=(predicted > 0.5).astype(int),
            probability=predicted,
        )
