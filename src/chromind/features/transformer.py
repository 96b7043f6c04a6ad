"""Picture features as a step of a scikit-learn pipeline."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags

from chromind.errors import ChromindError
from chromind.features.batch import measure
from chromind.features.catalog import families_named, list_features, pinned
from chromind.features.settings import MeasureSettings, chosen_settings
from chromind.features.sources import Pictures, as_items, is_path
from chromind.io.pictures import PictureError
from chromind.options import Names


class PictureFeatures(TransformerMixin, BaseEstimator):
    """A scikit-learn transformer from a list of pictures to their features.

    It learns nothing from the pictures, so features that are measured once can serve every fold.

    Parameters
    ----------
    features
        Sets or families, such as `"lin2024,colorfulness"`, in place of `settings.features`.
    settings
        How to measure.
    jobs
        How many cores to use; all by default.

    Attributes
    ----------
    settings_
        The settings with the content of any model, which `transform` then insists on.

    Examples
    --------
    >>> PictureFeatures("tone").fit_transform([np.eye(8), np.tri(8), np.eye(8)]).shape
    (3, 5)
    """

    def __init__(
        self,
        features: Names | None = None,
        *,
        settings: MeasureSettings | None = None,
        jobs: int | None = None,
    ) -> None:
        self.features = features
        self.settings = settings
        self.jobs = jobs

    def fit(self, X: Pictures, y: Any = None) -> Self:
        """Check the settings, and record the content of any model that they name.

        Parameters
        ----------
        X, y
            Not used.

        Returns
        -------
        PictureFeatures
            This transformer.
        """
        self.settings_ = pinned(chosen_settings(self.features, self.settings))
        return self

    def transform(self, X: Pictures) -> np.ndarray:
        """Measure pictures. One that cannot be read is an error, so that rows keep their places.

        Parameters
        ----------
        X
            Paths, Pillow images or arrays, as for `measure`.

        Returns
        -------
        numpy.ndarray
            A row a picture, with NaN for a value that it does not have.
        """
        if not is_path(X) and not isinstance(X, Mapping):
            X = as_items(X)
            if folder := next((item for item in X if is_path(item) and Path(item).is_dir()), None):
                raise ChromindError(f"{folder} is a folder. Give one picture for each row.")
        if any(family.compare for family in families_named(self._settings().features)):
            raise ChromindError(
                "Typicality depends on the set, so it would mean something else in each batch. "
                'Use "compression,straightness" here, or `measure` all the pictures at once.'
            )
        result = measure(X, settings=self._settings(), jobs=self.jobs)
        for name, cause in result.failures.items():
            raise PictureError(result.paths[name], cause)
        return result.table[self.get_feature_names_out()].to_numpy(float)

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """The names of the columns: those of `measure`, without the palette's hex colours.

        Parameters
        ----------
        input_features
            Not used.

        Returns
        -------
        numpy.ndarray
            The names.
        """
        listing = list_features(self._settings())
        return listing["name"][listing["range"] != "hex"].to_numpy(object)

    def _settings(self) -> MeasureSettings:
        return getattr(self, "settings_", None) or chosen_settings(self.features, self.settings)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.requires_fit = tags.input_tags.two_d_array = False
        tags.input_tags.string = True
        return tags
