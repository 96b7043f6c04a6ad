"""Putting vocabularies on the same colours, so that their scores can be compared."""

from collections.abc import Sequence
from dataclasses import replace
from functools import reduce
from typing import Literal

import numpy as np

from chromind.errors import ChromindError
from chromind.naming.languages.vocabulary import Vocabulary
from chromind.naming.stimuli.sets import Stimuli, stimuli_from_lab, survey_chips

Grid = Literal["wcs"] | None


def on_grid(vocabulary: Vocabulary) -> Vocabulary:
    """On the survey's chips: each answer goes to the chip that is nearest to its colour."""
    if vocabulary.stimuli.layout == "grid":
        return vocabulary
    grid = survey_chips()
    return _moved(vocabulary, grid, grid.nearest(vocabulary.stimuli.lab))


def on_common_colors(vocabularies: Sequence[Vocabulary]) -> list[Vocabulary]:
    """The vocabularies on the colours that they all name, weighted by their mean prior."""
    sets = [vocabulary.stimuli for vocabulary in vocabularies]
    if all(each.layout == "grid" for each in sets):
        weights = np.mean([each.weights for each in sets], axis=0)
        if all(np.allclose(each.weights, weights) for each in sets):
            return list(vocabularies)
        grid = replace(sets[0], weights=weights)
        return [replace(vocabulary, stimuli=grid) for vocabulary in vocabularies]
    if len(sets) == 1:
        return list(vocabularies)
    # Two decimals, since a saved table has lost the last ones.
    places = [{tuple(color): n for n, color in enumerate(each.lab.round(2))} for each in sets]
    shared = reduce(lambda kept, place: [c for c in kept if c in place], places, list(places[0]))
    if len(shared) < max(2, min(map(len, sets)) / 2):
        raise ChromindError(
            f"Only {len(shared):,} colours are named in every language, which is too few to "
            "compare them on. Put them on the survey's chips with `grid='wcs'`, or choose one "
            "with `where=`."
        )
    kept = np.array([[place[color] for color in shared] for place in places])
    priors = np.array([each.weights[rows] for each, rows in zip(sets, kept, strict=True)])
    weights = (priors / priors.sum(axis=1, keepdims=True)).mean(axis=0)
    common = stimuli_from_lab("colours named in every language", sets[0].lab[kept[0]], weights)
    if all(map(len(shared).__eq__, map(len, sets))) and sets[0].is_ordered:
        common = replace(sets[0], weights=weights)
    moved = []
    for vocabulary, rows in zip(vocabularies, kept, strict=True):
        targets = np.full(len(vocabulary.stimuli), -1)
        targets[rows] = range(len(rows))
        moved.append(_moved(vocabulary, common, targets))
    return moved


def _moved(vocabulary: Vocabulary, stimuli: Stimuli, targets: np.ndarray) -> Vocabulary:
    """With each stimulus's answers at its target among other stimuli, or dropped if that is -1."""
    answers = vocabulary.listed_answers()
    answers = answers.assign(stimulus=targets[answers["stimulus"]])
    return Vocabulary.from_answers(
        vocabulary.language,
        stimuli,
        vocabulary.terms,
        answers[answers["stimulus"] >= 0],
        vocabulary.simulated,
    )


def unfit_to_compare(vocabularies: Sequence[Vocabulary]) -> list[str]:
    """Why each vocabulary cannot be compared with the others, or "" if it can."""
    most = max(vocabulary.colors_named for vocabulary in vocabularies)
    others_differ = any(np.ptp(vocabulary.modes) for vocabulary in vocabularies)

    def reason(vocabulary: Vocabulary) -> str:
        if vocabulary.colors_named < most / 2:
            return f"it names {vocabulary.colors_named:,} colours, and another names {most:,}"
        one_term = others_differ and not np.ptp(vocabulary.modes)
        return "one term is likeliest for every colour" if one_term else ""

    return [reason(vocabulary) for vocabulary in vocabularies]
