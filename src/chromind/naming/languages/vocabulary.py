"""A way of naming colours, whether a population evolved it or people speak it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from chromind.color import lab_to_srgb, parse_color, srgb_to_lab, to_hex
from chromind.errors import ChromindError
from chromind.io.display import Displayed
from chromind.naming.information import likeliest
from chromind.naming.stimuli.sets import Stimuli
from chromind.options import as_list, checked


@dataclass(frozen=True, eq=False, repr=False)
class Vocabulary(Displayed):
    """The chance of each term for each stimulus.

    Attributes
    ----------
    probabilities
        Shape (stimuli, terms); each row sums to 1.
    simulated
        Whether agents made it, rather than people.
    answers
        What the chances were counted from, if that is known: `stimulus` and `term` as indices, the
        `count` of that answer, and a number for its `speaker`.
    surveyed
        Whether it is one of the World Color Survey's languages.
    """

    language: str
    stimuli: Stimuli
    terms: tuple[str, ...]
    probabilities: np.ndarray
    simulated: bool = False
    answers: pd.DataFrame | None = None
    surveyed: bool = False

    @classmethod
    def from_counts(
        cls,
        language: str,
        stimuli: Stimuli,
        terms: Sequence[str],
        counts: ArrayLike,
        simulated: bool = False,
    ) -> "Vocabulary":
        """From how often each term was used. A stimulus without any is named like its nearest."""
        counts = np.asarray(counts)
        if counts.shape != (len(stimuli), len(terms)):
            raise ChromindError(
                "`counts=` needs a row for each stimulus and a column for each term."
            )
        used = np.flatnonzero(counts.any(axis=0))
        kept = tuple(terms[index] for index in used.tolist())
        return cls(language, stimuli, kept, stimuli.chances(counts[:, used]), simulated)

    @classmethod
    def from_answers(
        cls,
        language: str,
        stimuli: Stimuli,
        terms: Sequence[str],
        answers: pd.DataFrame,
        simulated: bool = False,
    ) -> "Vocabulary":
        """From a frame like `answers`, which it keeps so that scores can allow for their number."""
        counts = _counted(answers, (len(stimuli), len(terms)))
        renumbered = (counts.any(axis=0).cumsum() - 1)[answers["term"]]
        vocabulary = cls.from_counts(language, stimuli, terms, counts, simulated)
        return replace(vocabulary, answers=answers.assign(term=renumbered))

    def listed_answers(self) -> pd.DataFrame:
        """The `answers` or, if they are unknown or the chances were changed since, the chances."""
        if self._has_answers:
            return self.answers
        chips, terms = np.nonzero(self.probabilities)
        shares = self.probabilities[chips, terms]
        return pd.DataFrame({"stimulus": chips, "term": terms, "count": shares, "speaker": 0})

    @cached_property
    def _has_answers(self) -> bool:
        shape = self.probabilities.shape
        if self.answers is None or (self.answers[["stimulus", "term"]].max() >= list(shape)).any():
            return False
        return np.allclose(self.stimuli.chances(_counted(self.answers, shape)), self.probabilities)

    @cached_property
    def counts(self) -> np.ndarray:
        """How often each term was given for each stimulus, or its chance if that is unknown."""
        return _counted(self.listed_answers(), self.probabilities.shape)

    @property
    def is_sample(self) -> bool:
        """Whether it was counted from a known number of answers.

        A simulation's chances are exact, unless it lists the answers of several speakers.
        """
        answers = self.listed_answers()
        whole = self._has_answers and not (answers["count"] % 1).any()
        return whole and (not self.simulated or bool(answers["speaker"].any()))

    @property
    def colors_named(self) -> int:
        """How many of the stimuli have an answer of their own."""
        return int(self.counts.any(axis=1).sum())

    @cached_property
    def modes(self) -> np.ndarray:
        """For each stimulus, the index of its likeliest term."""
        return likeliest(self.probabilities)

    def on(self, stimuli: Stimuli) -> np.ndarray:
        """The probabilities for other stimuli, each named like the nearest of our own."""
        if stimuli.layout == self.stimuli.layout == "grid":
            return self.probabilities
        return self.probabilities[self.stimuli.nearest(stimuli.lab)]

    def name(self, colors: str | Iterable[str | Sequence[float] | np.ndarray]) -> pd.DataFrame:
        """Name any colours: `hex`, `term`, its `probability` and the `distance` to the stimulus.

        Each is named like the nearest stimulus, so a large CIELAB distance marks a guess.
        """
        if isinstance(colors, pd.DataFrame):
            raise ChromindError("Give the table's column of colours, not the whole table.")
        srgb = np.array([parse_color(color) for color in as_list(colors)]).reshape(-1, 3)
        lab = srgb_to_lab(srgb)
        nearest = self.stimuli.nearest(lab)
        return pd.DataFrame(
            {
                "hex": [to_hex(color) for color in srgb],
                "term": [self.terms[mode] for mode in self.modes[nearest]],
                "probability": self.probabilities[nearest].max(axis=1),
                "distance": np.linalg.norm(lab - self.stimuli.lab[nearest], axis=1),
            }
        )

    def categories(self) -> pd.DataFrame:
        """Each term that is likeliest somewhere, its mean colour (`hex`) and `share` of stimuli."""
        used, counts = np.unique(self.modes, return_counts=True)
        colors = category_colors(self.stimuli, self.modes)
        table = pd.DataFrame(
            {
                "term": [self.terms[index] for index in used],
                "hex": [to_hex(colors[index]) for index in used],
                "share": counts / len(self.stimuli),
            }
        )
        return table.sort_values("share", ascending=False, kind="stable", ignore_index=True)

    def has_term_for(self, color: str) -> float:
        """How well the best term covers the stimuli round a colour and no others, from 0 to 1.

        It is Dice's overlap, which falls if those stimuli are split up or lumped with others.
        """
        around = self.stimuli.around(color)
        shared, sizes = self.probabilities[around].sum(axis=0), self.probabilities.sum(axis=0)
        return float((2 * shared / (sizes + around.sum())).max())

    def to_table(self) -> pd.DataFrame:
        """A naming table, which `read_vocabularies` reads back."""
        chips, terms = np.nonzero(self.probabilities)
        return pd.DataFrame(
            {
                "language": self.language,
                "chip": np.array(self.stimuli.labels)[chips],
                **dict(zip("Lab", self.stimuli.lab[chips].T, strict=True)),
                "prior": self.stimuli.weights[chips],
                "term": np.array(self.terms)[terms],
                "weight": self.probabilities[chips, terms],
                "origin": "simulated" if self.simulated else "people",
            }
        )

    def _summary(self) -> tuple[str, pd.DataFrame]:
        origin = ", simulated" * self.simulated
        line = f"{self.language}, {len(self.terms)} terms for {len(self.stimuli):,} colours{origin}"
        return line, self.categories()


def _counted(answers: pd.DataFrame, shape: tuple[int, ...]) -> np.ndarray:
    cells = answers["stimulus"].to_numpy(int) * shape[1] + answers["term"].to_numpy(int)
    return np.bincount(cells, answers["count"], shape[0] * shape[1]).reshape(shape)


@checked
def category_colors(stimuli: Stimuli, labels: np.ndarray) -> np.ndarray:
    """The mean colour of the stimuli with each label, in sRGB, indexed by label.

    Parameters
    ----------
    stimuli
        The colours.
    labels
        A category, from 0 up, for each stimulus.

    Returns
    -------
    ndarray
        Shape (categories, 3).
    """
    sums = np.column_stack([np.bincount(labels, axis) for axis in stimuli.lab.T])
    return lab_to_srgb(sums / np.maximum(np.bincount(labels), 1)[:, None])


def word_form(number: int) -> str:
    """A pronounceable word, different for each number."""
    consonants, vowels = "bflmnrstvw", "aeiou"  # few enough to spell nothing rude
    syllables = len(consonants) * len(vowels)
    length = 2
    while number >= syllables**length:
        length += 1
    number = (number * 2803 + 1234) % syllables**length  # so that neighbours sound unalike
    digits = (number // syllables**place % syllables for place in range(length))
    return "".join(consonants[digit // 5] + vowels[digit % 5] for digit in digits)
