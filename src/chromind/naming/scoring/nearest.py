"""The human language that a vocabulary is most like, and how alike languages are themselves."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import pandas as pd

from chromind.errors import ChromindError
from chromind.naming import information
from chromind.naming.languages.survey import Survey
from chromind.naming.languages.vocabulary import Vocabulary
from chromind.naming.scoring.priors import Prior, under_prior
from chromind.naming.stimuli.sets import Stimuli
from chromind.options import as_list, checked

Languages = Survey | Sequence[Vocabulary]


@checked
def nearest_language(
    vocabulary: Vocabulary, survey: Languages, *, prior: Prior | None = None, maps: bool = True
) -> tuple[str, float]:
    """The name of the most similar survey language, other than itself, and their gNID.

    These are `score`'s `nearest_language` and `nearest_gnid`, without the wait for a frontier.

    Parameters
    ----------
    vocabulary
        The naming to compare.
    survey
        From `load_survey`, or a list of vocabularies such as some of `Survey.languages`.
    prior
        "survey", "own", "uniform", or anything that `with_prior` takes. The default is the survey's
        on its grid, and elsewhere the stimuli's own weights.
    maps
        Compare maps of the likeliest terms. Without this the terms' chances are compared, which
        also counts how much speakers disagree.

    Returns
    -------
    name, gnid
        The language, and its distance from 0 (the same naming) to 1.
    """
    stimuli = under_prior(vocabulary.stimuli, prior, survey if isinstance(survey, Survey) else None)
    return HumanNamings(stimuli, survey, maps).nearest(vocabulary)


def language_baseline(
    survey: Languages, stimuli: Stimuli | None = None, *, prior: Prior | None = None
) -> pd.DataFrame:
    """How near real languages are to each other: what a model's `nearest_gnid` is judged against.

    Parameters
    ----------
    survey
        From `load_survey`, or a list of vocabularies such as some of `Survey.languages`.
    stimuli
        The colours to compare them on. The default is their own.
    prior
        As for `nearest_language`.

    Returns
    -------
    DataFrame
        A row for each `language`: the `complexity` of its pooled answers, the `map_complexity` of
        its likeliest terms, its `nearest_language` among the others, and `nearest_gnid`.
    """
    stimuli = stimuli or _listed(survey)[0].stimuli
    stimuli = under_prior(stimuli, prior, survey if isinstance(survey, Survey) else None)
    return HumanNamings(stimuli, survey).baseline


def _listed(survey: Languages) -> list[Vocabulary]:
    languages = as_list(survey.languages if isinstance(survey, Survey) else survey)
    if len(languages) < 2 or not all(isinstance(each, Vocabulary) for each in languages):
        raise ChromindError("`survey=` takes the result of `load_survey()`, or some vocabularies.")
    return languages


class HumanNamings:
    """How some languages would name some stimuli, ready for many comparisons."""

    def __init__(self, stimuli: Stimuli, survey: Languages, maps: bool = True) -> None:
        self._stimuli, self._languages = stimuli, _listed(survey)
        self._names = np.array([language.language for language in self._languages], object)
        self._view = information.mode_map if maps else np.asarray
        self._namings = [self._view(language.on(stimuli)) for language in self._languages]
        self._distances_to = information.gnid_to_each(self._namings, stimuli.weights)

    def nearest(self, vocabulary: Vocabulary) -> tuple[str, float]:
        """As `nearest_language`, for a vocabulary on these stimuli."""
        distances = self._distances_to(self._view(vocabulary.probabilities))
        distances[(self._names == vocabulary.language) & (distances < 1e-9)] = np.inf
        return self._names[distances.argmin()], float(distances.min())

    @cached_property
    def baseline(self) -> pd.DataFrame:
        """As `language_baseline`."""
        prior = self._stimuli.weights
        distances = np.array([self._distances_to(naming) for naming in self._namings])
        np.fill_diagonal(distances, np.inf)
        pooled = (language.on(self._stimuli) for language in self._languages)
        return pd.DataFrame(
            {
                "language": self._names,
                "complexity": [information.complexity(naming, prior) for naming in pooled],
                "map_complexity": [information.complexity(each, prior) for each in self._namings],
                "nearest_language": self._names[distances.argmin(axis=1)],
                "nearest_gnid": distances.min(axis=1),
            }
        )
