"""A fitted model, and its file: versioned JSON that holds data and no code."""

import hashlib
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field, TypeAdapter, ValidationError

from chromind.errors import ChromindError
from chromind.io.files import PathLike, write_text
from chromind.predict.data.predictors import Predictor
from chromind.predict.estimators.regression import Regression
from chromind.predict.estimators.svm import Classifier

FORMAT, VERSION = "chromind rating model", 1

Learnt = Annotated[Regression | Classifier, Field(discriminator="kind")]


@dataclass(frozen=True)
class Model:
    """All that is needed to score new pictures.

    Attributes
    ----------
    measured_with
        The settings of `measure` for each table of features that recorded them.
    cutoffs
        For a classification, the highest low rating and the lowest high one.
    for_pictures
        If `learnt` needs a context or a subject, a second model that needs only the picture.
    """

    target: str
    predictors: list[Predictor]
    measured_with: dict[str, str]
    cutoffs: tuple[float, float] | None
    learnt: Learnt
    for_pictures: Learnt | None

    def save(self, path: PathLike) -> None:
        """Write the model, whole or not at all."""
        content = TypeAdapter(Model).dump_python(self, mode="json")
        header = {"format": FORMAT, "version": VERSION, "sha256": _digest(content)}
        write_text(path, json.dumps({**header, "model": content}))


def _digest(content: Any) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()


def load_model(path: PathLike) -> Model:
    """Read a model that `Model.save` or `predict fit --save` wrote."""
    try:
        stored = json.loads(Path(path).read_bytes())
    except OSError as error:
        raise ChromindError(f"{path}: {error.strerror}.") from error
    except (ValueError, RecursionError):
        stored = None
    if not isinstance(stored, dict) or stored.get("format") != FORMAT:
        raise ChromindError(
            f"{path}: this is not a whole Chromind model. Make one with predict fit --save."
        )
    if stored.get("version") != VERSION:
        raise ChromindError(
            f"{path}: the model has format version {stored.get('version')}, and this Chromind "
            f"reads version {VERSION}. Upgrade Chromind."
        )
    damaged = ChromindError(f"{path}: the model is damaged. Restore it, or fit it again.")
    if stored.get("sha256") != _digest(stored.get("model")):
        raise damaged
    try:
        return TypeAdapter(Model).validate_python(stored["model"])
    except ValidationError as error:
        raise damaged from error
