"""The words that a palette should and should not bring to mind."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from chromind.color import lab_to_srgb, srgb_to_oklch
from chromind.palette.design.phrases import Words, read_brief
from chromind.palette.emotion.association import kinship
from chromind.palette.emotion.lexicon import COLOR, QUALITIES, srgb_of
from chromind.palette.emotion.models import EmotionModel, reference_colors
from chromind.palette.emotion.reading import Emotion

_NO_SUBJECT = (*QUALITIES, "idea", "activity", "thing")
_VERDICTS = ((0.7, "fits"), (0.5, "partly fits"), (0, "does not fit"))


@dataclass(frozen=True)
class WordFit(Emotion):
    """How a palette does on one word of a brief.

    Attributes
    ----------
    word, score, basis
        As in `Emotion`.
    wanted
        False for a word to avoid.
    fit, verdict
        The share of all colours that the palette beats, by scoring higher on a wanted word or lower
        on one to avoid, and the same in words. For a colour's name, how surely it is present or
        absent.
    """

    wanted: bool
    fit: float
    verdict: str


def verdict(fit: float) -> str:
    """A fit in words. It is rounded as it is shown, so that 70% never only partly fits."""
    return next(text for least, text in _VERDICTS if round(fit, 2) >= least)


class Brief:
    """Wanted and unwanted words, put on one scale."""

    def __init__(self, model: EmotionModel, words: Words, avoid: Words = ()) -> None:
        self.model = model
        self.reading = read_brief(words, avoid=avoid, model=model)
        self.terms = self.reading.terms
        self.words = tuple(term.word for term in self.terms)
        self.concepts = [model.concept(word) for word in self.words]
        importances = [concept.importance if concept else 1 for concept in self.concepts]
        self.degrees = np.array([term.degree for term in self.terms])
        self.signs = np.array([1 if term.wanted else -1 for term in self.terms])
        self.weights = self.degrees * importances
        kinds = np.array([term.kind for term in self.terms])
        self._is_color = kinds == COLOR
        # A string of adjectives must not drown what they describe.
        is_mood = np.isin(kinds, ("mood", "character")) & (self.signs > 0)
        subjects = self.weights[~np.isin(kinds, _NO_SUBJECT) & (self.signs > 0)].sum()
        if 0 < subjects < (moods := self.weights[is_mood].sum()):
            self.weights[is_mood] *= (subjects / moods) ** 0.7
        self._reference = model.score(reference_colors(), self.words)
        self._mean = self._reference.mean(axis=0)
        self._spread = np.maximum(self._reference.std(axis=0), 0.01)

    def support(self, lab: np.ndarray) -> np.ndarray:
        """How much each colour helps each word, in standard deviations: shape (..., words).

        A colour gains little by being the very opposite of a word to avoid. It is excused as far as
        a wanted word calls for it, since "warm, not hot" rules out only what is more hot than warm.
        """
        helps = self.signs * (self.model.score(lab, self.words) - self._mean) / self._spread
        excuse = helps.max(axis=-1, keepdims=True, initial=0, where=self.signs > 0)
        may_be_excused = (self.signs < 0) & ~self._is_color & (helps < 0)
        helps = np.where(may_be_excused, np.minimum(helps + 0.55 * excuse, 0) * self.degrees, helps)
        return np.where((self.signs < 0) & (helps > 0.5), 0.4 + 0.2 * helps, helps)

    def mean(self, by_word: ArrayLike) -> np.ndarray:
        """The mean over a last axis of words, weighted by how much each counts."""
        return np.average(np.asarray(by_word), axis=-1, weights=self.weights)

    def fits(self, lab: np.ndarray, shares: np.ndarray) -> tuple[WordFit, ...]:
        """How a palette does on each word. One colour is enough to supply a named colour."""
        scores = self.model.score(lab, self.words)
        whole = np.where(self._is_color, scores.max(axis=0), shares @ scores).round(4)
        # A tie counts half: a neighbours' vote gives many colours exactly 0.
        beaten = (np.sign(self.signs * (whole - self._reference.round(4))).mean(axis=0) + 1) / 2
        oklch = srgb_to_oklch(lab_to_srgb(lab).clip(0, 1))
        for index in np.flatnonzero(self._is_color):
            present = presence(oklch, self.terms[index].colors).max()
            beaten[index] = present if self.terms[index].wanted else 1 - present
        return tuple(
            WordFit(term.word, score, term.basis, term.wanted, round(fit, 4), verdict(fit))
            for term, score, fit in zip(self.terms, whole.tolist(), beaten.tolist(), strict=True)
        )


def presence(oklch: np.ndarray, codes: tuple[str, ...]) -> np.ndarray:
    """From 0 to 1, how surely each colour would be given the name that has these hex codes."""
    nearest = kinship(oklch, srgb_to_oklch(srgb_of(codes))).max(axis=-1)
    return np.interp(nearest, [0.14, 0.5], [0, 1])
