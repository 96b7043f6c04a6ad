import json

import numpy as np
import pytest

from chromind import ChromindError, evolve, gaze
from chromind.study import Run, Session, SimulatedParticipant, Step, load_study

SCREEN = gaze.Screen(1920, 1080, 509, 286, 570)


@pytest.mark.parametrize("method", ["genetic", "bayesian"])
def test_a_session_resumes_at_every_screen(kandinsky, method):
    study = kandinsky.with_settings(
        design={"conditions": "A2, C1", "targets": "square"},
        search={"method": method, "screens": 3, "repeats": 2},
    )
    person, session, stored = SimulatedParticipant(study, 0), Session(study, 5), []
    while step := session.ask():
        assert Session(study, 5, map(json.loads, stored)).ask() == step
        response = () if step.number == 3 else person.respond(step)
        stored.append(json.dumps(session.tell(*response)))
    assert Session(study, 5, map(json.loads, stored)).ask() is None
    assert [record["evidence"] for record in session.records()] == ["gaze"] * 2 + ["none"] + [
        "gaze"
    ] * 10
    assert session.favorite("square").design["shape"] == "square"


def test_the_screen_that_was_shown_is_the_one_recorded_and_counts_once(design):
    shown = Step.from_record(json.loads(json.dumps(Session(design, 1).ask().to_record())))
    session = Session(design, 2)
    assert session.ask() != shown
    assert tuple(session.tell(choice=0, shown=shown)["designs"]) == shown.trial.designs
    with pytest.raises(ChromindError, match="Screen 2 is next"):
        session.tell(choice=0, shown=shown)
    with pytest.raises(ChromindError, match="records only choice"):
        session.tell([100] * 8)


def test_records_of_another_session_or_format_are_refused(kandinsky):
    session = Session(kandinsky, 1)
    records = [session.tell([100] * 8) for _ in range(2)]
    for seed, given, cause in [
        (1, records[1:], "in order"),
        (2, records, "another seed"),
        (1, [records[0] | {"format": 2}], "format version 2"),
    ]:
        with pytest.raises(ChromindError, match=cause):
            Session(kandinsky, seed, given)


def test_everybody_does_every_run_in_an_order_of_their_own(kandinsky):
    first, second = (Session(kandinsky, seed).runs for seed in (1, 2))
    assert first != second
    assert len(first) == len(set(first) & set(second)) == 18


def test_raw_gaze_gives_back_the_looks_and_a_lost_tracker_gives_nothing(kandinsky):
    ring, observer = (
        kandinsky.ring(Run("A2", "circle")),
        evolve.simulated_observer(kandinsky.space, rng=0),
    )
    assert ring.centers_mm[[0, 2]] == pytest.approx(np.array([[0, -80.1], [80.1, 0]]), abs=0.1)
    designs, errors = Session(kandinsky, 0).ask().trial.designs, []
    for seed in range(30):
        looks = observer.look(designs)
        centers = ring.areas(SCREEN).centers_px
        time, x, y = evolve.raw_gaze(looks, centers, 1500, SCREEN.size_px(1), rng=seed)
        if np.diff(looks.positions).all():  # two looks in a row at one design have no gap to find
            errors.append(
                np.abs(ring.dwell_ms((time, x, y), SCREEN, 0, 1500) - looks.dwell_ms()).sum()
            )
    assert np.median(errors) < 45
    assert ring.dwell_ms((time, np.where(time < 600, x, np.nan), y), SCREEN, 0, 1500) is None
    assert ring.dwell_ms(([], [], []), SCREEN, 0, 1500) is None
    assert not ring.dwell_ms((time, 0 * time + 960, 0 * time + 540), SCREEN, 0, 1500).any()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('space = "shapes"\nconditions = ["E1"]', "design.conditions.0.*'A1'"),
        ('space = "shapes"\nconditions = []', "design.conditions: this may not be empty"),
        ('space = "shapes"\n[timing]\nmask_ms = 0.25', "timing.mask_ms: .*not seconds"),
        ('space = "pictures"', "needs folder"),
        ('space = "pictures"\nfolder = "gone"', "design: .*gone"),
        ('space = "palettes"\nfile = "a.svg"', "takes no file"),
        ('space = "svg"\nfile = "a.svg"\ngenes = [{name = "a", values = [1, 2]}]', "no file"),
        ('space = "shapes"\n[display]\nsize_mm = 90', "Raise ring_deg"),
        ('space = "shapes"\n[response]\nevidence = "Gaze, pointer"', "not from both"),
        ('space = "palettes"\n[search]\nscreens = 200\nrepeats = 9', "limit is 2,400"),
    ],
)
def test_mistakes_in_a_study_file_are_named(tmp_path, text, cause):
    (tmp_path / "study.toml").write_text(f"[design]\n{text}")
    with pytest.raises(ChromindError, match=f"study.toml: .*{cause}"):
        load_study(tmp_path)


@pytest.mark.parametrize(
    ("instruction", "cause"), [("Find the {shape}", "place of {shape}"), ("Look", "put {target}")]
)
def test_the_instruction_must_name_the_target(tmp_path, instruction, cause):
    (tmp_path / "study.toml").write_text(f'instruction = "{instruction}"\ndesign.space = "shapes"')
    with pytest.raises(ChromindError, match=f"instruction: .*{cause}"):
        load_study(tmp_path)


def test_the_fingerprint_follows_what_the_data_mean(design):
    assert design.with_settings(simulation={"taste": "none"}).fingerprint == design.fingerprint
    assert design.with_settings(timing={"cross_ms": 10}).fingerprint != design.fingerprint
