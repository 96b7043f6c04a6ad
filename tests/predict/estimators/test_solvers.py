"""The closed forms and the shortcuts, against scikit-learn's plain fits."""

import numpy as np
import pytest
from sklearn.kernel_approximation import Nystroem
from sklearn.linear_model import Ridge
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import GridSearchCV, PredefinedSplit, cross_val_predict
from sklearn.svm import SVC

from chromind.predict import svm_grid
from chromind.predict.estimators import ridge
from chromind.predict.estimators.ridge import PENALTIES, leave_folds_out


@pytest.mark.parametrize(
    ("rows", "pictures", "columns", "balanced"),
    [(80, 80, 3, False), (100, 100, 30, True), (150, 30, 4, False), (150, 30, 30, True)],
)
def test_the_grid_equals_gridsearchcv_in_every_cell(rows, pictures, columns, balanced):
    rng = np.random.default_rng(rows + columns)
    features = rng.normal(size=(pictures, columns))[rng.permutation(rows) % pictures]
    felt = features[:, 0] + rng.normal(size=rows)
    labels = np.where(felt > (np.median(felt) if balanced else 0.3), "high", "low")
    values = np.r_[0.3, np.linspace(0.01, 100, 50)[[0, 1, 9, 49]]]
    search = GridSearchCV(SVC(), {"C": values, "gamma": values[::-1]}, refit=False)
    expected = search.fit(features, labels).cv_results_["mean_test_score"]
    np.testing.assert_allclose(svm_grid(features, labels, values, values[::-1]).ravel(), expected)


@pytest.mark.parametrize(("pictures", "high"), [(40, 20), (40, 21), (12, 20), (12, 30)])
def test_small_costs_need_no_fit_and_give_the_same_scores(pictures, high, monkeypatch):
    rng = np.random.default_rng(pictures + high)
    features = rng.normal(size=(pictures, 2))[rng.permutation(40) % pictures]
    labels = (features[:, 0] + rng.normal(size=40)).argsort().argsort() < high
    costs, gammas = [1e-4, 0.01], [0.1, 2, 10]
    search = GridSearchCV(SVC(), {"C": costs, "gamma": gammas}, cv=2, refit=False)
    expected = search.fit(features, labels).cv_results_["mean_test_score"]
    monkeypatch.delattr("chromind.predict.lin2024.grid.solve")
    np.testing.assert_allclose(svm_grid(features, labels, costs, gammas, 2).ravel(), expected)


def test_weighted_leave_one_out_equals_refitting():
    rng = np.random.default_rng(0)
    features, weights = rng.normal(size=(20, 30)), rng.uniform(0.5, 2, 20)
    values = features[:, :10].sum(axis=1) + rng.normal(size=20)
    found = ridge.Ridge(features, weights).leave_one_out(values)
    plain, weights = Ridge(PENALTIES[found.errors.argmin()]), weights / weights.mean()
    held_out = cross_val_predict(plain, features, values, cv=20, params={"sample_weight": weights})
    means = (weights @ values - weights * values) / (20 - weights)
    np.testing.assert_allclose(found.held_out + means, held_out, atol=1e-6)
    np.testing.assert_allclose(found.slopes, plain.fit(features, values, weights).coef_, atol=1e-8)


def test_a_small_group_is_left_out_together():
    rng = np.random.default_rng(0)
    features, weights, groups = rng.normal(size=(20, 6)), rng.uniform(0.5, 2, 20), np.arange(20) % 8
    values = features[:, 0] + rng.normal(size=20)
    found = ridge.Ridge(features, weights).leave_one_out(values, groups)
    plain, weights = Ridge(PENALTIES[found.errors.argmin()]), weights / weights.mean()
    held_out = cross_val_predict(
        plain, features, values, cv=PredefinedSplit(groups), params={"sample_weight": weights}
    )
    assert found.errors.min() == pytest.approx(np.average((values - held_out) ** 2, 0, weights))


def test_with_a_kernel_it_equals_ridge_on_the_kernels_features():
    rng = np.random.default_rng(0)
    points, weights = rng.normal(size=(60, 4)), rng.uniform(0.5, 2, 60)
    values = np.sin(points[:, 0]) + 0.3 * rng.normal(size=60)
    nystroem = Nystroem(gamma=0.2, n_components=25, random_state=0).fit(points)
    K, own = (
        rbf_kernel(each, nystroem.components_, 0.2) for each in (points, nystroem.components_)
    )
    found = ridge.Ridge(K, weights, own).leave_one_out(values)
    plain = Ridge(PENALTIES[found.errors.argmin()])
    plain.fit(features := nystroem.transform(points), values, weights / weights.mean())
    assert K @ found.slopes + found.intercept == pytest.approx(plain.predict(features), abs=1e-3)


def test_leaving_folds_out_equals_refitting():
    rng = np.random.default_rng(0)
    features, folds = rng.normal(size=(50, 8)) + 3, np.arange(50) % 4
    values = features[:, 0] + rng.normal(size=50)
    found = leave_folds_out(features, values, folds)
    plain = Ridge(PENALTIES[found.errors.argmin()])
    held_out = cross_val_predict(plain, features, values, cv=PredefinedSplit(folds))
    assert found.errors.min() == pytest.approx(np.mean((values - held_out) ** 2))
    assert found.intercept == pytest.approx(plain.fit(features, values).intercept_)
