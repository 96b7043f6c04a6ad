import numpy as np
import pytest
from played_study import QUESTIONS, responses, study_with, take_part

from chromind import naming, read_table
from chromind.color import parse_color, srgb_to_lab
from chromind.errors import ChromindError
from chromind.study import analyze_naming, export_study, open_study, run_study

FOCAL = ["red", "green", "royalblue", "yellow", "white", "black"]
LAB = srgb_to_lab([parse_color(name) for name in FOCAL])


def nearest_focal(color):
    return FOCAL[np.linalg.norm(LAB - srgb_to_lab(parse_color(color)), axis=1).argmin()]


@pytest.fixture(scope="module")
def named(tmp_path_factory):
    """Ten simulated people who give the nearest focal colour. The untrained call blue green."""
    folder = study_with(tmp_path_factory.mktemp("named"), "naming", QUESTIONS, per_person=99)
    with run_study(folder) as runner:
        for number in range(10):
            merged = {"royalblue": "green"} if number % 2 else {}

            def name(step, merged=merged, spell=str.upper if number < 2 else str):
                term = nearest_focal(step["color"])
                return responses(step, spell(merged.get(term, term)))

            take_part(runner, name, training="None" if merged else "Some")
    return folder


def test_the_export_is_a_vocabulary_on_the_surveys_grid(named):
    path = export_study(named).folder / "names.csv"
    names = read_table(path)
    assert list(names) == ["participant", "chip", "color", "term"]
    assert set(names["chip"].value_counts()) == {3}
    [vocabulary] = naming.read_vocabularies(path)
    assert vocabulary.stimuli.layout == "grid"
    assert sorted(map(str.lower, vocabulary.terms)) == sorted(FOCAL)
    assert vocabulary.name("#ffffff")["term"][0].lower() == "white"


def test_the_report_finds_the_term_that_a_group_lacks(named, cli):
    analysis = analyze_naming(named)
    assert sorted(analysis.terms["term"]) == sorted(FOCAL)
    [test] = analysis.factors.itertuples()
    assert test.found
    assert test.feature in ("the use of “royalblue”", "the use of “green”")
    assert "90 of the 330 colours lie outside sRGB" in cli("study", "report", named).out
    trained = analyze_naming(named, where="training=Some").stimuli
    assert trained["term"].tolist() == [nearest_focal(color) for color in trained["color"]]


def test_a_tie_is_marked_and_not_settled_by_the_alphabet(tmp_path):
    study_with(tmp_path, "naming", "", source=None, colors=["red", "pink"], per_person=None)
    with run_study(tmp_path) as runner:
        for names in ({"#ff0000": "blood"}, {}):
            take_part(runner, lambda step, n=names: responses(step, n.get(step["color"], "red")))
    analysis = analyze_naming(tmp_path)
    assert analysis.stimuli[["term", "tied"]].to_numpy().tolist() == [["red", True], ["red", False]]
    assert "Terms tied for 1 of the colours" in " ".join(analysis.notes)


def test_a_users_own_colours_and_words_are_scored(tmp_path, cli):
    (tmp_path / "mine.csv").write_text("Hex\n" + "\n".join(FOCAL))
    study_with(tmp_path, "naming", "", source='"mine.csv"', per_person=None, words=["NA", "1"])
    with run_study(tmp_path) as runner:
        take_part(runner, lambda step: responses(step, "NA" if "ff" in step["color"] else "1"))
        with pytest.raises(ChromindError, match="needs a name"):
            take_part(runner, lambda step: responses(step, "red"))
    path = export_study(tmp_path).folder / "names.csv"
    [scored] = cli("naming", "score", path, "--no-survey", "--jobs", 1, "--json").json["languages"]
    assert scored["complexity"] == pytest.approx(1, abs=0.001)  # two words, for three colours each
    (tmp_path / "mine.csv").unlink()
    with pytest.raises(ChromindError, match=r"stimuli\.source: .*no file"):
        open_study(tmp_path)
