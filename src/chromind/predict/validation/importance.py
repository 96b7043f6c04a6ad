"""Which families matter: how far the held-out score falls when one is shuffled."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from chromind.predict.data.inputs import Inputs, Part
from chromind.predict.validation import scores

_SHUFFLES = 4
_ROWS_PER_FOLD = 200
_RESAMPLES = 300
# Resampling holds the models fixed, but each picture also trained the models that test the others.
# For a family without effect, each pair of pictures thus counts twice, which doubles the variance.
_WIDENING = np.sqrt(2)


@dataclass(frozen=True)
class Shuffled:
    """For each role and family, predictions (shuffles, rows) with its values from other rows."""

    rows: np.ndarray
    predictions: dict[tuple[str, str], np.ndarray]


def shuffle_families(
    model: Callable[[Inputs], np.ndarray],
    inputs: Inputs,
    test: np.ndarray,
    raters: np.ndarray | None,
    rng: np.random.Generator,
) -> Shuffled:
    """Predict test rows with one family at a time drawn anew; a picture draws once for all.

    Measures of known `raters` are drawn from the same person, so that naming them earns nothing.
    """
    test = rng.permutation(test)[:_ROWS_PER_FOLD]
    repeated = inputs.take(np.tile(test, _SHUFFLES))
    predictions = {}
    for role, part in inputs.items():
        own, rows = part.rows[test], np.arange(len(test))
        if role == "object":
            own, rows = np.unique(own, return_inverse=True)
        copies = {name: values[np.tile(own, _SHUFFLES)] for name, values in part.families.items()}
        places = (rows + len(own) * np.arange(_SHUFFLES)[:, None]).ravel()
        for name, values in part.families.items():
            drawn = values[rng.choice(part.rows, len(own) * _SHUFFLES)]
            if role == "subject" and raters is not None:
                drawn = values[part.rows[_by_the_same(raters, np.tile(test, _SHUFFLES), rng)]]
            changed = Inputs({**repeated, role: Part({**copies, name: drawn}, places)})
            predictions[role, name] = model(changed).reshape(_SHUFFLES, -1)
    return Shuffled(test, predictions)


def _by_the_same(raters: np.ndarray, rows: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """For each row, a random row of the same rater."""
    counts, own = np.bincount(raters), raters[rows]
    return np.argsort(raters, kind="stable")[counts.cumsum()[own] - 1 - rng.integers(counts[own])]


def rank_families(
    folds: Sequence[Shuffled],
    metric: scores.Metric,
    observed: np.ndarray,
    predicted: np.ndarray,
    resamplings: Sequence[Sequence[np.ndarray]],
    seed: int,
) -> pd.DataFrame:
    """A row a family, most important first: `family`, `role`, `drop`, `low`, `high`.

    The interval spans those of all the `resamplings`, so it holds for each kind of unit.
    """
    rows = np.concatenate([fold.rows for fold in folds])
    observed = observed[rows]
    batches = [
        batch
        for groupings in resamplings
        for batch in scores.bootstrap([codes[rows] for codes in groupings], seed, _RESAMPLES)
    ]
    weights = np.vstack([np.ones(len(rows)), *batches])  # first, the data as they are
    table = []
    with np.errstate(invalid="ignore", divide="ignore"):
        intact = metric(observed, predicted[rows], weights)
        for role, family in folds[0].predictions:
            shuffles = np.hstack([fold.predictions[role, family] for fold in folds])
            drops = intact - np.mean([metric(observed, each, weights) for each in shuffles], axis=0)
            samples = drops[0] + _WIDENING * (drops[1:] - drops[0]).reshape(-1, _RESAMPLES)
            lows, highs = np.transpose([*map(scores.interval, samples)])
            table.append((family, role, drops[0], np.fmin.reduce(lows), np.fmax.reduce(highs)))
    frame = pd.DataFrame(table, columns=["family", "role", "drop", "low", "high"])
    return frame.sort_values("drop", ascending=False, ignore_index=True)
