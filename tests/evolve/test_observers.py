from typing import get_args

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, special

from chromind import evolve
from chromind.evolve import observers

RING = [1, 2, 5, 8, 7, 6, 3, 0]  # the outer eight of nine, clockwise from the top
SPACE = evolve.shape_space("D1")


def summary(dwell, liking):
    """Beta, the position logits, and the designs seen and the dwell on an average screen."""
    liking, dwell = liking[dwell.any(axis=1)], dwell[dwell.any(axis=1)]
    shares = dwell / dwell.sum(axis=1, keepdims=True)

    def loss(p):
        return -(shares * special.log_softmax(p[0] * liking + p[1:], axis=1)).sum()

    beta, *position = optimize.minimize(loss, np.zeros(9)).x
    return beta, position - np.mean(position), (dwell > 0).sum(axis=1).mean(), dwell.sum(1).mean()


def test_observers_look_like_the_people_they_were_calibrated_on(reference_data):
    trials, looks = (
        pd.read_csv(reference_data / f"gaze/thomas2021/{name}_setsize-9.csv")
        for name in ("trials", "gazes")
    )
    liking = trials.set_index(["subject", "trial"]).filter(like="item_value").stack()
    liking = (
        liking.groupby("subject").transform(lambda own: (own - own.mean()) / own.std()).unstack()
    )
    looks["dwell"] = np.minimum(looks["dur"], 1500 - looks["onset"]).clip(0)
    dwell = looks.pivot_table("dwell", ["subject", "trial"], "item", "sum").reindex(liking.index)
    people = summary(dwell[RING].fillna(0).to_numpy(), liking.to_numpy()[:, RING])

    rng, screens = np.random.default_rng(0), []
    for _ in range(60):
        observer = evolve.simulated_observer(SPACE, rng=rng)
        for _ in range(40):
            designs = SPACE.decode(SPACE.random(8, rng))
            screens.append((observer.look(designs).dwell_ms(), observer.utility(designs)))
    simulated = summary(*np.swapaxes(screens, 0, 1))
    for ours, theirs, tolerance in zip(simulated, people, (0.04, 0.2, 0.6, 50), strict=True):
        assert ours == pytest.approx(theirs, abs=tolerance)


@pytest.mark.parametrize("taste", get_args(observers.Taste)[:-1])
def test_tastes_are_in_standard_deviations(taste):
    utility = evolve.simulated_observer(SPACE, taste=taste, rng=0).taste
    values = utility(SPACE.survey(100, np.random.default_rng(0)))
    assert (values.mean(), values.std()) == pytest.approx((0, 1))
