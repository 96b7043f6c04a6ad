"""The words that a palette should and should not bring to mind."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from chromind.errors import ChromindError
from chromind.palette.emotion.models import EmotionModel, reference_colors
from chromind.palette.emotion.reading import Emotion, scored

Words = str | Iterable[str]

_MAX_WORDS = 30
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
        on one to avoid, and the same in words.
    """

    wanted: bool
    fit: float
    verdict: str


def verdict(fit: float) -> str:
    """A fit in words."""
    return next(text for least, text in _VERDICTS if fit >= least)


class Brief:
    """Wanted and unwanted words, put on one scale."""

    def __init__(self, model: EmotionModel, words: Words, avoid: Words = ()) -> None:
        self.model = model
        self.wanted, self.avoided = model.resolve_all(words), model.resolve_all(avoid)
        self.words = self.wanted + self.avoided
        if not self.wanted:
            order = ", ahead of those to avoid" if self.avoided else ""
            raise ChromindError(
                f"Give at least one word that the palette should bring to mind{order}."
            )
        if len(self.words) > _MAX_WORDS:
            raise ChromindError(f"A brief takes up to {_MAX_WORDS} words, not {len(self.words)}.")
        if both := [word for word in self.wanted if word in self.avoided]:
            raise ChromindError(f"{both[0]!r} is both wanted and to be avoided. Choose one.")
        self._signs = np.array([1] * len(self.wanted) + [-1] * len(self.avoided))
        self._reference = model.score(reference_colors(), self.words)
        self._mean = self._reference.mean(axis=0)
        self._spread = np.maximum(self._reference.std(axis=0), 0.01)

    def support(self, lab: np.ndarray) -> np.ndarray:
        """How much each colour helps each word, in standard deviations: shape (..., words).

        A colour gains little by being the very opposite of a word to avoid.
        """
        helps = self._signs * (self.model.score(lab, self.words) - self._mean) / self._spread
        return np.where((self._signs < 0) & (helps > 0.5), 0.4 + 0.2 * helps, helps)

    def ingredients(self) -> dict[str, float]:
        """The rated concepts behind the wanted words, with weights that sum to 1."""
        parts: Counter[str] = Counter()
        for word in self.wanted:
            mix = self.model.mixes.get(word, {word: 1.0})
            wanted = {concept: weight for concept, weight in mix.items() if weight > 0}
            total = sum(wanted.values()) * len(self.wanted)
            parts.update({concept: weight / total for concept, weight in wanted.items()})
        return dict(parts.most_common(_MAX_WORDS))

    def fits(self, lab: np.ndarray, shares: np.ndarray) -> tuple[WordFit, ...]:
        """How a palette does on each word."""
        emotions = scored(self.model, lab, shares, self.words)
        margins = self._signs * ([each.score for each in emotions] - self._reference.round(4))
        # A tie counts half: a neighbours' vote gives many colours exactly 0.
        beaten = (np.sign(margins).mean(axis=0) + 1) / 2
        return tuple(
            WordFit(e.word, e.score, e.basis, e.word in self.wanted, round(fit, 4), verdict(fit))
            for e, fit in zip(emotions, beaten.tolist(), strict=True)
        )
