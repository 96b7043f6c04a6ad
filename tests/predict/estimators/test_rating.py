"""The estimators, in scikit-learn's own machinery. All ratings are simulated."""

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.model_selection import GroupKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import estimator_checks_generator

from chromind import ChromindError
from chromind.predict import RatingClassifier, RatingRegressor, apply, fit


@pytest.mark.parametrize("kind", [RatingRegressor, RatingClassifier])
def test_scikit_learns_checks_pass(kind):
    for estimator, check in estimator_checks_generator(kind()):
        if "array_api" not in check.func.__name__:  # it needs a switch at SciPy's import
            check(estimator)


@pytest.mark.parametrize("classify", [False, True])
def test_a_pipeline_finds_a_planted_context_in_grouped_folds(study, classify):
    data = study(picture=0.6, context=1, noise=0.3)
    trials = data.trials.merge(data.features).query("rating != 3")
    X = trials[list("abcd")].assign(gallery=trials["context"] == "gallery")
    y = trials["rating"] > 3 if classify else trials["rating"]
    estimator = (RatingClassifier if classify else RatingRegressor)(context="gallery")
    pipeline = make_pipeline(StandardScaler().set_output(transform="pandas"), estimator)
    scores = cross_val_score(clone(pipeline), X, y, groups=trials["file"], cv=GroupKFold(3))
    assert scores.mean() > (0.8 if classify else 0.6)


def test_the_estimator_predicts_as_the_model_of_fit_does(study):
    data = study()
    table = data.features.merge(data.means)
    model = fit([data.features, data.means], "beauty_mean", folds=2).model
    estimator = RatingRegressor().fit(table[list("abcd")], table["beauty_mean"])
    expected = apply(model, data.features).table["prediction"]
    np.testing.assert_allclose(estimator.predict(table[list("abcd")]), expected, atol=1e-5)


def test_one_strong_feature_among_many_is_not_lost_in_a_small_set():
    gaps = []
    for seed in range(5):
        rng = np.random.default_rng(seed)
        X = rng.normal(size=(360, 40))
        y = X[:, 7] + 0.7 * rng.normal(size=360)
        r = np.corrcoef([y[60:], X[60:, 7], RatingRegressor().fit(X[:60], y[:60]).predict(X[60:])])
        gaps.append(r[0, 1] - r[0, 2])
    assert np.mean(gaps) < 0.03  # the kernel alone is 0.25 behind


def test_text_and_unknown_roles_are_refused_by_name(study):
    features, y = study().features, np.arange(60)
    with pytest.raises(ChromindError, match="but file does not"):
        RatingRegressor().fit(features, y)
    with pytest.raises(ChromindError, match="room"):
        RatingRegressor(context="room").fit(features[list("abcd")], y)
