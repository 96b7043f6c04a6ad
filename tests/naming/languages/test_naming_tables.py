import numpy as np
import pandas as pd
import pytest

from chromind import ChromindError, naming
from chromind.color import parse_color, srgb_to_lab

COLORS = ["#ff0000", "#ff8000", "#00a000", "#0000ff"]
ENGLISH, JAPANESE = ["red", "red", "green", "blue"], ["aka", "aka", "ao", "ao"]


def answers(*speakers, **columns):
    """Each speaker names the four colours. Other columns have a value for each speaker."""
    table = pd.DataFrame({"hex": COLORS * len(speakers), "term": np.ravel(speakers)})
    return table.assign(**{name: np.repeat(values, 4) for name, values in columns.items()})


@pytest.mark.parametrize("column", ["native language", "Sprache", "x7"])
@pytest.mark.parametrize("labels", [["en", "en", "ja", "ja"], [1, 1, 2, 2]])
@pytest.mark.parametrize("people", [{}, {"speaker": list("abcd")}])
def test_two_languages_are_not_pooled_under_any_name(column, labels, people):
    table = answers(ENGLISH, ENGLISH, JAPANESE, JAPANESE, **{column: labels}, **people)
    with pytest.raises(ChromindError, match=f"`where='{column}={labels[0]}'`"):
        naming.score(table)
    [chosen] = naming.read_vocabularies(table, where={column: labels[-1]})
    [pooled] = naming.read_vocabularies(table, pool=column)
    assert (chosen.terms, len(pooled.terms)) == (("aka", "ao"), 5)


def test_two_tasks_with_the_same_words_are_not_pooled():
    table = answers(ENGLISH, ENGLISH[::-1], light=["day", "lamp"], speaker=["a", "a"])
    with pytest.raises(ChromindError, match="'light' tells apart"):
        naming.read_vocabularies(table)


def test_speakers_their_attributes_blocks_and_kinds_of_colour_are_pooled():
    table = answers(*[ENGLISH] * 4, speaker=list("aabb"), sex=list("ffmm"), block=[1, 2, 1, 2])
    [vocabulary] = naming.read_vocabularies(table.assign(side=["warm", "warm", "cool", "cool"] * 4))
    assert vocabulary.terms == ("red", "green", "blue")


def test_a_missing_code_is_no_term_and_no_count():
    table = answers(ENGLISH, ["-99", *ENGLISH[1:]])
    with pytest.raises(ChromindError, match=r"row 5 .*`missing=-99`"):
        naming.read_vocabularies(table)
    assert naming.read_vocabularies(table, missing=-99)[0].terms == ("red", "green", "blue")
    assert "-99" in naming.read_vocabularies(table, not_missing=-99)[0].terms
    counted = answers(ENGLISH).assign(count=[2, 999, 3, 1])
    with pytest.raises(ChromindError, match="`missing=999`"):
        naming.read_vocabularies(counted)


def test_blue_is_not_taken_for_cielabs_b():
    srgb = np.array([parse_color(color) for color in COLORS])
    table = pd.DataFrame(np.c_[255 * srgb, srgb_to_lab(srgb)], columns=[*"RGB", "L*", "a*", "b*"])
    [vocabulary] = naming.read_vocabularies(table.assign(term=ENGLISH))
    assert vocabulary.stimuli.lab == pytest.approx(srgb_to_lab(srgb), abs=0.01)


@pytest.mark.parametrize(
    "given",
    [
        dict(zip(COLORS, ENGLISH, strict=True)),
        list(zip(COLORS, ENGLISH, strict=True)),
        {"hex": COLORS, "term": ENGLISH},
        answers(ENGLISH).to_dict("records"),
    ],
)
def test_lists_and_dicts_are_scored_like_a_table(given):
    assert naming.score(given).table["complexity"].tolist() == pytest.approx([1.5])


def test_an_option_that_cannot_apply_is_refused():
    with pytest.raises(ChromindError, match="`where=` does not apply"):
        naming.score(naming.read_vocabularies(answers(ENGLISH)), where="language=x")


def test_the_command_chooses_a_sheet_and_rows(cli, tmp_path):
    with pd.ExcelWriter(path := tmp_path / "names.xlsx") as book:
        answers(ENGLISH).to_excel(book, sheet_name="pilot", index=False)
        answers(ENGLISH, JAPANESE, site=["en", "ja"]).to_excel(book, sheet_name="main", index=False)
    command = ("naming", "score", path, "--no-survey", "--json", "--sheet", "main")
    assert "--where site=en" in cli(*command).err
    [row] = cli(*command, "--where", "site=ja").json["languages"]
    assert row["complexity"] == pytest.approx(1)


@pytest.mark.parametrize("column", ["Language", "lang", "lang_id", "Locale"])
def test_a_column_of_languages_is_known_by_its_usual_names(column):
    table = answers(ENGLISH, JAPANESE, **{column: ["en", "ja"]})
    assert [each.language for each in naming.read_vocabularies(table)] == ["en", "ja"]


@pytest.mark.parametrize("people", [{}, {"speaker": np.tile([1, 2], 20)}])
def test_languages_that_share_no_colour_are_not_pooled(people):
    table = pd.DataFrame(naming.load_stimuli("ring").lab, columns=list("Lab")).assign(**people)
    table["x7"] = np.tile(["p", "q"], 20)
    table["term"] = table["x7"] + (table.index // 10).astype(str)
    with pytest.raises(ChromindError, match="'x7' tells apart answers that may be in different"):
        naming.read_vocabularies(table)


def counted(**column):
    return pd.DataFrame({"hex": ["red", "red", "blue", "blue"], "term": list("abab"), **column})


@pytest.mark.parametrize("column", ["count", "n", "Freq", "n responses", "votes"])
def test_counts_are_known_by_their_usual_names(column):
    [vocabulary] = naming.read_vocabularies(counted(**{column: [9, 1, 2, 6]}))
    assert vocabulary.probabilities[:, 0] == pytest.approx([0.9, 0.25])


def test_what_may_be_counts_is_not_passed_over():
    table = counted(Anzahl=[9, 1, 2, 6])
    with pytest.raises(ChromindError, match="'Anzahl' may say how often"):
        naming.read_vocabularies(table)
    for same in (
        naming.read_vocabularies(table, pool="Anzahl"),
        naming.read_vocabularies(counted(n=[1, 2, 3, 4])),
    ):
        assert same[0].probabilities[:, 0] == pytest.approx([0.5, 0.5])
    with pytest.raises(ChromindError, match="could each weigh"):
        naming.read_vocabularies(counted(count=[9, 1, 2, 6], weight=[1, 2, 2, 1]))


def test_colour_words_beside_rgb_are_not_taken_for_the_colours_shown():
    table = answers(ENGLISH).rename(columns={"hex": "colour"})
    table[["R", "G", "B"]] = [[255, 0, 0], [255, 128, 0], [0, 160, 0], [0, 0, 255]]
    assert len(naming.read_vocabularies(table)[0].stimuli) == 4
    with pytest.raises(ChromindError, match="different colours in data row 2"):
        naming.read_vocabularies(table.assign(colour=ENGLISH))


def test_a_speakers_weight_and_a_words_frequency_are_not_counts_of_answers():
    table = answers(*[ENGLISH] * 4, speaker=list("abcd"), weight=[60, 72, 55, 90])
    frequent = table.drop(columns="weight").assign(frequency=[900, 900, 40, 70] * 4)
    for given, column in (table, "weight"), (frequent, "frequency"):
        with pytest.raises(ChromindError, match=f"`pool='{column}'`"):
            naming.read_vocabularies(given)
        assert naming.read_vocabularies(given, pool=column)[0].counts.sum() == 16


def test_percentages_are_not_counts_of_answers():
    table = pd.DataFrame({"hex": ["red", "red", "blue"], "term": list("abb")})
    [vocabulary] = naming.read_vocabularies(table.assign(share=[75, 25, 100]))
    assert vocabulary.probabilities[0] == pytest.approx([0.75, 0.25])
    assert not vocabulary.is_sample


def test_simulated_answers_are_marked_in_any_letter_case():
    assert naming.read_vocabularies(answers(ENGLISH, origin=["Simulated"]))[0].simulated
