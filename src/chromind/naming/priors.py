"""How often each colour needs naming: the prior that frontiers and scores are computed under."""

from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np

from chromind.errors import ChromindError
from chromind.naming.sources import source_name, with_prior
from chromind.naming.stimuli import Stimuli, survey_chips
from chromind.naming.survey import Survey
from chromind.tables import TableSource

NAMED_PRIORS = ("survey", "own", "uniform")


@cache
def survey_needs() -> Stimuli:
    """The built-in chips under `Survey.needs`, kept in a file so that no score needs a download."""
    return with_prior(survey_chips(), Path(__file__).with_name("survey_needs.csv"))


def prior_name(stimuli: Stimuli, prior: TableSource | None) -> str:
    """What to call a prior. The default is the survey's on its grid, and elsewhere "own"."""
    if prior is None:
        return "survey" if stimuli.layout == "grid" else "own"
    word = prior.strip().casefold() if isinstance(prior, str) else ""
    return word if word in NAMED_PRIORS else source_name(prior)


def under_prior(
    stimuli: Stimuli, prior: TableSource | None, survey: Survey | None = None
) -> Stimuli:
    """The stimuli weighted by a named prior or a table, which may use the `survey`'s numbers."""
    name, on_grid = prior_name(stimuli, prior), stimuli.layout == "grid"
    if name == "survey":
        if not on_grid:
            raise ChromindError(f"The survey's prior is for its own chips, not the {stimuli.name}.")
        return survey_needs()
    if name == "uniform":
        return replace(stimuli, weights=np.ones(len(stimuli)))
    if name == "own" or prior is None:
        return stimuli
    return with_prior(stimuli, prior, survey.chip_numbers if survey and on_grid else None)
