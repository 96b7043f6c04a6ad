"""The model that ships: rated concepts, feelings mixed from them, and the lexicon."""

import numpy as np

from chromind.palette.emotion.association import shipped_calibration
from chromind.palette.emotion.kernel import similarity
from chromind.palette.emotion.lexicon import Concept, find_concept, lexicon, stems
from chromind.palette.emotion.models import ESTIMATED, RatingModel
from chromind.palette.emotion.vocabulary import entries


class BuiltInModel(RatingModel):
    """Scores a word by people's ratings, or else by its mix, or else by its labelled colours."""

    def __init__(self, rated: RatingModel) -> None:
        feelings = {word: row for word, row in entries().items() if row.kind == "feeling"}
        estimated = {word: row for word, row in feelings.items() if word not in rated.words}
        columns = {word: column for column, word in enumerate(rated.words)}
        mixes = np.zeros((len(columns), len(estimated)))
        for column, row in enumerate(estimated.values()):
            for concept, weight in (row.mix or {row.headword: 1}).items():
                mixes[columns[concept], column] = weight

        # Concepts enter standardised, and a mix takes the spread of a typical rated feeling and the
        # mean of those of its valence: people give pleasant words higher ratings overall.
        fitted = similarity(rated.anchors, rated.anchors) @ rated.weights
        spreads = fitted.std(axis=0)
        typical = [columns[word] for word in feelings if word in columns]
        is_mixed = np.array([bool(row.mix) for row in estimated.values()])
        scaled = mixes / spreads[:, None]
        scaled *= spreads[typical].mean() / (fitted @ scaled).std(axis=0)
        valences = np.array([row.valence for word, row in feelings.items() if word in columns])
        level = np.polyfit(valences, rated.means[typical], 1)
        mixed_means = np.polyval(level, [row.valence for row in estimated.values()])
        super().__init__(
            [*rated.words, *estimated],
            rated.anchors,
            np.concatenate([rated.means, np.where(is_mixed, mixed_means, rated.means @ mixes)]),
            np.hstack([rated.weights, rated.weights @ np.where(is_mixed, scaled, mixes)]),
            rated.about,
        )
        self._fitted = set(self.words)
        self.words = self.words | dict.fromkeys([*entries(), *lexicon()], ESTIMATED) | rated.words
        self.mixes = {word: row.mix for word, row in estimated.items() if row.mix}
        self.feelings, self.characters = (
            tuple(w for w, row in entries().items() if row.kind == kind and row.headword == w)
            for kind in ("feeling", "character")
        )

    def concept(self, word: str) -> Concept | None:
        return find_concept(word)

    def spelling(self, phrase: str) -> str | None:
        if known := super().spelling(phrase):
            return known
        phrase = phrase.replace("-", " ").replace("'", "")
        return phrase if find_concept(phrase) else next(stems(phrase), None)

    def _score(self, lab: np.ndarray, words: list[str]) -> np.ndarray:
        is_fitted = np.array([word in self._fitted for word in words], dtype=bool)
        scores = np.empty((len(lab), len(words)))
        scores[:, is_fitted] = super()._score(lab, [w for w in words if w in self._fitted])
        if concepts := [c for w in words if w not in self._fitted and (c := find_concept(w))]:
            scores[:, ~is_fitted] = shipped_calibration().score(concepts, lab)
        return scores
