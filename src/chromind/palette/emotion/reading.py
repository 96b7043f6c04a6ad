"""What a set of colours says: its feelings, their sentiment and their agreement."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from chromind.color import lab_to_srgb, srgb_to_lab, srgb_to_oklch
from chromind.palette.emotion.association import kinship
from chromind.palette.emotion.lexicon import Concept, pigment_colors
from chromind.palette.emotion.models import EmotionModel, reference_colors
from chromind.palette.emotion.vocabulary import entries

_SYNONYM_R = 0.93  # words whose scores over all colours correlate more say the same thing
_KIN = 0.15  # the least kinship at which a word's chief colour counts as present
# A lone dark or dull patch draws these ratings, but a design in olive is not read as disgusting.
_GLOOMY, _HANDICAP_SD = ("sad", "disgust", "fearful"), 1.25
# Estimated feelings that people also use of brands.
_MOODS = (
    "calm", "cheerful", "confident", "cozy", "energetic", "friendly", "gentle", "passionate",
    "playful", "powerful", "romantic", "serious", "warm",
)  # fmt: skip


@dataclass(frozen=True)
class Emotion:
    """A word's score.

    Attributes
    ----------
    word
        The word, as the model spells it.
    score
        From 0 to 1.
    basis
        `rated` if people rated the word, or else `estimated`.
    """

    word: str
    score: float
    basis: str


@dataclass(frozen=True)
class Impression(Emotion):
    """A word that sets colours apart from others.

    Attributes
    ----------
    word, score, basis
        As in `Emotion`.
    standout
        By how many standard deviations the colours score above everyday ones. White, grey and black
        count for less here than in `score`.
    """

    standout: float


@dataclass(frozen=True)
class Swatch:
    """One colour of a palette, with its own strongest feelings.

    Attributes
    ----------
    hex, share, name
        The colour, its part of the palette, and its everyday name.
    role
        What it is for, in a designed palette.
    emotions
        Its three strongest feelings.
    impressions
        The three words that set it apart most.
    """

    hex: str
    share: float
    name: str
    role: str | None
    emotions: tuple[Emotion, ...]
    impressions: tuple[Impression, ...] = ()


def scored(
    model: EmotionModel, lab: np.ndarray, shares: np.ndarray, words: Sequence[str]
) -> tuple[Emotion, ...]:
    """The share-weighted mean score of the colours on each word, in the order of `words`."""
    scores = shares @ model.score(lab, words)
    return tuple(
        Emotion(word, round(float(score), 4), model.basis(word))
        for word, score in zip(words, scores, strict=True)
    )


def ranked(emotions: Sequence[Emotion]) -> tuple[Emotion, ...]:
    """Highest score first."""
    return tuple(sorted(emotions, key=lambda emotion: -emotion.score))


def varied(model: EmotionModel, emotions: Sequence[Emotion], count: int) -> tuple[Emotion, ...]:
    """The strongest few, passing over near synonyms of one already taken."""
    strongest = ranked(emotions)[: 6 * count]
    if len(strongest) < 2:
        return strongest
    alike = np.corrcoef(model.score(reference_colors()[::5], [each.word for each in strongest]).T)
    taken: list[int] = []
    for index in range(len(strongest)):
        if (alike[index, taken] < _SYNONYM_R).all():
            taken.append(index)
    return tuple(strongest[index] for index in taken[:count])


def impressions(
    model: EmotionModel, lab: np.ndarray, shares: np.ndarray, count: int
) -> tuple[Impression, ...]:
    """The words on which colours stand out most, passing over near synonyms.

    Raw ratings mislead here: nearly any dark colour scores high on sad, so that says little.
    """
    words, mean, spread, alike = _norms(model)
    scores = model.score(lab, words)
    oklch = srgb_to_oklch(lab_to_srgb(lab).clip(0, 1))
    # White, grey and black are mostly the ground: a logo on white is known by its colour.
    salience = shares * np.interp(oklch[:, 1], [0, 8], [0.4, 1])
    standouts = (salience @ scores / salience.sum() - mean) / spread
    taken: list[int] = []
    handicaps = _HANDICAP_SD * np.isin(words, _GLOOMY) * bool(model.characters)
    order = np.argsort(handicaps - standouts)
    for index in order[standouts[order] > 0]:
        if len(taken) == count:
            break
        # Red on white is not nautical, however well the white fits: there is no navy.
        concept = model.concept(words[index])
        chief = _chief_colors(concept) if concept else oklch
        if kinship(oklch, chief).max() > _KIN and not alike[index, taken].any():
            taken.append(index)
    means = (shares @ scores).round(4).tolist()
    return tuple(
        Impression(words[i], means[i], model.basis(words[i]), round(float(standouts[i]), 2))
        for i in taken
    )


def _chief_colors(concept: Concept) -> np.ndarray:
    """Its first colour, and any with a hue that weighs nearly as much: olive is earthy too."""
    oklch = srgb_to_oklch(concept.srgb)
    is_close = (concept.shares >= 0.74 * concept.shares[0]) & (oklch[:, 1] > 5)
    return np.vstack([oklch[:1], oklch[is_close]])


@lru_cache(maxsize=4)
def _norms(model: EmotionModel) -> tuple[tuple[str, ...], np.ndarray, np.ndarray, np.ndarray]:
    """The words of an impression, their mean and spread, and which pairs say the same."""
    words = model.leading + (model.characters + _MOODS if model.characters else ())
    scores = model.score(srgb_to_lab(pigment_colors()), words)
    mean, spread = scores.mean(axis=0), np.maximum(scores.std(axis=0), 0.01)
    standard = (scores - mean) / spread
    return words, mean, spread, standard.T @ standard / len(scores) > _SYNONYM_R


def sentiment(emotions: Sequence[Emotion]) -> float | None:
    """From -1 to 1: (P - U) / (P + U), for the mean scores of pleasant and unpleasant words."""
    listed = [(entries()[e.word].valence, e.score) for e in emotions if e.word in entries()]
    sides = [[score for valence, score in listed if valence == sign] for sign in (1, -1)]
    if not all(sides):
        return None
    pleasant, unpleasant = (sum(side) / len(side) for side in sides)
    return round((pleasant - unpleasant) / ((pleasant + unpleasant) or 1), 4)


def consistency(model: EmotionModel, lab: np.ndarray, shares: np.ndarray) -> float:
    """From 0, where the colours' feelings cancel, to 1, where all pull the same way.

    Each colour's scores, less those of the average colour, give a direction. This is the length of
    the share-weighted mean of those directions.
    """
    average = model.score(reference_colors(), model.leading).mean(axis=0)
    profiles = model.score(lab, model.leading) - average
    lengths = np.linalg.norm(profiles, axis=1, keepdims=True)
    if not lengths.all():
        return 1.0
    return round(float(np.linalg.norm(shares @ (profiles / lengths))), 4)
