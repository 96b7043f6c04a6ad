import re

import numpy as np
import pandas as pd
import pytest
from played_study import QUESTIONS, SCALES, responses, study_with, take_part
from scipy import stats
from served_study import answer_to, edit_study

from chromind import read_table
from chromind.errors import ChromindError
from chromind.study import analyze_ratings, analyze_study, export_study, open_study, run_study
from chromind.study.analysis.factors import factor_tests
from chromind.study.questions.settings import Question

RULES = """
[exclude]
unfinished = true
failed_checks = 2
faster_than_ms = 300
same_response = 0.9
consistency_below = 0
below = { Age = 18 }
answers = { media = ["film"] }
"""


@pytest.fixture(scope="module")
def rated(tmp_path_factory):
    """Ten simulated raters, in whom training adds 1.5 to beauty, then one against each rule."""
    folder, rng = tmp_path_factory.mktemp("rated"), np.random.default_rng(0)
    design = {"practice": 1, "blocks": 1, "repeats": 6, "checks": 2}
    study_with(folder, "rating", QUESTIONS + SCALES + RULES, 12, **design)
    liking = np.linspace(2, 5, 13)

    def rater(bonus=0, attentive=True, **fields):
        def rate(step):
            beauty = np.clip(liking[step["stimulus"]] + bonus + rng.normal(0, 0.4), 1, 7)
            interest = 99 if step["number"] == 2 else int(rng.integers(20))  # 99 is no code here
            return responses(step, round(beauty), interest, attentive=attentive) | fields

        return rate

    def fickle(step):
        beauty = round(liking[step["stimulus"]] * 2 - 3)
        return responses(step, beauty if step["number"] <= 13 else 8 - beauty, 5)

    with run_study(folder) as runner:
        for number in range(10):
            trained = number % 4 < 2
            answers = {"training": "Some" if trained else "None", "effort": 4 - (number == 0)}
            take_part(runner, rater(1.5 * trained), age=20 + number, comments="=1+1", **answers)
        take_part(runner, rater(), trials=9)
        take_part(runner, rater(attentive=False))
        take_part(runner, rater(response_ms=120))
        take_part(runner, rater(rating=4))
        take_part(runner, fickle)
        take_part(runner, rater(), age=17)
        take_part(runner, rater(), media=["Oil paint", "Film"])
    return folder


def test_each_rule_excludes_its_person_and_deletes_nothing(rated):
    tables = export_study(rated).tables
    screening = tables["screening"].set_index("participant")
    assert screening["excluded"].tolist() == [False] * 10 + [True] * 7
    starts = ["did not finish", "failed 2 of 3", "median response time of 120 ms", "one response"]
    starts += ["consistency of -1.00", "age below 18", "answered Film to media"]
    assert [r[: len(s)] for r, s in zip(screening["reasons"][10:], starts, strict=True)] == starts
    own = tables["trials"].query("participant == 'p002' and not practice")
    pairs = own.pivot(index="file", columns="repeat", values="beauty").dropna()
    assert screening["consistency"]["p002"] == pytest.approx(pairs.corr().iloc[0, 1], abs=1e-3)
    assert tables["trials"]["participant"].nunique() == 17
    assert tables["ratings"].groupby("participant").size().tolist() == [12] * 10


def test_the_dictionary_has_the_studys_own_words(rated):
    folder = export_study(rated).folder
    meanings = read_table(folder / "dictionary.csv").set_index(["table", "column"])["meaning"]
    assert meanings["trials", "interest"].endswith(
        "From 0 (Dull) to 100 (Fascinating). On a slider."
    )
    assert "Whether “Oil paint” was ticked" in meanings["answers", "media_oil_paint"]
    assert [path.name for path in folder.rglob("*.?sv") if "1+1" in path.read_text()] == [
        "answers.csv"
    ]


def test_the_report_tests_the_answers_and_names_the_excluded(rated, cli):
    found = cli("study", "report", rated, "--json").json
    assert (found["participants"], found["ratings"], len(found["excluded"])) == (10, 120, 7)
    beauty, interest = (
        pd.DataFrame(part["tests"]).set_index("effect")
        for part in (found, found["other_scales"]["interest"])
    )
    assert beauty.index[beauty["p_adjusted"] < 0.01].tolist() == ["training"]
    assert interest["p_adjusted"].min() > 0.05
    # Two scales, and two families of tests in each.
    assert beauty["p_adjusted"]["context"] == pytest.approx(min(4 * beauty["p"]["context"], 1))
    assert found["reliability"] > 0.9 > found["other_scales"]["interest"]["reliability"]
    page = (rated / "report.html").read_text()
    assert "age below 18" in page
    assert "&lt;b&gt;art" in page
    assert "1+1" not in page


def test_other_commands_leave_the_excluded_out_of_the_table_of_trials(rated, cli, tmp_path):
    export = export_study(rated)
    features = export.tables["stimuli"][["file"]].assign(tone_mean=range(13))
    features.to_csv(tmp_path / "features.csv", index=False)
    tables = export.folder / "trials.csv", tmp_path / "features.csv"
    fit = cli(
        "predict", "fit", *tables, "--target", "beauty", "--where", "repeat=false", "--jobs", 1
    )
    assert "120 ratings of 12 pictures" in fit.out
    assert "marked as excluded were left out" in fit.out + fit.err


def test_the_excluded_can_be_kept_and_rows_chosen_by_an_answer(rated):
    assert analyze_ratings(rated, keep_excluded=True).counts["participants"] == 17
    assert analyze_ratings(rated, where="training=some").counts["participants"] == 6


def test_questions_cannot_be_skipped_changed_or_answered_wrongly(tmp_path):
    study_with(tmp_path, "rating", QUESTIONS, 2, practice=0, blocks=1)
    edit_study(tmp_path, completion_url='"https://panel.example/done"')
    good = {"age": 30, "training": "None", "media": None}
    with run_study(tmp_path) as runner:
        key = runner.enroll({"consent": True})
        with pytest.raises(ChromindError, match="not been shown"):
            runner.answer(key, answer_to({"number": 1}, rating=1))
        wrong = [{"age": 121}, {"age": None}, {"age": "3"}, {"training": "x"}, {"media": ["x"]}]
        for change in [*wrong, {"other": 1}, {"age": True}]:
            with pytest.raises(ChromindError):
                runner.answer(key, {"page": "before", "answers": good | change})
        for age in (30, 31):
            runner.answer(key, {"page": "before", "answers": good | {"age": age}})
        for number in (1, 2):
            state = runner.answer(key, answer_to({"number": number}, rating=1))
        assert "completion_url" not in state
        assert "correct" not in str(state)
        take_part(runner, None, key=key)
        assert runner.state(key)["completion_url"]
    assert export_study(tmp_path).tables["answers"]["age"].tolist() == [30]
    with (tmp_path / "study.toml").open("a") as file:
        file.write("[exclude]\nunfinished = true")
    with pytest.raises(ChromindError, match=r"exclude\.unfinished was false"), run_study(tmp_path):
        pass


def test_a_search_leaves_out_the_excluded_and_tests_a_factor(tmp_path, cli):
    (tmp_path / "study.toml").write_text(
        '[design]\nspace = "palettes"\npalettes = ["red", "blue", "gold", "teal"]\n'
        f"[search]\nscreens = 3\nper_screen = 4\n{QUESTIONS}[exclude]\nabove = {{ age = 90 }}"
    )

    def liking(color):
        return lambda step: {"choice": int(np.argmax([color in one for one in step["designs"]]))}

    with run_study(tmp_path) as runner:
        for color, training in [("ff0000", "Some"), ("0000ff", "None")] * 6:
            take_part(runner, liking(color), training=training)
        take_part(runner, liking("ffd700"), age=99)
    analysis = analyze_study(tmp_path)
    assert analysis.counts["participants"] == 12
    assert analysis.factors["found"].tolist() == [True]
    assert "age above 90" in cli("study", "report", tmp_path).out
    exported = analyze_study(tmp_path, export_study(tmp_path).folder / "screens.csv")
    assert exported.counts["participants"] == 12


def test_the_permutation_test_of_one_feature_is_the_anova():
    rng, names = np.random.default_rng(0), [f"p{n}" for n in range(30)]
    question = Question(name="q", text="?", kind="choice", options="a,b,c")
    answers = pd.DataFrame({"participant": names, "q": [*"abc"] * 10})
    values = rng.normal(size=30) + 0.6 * (answers["q"] == "a").to_numpy()
    [p] = factor_tests(pd.DataFrame({"x": values}, names), answers, [question], 0)["p"]
    assert p == pytest.approx(stats.f_oneway(*values.reshape(10, 3).T).pvalue, abs=0.03)


@pytest.mark.parametrize(
    ("more", "message"),
    [
        ('[[questions]]\nname="group"\ntext="?"\nkind="text"', "keeps 'group' for its own"),
        ('[[questions]]\nname="a"\ntext="?"\nkind="choice"', "a: give two or more options"),
        ('[[questions]]\nname="a"\ntext="?"\nkind="text"\nfactor=true', "factor is not for"),
        ('[[questions]]\nname="a"\ntext="?"\nkind="scale"\ncorrect=6', "nobody could answer '6'"),
        ('[[questions]]\nname="rating"\ntext="?"\nkind="text"', "name"),
        (QUESTIONS.replace('"None"', '"N/A"'), "training: tables read 'N/A' as missing"),
        (QUESTIONS * 2, "two would fill the column age"),
        (QUESTIONS + '[exclude]\nanswers = {training = ["Lots"]}', "'Lots'.*None"),
        (QUESTIONS + "[exclude]\nbelow = {ages = 18}", "'ages'.*age"),
        ("[exclude]\nfailed_checks = 1", "there are 0 attention checks"),
        ("[exclude]\nconsistency_below = 0.3", "needs trials.repeats"),
        (SCALES * 2, "two scales or questions have the name 'beauty'"),
    ],
)
def test_a_mistake_is_named(tmp_path, more, message):
    with pytest.raises(ChromindError, match=message):
        open_study(study_with(tmp_path, "rating", more, 3, practice=0))


@pytest.mark.parametrize("template", ["kandinsky", "design", "rating", "naming"])
def test_the_example_questions_work_in_every_template(tmp_path, template):
    path = study_with(tmp_path, template, "", 3) / "study.toml"
    before, rest = path.read_text().replace("practice = 10", "").split("# [[questions]]", 1)
    example, serving = rest.split("[participants]")
    example = re.sub(r"(?m)^# (\[|\w+ = )", r"\1", example)
    path.write_text(f"{before}[[questions]]{example}[participants]{serving}")
    settings = open_study(tmp_path).settings
    assert [question.name for question in settings.questions][:2] == ["age", "color_vision"]
    assert settings.exclude.below == {"age": 18}
