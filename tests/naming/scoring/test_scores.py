import functools
import http.server
import shutil
import threading
import zipfile
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import mutual_info_score

from chromind import ChromindError, naming, write_table
from chromind.naming import information
from chromind.naming.languages import survey as archive
from chromind.naming.scoring import frontier
from chromind.naming.scoring.scorer import hue_rotations
from chromind.naming.stimuli.sets import GRID_LABELS, survey_needs


@pytest.fixture(scope="module")
def survey(reference_data):
    return naming.load_survey(reference_data / "naming")


@pytest.fixture(scope="module")
def languages(survey):
    return naming.score(survey.languages, survey, resamples=0, jobs=1).table.set_index("language")


def test_the_survey_is_read_whole(survey):
    assert len(survey.languages) == 110
    assert survey.answers.groupby(["language", "speaker"]).ngroups == 2616
    assert len(survey.answers) == 863_280 - 24_035 - 2
    assert (survey.answers["term"] == "NA").sum() == 6187
    assert survey.language("mura piraha").language == "Múra Pirahã"
    assert survey.language(31).probabilities.sum(axis=1) == pytest.approx(1)


def test_the_built_in_chips_are_the_surveys(survey):
    assert naming.load_stimuli("wcs").lab == pytest.approx(survey.chips.lab, abs=0.1)


def test_the_prior_is_close_to_the_published_one(survey, reference_data):
    path = reference_data / "naming/ib/zaslavsky2018_prior.csv"
    published = naming.with_prior(survey.chips, path, survey.chip_numbers).weights
    assert np.corrcoef(survey.needs.weights, published)[0, 1] > 0.99
    assert np.abs(survey.needs.weights - published).sum() / 2 < 0.06


def test_the_stored_prior_is_the_one_that_the_survey_gives(survey):
    assert survey_needs().weights == pytest.approx(survey.needs.weights, rel=1e-4)


def test_the_published_prior_gives_the_published_scores(survey, reference_data):
    path = reference_data / "naming/ib/zaslavsky2018_prior.csv"
    quick = {"controls": False, "resamples": 0, "jobs": 1}
    table = naming.score(survey.languages, survey, prior=path, **quick).table
    means = table[["efficiency_loss", "gnid", "beta"]].mean()
    assert means.tolist() == pytest.approx([0.18, 0.18, 1.03], abs=0.007)
    assert set(table["prior"]) == {path.name}


def test_the_prior_can_be_the_tables_own_or_uniform():
    table = pd.DataFrame({"hex": ["red", "blue"], "term": ["hot", "cold"], "prior": [3, 1]})
    bits = [naming.score(table, prior=p).table["complexity"][0] for p in (None, "own", "Uniform")]
    assert bits == pytest.approx([0.8113, 0.8113, 1], abs=1e-4)


@pytest.mark.parametrize(
    ("prior", "reason"),
    [
        ("unifrom", "the named priors are survey, own, uniform"),
        (pd.DataFrame({"chip": range(1, 331), "prior": 1}), "only the survey can place"),
        (pd.DataFrame({"chip": GRID_LABELS, "prior": np.nan}), "table: Column 'prior' is empty"),
    ],
)
def test_a_prior_that_cannot_be_used_is_named(prior, reason):
    with pytest.raises(ChromindError, match=reason):
        naming.score(pd.DataFrame({"chip": GRID_LABELS, "term": "all"}), prior=prior)


def test_a_speakers_name_is_not_taken_for_a_term():
    table = pd.DataFrame({"Name": "Ann", "hex": ["red", "blue"], "Response": ["hot", "cold"]})
    assert naming.read_vocabularies(table)[0].terms == ("hot", "cold")


def test_the_languages_score_as_published(languages):
    means = languages[["efficiency_loss", "gnid", "beta"]].mean()
    assert means.tolist() == pytest.approx([0.18, 0.18, 1.03], abs=0.02)
    assert (languages["rotations_beaten_loss"] == 39).mean() == pytest.approx(0.93, abs=0.04)
    assert (languages["nearest_language"] != languages.index).all()


def test_the_nearest_language_needs_no_frontier(survey, languages, monkeypatch):
    monkeypatch.delattr(frontier, "cached")
    culina = survey.language("Culina")
    name, distance = languages.loc["Culina", ["nearest_language", "nearest_gnid"]]
    assert naming.nearest_language(culina, survey) == (name, pytest.approx(distance))
    twin = replace(culina, language="twin")
    assert naming.nearest_language(twin, survey) == ("Culina", pytest.approx(0, abs=1e-9))


def test_a_language_typed_into_a_table_scores_the_same(survey, languages, tmp_path):
    rows = survey.answers.query("language == 32")
    typed = pd.DataFrame(
        {"Chip": survey.chip_numbers[rows["chip"]], "Term": rows["term"].astype(str)}
    )
    write_table(typed, tmp_path / "mine.csv")
    row = naming.score(tmp_path / "mine.csv", survey, correct=False).table.iloc[0]
    assert row["nearest_language"] == survey.names[32]
    for measure in ("efficiency_loss", "gnid", "well_formedness"):
        assert row[measure] == pytest.approx(languages.loc[survey.names[32], measure])


def test_languages_are_the_baseline_for_a_model(survey, languages):
    baseline = naming.language_baseline(survey).set_index("language")
    assert baseline["nearest_gnid"].tolist() == pytest.approx(languages["nearest_gnid"].tolist())
    assert languages["languages_gnid"].tolist() == pytest.approx([0.19] * 110, abs=0.005)
    culina = survey.language("Culina")
    firm = replace(
        culina, language="firm", probabilities=information.mode_map(culina.probabilities)
    )
    assert naming.nearest_language(firm, survey) == ("Culina", pytest.approx(0, abs=1e-9))
    assert naming.nearest_language(firm, survey, maps=False)[1] > 0.2
    assert not firm.is_sample


def test_a_fifth_of_a_languages_speakers_score_like_all_of_them(survey):
    gaps = []
    for language in survey.languages[::20]:
        speakers = language.answers["speaker"]
        few = language.answers[speakers.isin(speakers.unique()[::5])]
        pair = [language, naming.Vocabulary.from_answers("few", survey.chips, language.terms, few)]
        gaps.append(
            [
                naming.score(pair, correct=correct, controls=False, resamples=0)
                .table["complexity"]
                .diff()[1]
                for correct in (False, True)
            ]
        )
    plain, corrected = np.mean(gaps, axis=0)
    assert plain > 0.15
    assert abs(corrected) < plain / 2


def test_an_agent_learns_from_a_survey_speaker(survey):
    pupil = naming.teach(survey.speaker("Culina", 1), rng=0)
    assert pupil.held_out_accuracy > pupil.baseline + 0.25


def test_an_unpacked_archive_will_do_and_a_damaged_one_is_named(survey, reference_data, tmp_path):
    source = reference_data / "naming/wcs"
    with pytest.raises(ChromindError, match="found no"):
        naming.load_survey(tmp_path)
    zipfile.ZipFile(source / archive.ARCHIVE.name).extractall(tmp_path)
    shutil.copy(source / archive.CHIP_COLORS.name, tmp_path)
    assert naming.load_survey(tmp_path).answers.equals(survey.answers)
    (tmp_path / archive.ARCHIVE.name).write_text("not a zip")
    with pytest.raises(ChromindError, match="not as the World Color Survey publishes"):
        naming.load_survey(tmp_path)


def test_the_survey_is_downloaded_once(reference_data, tmp_path, monkeypatch):
    folder = reference_data / "naming/wcs"
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=folder)
    monkeypatch.setenv("CHROMIND_CACHE", str(tmp_path))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        for name in ("ARCHIVE", "CHIP_COLORS"):
            real = getattr(archive, name)
            url = f"http://127.0.0.1:{server.server_port}/{real.name}"
            monkeypatch.setattr(archive, name, replace(real, url=url))
        assert len(naming.load_survey().names) == 110
        server.shutdown()
    assert len(naming.load_survey().names) == 110


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 4)), min_size=2, max_size=30))
def test_gnid_of_firm_namings_is_the_normalised_information_distance(pairs):
    one, other = np.array(pairs).T
    most = max(mutual_info_score(one, one), mutual_info_score(other, other))
    expected = 1 - mutual_info_score(one, other) / most if most > 1e-9 else 0
    prior = np.full(len(one), 1 / len(one))
    assert information.gnid(np.eye(4)[one], np.eye(5)[other], prior) == pytest.approx(
        expected, abs=1e-9
    )


def test_the_capacity_of_the_z_channel():
    prior = information.capacity_prior(np.array([[1, 0], [0.5, 0.5]]), 1e-8)
    assert prior == pytest.approx([0.6, 0.4], abs=1e-3)


def test_well_formedness_by_hand():
    similarity = np.array([[1, 0.8, 0.1], [0.8, 1, 0.3], [0.1, 0.3, 1]])
    assert information.well_formedness(np.array([4, 4, 1]), similarity) == pytest.approx(2.4)


def test_rotation_turns_each_row_of_hues():
    labels = np.array(naming.load_stimuli("wcs").labels)
    turned = dict(zip(labels, labels[hue_rotations()[3]], strict=True))
    assert [turned[chip] for chip in ("A0", "F0", "F4", "B1", "I40")] == [
        "A0",
        "F0",
        "F1",
        "B38",
        "I37",
    ]


def test_the_frontier_solves_the_bottleneck_and_bounds_other_namings():
    stimuli = naming.load_stimuli("ring", chips=60).favoring("red", 3)
    curve, prior = naming.compute_frontier(stimuli), stimuli.weights
    beliefs, rng = information.meanings(stimuli), np.random.default_rng(0)
    assert np.diff(curve.accuracy).min() > -1e-4
    assert curve.accuracy[-1] == pytest.approx(
        information.accuracy(np.eye(60), prior, beliefs), abs=1e-4
    )
    for point in (90, 130, 150):
        beta, optimum = (
            curve.beta[point],
            curve.complexity[point] / curve.beta[point] - curve.accuracy[point],
        )
        trial = rng.dirichlet(np.full(60, 0.1), 60)
        for _ in range(300):  # the textbook iteration, from a random start
            use = prior @ trial + 1e-200
            logits = (
                np.log(use)
                + beta * beliefs @ np.log((trial.T * prior) @ beliefs / use[:, None] + 1e-300).T
            )
            trial = np.exp(logits - logits.max(axis=1, keepdims=True))
            trial /= trial.sum(axis=1, keepdims=True)
        complexity, accuracy = frontier.measure(trial, prior, beliefs)
        assert -1e-3 < complexity / beta - accuracy - optimum < 0.05
    own = naming.score(curve.vocabulary(110)).table.iloc[0]
    assert (own["efficiency_loss"], own["gnid"]) == pytest.approx((0, 0), abs=1e-3)


def test_a_frontier_is_cached_and_a_damaged_cache_is_replaced(tmp_path, monkeypatch):
    monkeypatch.setenv("CHROMIND_CACHE", str(tmp_path))
    line = naming.load_stimuli("lightness", chips=12)
    first = naming.compute_frontier(line, 20)
    (stored,) = tmp_path.rglob("output.pkl")
    stored.write_bytes(stored.read_bytes()[:100])
    assert naming.compute_frontier(line, 20).accuracy == pytest.approx(first.accuracy)
    monkeypatch.delattr(frontier, "anneal")
    assert naming.compute_frontier(line, 20).accuracy == pytest.approx(first.accuracy)


@pytest.mark.parametrize("stimuli", ["ring", "wcs"])
def test_a_saved_vocabulary_reads_back(stimuli, tmp_path):
    model = naming.Belpaeme(stimuli=stimuli, games=2000, favor="red=3")
    made = naming.simulate(model, rng=0).vocabulary
    write_table(made.to_table(), tmp_path / "saved.csv")
    (read,) = naming.read_vocabularies(tmp_path / "saved.csv")
    order = [read.terms.index(term) for term in made.terms]
    assert read.probabilities[:, order] == pytest.approx(made.probabilities)
    assert read.stimuli.weights == pytest.approx(made.stimuli.weights)
    assert read.simulated


def test_a_naming_table_as_people_type_it(tmp_path):
    text = "Hex;Word\n#f00;NA\n#f00;na\n#f00;rot\n000080;1\n#0f0;*\n#0f0;\n"
    (tmp_path / "field notes.csv").write_text(text)
    (read,) = naming.read_vocabularies(tmp_path / "field notes.csv")
    assert (read.language, read.terms) == ("field notes", ("NA", "rot", "1"))
    assert read.probabilities == pytest.approx(np.array([[2, 1, 0], [0, 0, 3]]) / 3)
    assert read.name(["crimson", "blue"])["term"].tolist() == ["NA", "1"]
