"""The wish that closes Belpaeme's paper: an agent that learns its categories from a person."""

import math
from dataclasses import dataclass
from typing import Unpack

import numpy as np
import pandas as pd

from chromind.errors import ChromindError
from chromind.io.display import Displayed
from chromind.io.kernels import kernel
from chromind.naming.belpaeme import networks
from chromind.naming.languages.common import Grid
from chromind.naming.languages.survey import Survey
from chromind.naming.languages.tables import Answers, read_vocabularies
from chromind.naming.languages.vocabulary import Vocabulary
from chromind.naming.population.simulation import Seed
from chromind.naming.settings import Sigma
from chromind.options import Names, checked
from chromind.tables import TableOptions

_FOLDS = 5
_LESSONS_PER_EXAMPLE = 20
_PENALTY = 0.7  # what a wrong answer multiplies the weight of a unit at that very colour by


@dataclass(frozen=True, eq=False, repr=False)
class Pupil(Displayed):
    """An agent that has been taught.

    Attributes
    ----------
    teacher, vocabulary
        The person's naming, and the agent's.
    accuracy
        The share of the person's answers that the agent gives too.
    held_out_accuracy
        The same for colours that it was not shown, by five-fold cross-validation.
    baseline
        The share that the person's commonest term would get.
    """

    teacher: Vocabulary
    vocabulary: Vocabulary
    accuracy: float
    held_out_accuracy: float
    baseline: float

    @property
    def measures(self) -> dict[str, float]:
        """The numbers of terms and categories, and the three accuracies."""
        return {
            "terms": len(self.teacher.terms),
            "categories": len(self.vocabulary.terms),
            "accuracy": self.accuracy,
            "held_out_accuracy": self.held_out_accuracy,
            "baseline": self.baseline,
        }

    def _summary(self) -> tuple[str, pd.DataFrame]:
        return f"taught by {self.teacher.language}", pd.DataFrame([self.measures])


@checked
def teach(
    examples: Answers,
    *,
    survey: Survey | None = None,
    sigma: Sigma = 10.0,
    rng: Seed = None,
    grid: Grid = None,
    pool: Names = (),
    **reading: Unpack[TableOptions],
) -> Pupil:
    """Teach an agent with adaptive networks from a naming table, such as `Survey.speaker` gives.

    The agent is shown colours and says what it would call each. The right category gains a unit
    there, and a wrong one has its units near that colour weakened.

    Parameters
    ----------
    examples
        One language's answers, in any form that `read_vocabularies` takes.
    survey
        Needed if chips are given by the survey's numbers.
    sigma
        The width of the agent's Gaussian units, in CIELAB.
    rng
        The seed, or a generator.
    grid, pool, **reading
        As for `read_vocabularies`.

    Returns
    -------
    Pupil
        The agent's vocabulary, and how well it matches its teacher's.

    Examples
    --------
    >>> teach({"red": "hot", "orange": "hot", "blue": "cold", "navy": "cold"}, rng=0).accuracy
    1.0
    """
    teacher, *others = read_vocabularies(examples, survey, grid=grid, pool=pool, **reading)
    if others:
        raise ChromindError(
            "An agent learns one language, but the table has several. Choose one with `where=`."
        )
    counts, generator = teacher.counts, np.random.default_rng(rng)
    if (
        len(teacher.terms) > networks.MAX_CATEGORIES
        or np.count_nonzero(counts) > networks.MAX_UNITS
    ):
        raise ChromindError(
            f"An agent has room for {networks.MAX_CATEGORIES} terms and {networks.MAX_UNITS:,} "
            "different pairs of a colour and a term."
        )
    rbf = networks.rbf_table(teacher.stimuli.lab, sigma)
    everywhere = np.arange(len(counts))
    answers = _learn(counts, rbf, generator)

    held_out = 0.0
    named = generator.permutation(np.flatnonzero(counts.any(axis=1)))
    for hidden in np.array_split(named, min(_FOLDS, len(named))):
        shown = counts * ~np.isin(everywhere, hidden)[:, None]
        held_out += counts[hidden, _learn(shown, rbf, generator)[hidden]].sum()

    learnt = np.eye(len(teacher.terms))[answers]
    name = f"pupil of {teacher.language}"
    return Pupil(
        teacher,
        Vocabulary.from_counts(name, teacher.stimuli, teacher.terms, learnt, True),
        accuracy=float(counts[everywhere, answers].sum() / counts.sum()),
        held_out_accuracy=float(held_out / counts.sum()),
        baseline=float(counts.sum(axis=0).max() / counts.sum()),
    )


def _learn(counts: np.ndarray, rbf: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The term that a newborn gives each stimulus after its lessons."""
    lessons = math.ceil(_LESSONS_PER_EXAMPLE * np.count_nonzero(counts))
    drawn = rng.choice(counts.size, lessons, p=counts.ravel() / counts.sum())
    mind = np.zeros(1, networks.MIND)[0]
    _train(mind, rbf, *np.divmod(drawn, counts.shape[1]))
    return networks.preferred_words(mind)[networks.all_outputs(mind, rbf).argmax(axis=0)]


@kernel
def _train(mind: np.void, rbf: np.ndarray, stimuli: np.ndarray, terms: np.ndarray) -> None:
    for lesson in range(len(stimuli)):
        stimulus, term = stimuli[lesson], terms[lesson]
        guess, right = (
            networks.best_category(mind, rbf, stimulus),
            networks.meaning_of(mind, term),
        )
        if right < 0:
            networks.associate(mind, networks.add_category(mind, stimulus), term)
            continue
        networks.add_unit(mind, right, stimulus)
        if guess != right:
            start, end = networks.span(mind, guess)
            for unit in range(start, end):
                mind["weight"][unit] *= _PENALTY ** rbf[stimulus, mind["center"][unit]]
