"""The two models of ratings as scikit-learn estimators."""

from collections.abc import Iterable
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import Tags, check_consistent_length, column_or_1d
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from chromind.errors import ChromindError, abridged
from chromind.options import as_list
from chromind.predict.data.identity import picture_codes, renumbered
from chromind.predict.data.inputs import Inputs, from_matrix
from chromind.predict.data.predictors import array_predictors
from chromind.predict.estimators.regression import fit_regression
from chromind.predict.estimators.svm import fit_classifier

Columns = str | int | Iterable[str | int]
_NUMBERS: dict[str, Any] = {"dtype": np.float64, "ensure_all_finite": "allow-nan"}


class _RatingEstimator(BaseEstimator):
    """What both share."""

    def __init__(
        self,
        *,
        context: Columns = (),
        subject: Columns = (),
        random_state: np.random.Generator | int | None = 0,
    ) -> None:
        self.context = context
        self.subject = subject
        self.random_state = random_state

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _training_data(
        self, X: Any, y: Any, groups: ArrayLike | None
    ) -> tuple[Inputs, np.ndarray, np.ndarray, np.random.Generator]:
        rng = np.random.default_rng(self.random_state)
        _refuse_text(X)
        X, y = validate_data(self, X, y, ensure_min_samples=2, **_NUMBERS)
        columns = getattr(self, "feature_names_in_", [f"x{i}" for i in range(X.shape[1])])
        table = pd.DataFrame(X, columns=columns)
        self.predictors_ = array_predictors(table, as_list(self.context), as_list(self.subject))
        inputs = from_matrix(X, self.predictors_)
        check_consistent_length(X, groups)
        if groups is not None and pd.isna(groups := column_or_1d(groups)).any():
            raise ChromindError("`groups=` is empty for some rows. Fill them in.")
        named = None if groups is None else renumbered(groups)
        return inputs, y, picture_codes(named, inputs, len(y)), rng

    def _output(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        _refuse_text(X)
        X = validate_data(self, X, reset=False, **_NUMBERS)
        return self.model_(from_matrix(X, self.predictors_))


def _refuse_text(X: Any) -> None:
    if isinstance(X, pd.DataFrame):
        texts = X.infer_objects().select_dtypes(exclude=["number", "bool"]).columns
        if len(texts):
            raise ChromindError(
                f"X should hold numbers, but {abridged(texts)} does not. Drop such columns or "
                "encode them with OneHotEncoder, or give whole tables to `predict.fit`."
            )


class RatingRegressor(RegressorMixin, _RatingEstimator):
    """Kernel ridge regression of ratings, which scales its columns and tunes itself.

    A frame's columns from `measure` get a kernel for each family. An array is one family. Missing
    values take the training median. Every column is used, so leave out any that reveal the ratings.

    Parameters
    ----------
    context, subject
        The names or positions of columns that describe the conditions, and the viewer. All other
        columns describe the picture, and rows that agree in them are one picture.
    random_state
        The seed of the inner folds and of the landmarks.

    Attributes
    ----------
    predictors_
        Each column's family and role.
    grid_
        The leave-one-picture-out RMSE for each gamma and penalty.

    Examples
    --------
    >>> from sklearn.model_selection import GroupKFold, cross_val_score
    >>> rng = np.random.default_rng(0)
    >>> picture = np.arange(200) % 50  # simulated: four ratings of each picture
    >>> X = rng.normal(size=(50, 3))[picture]
    >>> y = X[:, 0] + rng.normal(0, 0.2, 200)
    >>> r2 = cross_val_score(RatingRegressor(), X, y, groups=picture, cv=GroupKFold(5))
    >>> bool(r2.mean() > 0.8)
    True
    """

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Learn from X (ratings, columns) and y. Inner folds keep pictures and `groups` whole."""
        inputs, y, groups, rng = self._training_data(X, y, groups)
        self.model_, self.grid_ = fit_regression(inputs, y.astype(float), groups, rng)
        return self

    def predict(self, X: ArrayLike) -> np.ndarray:
        """The predicted rating of each row."""
        return self._output(X)


class RatingClassifier(ClassifierMixin, _RatingEstimator):
    """An RBF support vector machine for two classes, which scales its columns and tunes itself.

    It reads columns as `RatingRegressor` does. Its probabilities are calibrated on inner folds.

    Parameters
    ----------
    context, subject
        The names or positions of columns that describe the conditions, and the viewer. All other
        columns describe the picture, and rows that agree in them are one picture.
    random_state
        The seed of the inner folds.

    Attributes
    ----------
    classes_
        The two labels, sorted.
    predictors_
        Each column's family and role.
    grid_
        The AUC in the inner folds for each gamma and C.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(60, 2))  # simulated
    >>> model = RatingClassifier().fit(X, np.where(X[:, 0] > 0, "high", "low"))
    >>> model.predict([[1, 0], [-1, 0]]).tolist()
    ['high', 'low']
    """

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Learn from X (ratings, columns) and y. Inner folds keep pictures and `groups` whole."""
        inputs, y, groups, rng = self._training_data(X, y, groups)
        check_classification_targets(y)
        self.classes_, labels = np.unique(y, return_inverse=True)
        if len(self.classes_) != 2:
            raise ChromindError(
                f"Only binary classification is supported. y has {len(self.classes_)} classes, so "
                "split the ratings into low and high first."
            )
        self.model_, self.grid_ = fit_classifier(inputs, labels.astype(float), groups, rng)
        return self

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        """The probability of each of `classes_`, for each row."""
        second = self._output(X)
        return np.column_stack([1 - second, second])

    def predict(self, X: ArrayLike) -> np.ndarray:
        """The likelier class of each row."""
        likelier = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likelier]
