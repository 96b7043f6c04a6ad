"""The measures of one naming, for all the vocabularies that share their colours and prior."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from chromind.naming import information
from chromind.naming.languages.vocabulary import Vocabulary
from chromind.naming.scoring.correction import can_correct, corrected_naming, distinct_terms
from chromind.naming.scoring.frontier import compute_frontier
from chromind.naming.scoring.nearest import HumanNamings, Languages
from chromind.naming.stimuli.sets import Stimuli
from chromind.parallel import Progress

WITH_INTERVALS = ("complexity", "accuracy", "efficiency_loss", "gnid")

_HUES = 40
_LEAST_SPEAKERS = 4  # with fewer, single answers are resampled


def hue_rotations() -> np.ndarray:
    """For each turn of 0 to 39 columns, the chip whose name each chip takes. Greys stay put."""
    chips = np.tile(np.arange(330), (_HUES, 1))
    hues = chips[:, 1:-1].reshape(_HUES, -1, _HUES + 1)[:, :, 1:]
    for turn in range(_HUES):
        hues[turn] = np.roll(hues[turn], turn, axis=1)
    return chips


class Scorer:
    """What all the vocabularies on one set of stimuli are measured with."""

    def __init__(self, stimuli: Stimuli, survey: Languages | None, progress: Progress) -> None:
        self.stimuli, self.prior = stimuli, stimuli.weights
        self.frontier = compute_frontier(stimuli, progress=progress)
        self.beliefs = information.meanings(stimuli)
        self.humans = None if survey is None else HumanNamings(stimuli, survey)

    def measure(self, naming: np.ndarray) -> dict[str, float]:
        """Where a naming lies against the frontier."""
        complexity = information.complexity(naming, self.prior)
        accuracy = information.accuracy(naming, self.prior, self.beliefs)
        point, loss = self.frontier.fit(complexity, accuracy)
        optimum = self.frontier.nearest_optimum(naming, self.beliefs, complexity, accuracy)
        return {
            "complexity": complexity,
            "accuracy": accuracy,
            "efficiency_loss": loss,
            "gnid": information.gnid(naming, optimum, self.prior),
            "beta": float(self.frontier.beta[point]),
        }

    def naming(self, counts: np.ndarray, correct: bool) -> np.ndarray:
        """The chances that these counts show, with terms of the same use joined."""
        if correct and can_correct(counts, least_share=0):
            return corrected_naming(counts, self.stimuli)
        counts, copies = distinct_terms(counts)
        return self.stimuli.chances(counts * copies)

    def intervals(
        self, vocabulary: Vocabulary, scores: pd.Series, correct: bool, resamples: int, seed: int
    ) -> dict[str, float]:
        """95% intervals round the scores, by the half-sample bootstrap.

        Halves are drawn without replacement, since an answer that is drawn twice would pass for
        two speakers who agree. Half of a sample varies about the whole as the whole does about
        the population.
        """
        rng, answers = np.random.default_rng(seed), vocabulary.listed_answers()
        shape = vocabulary.probabilities.shape
        cells = np.ravel_multi_index((answers["stimulus"], answers["term"]), shape)
        speakers, counts = pd.factorize(answers["speaker"])[0], answers["count"].to_numpy(int)
        people, halves = speakers.max() + 1, []
        for _ in range(resamples):
            if people >= _LEAST_SPEAKERS:
                kept = counts * (rng.permutation(people) < (people + 1) // 2)[speakers]
            else:
                kept = rng.binomial(counts, 0.5)
            if kept.any():
                half = np.bincount(cells, kept, np.prod(shape)).reshape(shape)
                halves.append(self.measure(self.naming(half, correct)))
        units = people if people >= _LEAST_SPEAKERS else counts.sum()
        margins = stdtrit(min(units, resamples) - 1, 0.975) * pd.DataFrame(halves).std()
        bounds: dict[str, float] = {}
        for name in WITH_INTERVALS:
            ends = scores[name] + np.array([-1, 1]) * margins.get(name, np.nan)
            low, high = ends.clip(0, 1 if name == "gnid" else None)
            bounds |= {f"{name}_low": low, f"{name}_high": high}
        return bounds

    def among_languages(self, vocabulary: Vocabulary) -> dict[str, Any]:
        """How near its map is to a language's, and how near the languages are to each other."""
        if self.humans is None:
            return {}
        name, distance = self.humans.nearest(vocabulary)
        theirs = self.humans.baseline["nearest_gnid"]
        firm = information.mode_map(vocabulary.probabilities)
        return {
            "map_complexity": information.complexity(firm, self.prior),
            "nearest_language": name,
            "nearest_gnid": distance,
            "languages_gnid": theirs.mean(),
            "languages_farther": (theirs > distance + 1e-9).mean(),
        }

    def of_run(self, vocabulary: Vocabulary) -> dict[str, float]:
        """The scores that join a simulation's own measures."""
        scores = self.measure(vocabulary.probabilities) | self.among_languages(vocabulary)
        return {name: v for name, v in scores.items() if name not in ("beta", "nearest_language")}


def rotations_beaten(turned: pd.DataFrame) -> dict[str, int]:
    """How many of the other rows the first one beats."""
    gains = turned.iloc[1:] - turned.iloc[0]
    loss, gnid = gains["efficiency_loss"] > 1e-9, gains["gnid"] > 1e-9
    return {
        "rotations_beaten": int((loss & gnid).sum()),
        "rotations_beaten_loss": int(loss.sum()),
        "rotations_beaten_gnid": int(gnid.sum()),
        "rotations_beaten_well_formedness": int((gains["well_formedness"] < -1e-6).sum()),
    }
