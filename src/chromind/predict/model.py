"""A fitted model, and its file: versioned JSON that holds data and no code."""

import hashlib
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import pandas as pd
from pydantic import Field, TypeAdapter, ValidationError

from chromind.errors import ChromindError
from chromind.io.display import Displayed
from chromind.io.files import PathLike
from chromind.io.versioned import Format
from chromind.options import checked
from chromind.predict.data.predictors import Predictor
from chromind.predict.estimators.novelty import TrainingSet
from chromind.predict.estimators.regression import Regression
from chromind.predict.estimators.svm import Classifier
from chromind.predict.intervals import Errors, Scale


def _add_uncertainty(stored: dict[str, Any]) -> dict[str, Any]:
    """Version 1 kept nothing of its errors, its scale or its training set."""
    model = stored.get("model")
    if not isinstance(model, dict) or stored.get("sha256") != _digest(model):
        return stored  # `load_model` calls it damaged
    model |= dict.fromkeys(["scale", "errors", "errors_for_pictures", "training_set"])
    return stored | {"sha256": _digest(model)}


FORMAT = Format(
    "Chromind model",
    2,
    "chromind rating model",
    "Make one with `chromind predict fit`.",
    {1: _add_uncertainty},
)

Fitted = Annotated[Regression | Classifier, Field(discriminator="kind")]


@dataclass(frozen=True, repr=False)
class Model(Displayed):
    """All that is needed to score new pictures.

    Attributes
    ----------
    measured_with
        The settings of `measure` for each table of features that recorded them.
    cutoffs
        For a classification, the highest low rating and the lowest high one.
    for_pictures
        If `learnt` needs a context or a subject, a second model that needs only the picture.
    scale, errors, errors_for_pictures
        For a regression, the ends of the ratings and each model's errors on held-out pictures.
    training_set
        What the training pictures were like.
    """

    target: str
    predictors: list[Predictor]
    measured_with: dict[str, str]
    cutoffs: tuple[float, float] | None
    learnt: Fitted
    for_pictures: Fitted | None
    scale: Scale | None = None
    errors: Errors | None = None
    errors_for_pictures: Errors | None = None
    training_set: TrainingSet | None = None

    def save(self, path: PathLike) -> None:
        """Write the model to `path`, whole or not at all."""
        content = TypeAdapter(Model).dump_python(self, mode="json")
        FORMAT.write(path, {"sha256": _digest(content), "model": content})

    def _summary(self) -> tuple[str, pd.DataFrame]:
        families = pd.DataFrame(self.predictors).groupby(["role", "family"], sort=False)
        return f"{self.learnt.kind} of {self.target}", families.size().reset_index(name="columns")


def _digest(content: Any) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()


@checked
def load_model(path: PathLike) -> Model:
    """Read a saved model, of this release or an earlier one.

    Parameters
    ----------
    path
        A file that `Model.save` or `chromind predict fit` wrote.

    Returns
    -------
    Model
        The model, for `apply`.
    """
    if Path(path).is_dir():
        raise ChromindError(f"{path} is a folder. Give the model's file first, then the pictures.")
    stored = FORMAT.read(path)
    damaged = ChromindError(f"{path}: the model is damaged. Restore it, or fit it again.")
    if stored.get("sha256") != _digest(stored.get("model")):
        raise damaged
    try:
        return TypeAdapter(Model).validate_python(stored["model"])
    except ValidationError as error:
        raise damaged from error
