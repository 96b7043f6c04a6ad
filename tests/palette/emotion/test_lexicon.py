import re
from collections import Counter

import numpy as np
import pandas as pd
import pytest

from chromind import Palette
from chromind.palette import load_model
from chromind.palette.emotion.association import Calibration
from chromind.palette.emotion.lexicon import lexicon
from chromind.palette.emotion.vocabulary import DATA

STYLES = {"light", "vivid", "dark", "neon", "pastel", "muted", "grey", "mono", "varied", "tone"}


def test_every_entry_is_well_formed_and_listed_once():
    lines = [line for path in DATA.glob("lexicon/*.txt") for line in path.read_text().splitlines()]
    spellings = Counter(w for line in lines if ":" in line for w in line.split(":")[0].split(","))
    assert len(spellings) > 3000 and spellings.most_common(1)[0][1] == 1
    for concept in lexicon().values():
        assert re.fullmatch("(#[0-9a-f]{6})+", "".join(concept.colors)), concept
        assert set(concept.styles) <= STYLES, concept
    assert all(map(load_model().concept, load_model().feelings + load_model().characters))


def test_labels_predict_the_ratings_of_held_out_concepts(reference_data):
    lab = pd.read_csv(reference_data / "emotion/uw71_colours.csv")[["L", "a", "b"]].to_numpy()
    people = pd.read_csv(reference_data / "emotion/uw71_ratings.csv", index_col=0)
    concepts = [lexicon()[word] for word in people.index]
    fit = Calibration.fit(concepts[::2], lab, people[::2].T.to_numpy())
    predicted = fit.score(concepts[1::2], lab)
    assert np.corrcoef(predicted.T, people[1::2]).diagonal(35).mean() > 0.7


@pytest.mark.parametrize(
    ("colors", "expected"),
    [
        (["#1f5530"], {"forest", "natural", "sustainable"}),
        (["#111111", "#d4af37"], {"luxurious", "glamorous"}),
        (["#003087", "#0070e0"], {"trustworthy", "loyal", "reliable"}),
    ],
)
def test_a_dark_palette_does_not_lead_with_sadness(colors, expected):
    palette = Palette(colors)
    leading = {each.word for each in palette.impressions[:3]}
    assert leading & expected and not leading & {"sad", "disgust", "fearful"}
    assert palette.to_dict()["impressions"][0]["standout"] > 0.5


@pytest.mark.parametrize("olive", ["olive", "#6b7a2f", "#4b5320"])
def test_olive_leads_with_the_outdoors(olive):
    assert Palette(olive).impressions[0].word in {"natural", "earthy", "rugged"}
