"""Models that score colours on words: fitted to ratings, or a vote among neighbours."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from difflib import get_close_matches
from functools import cache, cached_property
from types import MappingProxyType
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from chromind.color import in_gamut, lch_to_lab
from chromind.color.spaces import as_lab
from chromind.errors import ChromindError, abridged
from chromind.options import as_list
from chromind.palette.emotion.kernel import similarity
from chromind.palette.emotion.lexicon import Concept
from chromind.palette.emotion.vocabulary import entries, plain_word

RATED, ESTIMATED = "rated", "estimated"

_CELLS_AT_ONCE = 100_000  # few enough to stay in the processor's cache


class EmotionModel(ABC):
    """Scores colours from 0 to 1 on each of its `words`.

    Attributes
    ----------
    words
        Each word, with its basis: `rated` by people, or `estimated`.
    feelings, characters
        The words that a reading chooses from.
    mixes
        For each word that is a mix of rated concepts, their weights.
    about
        Where the model came from.
    """

    words: dict[str, str]
    feelings: tuple[str, ...]
    characters: tuple[str, ...] = ()
    mixes: Mapping[str, Mapping[str, float]] = MappingProxyType({})
    about: str

    @abstractmethod
    def _score(self, lab: np.ndarray, words: list[str]) -> np.ndarray: ...

    @property
    @abstractmethod
    def _cells_per_color(self) -> int: ...

    def score(self, lab: ArrayLike, words: Sequence[str]) -> np.ndarray:
        """The scores of CIELAB colours of shape (..., 3), in shape (..., words)."""
        listed = self.resolve_all(words) if isinstance(words, str) else map(self.resolve, words)
        lab, known = as_lab(lab), list(listed)
        flat = lab.reshape(-1, 3)
        scores = np.empty((len(flat), len(known)))
        step = max(1, _CELLS_AT_ONCE // self._cells_per_color)
        for start in range(0, len(flat), step):
            scores[start : start + step] = self._score(flat[start : start + step], known)
        return scores.reshape(*lab.shape[:-1], len(known))

    def basis(self, word: str) -> str:
        """Whether people `rated` a word, as the model spells it, or it is `estimated`."""
        return self.words.get(word, ESTIMATED)

    def concept(self, word: str) -> Concept | None:
        """The labelled colours of a word. A trained model has none."""
        return None

    def spelling(self, phrase: str) -> str | None:
        """The model's spelling of a word or phrase in lower case, if it knows it."""
        return next((w for w in (phrase, phrase.replace(" ", "-")) if w in self.words), None)

    def resolve(self, word: str) -> str:
        """The model's spelling of a word. An unknown word is refused, with suggestions."""
        if word in self.words:
            return word
        plain = plain_word(word)
        if known := self.spelling(plain):
            return known
        near = self.suggestions(plain[:100])
        hint = f"Did you mean {abridged(near, 6)}?" if near else f"Try {abridged(self.leading, 6)}."
        raise ChromindError(
            f"The model does not know the word {word!r}. {hint} "
            "`chromind palette words` lists them all."
        )

    def resolve_all(self, words: str | Iterable[str]) -> tuple[str, ...]:
        """Each word once, from a list or from text such as "calm, safe and warm"."""
        found = []
        for text in map(str, as_list(words)):
            if text in self.words:
                found.append(text)
                continue
            for phrase in map(plain_word, text.replace(";", ",").split(",")):
                known = self.spelling(phrase)
                found += [phrase] if known else [w for w in phrase.split() if w not in ("and", "&")]
        return tuple(dict.fromkeys(map(self.resolve, found)))

    def suggestions(self, word: str) -> list[str]:
        """Known words that are near an unknown one in meaning or spelling."""
        from chromind.palette.emotion.wordnet import installed_wordnet

        wordnet = installed_wordnet()
        by_meaning = wordnet.synonyms(word) if wordnet else []
        if word in entries():
            by_meaning += [other for other, row in entries().items() if row is entries()[word]]
        by_spelling = get_close_matches(word, self.words, n=4, cutoff=0.7)
        near = [other for other in by_meaning if other in self.words][:4] + by_spelling
        return list(dict.fromkeys(near))[:6]

    @cached_property
    def _columns(self) -> dict[str, int]:
        return {word: column for column, word in enumerate(self.words)}

    @cached_property
    def leading(self) -> tuple[str, ...]:
        """The feelings with the best evidence: the rated ones, if there are any."""
        return tuple(word for word in self.feelings if self.words[word] == RATED) or self.feelings

    def __repr__(self) -> str:
        return f"<{type(self).__name__} of {len(self.words)} words>"


class RatingModel(EmotionModel):
    """Kernel ridge regression: a word's score is its mean, plus its weights on similar anchors.

    Parameters
    ----------
    words
        The rated words.
    anchors
        The rated colours, in CIELAB.
    means
        Each word's mean rating.
    weights
        A row for each anchor and a column for each word.
    about
        Where the model came from.
    """

    def __init__(
        self,
        words: Sequence[str],
        anchors: np.ndarray,
        means: np.ndarray,
        weights: np.ndarray,
        about: str,
    ) -> None:
        self.words = dict.fromkeys(words, RATED)
        self.feelings = tuple(words)
        self.anchors, self.means, self.weights, self.about = anchors, means, weights, about

    @property
    def _cells_per_color(self) -> int:
        return len(self.anchors)

    def _score(self, lab: np.ndarray, words: list[str]) -> np.ndarray:
        columns = [self._columns[word] for word in words]
        raw = similarity(lab, self.anchors) @ self.weights[:, columns] + self.means[columns]
        return np.clip(raw, 0, 1)


class NeighborModel(EmotionModel):
    """EmotaPal's classifier: a word's score is its share of the vote of the `k` nearest colours.

    Parameters
    ----------
    words
        The words.
    anchors, labels
        The examples in CIELAB, and the index of each one's word.
    k
        How many neighbours vote. Near ones vote more strongly, so that a vote does not tie.
    about
        Where the model came from.
    """

    def __init__(
        self, words: Sequence[str], anchors: np.ndarray, labels: np.ndarray, k: int, about: str
    ) -> None:
        self.words = dict.fromkeys(words, ESTIMATED)
        self.feelings = tuple(words)
        self.anchors, self.labels, self.k, self.about = anchors, labels, k, about

    @cached_property
    def _tree(self) -> Any:
        from scipy.spatial import KDTree

        return KDTree(self.anchors)

    @property
    def _cells_per_color(self) -> int:
        return self.k + len(self.words)

    def neighbors(self, lab: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
        """The nearest anchors of each colour, nearest first, and the strengths of their votes."""
        distances, nearest = self._tree.query(lab, range(1, count + 1))
        return nearest, 1 / (distances + 10)

    def _score(self, lab: np.ndarray, words: list[str]) -> np.ndarray:
        columns = [self._columns[word] for word in words]
        nearest, strengths = self.neighbors(lab, self.k)
        votes = count_votes(self.labels[nearest], strengths, len(self.words))
        return votes[:, columns] / votes.sum(axis=1, keepdims=True)


def count_votes(labels: np.ndarray, strengths: np.ndarray, word_count: int) -> np.ndarray:
    """The votes for each word, (colours, words), from arrays of shape (colours, voters)."""
    cells = labels + word_count * np.arange(len(labels))[:, None]
    votes = np.bincount(cells.ravel(), strengths.ravel(), len(labels) * word_count)
    return votes.reshape(-1, word_count)


@cache
def reference_colors() -> np.ndarray:
    """CIELAB colours spread over the screen's gamut, as many dull as vivid, to compare with.

    Returns
    -------
    numpy.ndarray
        Shape (colours, 3).
    """
    axes = np.arange(4, 100, 8.5), np.arange(3, 120, 12), np.arange(0, 360, 15)
    lab = lch_to_lab(np.stack(np.meshgrid(*axes), axis=-1).reshape(-1, 3))
    return lab[in_gamut(lab)]
