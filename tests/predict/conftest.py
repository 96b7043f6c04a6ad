from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest


@pytest.fixture
def study():
    """A simulated study of 60 pictures and 8 people, with effects of the sizes asked for."""

    def simulate(picture=1.0, context=0.0, subject=0.0, quirk=0.0, noise=0.5, seed=0):
        rng = np.random.default_rng(seed)
        features = pd.DataFrame(rng.normal(size=(60, 4)), columns=list("abcd"))
        features.insert(0, "file", [f"{number:03}.png" for number in range(60)])
        shown, person = np.tile(np.arange(60), 8), np.arange(8).repeat(60)
        gallery, amplitude = (shown + person) % 2, rng.normal(size=480)
        appeal = picture * features["a"].to_numpy() + quirk * rng.normal(size=60)
        felt = appeal[shown] + context * (2 * gallery - 1) + subject * amplitude
        trials = pd.DataFrame(
            {
                "participant": [f"P{number}" for number in person],
                "trial": shown + 1,
                "file": features["file"].to_numpy()[shown],
                "context": np.where(gallery, "gallery", "computer"),
                "rating": np.clip(np.rint(3 + felt + noise * rng.normal(size=480)), 1, 5),
            }
        )
        return SimpleNamespace(
            features=features,
            trials=trials,
            erp=trials.drop(columns="rating").assign(p300_uv=amplitude),
            appeal=appeal,
            means=features[["file"]].assign(beauty_mean=3 + appeal + 0.2 * rng.normal(size=60)),
        )

    return simulate
