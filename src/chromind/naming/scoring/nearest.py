"""The human language that a vocabulary is most like."""

import numpy as np

from chromind.naming.information import gnid, shared_information
from chromind.naming.languages.survey import Survey
from chromind.naming.languages.vocabulary import Vocabulary
from chromind.naming.scoring.priors import Prior, under_prior
from chromind.naming.stimuli.sets import Stimuli


def nearest_language(
    vocabulary: Vocabulary, survey: Survey, *, prior: Prior | None = None
) -> tuple[str, float]:
    """The name of the most similar survey language, other than itself, and their gNID.

    These are `score`'s `nearest_language` and `nearest_gnid`, without the wait for a frontier.

    Parameters
    ----------
    vocabulary
        The naming to compare.
    survey
        From `load_survey`.
    prior
        "survey", "own", "uniform", or anything that `with_prior` takes. The default is the survey's
        on its grid, and elsewhere the stimuli's own weights.

    Returns
    -------
    name, gnid
        The language, and its distance from 0 (the same naming) to 1.
    """
    return HumanNamings(under_prior(vocabulary.stimuli, prior, survey), survey).nearest(vocabulary)


class HumanNamings:
    """How the survey's languages would name some stimuli, ready for many comparisons."""

    def __init__(self, stimuli: Stimuli, survey: Survey) -> None:
        self._prior = stimuli.weights
        self._names = [language.language for language in survey.languages]
        self._namings = [language.on(stimuli) for language in survey.languages]
        self._own = np.array([shared_information(it, it, self._prior) for it in self._namings])

    def nearest(self, vocabulary: Vocabulary) -> tuple[str, float]:
        """As `nearest_language`, for a vocabulary on these stimuli."""
        naming, prior = vocabulary.probabilities, self._prior
        owns = np.maximum(self._own, shared_information(naming, naming, prior))
        pairs = zip(self._namings, owns, strict=True)
        distances = np.array([gnid(naming, human, prior, own) for human, own in pairs])
        distances[(np.array(self._names) == vocabulary.language) & (distances < 1e-9)] = np.inf
        return self._names[distances.argmin()], float(distances.min())
