"""Simulated files as labs write them. The eyes reach the left or right 250 ms after each onset."""

import numpy as np
import pandas as pd
import pytest

from chromind.errors import ChromindError
from chromind.gaze import analyze_gaze, analyze_gaze_study, read_recording

SCREEN = {"screen_px": (1920, 1080), "screen_cm": (52.8, 29.7), "distance_cm": 60}
HALVES = pd.DataFrame({"area": ["L", "R"], "left": [0, 1020], "top": 0, "width": 900})
HALVES["height"] = 900
PICTURES = ["a.jpg", "b.jpg", "c.jpg", "d.jpg"]


def samples(onset=0, messages=lambda trial: {}, **columns):
    time = np.arange(0, 3000, 4)
    has_moved = time >= onset + 250
    return pd.concat(
        pd.DataFrame(
            {
                "time": time + 3000 * trial,
                "x": np.where(has_moved, (400, 1500)[trial % 2], 960),
                "y": np.where(has_moved, 500, 1000),
                "message": pd.Series(time).map(messages(trial)),
                **{name: values[trial] for name, values in columns.items()},
            }
        )
        for trial in range(4)
    ).reset_index(drop=True)


def dwell(table, areas=HALVES, **options):
    found = analyze_gaze(read_recording(table, **SCREEN, **options), areas=areas).dwell_table()
    return found[found["dwell_ms"] > 0]


@pytest.mark.parametrize("column", ["left_image", "candidate", "event_name", "target_position"])
def test_a_users_column_is_no_signal_for_a_word_in_its_name(column):
    with pytest.raises(ChromindError, match=f"by='{column}'"):
        dwell(samples(**{column: "ABCD"}))
    assert dwell(samples(trial=range(4), **{column: "ABCD"}))[column].tolist() == list("ABCD")


def test_a_second_clock_is_not_taken_for_trials():
    table = samples(trial=range(4))
    assert len(dwell(table.assign(unix_time=table["time"] // 1000))) == 4


@pytest.mark.parametrize("box", [(0, 0, 0.5, 0.9), (-960, -400, 900, 900)])
def test_areas_on_another_grid_are_refused(box):
    areas = pd.DataFrame([("L", *box)], columns=HALVES.columns)
    with pytest.raises(ChromindError, match="not in pixels from the screen's top left"):
        dwell(samples(), areas)


def test_trials_counted_from_zero_do_not_get_their_neighbours_rows():
    table, trials = samples(stimulus=PICTURES), {"trial": [0, 1, 2, 3], "side": list("LRLR")}
    with pytest.raises(ChromindError, match="numbered 1 to 4"):
        dwell(table, trials=trials)
    assert dwell(table, trials=trials | {"trial": [1, 2, 3, 4]})["side"].tolist() == list("LRLR")


@pytest.mark.parametrize(
    ("texts", "pattern"),
    [(PICTURES, "*.jpg"), (["101", "102", "103", "104"], "#"), (["trial_face"] * 4, "trial_face")],
)
def test_an_unknown_onset_is_asked_for_though_it_differs_between_trials(texts, pattern):
    table = samples(600, lambda trial: {600: texts[trial]}, trial=range(4))
    with pytest.raises(ChromindError) as refusal:
        dwell(table)
    assert f"`onset={pattern!r}`" in str(refusal.value)
    found = dwell(table, onset=pattern)
    assert found["first_look_ms"].tolist() == pytest.approx([250] * 4, abs=20)
    assert texts != PICTURES or found["stimulus"].tolist() == PICTURES


@pytest.mark.parametrize("screen", ["rating_screen", "onset_rating"])
def test_looks_at_a_later_screen_are_not_taken_for_looks_at_the_picture(screen):
    def messages(trial):
        return {600: f"onset_{PICTURES[trial]}", 2000: screen, 2900: f"var mood {trial}"}

    table = samples(600, messages, trial=range(4))
    with pytest.raises(ChromindError, match=f"offset='{screen}'"):
        dwell(table)
    found = dwell(table, offset=screen)
    assert found["dwell_ms"].tolist() == pytest.approx([1150] * 4, abs=20)
    assert found["mood"].tolist() == [0, 1, 2, 3]


def test_a_persons_files_go_together_and_a_copy_counts_once(tmp_path):
    for name, onset in {"P1_free": 0, "P1_search": 4, "P2_free": 8, "P2_free - Copy": 8}.items():
        samples(onset, stimulus=PICTURES).to_csv(tmp_path / f"{name}.csv", index=False)
    study = analyze_gaze_study(tmp_path, namesakes="same", **SCREEN, jobs=1)
    assert study.participants[["participant", "trials"]].to_numpy().tolist() == [
        ["P1", 8],
        ["P2", 4],
    ]
    assert "a copy of P2_free.csv" in study.failures["P2_free - Copy.csv"]


@pytest.mark.parametrize(
    ("names", "apart"),
    [
        ("young/p01 old/p01", "old/p01 young/p01"),
        ("p01_old p01_young", "p01_old p01_young"),
        ("young/anna/gaze young/ben/gaze old/cy/gaze", "old young_anna_gaze young_ben_gaze"),
        ("p01_block1 p01_block2", None),
        ("sub-01/ses-a/sub-01_task-x sub-01/ses-b/sub-01_task-y", None),
    ],
)
def test_namesakes_are_one_person_only_if_that_is_said(tmp_path, names, apart):
    for number, name in enumerate(names.split()):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        gaze = pd.DataFrame({"time": np.arange(0, 1000, 4), "x": 500 + number, "y": 500})
        gaze.to_csv(tmp_path / f"{name}.csv", index=False)

    def people(**options):
        return sorted(analyze_gaze_study(tmp_path, **SCREEN, **options).participants["participant"])

    if apart is None:
        assert len(people()) == 1
        return
    with pytest.raises(ChromindError, match="both have a participant"):
        people()
    assert people(namesakes="different") == apart.split()
    assert len(people(namesakes="same")) == len(names.split()) - 1


def test_pro_labs_calibration_screen_is_no_stimulus():
    time = np.arange(0, 3000, 4)
    shown = np.array(["Eyetracker Calibration", "monet", "klee"])[time // 1000]
    gaze = pd.DataFrame({"Recording timestamp": time, "Gaze point X": 500, "Gaze point Y": 500})
    recording = read_recording(gaze.assign(**{"Presented Stimulus name": shown}), **SCREEN)
    trials = analyze_gaze(recording).trial_table()
    assert trials[["trial", "stimulus"]].to_numpy().tolist() == [[1, "monet"], [2, "klee"]]


@pytest.mark.parametrize("column", ["image_file", "Bild"])
def test_versions_of_one_item_are_different_stimuli(column):
    in_columns = samples(item=[1, 1, 2, 2], **{column: PICTURES})
    variables = lambda n: {0: "var item 1", 4: f"var {column} {PICTURES[n]}"}  # noqa: E731
    for table in (in_columns, samples(0, variables, trial=range(4))):
        assert dwell(table)["stimulus"].tolist() == PICTURES


@pytest.mark.parametrize("labels", [{"trial": [1, 2, 1, 2]}, {"image": PICTURES[:2] * 2}])
def test_people_under_an_unknown_heading_are_not_pooled(labels):
    table = samples(Proband="aabb", **labels)
    with pytest.raises(ChromindError, match="by='participant=proband'"):
        dwell(table)
    assert dwell(table, by="participant=proband")["participant"].tolist() == list("aabb")
    for options in ({"pool": "Proband"}, {"participant": "p01"}):
        assert dwell(table, **options)["proband"].tolist() == list("aabb")


@pytest.mark.parametrize("column", ["stim_onset_time", "image.started", "stimulus_onset_ms"])
def test_a_column_of_onsets_is_not_passed_over(column):
    onsets = {"trial": range(4), column: [1000, 4000, 7000, 10_000]}
    plain = samples(1000, trial=range(4))
    for table, options in ((samples(1000, **onsets), {}), (plain, {"trials": onsets})):
        with pytest.raises(ChromindError, match="may say when the stimulus came"):
            dwell(table, **options)
        assert dwell(table, onset="none", **options)["first_look_ms"].between(1250, 1270).all()


def test_onsets_that_count_from_each_trials_start_are_refused():
    with pytest.raises(ChromindError, match="trial 1 runs from 3000 to 5996 ms"):
        dwell(samples(trial=range(4)), trials={"trial": range(4), "onset_ms": [1000] * 4})


def test_a_cross_that_every_trial_loads_is_not_the_stimulus():
    def messages(n):
        cross, picture = (f"!V IMGLOAD FILL {name}" for name in ("plus.png", PICTURES[n]))
        return {0: cross, 500: "image_onset", 2900: picture}

    assert dwell(samples(500, messages, trial=range(4)))["stimulus"].tolist() == PICTURES


@pytest.mark.parametrize(
    ("columns", "cause"),
    [
        ({"start_ms": [0, 1000]}, "'start_ms' cannot be used"),
        ({"Rotation": [0, 45]}, "'Rotation' cannot be used"),
        ({"right": [100, 1100]}, "disagree"),
        ({"area": ["L", None]}, "row 2 needs a name"),
    ],
)
def test_what_would_change_an_area_is_not_passed_over(columns, cause):
    with pytest.raises(ChromindError, match=cause):
        dwell(samples(), HALVES.assign(**columns))


def test_a_screens_sides_in_the_wrong_order_are_refused():
    with pytest.raises(ChromindError, match="width first"):
        read_recording(samples(), **SCREEN | {"screen_cm": (29.7, 52.8)})
