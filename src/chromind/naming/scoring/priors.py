"""How often each colour needs naming: the prior that frontiers and scores are computed under."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from chromind.errors import ChromindError, abridged, blaming
from chromind.naming.languages.survey import Survey
from chromind.naming.stimuli.columns import (
    CHIP_COLUMNS,
    WEIGHT_COLUMNS,
    chip_indices,
    needs_chip_numbers,
    pairs_table,
    source_name,
    weights_in,
)
from chromind.naming.stimuli.sets import Stimuli, survey_needs
from chromind.naming.stimuli.sources import StimulusSource, load_stimuli
from chromind.tables import TableSource, read_table
from chromind.tables.columns import column_among

Prior = TableSource | Mapping[Any, float] | Sequence[float] | np.ndarray

NAMED_PRIORS = ("survey", "own", "uniform")


def with_prior(
    stimuli: StimulusSource, prior: Prior, chip_numbers: np.ndarray | None = None
) -> Stimuli:
    """The stimuli, weighted by how often each needs naming.

    Parameters
    ----------
    stimuli
        Anything that `load_stimuli` takes.
    prior
        A weight for each stimulus, in order; a mapping from chip to weight; or a table of `chip`
        and `prior`. A chip is a stimulus's label.
    chip_numbers
        `Survey.chip_numbers`, if the chips are given by the survey's numbers.

    Returns
    -------
    Stimuli
        The same colours with new weights, which sum to 1.

    Examples
    --------
    >>> with_prior(["red", "blue"], [3, 1]).weights.tolist()
    [0.75, 0.25]
    """
    stimuli = load_stimuli(stimuli)
    if isinstance(prior, list | tuple | np.ndarray) and all(map(np.isscalar, prior)):
        return replace(stimuli, weights=pd.to_numeric(np.array(prior), errors="coerce"))
    table = read_table(pairs_table(prior, ["chip", "prior"]), text=CHIP_COLUMNS)
    chip = column_among(table, CHIP_COLUMNS)
    with blaming(source_name(prior)):
        if chip is None or column_among(table, WEIGHT_COLUMNS) is None:
            raise ChromindError("a prior needs the columns chip and prior.")
        if stimuli.layout == "grid" and chip_numbers is None and needs_chip_numbers(table):
            raise ChromindError(
                "its chips are numbers, which only the survey can place. Load the survey, "
                "without `survey=False`, or write places on its grid such as F17."
            )
        places = chip_indices(table[chip], stimuli.labels, chip_numbers)
        if not np.array_equal(np.sort(places), np.arange(len(stimuli))):
            raise ChromindError(
                f"a prior needs one row for each of the {len(stimuli)} chips, "
                f"which are called {abridged(stimuli.labels)}."
            )
        weights = weights_in(table)
    return replace(stimuli, weights=weights[places.argsort()])


def prior_name(stimuli: Stimuli, prior: Prior | None) -> str:
    """What to call a prior. The default is the survey's on its grid, and elsewhere "own"."""
    if prior is None:
        return "survey" if stimuli.layout == "grid" else "own"
    word = prior.strip().casefold() if isinstance(prior, str) else ""
    if word in NAMED_PRIORS:
        return word
    if isinstance(prior, str) and not Path(prior).exists():
        raise ChromindError(
            f"{prior}: there is no such file, and the named priors are {', '.join(NAMED_PRIORS)}."
        )
    return source_name(prior)


def under_prior(stimuli: Stimuli, prior: Prior | None, survey: Survey | None = None) -> Stimuli:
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
