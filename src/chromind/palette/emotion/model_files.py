"""Saving and loading models as versioned JSON, and the model that ships."""

import os
from functools import cache
from typing import Any, TypeAlias

import numpy as np

from chromind.errors import ChromindError
from chromind.io.files import PathLike
from chromind.io.versioned import Format
from chromind.palette.emotion.built_in import BuiltInModel
from chromind.palette.emotion.models import ESTIMATED, EmotionModel, NeighborModel, RatingModel
from chromind.palette.emotion.vocabulary import DATA, plain_word

ModelSource: TypeAlias = EmotionModel | str | os.PathLike[str] | None

SHIPPED_MODEL = DATA / "uw71_model.json"

_FORMAT = Format(
    "palette model", 1, "chromind-palette-model", "`chromind palette train` makes one."
)


def load_model(source: ModelSource = None) -> EmotionModel:
    """Open an emotion model.

    Parameters
    ----------
    source
        A file from `save_model`, or a model. The default is the built-in one.

    Returns
    -------
    EmotionModel
        The model.

    Examples
    --------
    >>> load_model().words["happy"]
    'rated'
    """
    if source is None:
        return _built_in()
    if isinstance(source, str | os.PathLike):
        return _read(source)
    if not isinstance(source, EmotionModel):
        raise ChromindError("`model=` takes a model's file or a model, such as `training.model`.")
    return source


def save_model(model: EmotionModel, path: PathLike) -> None:
    """Write a trained model as JSON. Opening it runs no code.

    Parameters
    ----------
    model
        The `model` of a `Training`.
    path
        The file to write.

    Returns
    -------
    None
        The file is written whole or not at all.
    """
    if isinstance(model, NeighborModel):
        fields = {"kind": "neighbors", "k": model.k, "labels": model.labels.tolist()}
    elif isinstance(model, RatingModel) and ESTIMATED not in model.words.values():
        means, weights = model.means.round(6).tolist(), model.weights.round(6).tolist()
        fields = {"kind": "ratings", "means": means, "weights": weights}
    else:
        raise ChromindError("Only a trained model, such as `training.model`, can be saved.")
    shared = {"about": model.about, "words": [*model.words]}
    _FORMAT.write(path, shared | {"anchors": model.anchors.round(6).tolist()} | fields)


def _read(path: PathLike) -> EmotionModel:
    stored = _FORMAT.read(path)
    try:
        return _from_fields(stored)
    except (KeyError, TypeError, ValueError, OverflowError) as error:
        raise ChromindError(f"{path}: the model is damaged ({error}). Train it again.") from error


def _from_fields(stored: dict[str, Any]) -> EmotionModel:
    words, count = [plain_word(word) for word in stored["words"]], len(stored["anchors"])

    def numbers(name: str, *shape: int) -> np.ndarray:
        values = np.array(stored[name], dtype=float)
        if values.shape != shape or not values.size or not np.isfinite(values).all():
            raise ValueError(f"its {name} are incomplete")
        return values

    if len(set(words)) < len(words):
        raise ValueError("a word comes twice")
    anchors, about = numbers("anchors", count, 3), str(stored["about"])
    if stored["kind"] == "ratings":
        weights = numbers("weights", count, len(words))
        return RatingModel(words, anchors, numbers("means", len(words)), weights, about)
    labels, k = numbers("labels", count).astype(int), int(stored["k"])
    if not (1 <= k <= count and labels.min() >= 0 and labels.max() < len(words)):
        raise ValueError("its labels or K are out of range")
    return NeighborModel(words, anchors, labels, k, about)


@cache
def _built_in() -> EmotionModel:
    rated = _read(SHIPPED_MODEL)
    assert isinstance(rated, RatingModel)
    return BuiltInModel(rated)
