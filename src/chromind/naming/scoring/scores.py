"""Scoring any vocabulary as the survey's languages are scored, and against them."""

import math
from dataclasses import dataclass
from functools import cache
from typing import Annotated, Any, Unpack

import numpy as np
import pandas as pd
from annotated_types import Interval

from chromind.errors import ChromindError
from chromind.io.display import Displayed
from chromind.naming import information
from chromind.naming.languages.common import Grid, on_common_colors, unfit_to_compare
from chromind.naming.languages.survey import Survey
from chromind.naming.languages.tables import Vocabularies, as_vocabularies
from chromind.naming.languages.vocabulary import Vocabulary, word_form
from chromind.naming.scoring.correction import can_correct
from chromind.naming.scoring.frontier import Frontier
from chromind.naming.scoring.priors import Prior, prior_name, under_prior
from chromind.naming.scoring.scorer import WITH_INTERVALS, Scorer, hue_rotations, rotations_beaten
from chromind.naming.stimuli.sets import Stimuli
from chromind.options import Names, checked
from chromind.parallel import Progress, run_each
from chromind.tables import TableOptions

MEASURES = ("complexity", "accuracy", "efficiency_loss", "gnid", "beta", "well_formedness")


@dataclass(frozen=True, eq=False, repr=False)
class Scores(Displayed):
    """Scored vocabularies.

    Attributes
    ----------
    table
        A row for each: `language`, `answers`, the `colors` that it was scored on, `terms` (those
        that are likeliest somewhere), `complexity` and `accuracy` in bits, `efficiency_loss`,
        `gnid` and `beta` (from the nearest optimal naming) and `well_formedness`, with intervals
        such as `complexity_low` and `complexity_high`. On the survey's grid, how many of its 39
        hue rotations it beats. With the survey, `nearest_language`, `nearest_gnid` and the
        languages' own `languages_gnid`. Last, whether it was `corrected` for the sample's size,
        which `prior` was used, `simulated`, and any `note`.
    vocabularies
        Each as it was scored, on the colours that it has in common with the others.
    frontiers
        The frontier that each was measured against, or None for one that was left unscored.
    rotations
        `language`, `rotation` (in columns of the grid) and the measures.
    """

    table: pd.DataFrame
    vocabularies: tuple[Vocabulary, ...]
    frontiers: tuple[Frontier | None, ...]
    rotations: pd.DataFrame
    survey: Survey | None

    @property
    def unlike(self) -> str:
        """Why the scores must not be averaged, or "" if they can be."""
        scored = self.table.dropna(subset="complexity")
        if len(set(self.frontiers) - {None}) > 1:
            return "they are on different colours or under different priors"
        if scored["simulated"].nunique() > 1:
            return "some are simulated and some are people's"
        if scored["corrected"].nunique() > 1:
            return "only some could be corrected for their number of answers"
        return ""

    @property
    def means(self) -> dict[str, float]:
        """The mean of each measure over the scored vocabularies, or NaN if they are `unlike`."""
        means = self.table[list(MEASURES)].mean().to_dict()
        return dict.fromkeys(means, math.nan) if self.unlike else means

    def optimum(self, index: int) -> Vocabulary:
        """The optimal naming that one row of the table is nearest to."""
        frontier, row = self.frontiers[index], self.table.iloc[index]
        if frontier is None:
            raise ChromindError(f"{row['language']}: {row['note']}")
        naming, beliefs = (
            self.vocabularies[index].probabilities,
            information.meanings(frontier.stimuli),
        )
        best = frontier.nearest_optimum(naming, beliefs, row["complexity"], row["accuracy"])
        terms = [word_form(number) for number in range(best.shape[1])]
        name = f"optimum at beta = {row['beta']:.4g}"
        return Vocabulary.from_counts(name, frontier.stimuli, terms, best, simulated=True)

    def readable(self) -> pd.DataFrame:
        """The main columns for a person to read, with each interval beside its score."""
        table = self.table.filter(regex="^(?!rotations_beaten_|simulated|note|map_|languages_)")
        for name in WITH_INTERVALS:
            parts = table.filter(regex=f"^{name}(_low|_high)?$")
            texts = parts.apply(_with_interval, axis=1)
            table = table.drop(columns=parts.columns[1:]).assign(**{name: texts})
        whole = table.select_dtypes("Int64").astype("string").fillna("")
        return table.assign(**whole)

    def _summary(self) -> tuple[str, pd.DataFrame]:
        return f"{self.table['complexity'].count():,} scored", self.readable()


def _with_interval(ends: pd.Series) -> str:
    score, low, high = [*ends, math.nan, math.nan][:3]
    return f"{score:.3f}" * (score >= 0) + f" [{low:.2f}, {high:.2f}]" * (low >= 0)


@checked
def score(
    vocabularies: Vocabularies,
    survey: Survey | None = None,
    *,
    prior: Prior | None = None,
    grid: Grid = None,
    correct: bool | None = None,
    resamples: Annotated[int, Interval(ge=0, le=10_000)] = 50,
    controls: bool = True,
    rng: np.random.Generator | int | None = 0,
    jobs: int | None = None,
    progress: Progress = None,
    pool: Names = (),
    **reading: Unpack[TableOptions],
) -> Scores:
    """Score vocabularies against the information-bottleneck frontier.

    People's vocabularies are scored on the colours that they have in common, under one prior. One
    that names under half as many colours as another, or has one term, is listed without scores.

    Parameters
    ----------
    vocabularies
        One or more vocabularies, or anything that `read_vocabularies` takes.
    survey
        It changes no score, but adds the nearest human language.
    prior
        "survey", "own", "uniform", or anything that `with_prior` takes. The default is the survey's
        on its grid, and elsewhere the stimuli's own weights.
    grid
        "wcs" puts each answer on the nearest of the survey's 330 chips.
    correct
        Correct for the number of answers. The default is to do so, except when the only people are
        the survey's own, whose published scores are uncorrected.
    resamples
        How many bootstrap samples give the 95% intervals. 0 leaves them out.
    controls
        Also score the hue rotations and find the nearest language, which takes much longer.
    rng
        The bootstrap's seed, or a generator.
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
    if 0 < resamples < 10:
        raise ChromindError("`resamples=` must be 0, or at least 10.")
    listed, unfit = _comparable(as_vocabularies(vocabularies, survey, grid, pool, **reading))
    if correct is None:
        correct = any(each.is_sample and not each.surveyed for each in listed)
    seed = int(np.random.default_rng(rng).integers(2**63))
    by_stimuli: dict[bytes, Scorer] = {}

    @cache  # the prior may be a file
    def scorer_for(stimuli: Stimuli) -> Scorer:
        stimuli = under_prior(stimuli, prior, survey)
        key = stimuli.lab.tobytes() + stimuli.weights.round(12).tobytes()
        if key not in by_stimuli:
            by_stimuli[key] = Scorer(stimuli, survey if controls else None, progress)
        return by_stimuli[key]

    scorers = {n: scorer_for(each.stimuli) for n, each in enumerate(listed) if n not in unfit}
    similarities = {each: information.similarities(each.stimuli) for each in by_stimuli.values()}

    def score_one(index: int) -> tuple[dict[str, Any], pd.DataFrame]:
        vocabulary = listed[index]
        row: dict[str, Any] = {
            "language": vocabulary.language,
            "answers": int(vocabulary.counts.sum()) if vocabulary.is_sample else None,
            "colors": vocabulary.colors_named,
            "terms": len(np.unique(vocabulary.modes)),
        }
        if index in unfit:
            return row, pd.DataFrame()
        scorer, repeated = scorers[index], _is_repeated(vocabulary)
        naming = scorer.naming(vocabulary.counts, correct and repeated)
        rotating = controls and scorer.stimuli.layout == "grid"
        turns = hue_rotations() if rotating else np.arange(len(naming))[None]
        modes, similarity = vocabulary.modes, similarities[scorer]
        turned = pd.DataFrame([scorer.measure(naming[chips]) for chips in turns])
        turned["well_formedness"] = [
            information.well_formedness(modes[chips], similarity) for chips in turns
        ]
        row |= turned.iloc[0].to_dict()
        if repeated and resamples:
            row |= scorer.intervals(vocabulary, turned.iloc[0], correct, resamples, seed)
        row |= (rotations_beaten(turned) if rotating else {}) | scorer.among_languages(vocabulary)
        turned.insert(0, "language", vocabulary.language)
        turned.insert(1, "rotation", range(len(turned)))
        return row, turned

    done = run_each(score_one, range(len(listed)), jobs=jobs, progress=progress, label="Scoring")
    rows, turned = zip(*done, strict=True)
    table = pd.DataFrame(rows)
    table = table.astype(dict.fromkeys(table.filter(regex="^(answers|rotations_)"), "Int64"))
    table["corrected"] = [
        correct and n in scorers and _is_repeated(v) for n, v in enumerate(listed)
    ]
    table["prior"] = [prior_name(each.stimuli, prior) for each in listed]
    table["simulated"] = [each.simulated for each in listed]
    frontiers = tuple(scorers[n].frontier if n in scorers else None for n in range(len(listed)))
    table["note"] = [
        _note(each, frontier) if frontier else f"Not scored, since {unfit[n]}."
        for n, (each, frontier) in enumerate(zip(listed, frontiers, strict=True))
    ]
    rotations = pd.concat([each for each in turned if len(each)], ignore_index=True)
    return Scores(table, tuple(listed), frontiers, rotations, survey)


def _comparable(given: list[Vocabulary]) -> tuple[list[Vocabulary], dict[int, str]]:
    """With people's vocabularies on common colours, and why any of them is left out."""
    people = [index for index, each in enumerate(given) if not each.simulated]
    if not people:
        return given, {}
    reasons = unfit_to_compare([given[index] for index in people])
    unfit = {index: reason for index, reason in zip(people, reasons, strict=True) if reason}
    fit = [index for index in people if index not in unfit]
    moved = dict(zip(fit, on_common_colors([given[index] for index in fit]), strict=True))
    return [moved.get(index, each) for index, each in enumerate(given)], unfit


def _is_repeated(vocabulary: Vocabulary) -> bool:
    return vocabulary.is_sample and can_correct(vocabulary.counts)


def _note(vocabulary: Vocabulary, frontier: Frontier) -> str:
    """What a reader of these scores must know."""
    gaps = len(vocabulary.stimuli) - vocabulary.colors_named
    notes = {
        "With one term, a naming says nothing and loses nothing.": len(vocabulary.terms) == 1,
        f"{gaps} chips have no answer, and are named like their nearest.": (
            gaps > len(vocabulary.stimuli) / 10
        ),
        "Most colours have one answer, so the scores describe just these answers.": (
            vocabulary.is_sample and not _is_repeated(vocabulary)
        ),
        "These colours are so far apart that every naming of them is efficient.": (
            frontier.complexity[-1] - frontier.accuracy[-1] < 0.01
        ),
    }
    return " ".join(note for note, applies in notes.items() if applies)
