"""Simulated studies that are as untidy as real ones.

People differ, pictures differ, and so do their slopes, unequally over the levels. Classes correlate
and differ in size, trials are lost, and some people drop out. `effect` plants a true difference.
"""

import tempfile
from functools import cache

import numpy as np
import pandas as pd

from chromind import study

CLASSES = ["class_tone", "class_lbp", "class_composition"]
CHANNELS = ["Fz", "Cz", "Pz", "Oz", "C3", "C4", "P3", "P4"]


def design(rng, people, pictures, dropouts=0.15):
    """A row a trial. Two groups see each picture after opposite cues."""
    common = rng.normal(size=pictures)
    ranks = [(common + rng.normal(size=pictures)).argsort().argsort() / pictures for _ in CLASSES]
    cuts = ([0.35], [0.25, 0.55], [0.5])
    person, picture = np.divmod(np.arange(people * pictures), pictures)
    trials = pd.DataFrame({"participant": person, "group": person % 2, "file": picture})
    trials["context"] = (person + (ranks[0] * pictures).round().astype(int)[picture]) % 2
    for name, rank, edges in zip(CLASSES, ranks, cuts, strict=True):
        trials[name] = np.digitize(rank, edges)[picture]
    done = np.where(rng.random(people) < dropouts, rng.uniform(0.05, 0.7, people), 0.95)
    return trials[rng.random(len(trials)) < done[person]].reset_index(drop=True)


def responses(rng, trials, shape=(), *, picture_sd=0.6, slope_sd=0.25, noise_sd=0.8):
    """A value for each trial, on which no factor has any effect in the population."""

    def varying(unit, sd, factor=None):
        level = trials[factor].to_numpy() if factor else np.zeros(len(trials), int)
        draws = rng.normal(0, sd, (trials[unit].max() + 1, level.max() + 1, *shape))
        spread = np.array([1, 0.5, 1.5])[level].reshape(-1, *[1] * len(shape))
        return draws[trials[unit], level] * spread

    values = varying("participant", 0.6) + varying("file", picture_sd)
    values += sum(varying("participant", slope_sd, name) for name in ["context", *CLASSES])
    return values + varying("file", slope_sd, "context") + rng.normal(0, noise_sd, values.shape)


def ratings(rng, effect=0.0, people=30, pictures=40):
    """Ratings from 1 to 7. The effect is in `class_tone`, and half as large in `context`."""
    trials = design(rng, people, pictures)
    planted = effect * (trials["class_tone"] + trials["context"] / 2)
    trials["rating"] = np.rint(3.7 + planted + responses(rng, trials)).clip(1, 7)
    return trials


def eeg(rng, effect=0.0, people=12, pictures=32, owner="class_tone"):
    """The settings of an ERP analysis, with its recordings. `owner` has the effect."""
    import mne
    from scipy.ndimage import gaussian_filter

    trials, samples = design(rng, people, pictures, dropouts=0), 36
    waves = responses(rng, trials, (len(CHANNELS), samples), picture_sd=1, slope_sd=0.4, noise_sd=3)
    waves = 6 * gaussian_filter(waves, (0, 1, 2), mode="wrap")
    if owner == "expert":
        trials["expert"] = (trials["participant"] < 5).astype(int)
    waves[:, 1:4, 15:26] += effect * trials[owner].to_numpy()[:, None, None]
    info, recordings = mne.create_info(CHANNELS, 50, "eeg"), {}
    for person, rows in trials.groupby("participant").indices.items():
        signal = np.pad(np.hstack(waves[rows]), [(0, 0), (50, 50)])
        onsets = (55 + samples * np.arange(len(rows))) / 50
        raw = mne.io.RawArray(1e-6 * signal, info, verbose="error")
        recordings[str(person)] = raw.set_annotations(mne.Annotations(onsets, 0, "1"))
    contrasts = [
        {"name": name, "window_ms": [200, 400], "channels": CHANNELS[1:4]}
        | {"factors": list(dict.fromkeys(["context", name]))}
        for name in ["context", *CLASSES]
    ]
    return {
        "recordings": {"files": recordings},
        "events": {"codes": 1},
        "trials": {"table": trials.drop(columns="group")},
        "processing": {"reference": "recorded", "epoch_ms": [-100, 600], "low_pass_hz": 0},
        "contrast": contrasts,
        "cluster_test": [
            {"factor": name, "permutations": 200} for name in ("class_tone", "context")
        ],
    }


def with_predictors(rng, settings, effect=0.0):
    """An `eeg` study with a skewed feature, ratings of partly shared taste, and a P3 to time.

    People's slopes on both differ. `effect` plants the slopes, and delays the P3 of one class.
    """
    trials, recordings = settings["trials"]["table"], settings["recordings"]["files"]
    trials["texture"] = rng.lognormal(0, 0.7, trials["file"].max() + 1)[trials["file"]]
    trials["rating"] = np.rint(4 + responses(rng, trials, picture_sd=1)).clip(1, 7)
    peak_ms = 230 + 20 * responses(rng, trials) + 30 * effect * trials["class_tone"]
    times = np.arange(-100, 620, 20)
    for person, rows in trials.groupby("participant"):
        waves = 10 * np.exp(-0.5 * ((times - peak_ms.to_numpy()[rows.index, None]) / 60) ** 2)
        for name, at in (("texture", 550), ("rating", 430)):
            waves += rng.normal(effect, 0.4) * rows[[name]].to_numpy() * (abs(times - at) < 60)
        added = np.pad(waves.ravel(), 50) * 1e-6
        recordings[str(person)].apply_function(
            lambda x, added=added: x + added, CHANNELS[1:4], verbose="error"
        )
    contrast = {"name": "P3", "window_ms": [100, 360], "channels": CHANNELS[1:4]}
    return settings | {
        "contrast": contrast | {"factors": "class_tone", "polarity": "positive"},
        "cluster_test": [],
        "regression": [{"predictor": name, "permutations": 200} for name in ("texture", "rating")],
    }


def amplitudes(rng, effect=0.0, people=12, channels=30):
    """Cell means at correlated channels, for two groups of unequal size."""
    steps = np.abs(np.subtract.outer(range(channels), range(channels)))
    values = np.linalg.cholesky(0.9**steps) @ rng.normal(size=(people, channels, 2))
    values += rng.normal(size=(people, 1, 1)) + rng.normal(0, 0.5, (people, 1, 2))
    values[:, : channels // 3, 1] += effect
    cells = pd.MultiIndex.from_product(map(range, values.shape), names=["who", "channel", "cue"])
    table = cells.to_frame(index=False)
    return table.assign(group=table["who"] < people // 3, uv=values.ravel())


def features_and_eeg(rng, effect=0.0, people=10, pictures=30):
    """Ratings that follow one feature, slopes on another that differ, and amplitudes of raters."""
    trials = design(rng, people, pictures)
    features = pd.DataFrame({"file": range(pictures), "tone_mean": rng.normal(size=pictures)})
    features["blank_space"] = rng.normal(size=pictures)
    own = responses(rng, trials, picture_sd=0.3)
    shown, slopes = features.iloc[trials["file"]].reset_index(), rng.normal(effect, 0.25, people)
    taste = slopes[trials["participant"]] * shown["blank_space"]
    trials["rating"] = own + 0.5 * shown["tone_mean"] + taste
    for channel in CHANNELS[:3]:
        level = rng.normal(0, 2, people)[trials["participant"]]
        trials[f"{channel}_200_400_uv"] = level + rng.normal(size=len(trials)) + 2 * effect * own
    return [trials.drop(columns=["group", "context", *CLASSES]), features]


def many_features(rng, effect=0.0, people=12, pictures=60):
    """Ratings, 20 correlated features on which people's slopes differ, and a new picture."""
    X = rng.normal(size=(pictures + 1, 5)).repeat(4, axis=1)
    X = 0.8 * X + 0.6 * rng.normal(size=X.shape)
    table = pd.DataFrame(X).add_prefix("x").assign(file=range(pictures + 1))
    trials = design(rng, people, pictures + 1)
    slopes = effect * (np.arange(20) == 0) + rng.normal(0, 0.12, (people, 20))
    taste = (slopes[trials["participant"]] * X[trials["file"]]).sum(axis=1)
    trials = trials[["participant", "file"]].assign(rating=taste + responses(rng, trials))
    old = trials["file"] < pictures
    new = table[pictures:].assign(mean=trials["rating"][~old].mean()).reset_index(drop=True)
    return trials[old], table[:pictures], new


@cache
def search_study(shared_sd):
    with tempfile.TemporaryDirectory() as folder:
        loaded = study.load_study(study.init_study(folder, "kandinsky"))
    return loaded.with_settings(
        search={"screens": 6}, simulation={"taste": "none", "shared_sd": shared_sd}
    )
