"""Running the folds, and scoring what they predict."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from chromind.parallel import Progress, run_each
from chromind.predict.data.dataset import Dataset
from chromind.predict.data.inputs import combinations
from chromind.predict.estimators.regression import Regression, fit_regression
from chromind.predict.estimators.svm import Classifier, fit_classifier
from chromind.predict.validation import ceiling, scores
from chromind.predict.validation.folds import Folds
from chromind.predict.validation.importance import Shuffled, rank_families, shuffle_families
from chromind.predict.validation.scores import Score
from chromind.stats.raters.reliability import split_half

Roles = tuple[str, ...]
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

    def _fit(self, roles: Roles, rows: np.ndarray) -> Tuned:
        learn = fit_classifier if self.classify else fit_regression
        inputs, rng = self.data.inputs.of(roles).take(rows), np.random.default_rng(self.seed)
        return learn(inputs, self.observed[rows].astype(float), self.plan.groupings[0][rows], rng)

    def predict(
        self, role_sets: Sequence[Roles], importance: bool, jobs: int | None, progress: Progress
    ) -> tuple[np.ndarray, pd.DataFrame | None]:
        """Held-out predictions (role sets, rows), and the families' importance in the last set."""
        inputs, splits = self.data.inputs, self.plan.splits

        def test(task: tuple[int, int]) -> tuple[np.ndarray, Shuffled | None]:
            roles, (train, rows) = role_sets[task[0]], splits[task[1]]
            model, _ = self._fit(roles, train)
            shuffled = None
            if importance and roles == role_sets[-1]:
                rng = np.random.default_rng([self.seed, task[1]])
                shuffled = shuffle_families(model, inputs, rows, rng)
            return model(inputs.take(rows)), shuffled

        tasks = list(np.ndindex(len(role_sets), len(splits)))
        predicted, shuffles = np.empty((len(role_sets), len(self.observed))), []
        outcomes = run_each(test, tasks, jobs=jobs, progress=progress, label="Validating")
        for (number, split), (values, shuffled) in zip(tasks, outcomes, strict=True):
            predicted[number, splits[split][1]] = values
            shuffles += [shuffled] if shuffled else []
        if not importance:
            return predicted, None
        metric = scores.auc if self.classify else scores.correlation
        drops = rank_families(
            shuffles, metric, self.observed, predicted[-1], self.plan.groupings, self.seed
        )
        return predicted, drops

    def refit(self, jobs: int | None) -> list[Tuned]:
        """The final model and, if it needs more than a picture, one of the picture alone."""
        role_sets = [tuple(self.data.inputs)]
        if "object" in self.data.inputs and len(self.data.inputs) > 1:
            role_sets.append(("object",))
        rows = np.arange(len(self.observed))
        return list(run_each(lambda roles: self._fit(roles, rows), role_sets, jobs=jobs))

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

    def comparison(self, role_sets: Sequence[Roles], predicted: np.ndarray) -> pd.DataFrame:
        """A row a model and metric, with its gain over the object alone in paired resamples."""
        rows = []
        for name in scores.CLASSIFICATION if self.classify else ["r"]:
            metric = self._metrics[name]
            values = [scores.plain(metric, self.observed, each) for each in predicted]
            samples = [
                scores.resampled(metric, self.observed, each, self.plan.groupings, self.seed)
                for each in predicted
            ]
            for roles, value, sample in zip(role_sets, values, samples, strict=True):
                gain = (value - values[0], *scores.interval(sample - samples[0]))
                rows.append((" + ".join(roles), name, value, *scores.interval(sample), *gain))
        columns = ["model", "metric", "value", "low", "high", "gain", "gain_low", "gain_high"]
        return pd.DataFrame(rows, columns=columns)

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
