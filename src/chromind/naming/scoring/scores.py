"""Scoring any vocabulary as the survey's languages are scored, and against them."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any, Unpack

import numpy as np
import pandas as pd

from chromind.errors import ChromindError
from chromind.io.display import Displayed
from chromind.naming import information
from chromind.naming.languages.survey import Survey
from chromind.naming.languages.tables import Answers, read_vocabularies, refuse_table_options
from chromind.naming.languages.vocabulary import Vocabulary
from chromind.naming.scoring.frontier import Frontier, compute_frontier
from chromind.naming.scoring.nearest import HumanNamings
from chromind.naming.scoring.priors import Prior, prior_name, under_prior
from chromind.naming.stimuli.sets import Stimuli
from chromind.options import Names, as_list, checked
from chromind.parallel import Progress, run_each
from chromind.tables import TableOptions

MEASURES = ("complexity", "accuracy", "efficiency_loss", "gnid", "beta", "well_formedness")

_HUES = 40


@dataclass(frozen=True, eq=False, repr=False)
class Scores(Displayed):
    """Scored vocabularies.

    Attributes
    ----------
    table
        A row for each: `language`, `terms` (those that are likeliest somewhere), `complexity` and
        `accuracy` in bits, `efficiency_loss`, `gnid` and `beta` (from the nearest optimal naming)
        and `well_formedness`. On the survey's grid, how many of its 39 hue rotations it beats in
        loss, gNID, both (`rotations_beaten`) and well-formedness. With the survey,
        `nearest_language` and `nearest_gnid`. Last, which `prior` was used, and `simulated`.
    frontiers
        The frontier that each was measured against.
    rotations
        `language`, `rotation` (in columns of the grid) and the measures.
    """

    table: pd.DataFrame
    vocabularies: tuple[Vocabulary, ...]
    frontiers: tuple[Frontier, ...]
    rotations: pd.DataFrame
    survey: Survey | None

    @property
    def means(self) -> dict[str, float]:
        """The mean of each measure over the vocabularies."""
        return self.table[list(MEASURES)].mean().to_dict()

    def _summary(self) -> tuple[str, pd.DataFrame]:
        return f"{len(self.table):,} scored", self.table[["language", "terms", *MEASURES]]


@checked
def score(
    vocabularies: Vocabulary | Iterable[Vocabulary] | Answers,
    survey: Survey | None = None,
    *,
    prior: Prior | None = None,
    controls: bool = True,
    jobs: int | None = None,
    progress: Progress = None,
    pool: Names = (),
    **reading: Unpack[TableOptions],
) -> Scores:
    """Score vocabularies against the information-bottleneck frontier.

    Parameters
    ----------
    vocabularies
        One or more vocabularies, or anything that `read_vocabularies` takes.
    survey
        It changes no score, but adds the nearest human language.
    prior
        "survey", "own", "uniform", or anything that `with_prior` takes. The default is the survey's
        on its grid, and elsewhere the stimuli's own weights.
    controls
        Also score the hue rotations and find the nearest language, which takes much longer.
    jobs
        How many cores to use. The default is all.
    progress
        Called with a label, the work done and the total.
    pool, **reading
        As for `read_vocabularies`.

    Returns
    -------
    Scores
        A row of measures for each vocabulary.

    Examples
    --------
    >>> answers = {"red": "warm", "orange": "warm", "blue": "cool", "teal": "cool"}
    >>> score(answers).table["complexity"].round(2).tolist()
    [1.0]
    """
    if not isinstance(survey, Survey | None):
        raise ChromindError("`survey=` takes the result of `load_survey()`.")
    is_table = isinstance(vocabularies, str | os.PathLike | pd.DataFrame | pd.Series | Mapping)
    given: Any = vocabularies if is_table else as_list(vocabularies)
    if is_table or not all(isinstance(item, Vocabulary) for item in given):
        given = read_vocabularies(given, survey, pool=pool, **reading)
    else:
        refuse_table_options(pool=pool, **reading)
    listed = tuple(given)
    if not listed:
        raise ChromindError("There is no vocabulary to score.")
    by_stimuli: dict[bytes, _Scorer] = {}
    scorers = []
    weighted = cache(lambda stimuli: under_prior(stimuli, prior, survey))  # may read a file
    for vocabulary in listed:
        stimuli = weighted(vocabulary.stimuli)
        key = stimuli.lab.tobytes() + stimuli.weights.tobytes()
        if key not in by_stimuli:
            by_stimuli[key] = _Scorer(stimuli, survey, controls, progress)
        scorers.append(by_stimuli[key])

    def score_one(index: int) -> tuple[dict[str, Any], pd.DataFrame]:
        vocabulary = listed[index]
        row, turned = scorers[index].score(vocabulary)
        used = prior_name(vocabulary.stimuli, prior)
        return row | {"prior": used, "simulated": vocabulary.simulated}, turned

    rows, turns = zip(
        *run_each(score_one, range(len(listed)), jobs=jobs, progress=progress, label="Scoring"),
        strict=True,
    )
    frontiers = tuple(scorer.frontier for scorer in scorers)
    return Scores(
        pd.DataFrame(rows), listed, frontiers, pd.concat(turns, ignore_index=True), survey
    )


def hue_rotations() -> np.ndarray:
    """For each turn of 0 to 39 columns, the chip whose name each chip takes. Greys stay put."""
    chips = np.tile(np.arange(330), (_HUES, 1))
    hues = chips[:, 1:-1].reshape(_HUES, -1, _HUES + 1)[:, :, 1:]
    for turn in range(_HUES):
        hues[turn] = np.roll(hues[turn], turn, axis=1)
    return chips


class _Scorer:
    """What all the vocabularies on one set of stimuli are measured with."""

    def __init__(
        self, stimuli: Stimuli, survey: Survey | None, controls: bool, progress: Progress
    ) -> None:
        self.stimuli, self.prior = stimuli, stimuli.weights
        self.frontier = compute_frontier(stimuli, progress=progress)
        self.beliefs = information.meanings(stimuli)
        self.similarities = information.similarities(stimuli)
        rotating = controls and stimuli.layout == "grid"
        self.turns = hue_rotations() if rotating else np.arange(len(stimuli))[None]
        self.humans = HumanNamings(stimuli, survey) if survey and controls else None

    def measure(self, naming: np.ndarray) -> dict[str, float]:
        complexity = information.complexity(naming, self.prior)
        accuracy = information.accuracy(naming, self.prior, self.beliefs)
        point, loss = self.frontier.fit(complexity, accuracy)
        return {
            "complexity": complexity,
            "accuracy": accuracy,
            "efficiency_loss": loss,
            "gnid": information.gnid(naming, self.frontier.namings[point], self.prior),
            "beta": float(self.frontier.beta[point]),
            "well_formedness": information.well_formedness(
                naming.argmax(axis=1), self.similarities
            ),
        }

    def score(self, vocabulary: Vocabulary) -> tuple[dict[str, Any], pd.DataFrame]:
        naming = vocabulary.probabilities
        turned = pd.DataFrame([self.measure(naming[chips]) for chips in self.turns])
        own, others = turned.iloc[0], turned.iloc[1:]
        row = {"language": vocabulary.language, "terms": len(np.unique(vocabulary.modes)), **own}
        if len(others):
            better = others - own > 1e-9
            row |= {
                "rotations_beaten": int((better["efficiency_loss"] & better["gnid"]).sum()),
                "rotations_beaten_loss": int(better["efficiency_loss"].sum()),
                "rotations_beaten_gnid": int(better["gnid"].sum()),
                "rotations_beaten_well_formedness": int(
                    (own["well_formedness"] - others["well_formedness"] > 1e-6).sum()
                ),
            }
        turned.insert(0, "language", vocabulary.language)
        turned.insert(1, "rotation", range(len(turned)))
        if self.humans:
            row["nearest_language"], row["nearest_gnid"] = self.humans.nearest(vocabulary)
        return row, turned
