"""An SVM grid search with `GridSearchCV`'s scores, and few of its fits.

Five things save the time:

- Distances are computed once, and a kernel once for each gamma, not for each cell.
- At a small enough C, each test row's side is known without a fit.
- Once every row has the least loss that it can have, a larger C changes nothing.
- Once gamma makes the kernel an identity matrix, a larger gamma changes nothing in training.
- Repeated rows are merged into weighted ones.

The last three give the same optimum by another route, and LIBSVM stops near the optimum, not on
it. So wherever that could move a test row across the boundary, the plain fit is made after all.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.spatial.distance import pdist, squareform
from sklearn.model_selection import check_cv
from sklearn.utils import check_X_y

from chromind.errors import ChromindError
from chromind.parallel import Progress, run_each
from chromind.predict.estimators.svm import solve
from chromind.predict.validation.folds import Split

MAX_ROWS = 5000
_TOLERANCE = 2e-3  # twice LIBSVM's tolerance
_ROUNDING = 1e-9
_NEGLIGIBLE = -104  # LIBSVM trains in single precision, where exp() of less is zero


class _Solution(NamedTuple):
    slopes: np.ndarray  # a coefficient for each distinct row
    intercept: float
    svc: Any


def svm_grid(
    features: np.ndarray,
    labels: np.ndarray,
    costs: Sequence[float] | np.ndarray,
    gammas: Sequence[float] | np.ndarray,
    folds: int | Sequence[Split] = 5,
    *,
    jobs: int | None = None,
    progress: Progress = None,
) -> np.ndarray:
    """The cross-validated accuracy of an RBF SVM for every C and gamma.

    Parameters
    ----------
    features, labels
        (rows, columns) with no missing values, and each row's class, of two.
    costs, gammas
        The values of C and gamma to try.
    folds
        A number of stratified folds, as in scikit-learn, or pairs of training and test rows.
    jobs, progress
        The number of cores, and a function that is told of each finished fold.

    Returns
    -------
    ndarray
        (costs, gammas): the `mean_test_score` of `GridSearchCV(SVC(), ...)`, in its order.
    """
    try:
        features, labels = check_X_y(features, labels, dtype=np.float64)
        costs, gammas = (np.ravel(np.asarray(each, float)) for each in (costs, gammas))
    except (TypeError, ValueError) as error:
        raise ChromindError(f"The grid needs numbers, and a label for each row: {error}") from None
    if not (len(costs) and len(gammas) and (np.r_[costs, gammas] > 0).all()):
        raise ChromindError("`costs=` and `gammas=` must each hold values above 0.")
    classes, labels = np.unique(labels, return_inverse=True)
    if len(classes) != 2:
        raise ChromindError(f"The labels must have two classes, not {len(classes)}.")
    splits = list(check_cv(folds, labels, classifier=True).split(features, labels))
    values = decision_values(
        features, labels, costs, gammas, splits, jobs, progress, signs_only=True
    )
    return mean_accuracy(values, labels, splits)


def mean_accuracy(
    values: Sequence[np.ndarray], labels: np.ndarray, splits: Sequence[Split]
) -> np.ndarray:
    """Each cell's accuracy, averaged over the splits, from `decision_values`."""
    pairs = zip(values, splits, strict=True)
    return np.mean([((own >= 0) == labels[test]).mean(axis=2) for own, (_, test) in pairs], axis=0)


def decision_values(
    features: np.ndarray,
    labels: np.ndarray,
    costs: Sequence[float] | np.ndarray,
    gammas: Sequence[float] | np.ndarray,
    splits: Sequence[Split],
    jobs: int | None,
    progress: Progress = None,
    *,
    signs_only: bool,
) -> list[np.ndarray]:
    """For each split, its test rows' decision values: (costs, gammas, rows). Labels are 0 or 1."""
    check_size(len(features))
    distinct, places = np.unique(features, axis=0, return_inverse=True)
    distances = squareform(pdist(distinct, "sqeuclidean"))

    def search(split: Split) -> np.ndarray:
        train, test = split
        rows, kept = pd.factorize(places[train])
        tested, back = np.unique(places[test], return_inverse=True)
        within, across = distances[np.ix_(kept, kept)], distances[np.ix_(tested, kept)]
        values = np.empty((len(costs), len(gammas), len(tested)))
        path, rising = None, np.argsort(costs)
        for column in np.argsort(gammas):
            if path is None or not path.is_identity:
                path = _CostPath(_training_kernel(within, gammas[column]), rows, labels[train])
            K_test = np.exp(-gammas[column] * across)
            known: dict[int, np.ndarray] = {}
            for place, row in enumerate(rising):
                if signs_only and (signs := path.signs_without_fit(costs[row], K_test)) is not None:
                    values[row, column] = signs
                    continue
                values[row, column], is_final = path.decide(costs[row], K_test, known)
                if is_final:
                    values[rising[place:], column] = values[row, column]
                    break
        return values[:, :, back]

    return list(run_each(search, splits, jobs=jobs, progress=progress, label="Searching the grid"))


def _training_kernel(distances: np.ndarray, gamma: float) -> np.ndarray:
    """Far rows get their zero directly, since underflow is slow."""
    near = np.flatnonzero(distances < -_NEGLIGIBLE / gamma)
    kernel = np.zeros(distances.shape)
    kernel.ravel()[near] = np.exp(-gamma * distances.take(near))
    return kernel


def check_size(rows: int) -> None:
    """Refuse more rows than the exhaustive grid can search."""
    if rows > MAX_ROWS:
        raise ChromindError(
            f"The exhaustive grid takes at most {MAX_ROWS:,} rows, not {rows:,}. "
            "Average the trials, or classify without it."
        )


class _CostPath:
    """The SVMs for one kernel, asked for in order of rising C."""

    def __init__(self, kernel: np.ndarray, rows: np.ndarray, labels: np.ndarray) -> None:
        self.kernel, self.rows, self.labels = kernel, rows, labels
        self.is_identity = np.count_nonzero(kernel > 0) == len(kernel)
        counts = np.bincount(2 * rows + labels, minlength=2 * len(kernel))
        self.merged = np.flatnonzero(counts)
        self.weights = counts[self.merged]
        # A distinct row's coefficient, in units of C, meets a limit at each of these.
        low, high = counts.reshape(-1, 2).T
        self.limits = np.array([-low, high - low, high])
        self.max_row_sum = (kernel @ (low + high)).max()  # the most that C = 1 can add to a row
        self.matrices: dict[bool, np.ndarray] = {}
        self.solutions: dict[tuple[bool, float], _Solution] = {}
        self.settled_at = {False: np.inf, True: np.inf}
        self.last_plain: Any = None

    def signs_without_fit(self, cost: float, K_test: np.ndarray) -> np.ndarray | None:
        """The signs of the test rows' decision values, if C is too small to leave them open."""
        if cost * self.max_row_sum > 0.5:
            return None
        low, surplus, high = -self.limits[0], self.limits[1], self.limits[2]
        if surplus.sum():
            # A row of the larger class reaches its margin, which takes an intercept of a half.
            bound = cost * K_test @ min(low, high, key=np.sum)
            return (
                np.full(len(bound), np.sign(surplus.sum()))
                if bound.max() < 0.5 - _TOLERANCE
                else None
            )
        # With equal classes every coefficient is C, and LIBSVM takes the middle intercept.
        own = self.kernel @ surplus
        values = K_test @ surplus - (own[high > 0].max() + own[low > 0].min()) / 2
        # Single precision rounds the kernel, but not its diagonal.
        error = 1e-6 * (self.kernel @ (low + high) - low - high).max() + 1e-12 / cost
        return np.sign(values) if np.abs(values).min() > error else None

    def decide(
        self, cost: float, K_test: np.ndarray, known: dict[int, np.ndarray]
    ) -> tuple[np.ndarray, bool]:
        """Decision values for test rows, and whether every larger C gives the same.

        `known` holds the values that a solution already gave.
        """
        is_final = True
        for quick in (True, False):
            solution = self._solution(cost, quick)
            if id(solution) not in known:
                known[id(solution)] = self._evaluate(solution, K_test)
            values = known[id(solution)]
            is_final &= cost >= self.settled_at[quick]
            if np.abs(values).min() > _TOLERANCE:
                break
        return values, is_final

    def _evaluate(self, solution: _Solution, K_test: np.ndarray) -> np.ndarray:
        values = K_test @ solution.slopes + solution.intercept
        ties = np.abs(values) < _ROUNDING
        if ties.any() and solution.svc.shape_fit_[0] == len(self.rows):
            # The order of a sum decides these, so LIBSVM adds them up itself.
            values[ties] = solution.svc.decision_function(K_test[ties][:, self.rows])
        return values

    def _solution(self, cost: float, quick: bool) -> _Solution:
        cost = min(cost, self.settled_at[quick])
        if (quick, cost) not in self.solutions:
            self.solutions[quick, cost] = self._quick(cost) if quick else self._plain(cost)
        return self.solutions[quick, cost]

    def _quick(self, cost: float) -> _Solution:
        if len(self.merged) == len(self.rows):
            solution = self._solution(cost, quick=False)
        else:
            solution = self._solve(True, self.merged // 2, self.merged % 2, cost, self.weights)
        at_limit = np.abs(solution.slopes / cost - self.limits) < 1e-6
        if (at_limit.any(axis=0) | (solution.slopes == 0)).all():
            return self._solution(cost, quick=False)  # no free row pins the intercept down
        if not at_limit[self.limits != 0].any():
            self.settled_at[True] = cost
        return solution

    def _plain(self, cost: float) -> _Solution:
        solution = self._solve(False, self.rows, self.labels, cost, None)
        last, self.last_plain = self.last_plain, solution.svc
        if last is not None and np.array_equal(last.dual_coef_, solution.svc.dual_coef_):
            self.settled_at[False] = cost  # the solver no longer meets the bound at all
        return solution

    def _solve(
        self,
        merged: bool,
        rows: np.ndarray,
        labels: np.ndarray,
        cost: float,
        weights: np.ndarray | None,
    ) -> _Solution:
        if merged not in self.matrices:
            repeats = len(self.rows) > len(self.kernel)
            self.matrices[merged] = self.kernel[rows].take(rows, axis=1) if repeats else self.kernel
        slopes, svc = solve(self.matrices[merged], labels, cost, weights)
        return _Solution(np.bincount(rows, slopes, len(self.kernel)), svc.intercept_[0], svc)
