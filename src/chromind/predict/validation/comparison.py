"""What context and measures of the viewer add to the picture.

Amplitudes differ so much between people that they tell a model who is rating, and people differ in
how kindly they rate. So such measures are standardised within each person, and are set against a
model that knows the rater.
"""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from chromind.errors import ChromindError
from chromind.predict.data.inputs import Inputs, Part
from chromind.predict.validation import scores

Roles = tuple[str, ...]
_PRIOR_RATINGS = 2  # average ratings that each rater starts with, so that a few do not mislead


def compared_roles(inputs: Inputs, same_people: bool) -> list[Roles]:
    """The object alone, with each other role, and with all. The fullest model is last."""
    if "object" not in inputs or len(inputs) == 1:
        raise ChromindError(
            "The comparison needs picture features and also a context or measures of the subject, "
            f"but all the predictors are {' or '.join(inputs)}. Add a table, or name columns with "
            "`context=` or `subject=`."
        )
    sets: list[Roles] = [("object",)] + [("object", "context")] * ("context" in inputs)
    if "subject" in inputs:
        base = ("object", "rater") if same_people else ("object",)
        sets += [base, (*base, "subject"), (*base, *list(inputs)[1:])]
    return list(dict.fromkeys(sets))


def within_raters(part: Part, raters: np.ndarray) -> Part:
    """The measures as z-scores within each person. One that never varies in a person becomes 0."""
    families = {}
    for name, values in part.families.items():
        frame = pd.DataFrame(values[part.rows])
        own = frame.groupby(raters)
        varies = own.transform("max") > own.transform("min")
        z = (frame - own.transform("mean")) / own.transform("std")
        families[name] = z.where(varies).fillna(0).to_numpy()
    return Part(families, np.arange(len(raters)))


def leniency(observed: np.ndarray, raters: np.ndarray, train: np.ndarray) -> np.ndarray:
    """For every row, how far its rater's training ratings lie above their mean."""
    size, centered = raters.max() + 1, observed[train] - observed[train].mean()
    counts = np.bincount(raters[train], minlength=size) + _PRIOR_RATINGS
    return (np.bincount(raters[train], centered, size) / counts)[raters]


def compare_models(
    predicted: Mapping[Roles, np.ndarray],
    observed: np.ndarray,
    metrics: Mapping[str, scores.Metric],
    resamplings: Sequence[Sequence[np.ndarray]],
    seed: int,
) -> pd.DataFrame:
    """A row a model and metric, with its gain in paired resamples.

    A gain's interval spans those of all the `resamplings`, so it holds for each kind of unit.
    """
    rows = []
    for name, metric in metrics.items():
        value = {roles: scores.plain(metric, observed, each) for roles, each in predicted.items()}
        samples = {
            roles: np.array(
                [scores.resampled(metric, observed, each, units, seed) for units in resamplings],
            )
            for roles, each in predicted.items()
        }
        for roles in predicted:
            base = tuple(role for role in roles if role in ("object", "rater"))
            lows, highs = np.transpose([*map(scores.interval, samples[roles] - samples[base])])
            own = value[roles], *scores.interval(samples[roles][0])
            gain = value[roles] - value[base], np.fmin.reduce(lows), np.fmax.reduce(highs)
            rows.append((" + ".join(roles), name, *own, *gain, " + ".join(base)))
    columns = ["model", "metric", "value", "low", "high", "gain", "gain_low", "gain_high", "over"]
    return pd.DataFrame(rows, columns=columns)
