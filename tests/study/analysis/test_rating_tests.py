import numpy as np
import pandas as pd
import pytest
from scipy import stats

from chromind.study import rating_tests
from chromind.study.questions.settings import Question


def simulated(people=10, pictures=24, cue=0.0, seed=0):
    rng = np.random.default_rng(seed)
    person, picture = np.divmod(np.arange(people * pictures), pictures)
    genuine = (person + picture) % 2
    rating = rng.normal(size=people)[person] + rng.normal(size=pictures)[picture] + cue * genuine
    trials = pd.DataFrame({"participant": person, "group": person % 2, "file": picture})
    trials["context"], trials["class"] = np.array(["Fake", "Genuine"])[genuine], picture // 12
    return trials.assign(rating=rating + rng.normal(0, 0.5, len(trials)))


def test_a_class_is_judged_against_the_differences_between_pictures():
    trials = simulated(people=30).drop(columns="context")
    row = rating_tests(trials, ["class"]).effects.iloc[0]
    means = trials.groupby("file")["rating"].mean().to_numpy()
    assert row["p"] == pytest.approx(stats.ttest_ind(means[:12], means[12:]).pvalue, abs=0.01)
    own = trials.pivot_table("rating", "participant", "class")
    assert row["by_person_p"] == pytest.approx(stats.ttest_rel(own[0], own[1]).pvalue)


def test_a_dropout_with_two_ratings_does_not_overturn_the_cue():
    trials = simulated(cue=0.6)
    dropout = trials.head(2).assign(participant=99, rating=[5.0, -3.0])
    before = rating_tests(trials, groups=2).effects.iloc[0]
    tests = rating_tests(pd.concat([trials, dropout]), groups=2)
    after = tests.effects.iloc[0]
    assert after["p"] < 0.001
    assert after["by_person_F"] == pytest.approx(before["by_person_F"])
    assert "leaves out 1" in " ".join(tests.notes)


def test_the_cue_and_the_classes_share_one_error_rate():
    effects = rating_tests(simulated(cue=0.2), ["class"], groups=2).effects
    assert effects["effect"].tolist() == ["context", "class", "context:class"]
    assert effects["p_adjusted"][0] == pytest.approx(2 * effects["p"][0])
    assert effects["p_adjusted"][1:].min() == pytest.approx(min(1, 4 * effects["p"][1:].min()))


def test_a_finding_on_a_question_gives_its_size_however_small_the_unit():
    trials = simulated(people=12).eval("income = 10_000 * participant")
    trials["rating"] += trials["income"] / 5000
    trials["wealth"] = np.where(trials["participant"] < 6, "Low", "High")
    questions = [
        Question(name="income", text="?", kind="number"),
        Question(name="wealth", text="?", kind="choice", options=["Low", "High"]),
    ]
    tests = rating_tests(trials, factors=questions, by_person=False)
    own = trials.groupby("income")["rating"].mean()
    slope, means = np.polyfit(own.index, own, 1)[0], trials.groupby("wealth")["rating"].mean()
    assert tests.estimates("income")["estimate"].item() == pytest.approx(slope, rel=0.01)
    assert dict(tests.estimates("wealth")["estimate"]) == pytest.approx(dict(means), abs=0.01)
    assert "depended on income (for each unit more: 0.000" in tests.factor_findings()[0]


def test_a_class_of_one_picture_each_gets_no_verdict():
    tests = rating_tests(simulated(pictures=3).assign(own=lambda t: t["file"]), ["own"])
    assert tests.class_findings() == []
    assert "only one file" in " ".join(tests.notes)
