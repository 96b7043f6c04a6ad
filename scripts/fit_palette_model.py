"""Fit the built-in emotion model, and its lexicon's calibration, to the UW-71 ratings.

    python scripts/fit_palette_model.py FOLDER [INTO]

FOLDER holds `uw71_ratings.csv` (a row a concept, a column a colour) and `uw71_colours.csv` (with
`L`, `a`, `b`), made from `data/uw71_all_concept_ratings.csv` and `data/UW71coordinates_long.csv`
of https://github.com/SchlossVRL/gpt-cca at commit 3141b6b.
"""

import json
import sys
from pathlib import Path

import pandas as pd

from chromind.palette import RatingModel, save_model
from chromind.palette.emotion.association import SHIPPED_CALIBRATION, Calibration
from chromind.palette.emotion.kernel import DEFAULT_RIDGE, Ridge
from chromind.palette.emotion.lexicon import lexicon
from chromind.palette.emotion.model_files import SHIPPED_MODEL

ABOUT = (
    "Fitted to the UW-71 ratings of US students, collected by Kushin Mukherjee, Timothy Rogers, "
    "Karen Schloss and colleagues (arXiv:2406.17781). Data: copyright 2023 Schloss Visual "
    "Reasoning Lab, MIT licence."
)


def main(folder, into=SHIPPED_MODEL.parent):
    ratings = pd.read_csv(Path(folder, "uw71_ratings.csv"), index_col=0).T
    lab = pd.read_csv(Path(folder, "uw71_colours.csv"))[["L", "a", "b"]].to_numpy()
    fit = Ridge(lab).fit(ratings.to_numpy(), [DEFAULT_RIDGE])
    model = RatingModel([*ratings], lab, ratings.mean().to_numpy(), fit.weights, ABOUT)
    save_model(model, Path(into, SHIPPED_MODEL.name))
    calibration = Calibration.fit([lexicon()[word] for word in ratings], lab, ratings.to_numpy())
    stored = {name: values.round(5).tolist() for name, values in vars(calibration).items()}
    Path(into, SHIPPED_CALIBRATION.name).write_text(json.dumps(stored, separators=",:") + "\n")


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    main(*sys.argv[1:])
