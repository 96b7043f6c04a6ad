"""Studies whose searches start from other people, all of them simulated."""

import pytest

import chromind
from chromind import ChromindError, study
from chromind.study.search.group import GroupTaste
from chromind.study.search.observers import SimulatedParticipant

SEARCH = "screens = 4\nper_screen = 4\nrepeats = 1"


@pytest.fixture
def folder(tmp_path):
    chromind.draw_examples(tmp_path / "pictures", 24)
    return tmp_path


def with_search(folder, keys=""):
    (folder / "study.toml").write_text(
        'format = 1\ninstruction = "Pick one."\n[design]\nspace = "pictures"\nfolder = "pictures"\n'
        f'[search]\n{SEARCH}\n{keys}\n[simulation]\nshared_sd = 4\ntaste = "none"\n'
    )
    return study.load_study(folder)


def first_screens(design):
    """How many of ten people's first screens hold the picture that everybody likes."""
    liked = {"picture": design.space.genes[0].values[0]}
    asked = [study.Session(design, seed).ask() for seed in range(10)]
    return sum(liked in step.trial.designs for step in asked)


def test_a_study_starts_from_an_earlier_studys_screens(folder):
    plain = with_search(folder)
    chromind.write_table(study.simulate_screens(plain, 16), folder / "earlier.csv")
    informed = with_search(folder, 'prior = "earlier.csv"')
    assert first_screens(plain) < 7 and first_screens(informed) == 10
    analysis = study.analyze_study(informed, study.simulate_screens(informed, 8))
    assert "not independent" in analysis.notes[0]


def test_a_study_starts_from_chosen_ratings_and_depends_on_their_content(folder):
    names = with_search(folder).space.genes[0].values
    rows = [
        f"p{n},{name},{task},{5 + sign * (name == names[0])}"
        for n in range(6)
        for name in names
        for task, sign in (("liking", 1), ("fear", -1))
    ]
    (folder / "rated.csv").write_text("\n".join(["person,file,task,rating", *rows]))
    with pytest.raises(ChromindError, match="prior_where = 'task="):
        with_search(folder, 'prior = "rated.csv"')
    keys = 'prior = "rated.csv"\nprior_where = "task=liking"'
    before = with_search(folder, keys)
    assert first_screens(before) == 10
    fingerprint = before.fingerprint
    (folder / "rated.csv").write_text("\n".join(["person,file,task,rating", *rows[:-48]]))
    assert with_search(folder, keys).fingerprint != fingerprint


def test_a_prior_is_learnt_as_people_finish_and_forgets_those_who_withdraw(folder):
    design = with_search(folder, "learn_prior = true")
    records = {n: SimulatedParticipant(design, n).take_part() for n in range(16)}
    group = GroupTaste(design)
    assert group.prior([], records.get) is None
    learnt = group.prior(list(records), records.get)
    assert learnt.leaders[0].tolist() == [0]
    # The test of a shared preference would be fooled by first screens that follow other people.
    assert (
        len(
            {
                frozenset(
                    d["picture"] for d in study.Session(design, 1, prior=p).ask().trial.designs
                )
                for p in (learnt, None)
            }
        )
        == 1
    )
    assert group.prior(list(records)[1:], records.get).people == 15
    late = study.simulate_screens(design, 20).query("participant > 'sim15' and screen == 2")
    assert (late["gene_picture"] == design.space.genes[0].values[0]).sum() >= 4
