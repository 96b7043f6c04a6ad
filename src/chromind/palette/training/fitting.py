"""Fitting each kind of model, and testing it against chance."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from chromind.color import hex_codes, lab_to_srgb
from chromind.errors import ChromindError, abridged
from chromind.io.display import Displayed
from chromind.palette.emotion.kernel import Ridge
from chromind.palette.emotion.models import (
    EmotionModel,
    NeighborModel,
    RatingModel,
    count_votes,
    reference_colors,
)
from chromind.palette.emotion.wordnet import load_wordnet
from chromind.palette.formats.drawing import html_strip

if TYPE_CHECKING:
    from chromind.palette.sources.search import Credit

MAX_WORDS = 1000

_SHUFFLES, _FOLDS = 99, 5
_KS = (1, 2, 3, 4, 6, 9, 14, 20, 30, 45, 70, 100)
_MOST_HELD_OUT = 3000
_RIDGES = (0.01, 0.05, 0.2, 1, 5)
_LEAST_COLORS, _MOST_ANCHORS = 5, 600


@dataclass(frozen=True, repr=False)
class Training(Displayed):
    """A trained model, and how well it does on colours that it did not see.

    Attributes
    ----------
    model
        The model, for `model=` or `save_model`.
    measure, score
        `path similarity` for a classifier or `r` for ratings, and its mean.
    chance, p
        The mean score with the labels shuffled, and the share of shuffles that did as well.
    words
        A row a word: `word`, `colors`, `score`.
    k, by_k, accuracy
        For a classifier: the K chosen, the score of each K tried, and the share of exact hits.
    notes, credits
        Cautions about the score, and each searched picture with its word.
    """

    model: EmotionModel
    measure: str
    score: float
    chance: float
    p: float
    words: pd.DataFrame
    k: int | None = None
    by_k: dict[int, float] = field(default_factory=dict)
    accuracy: float | None = None
    notes: tuple[str, ...] = ()
    credits: tuple[tuple[str, Credit], ...] = ()

    @property
    def beats_chance(self) -> bool:
        """Whether at most one shuffle in twenty does as well."""
        return self.p <= 0.05

    def to_dict(self) -> dict[str, Any]:
        """Everything but the model, ready for JSON."""
        return {name: value for name, value in vars(self).items() if name != "model"} | {
            "words": self.words.to_dict("records"),
            "credits": [{"word": word, **asdict(credit)} for word, credit in self.credits],
        }

    def best_colors(self) -> dict[str, tuple[str, ...]]:
        """For each word, up to ten colours that the model scores highest."""
        lab, words = reference_colors(), [*self.model.words]
        # Near-greys repeat at every hue, and would fill a strip with one colour.
        lab = lab[np.unique(np.rint(lab / 9), axis=0, return_index=True)[1]]
        best = {}
        for word, column in zip(words, self.model.score(lab, words).T, strict=True):
            top = np.argsort(-column, kind="stable")[:10]
            best[word] = hex_codes(lab_to_srgb(lab[top[column[top] > 0]]))
        return best

    def _summary(self) -> tuple[str, pd.DataFrame]:
        line = f"{self.measure} {self.score:.3f}, against {self.chance:.3f} by chance"
        return f"{line} (p = {self.p:.2f})", self.words

    def _repr_html_(self) -> str:
        strips = [html_strip(*each) for each in [*self.best_colors().items()][:10]]
        return super()._repr_html_() + "".join(strips)


def _permutation_test(scores: Sequence[float]) -> tuple[float, float, float]:
    """The score, the chance level and p, from the true score followed by the shuffled ones."""
    values = np.round(scores, 10)
    return float(values[0]), float(values[1:].mean()), float((values >= values[0]).mean())


def _encode_words(words: Sequence[str], least: int) -> tuple[list[str], np.ndarray]:
    labels, names = pd.factorize(pd.Series(words, dtype="str"), sort=True)
    if not least <= len(names) <= MAX_WORDS:
        raise ChromindError(f"Training takes {least} to {MAX_WORDS:,} words, not {len(names):,}.")
    return [*names], labels


def fit_neighbors(
    lab: np.ndarray, words: Sequence[str], source: str, rng: np.random.Generator | int | None
) -> Training:
    """Choose K by the WordNet path similarity of each left-out colour's word to the one voted for.

    The score is of a K chosen on other folds than the one scored, so choosing does not flatter it.
    """
    names, labels = _encode_words(words, least=2)
    if np.bincount(labels).max() < 2:
        raise ChromindError("Each word has only one example, so none can be tested. Add more.")
    wordnet, generator = load_wordnet(), np.random.default_rng(rng)
    alike = wordnet.path_similarity(names)
    model = NeighborModel(names, lab, labels, 1, f"Nearest neighbours among {source}.")
    # Beyond the size of a word's own examples, a vote would only count which word has more.
    ks = [k for k in _KS if k < min(len(lab), max(2 * np.bincount(labels).max(), len(lab) / 10))]
    held_out = generator.permutation(len(lab))[:_MOST_HELD_OUT]
    nearest, strengths = model.neighbors(lab[held_out], ks[-1] + 1)
    others = np.argsort(nearest == held_out[:, None], axis=1, kind="stable")[:, :-1]
    nearest, strengths = (np.take_along_axis(each, others, 1) for each in (nearest, strengths))
    fold = np.arange(len(held_out)) % min(_FOLDS, len(held_out))

    def validate(labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The mean score of each K, and each left-out colour's word as voted."""
        votes, winners = np.zeros((len(held_out), len(names))), []
        for start, k in zip([0, *ks], ks, strict=False):
            votes += count_votes(labels[nearest[:, start:k]], strengths[:, start:k], len(names))
            winners.append(votes.argmax(axis=1))
        scores = alike[labels[held_out], winners]
        chosen = [_last_best(scores[:, fold != each].mean(axis=1)) for each in np.unique(fold)]
        return scores.mean(axis=1), np.choose(np.take(chosen, fold), winners)

    by_k, voted = validate(labels)
    truth = labels[held_out]
    scores = [alike[truth, voted].mean()]
    for _ in range(_SHUFFLES):
        shuffled = generator.permutation(labels)
        scores.append(alike[shuffled[held_out], validate(shuffled)[1]].mean())
    model.k = ks[_last_best(by_k)]
    by_word = pd.Series(alike[truth, voted]).groupby(truth).mean().reindex(range(len(names)))
    unlisted = [name for name in names if not wordnet.noun_sense(name)]
    note = f"WordNet has no noun for {abridged(unlisted)}, so only exact hits count there."
    return Training(
        model,
        "path similarity",
        *_permutation_test(scores),
        pd.DataFrame({"word": names, "colors": np.bincount(labels), "score": by_word}),
        k=model.k,
        by_k=dict(zip(ks, by_k.tolist(), strict=True)),
        accuracy=float((voted == truth).mean()),
        notes=(note,) if unlisted else (),
    )


def _last_best(scores: np.ndarray) -> int:
    """Of equally good Ks the largest, whose scores are the smoothest."""
    return len(scores) - 1 - int(scores[::-1].round(10).argmax())


def fit_ratings(
    lab: np.ndarray,
    words: Sequence[str],
    ratings: np.ndarray,
    rng: np.random.Generator | int | None,
) -> Training:
    """Fit each word's mean ratings (0 to 1), and predict each colour's from the other colours'."""
    names, labels = _encode_words(words, least=1)
    anchors, anchor_of = _anchors(lab)
    cells = pd.Series(ratings).groupby([anchor_of, labels]).mean().unstack().to_numpy()
    counts = (~np.isnan(cells)).sum(axis=0)
    if counts.min() < _LEAST_COLORS:
        few = [name for name, count in zip(names, counts, strict=True) if count < _LEAST_COLORS]
        raise ChromindError(
            f"A word needs ratings of at least {_LEAST_COLORS} colours. Too few: {abridged(few)}."
        )
    generator = np.random.default_rng(rng)
    weights, r = np.zeros_like(cells), np.empty((len(names), 1 + _SHUFFLES))
    # Words share their shuffles, as related words share their luck.
    places = np.column_stack([np.arange(len(cells)), generator.random((len(cells), _SHUFFLES))])
    patterns, pattern_of = np.unique(~np.isnan(cells.T), axis=0, return_inverse=True)
    for index, rated in enumerate(patterns):
        ridge, orders = Ridge(anchors[rated]), places[rated].argsort(axis=0)
        for column in np.flatnonzero(pattern_of == index):
            true_and_shuffled = cells[rated, column][orders]
            fit = ridge.fit(true_and_shuffled, _RIDGES)
            weights[rated, column] = fit.weights[:, 0]
            r[column] = _correlations(fit.left_out, true_and_shuffled)
    about = f"Fitted to {len(ratings):,} ratings of {len(anchors):,} colours."
    return Training(
        RatingModel(names, anchors, np.nanmean(cells, axis=0), weights, about),
        "r",
        *_permutation_test(r.mean(axis=0)),
        pd.DataFrame({"word": names, "colors": counts, "score": r[:, 0]}),
    )


def _anchors(lab: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct colours, and which each row has. If there are very many, near ones pool."""
    colors, cell = pd.DataFrame(lab), 1e-3
    while (groups := colors.groupby([*np.floor(lab.T / cell + 0.5)])).ngroups > _MOST_ANCHORS:
        cell = max(cell * 1.3, 4)
    return groups.mean().to_numpy(), groups.ngroup().to_numpy()


def _correlations(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    first, second = first - first.mean(axis=0), second - second.mean(axis=0)
    spread = np.sqrt((first**2).sum(axis=0) * (second**2).sum(axis=0))
    return (first * second).sum(axis=0) / np.where(spread > 1e-12, spread, np.inf)
