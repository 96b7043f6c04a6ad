"""Turning ratings into low and high."""

import numpy as np

from chromind.errors import ChromindError
from chromind.predict.data.dataset import Dataset

_FEWEST_PICTURES = 5


def choose_cutoffs(
    ratings: np.ndarray, low: float | None, high: float | None
) -> tuple[float, float]:
    """The highest low rating and the lowest high one.

    On a scale from 1 to 5 they are the paper's 2 and 4. On any other, where those would mean
    something else, they mark off the lowest and the highest two fifths of the ratings.
    """
    points = np.unique(ratings)
    if len(points) == 2 and points[1] - points[0] == 1 and points[0] <= 1:
        usual = points  # yes or no, as 0 and 1 or as 1 and 2
    elif points[0] >= 1 and points[-1] <= 5:
        usual = np.array([2, 4])
    else:
        usual = np.quantile(ratings, [0.4, 0.6], method="nearest")
        if usual[0] == usual[1]:  # one point holds the middle, so it is the one left out
            place = np.searchsorted(points, usual[0])
            usual = points[np.clip([place - 1, place + 1], 0, len(points) - 1)]
    low, high = usual[0] if low is None else low, usual[1] if high is None else high
    if not low < high:
        raise ChromindError(f"`low={low:g}` must be below `high={high:g}`.")
    return float(low), float(high)


def keep_clear_ratings(data: Dataset, low: float, high: float) -> tuple[Dataset, np.ndarray]:
    """The data without the ratings between the cut-offs, and 1 for each high rating, else 0."""
    sides = {f"{low:g} or less": data.ratings <= low, f"{high:g} or more": data.ratings >= high}
    for side, rows in sides.items():
        if (pictures := len(np.unique(data.pictures[rows]))) < _FEWEST_PICTURES:
            raise ChromindError(
                f"{data.target} is {side} for {pictures} picture{'s' * (pictures != 1)}, and each "
                f"class needs {_FEWEST_PICTURES}. It runs from {data.ratings.min():g} to "
                f"{data.ratings.max():g}: set other cut-offs with `low=` and `high=`."
            )
    clear = data.take((data.ratings <= low) | (data.ratings >= high))
    return clear, (clear.ratings >= high).astype(float)
