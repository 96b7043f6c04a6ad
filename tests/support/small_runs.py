"""Small simulated inputs, made without Chromind, and a quick run of each command on them."""

import shlex

import numpy as np
import pandas as pd
from PIL import Image, ImageDraw

COLORS = "264653 2a9d8f e9c46a f4a261 e76f51"
SCREEN = "--screen-px 1920x1080 --screen-cm 50.9x28.6 --distance-cm 65"
FIT = "predict fit features.csv ratings.csv --target rating --folds 3 --jobs 1"
KOMAROVA = "komarova --chips 12 --k-sim 2 --agents 3 --games 3000 --runs 2 --jobs 1"
BELPAEME = "belpaeme --agents 3 --games 300 --runs 2 --jobs 1"

RUNS = {
    "measure": "measure pictures/0.png pictures/1.png --features lin2024,toolbox,palette --jobs 1",
    "cluster": "cluster features.csv --jobs 1",
    "match": "match features.csv --vary tone_mean --size 4",
    "predict fit": f"{FIT} --compare",
    "predict fit by group": f"{FIT} --group participant",
    "predict fit classes": f"{FIT} --classify",
    "predict apply": "predict apply rating_model.json features.csv --jobs 1",
    "predict apply to pictures": "predict apply picture_model.json pictures --jobs 1",
    "predict apply classes": "predict apply class_model.json features.csv --jobs 1",
    "palette read": f"palette read {COLORS}",
    "palette read a picture": "palette read pictures/0.png",
    "palette check": f"palette check {COLORS} --words calm,safe",
    "palette vary": f"palette vary {COLORS} --count 1",
    "palette score": "palette score colors.csv --words happy,calm",
    "palette score by ratings": "palette score colors.csv --model palette_ratings.json",
    "palette score by neighbors": "palette score colors.csv --model palette_neighbors.json",
    "palette train": "palette train color_ratings.csv --scale 1 7 --jobs 1",
    "palette words": "palette words --model palette_ratings.json",
    "naming run komarova": f"naming run {KOMAROVA}",
    "naming run belpaeme": f"naming run {BELPAEME}",
    "naming sweep": f"naming sweep {KOMAROVA} --vary dichromats=0,0.4",
    "naming score": "naming score names.csv --no-survey --jobs 1",
    "naming frontier": "naming frontier --stimuli ring --chips 12 --points 20",
    "naming teach": "naming teach names.csv",
    "naming name": "naming name tomato teal --in names.csv",
    "gaze fixations": f"gaze fixations gaze.csv {SCREEN}",
    "gaze fixations by dispersion": f"gaze fixations gaze.csv {SCREEN} --method dispersion",
    "study simulate": "study simulate search --participants 3 --jobs 1",
    "study report": "study report search",
    "study report simulated": "study report search --simulated",
    "study report of an export": "study report search --screens search/export/screens.csv",
    "study report of ratings": "study report rating",
    "study export": "study export search",
    "erp": "erp eeg/analysis.toml --jobs 1",
    "anova": "anova ratings.csv --subject participant --within context,block --value rating",
    "reproduce": "reproduce emotapal --jobs 1",
}
SIMULATE_EEG = "erp simulate eeg --participants 3 --trials 16 --rate-hz 100 --jobs 1"


def arguments(name):
    return shlex.split(RUNS[name])


def write_inputs(folder):
    rng = np.random.RandomState(0)  # its stream is frozen
    _pictures(folder / "pictures", rng)
    for name, table in (_ratings(rng) | _colors(rng) | {"gaze": _gaze(rng)}).items():
        table.round(4).to_csv(folder / f"{name}.csv", index=False)


def _pictures(folder, rng):
    folder.mkdir()
    for number in range(2):
        picture = Image.new("RGB", (160, 130), "white")
        for x, y, size, *color in rng.randint(0, [140, 100, 50, 256, 256, 256], (12, 6)).tolist():
            ImageDraw.Draw(picture).rectangle((x, y, x + size, y + 20), tuple(color))
        picture.save(folder / f"{number}.png")


def _ratings(rng):
    tone = np.tile([0.3, 0.7], 15) + rng.normal(0, 0.05, 30)
    features = pd.DataFrame({"file": [f"p{n:02}.png" for n in range(30)], "tone_mean": 255 * tone})
    features["blank_space"] = tone / 2 + rng.normal(0, 0.15, 30) + 0.2
    levels = {"participant": [*"abcdef"], "context": ["fake", "genuine"], "file": features["file"]}
    ratings = pd.MultiIndex.from_product(levels.values(), names=levels).to_frame(index=False)
    liking = 0.8 + 4 * np.tile(tone, 12) + 0.4 * (ratings["context"] == "genuine")
    ratings["block"] = np.tile(np.arange(30) // 10 + 1, 12)
    ratings["rating"] = rng.normal(liking, 0.7).round().clip(1, 5).astype(int)
    return {"features": features, "ratings": ratings}


def _colors(rng):
    rgb = rng.randint(0, 256, (24, 3))
    codes = ["#{:02x}{:02x}{:02x}".format(*each) for each in rgb]
    words = np.array(["angry", "calm", "sad"])[rgb.argmax(1)]
    rated = {"color": codes * 2, "word": np.repeat(["warm", "cool"], 24)}
    return {
        "colors": pd.DataFrame({"hex": codes[:8]}),
        "color_ratings": pd.DataFrame(rated | {"rating": 1 + rgb[:, [0, 2]].T.ravel() // 40}),
        "color_words": pd.DataFrame({"color": codes, "word": words}),
        "names": pd.DataFrame({"hex": codes, "word": words}),
    }


def _gaze(rng):
    held = rng.uniform(200, 900, (6, 2)).repeat(150, axis=0)
    path = pd.DataFrame(held, columns=["x", "y"]).rolling(12, min_periods=1).mean()
    return (path + rng.normal(0, 0.5, path.shape)).assign(time=2 * np.arange(len(path)))


def figures_in(printed):
    """A result's numbers and labels. Sentences may be reworded, and long lists are sampled."""
    if isinstance(printed, dict):
        kept = {key: figures_in(value) for key, value in printed.items()}
        return {key: value for key, value in kept.items() if value not in (None, {})}
    if isinstance(printed, list):
        step = len(printed) // 12 + 1
        sampled = figures_in({str(n): printed[n] for n in range(0, len(printed), step)})
        return sampled and sampled | {"length": len(printed)}
    if isinstance(printed, str):
        return printed if printed and len(printed) < 30 and " " not in printed else None
    return float(f"{printed:.8g}") if isinstance(printed, float) else printed
