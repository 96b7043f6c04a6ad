"""From a concept's few labelled colours to how strongly people would tie any colour to it."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from chromind.color import lab_to_srgb, srgb_to_oklch
from chromind.palette.emotion.kernel import DEFAULT_RIDGE, Ridge, similarity
from chromind.palette.emotion.lexicon import Concept
from chromind.palette.emotion.vocabulary import DATA

SHIPPED_CALIBRATION = DATA / "lexicon_calibration.json"

_HALF_CHROMA = 17  # the Oklch chroma that counts as half saturated
_SCALES = np.array([7.5, 13.5, 13.5, 1.5])  # of lightness, the two hue axes and saturation
_TYPICAL = np.array([0.65, 0, 0, 0.35])
_CORRECTION_RIDGE = 10


def _coordinates(oklch: np.ndarray) -> np.ndarray:
    lightness, chroma, hue_deg = np.moveaxis(oklch, -1, 0)
    saturation, hue = chroma / (chroma + _HALF_CHROMA), np.radians(hue_deg)
    axes = lightness / 100, saturation * np.cos(hue), saturation * np.sin(hue), saturation
    return np.stack(axes, axis=-1) - _TYPICAL


def squared_distances(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Between each of the points (..., axes) and each of (points, axes)."""
    lengths = (first**2).sum(axis=-1, keepdims=True) + (second**2).sum(axis=-1)
    return np.maximum(lengths - 2 * first @ second.T, 0)


def kinship(oklch: np.ndarray, others: np.ndarray) -> np.ndarray:
    """From 0 to 1, how far colours (..., 3) are of a kind with `others`. Hue counts the most."""
    return 1 / (1 + squared_distances(*(_coordinates(each) * _SCALES for each in (oklch, others))))


def predictors(concepts: Sequence[Concept], lab: np.ndarray) -> np.ndarray:
    """What a rating is regressed on, in shape (colours, concepts, predictors).

    They are the colour's kinship with the labelled ones, whether it shares their lightness and
    saturation, and its own coordinates, as people favour some colours whatever the concept.
    """
    oklch = srgb_to_oklch(lab_to_srgb(lab).clip(0, 1))
    labeled = srgb_to_oklch(np.concatenate([each.srgb for each in concepts]))
    owners = np.repeat(np.eye(len(concepts)), [len(each.colors) for each in concepts], axis=0)
    shares = owners * np.concatenate([each.shares for each in concepts])[:, None]
    own, theirs = _coordinates(oklch)[:, None], shares.T @ _coordinates(labeled)
    columns = (
        np.log(kinship(oklch, labeled) @ shares),
        *(own[..., axis] * theirs[:, axis] for axis in (0, 3)),
        *np.moveaxis(own, -1, 0),
        own[..., 0] ** 2,
        np.ones(1),
    )
    return np.stack(np.broadcast_arrays(*columns), axis=-1)


@dataclass(frozen=True)
class Calibration:
    """A logistic curve over `predictors`, and a correction learnt from its errors.

    `correction` turns the curve's values at the rated colours, the `anchors`, into weights of the
    usual kernel. It adds what the labels leave out: people tie yellow to whatever is pleasant.
    """

    anchors: np.ndarray
    coefficients: np.ndarray
    correction: np.ndarray

    @classmethod
    def fit(
        cls, concepts: Sequence[Concept], lab: np.ndarray, ratings: np.ndarray
    ) -> "Calibration":
        """From people's ratings of the concepts, (colours, concepts), between 0 and 1."""
        design = predictors(concepts, lab).reshape(ratings.size, -1)
        logits = np.log(ratings / (1 - ratings)).ravel()
        coefficients = np.linalg.lstsq(design, logits, rcond=None)[0]
        fitted = _logistic(design @ coefficients).reshape(ratings.shape)
        profiles = fitted - fitted.mean(axis=0)
        errors = Ridge(lab).fit(ratings - fitted, [DEFAULT_RIDGE]).weights
        gram = profiles.T @ profiles + _CORRECTION_RIDGE * np.eye(len(concepts))
        return cls(lab, coefficients, errors @ np.linalg.solve(gram, profiles.T))

    def score(self, concepts: Sequence[Concept], lab: np.ndarray) -> np.ndarray:
        """The expected ratings of CIELAB colours, (colours, concepts)."""
        curve = _logistic(predictors(concepts, np.vstack([self.anchors, lab])) @ self.coefficients)
        at_anchors, at_colors = np.split(curve, [len(self.anchors)])
        weights = self.correction @ (at_anchors - at_anchors.mean(axis=0))
        return np.clip(at_colors + similarity(lab, self.anchors) @ weights, 0, 1)


def _logistic(values: np.ndarray) -> np.ndarray:
    return 1 / (1 + np.exp(-values))


@cache
def shipped_calibration() -> Calibration:
    """The calibration that `scripts/fit_palette_model.py` fitted to the UW-71 ratings."""
    stored = json.loads(SHIPPED_CALIBRATION.read_bytes())
    return Calibration(**{name: np.array(values) for name, values in stored.items()})
