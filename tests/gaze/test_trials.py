"""People, trials and stimuli are kept apart, and times count from each onset."""

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from planted_gaze import GEOMETRY, PLANTED, planted_gaze

from chromind import ChromindError
from chromind.gaze import analyze_gaze, read_recording
from chromind.gaze.readers.files import participant_in

GAZE = planted_gaze()
LOW = pd.DataFrame({"area": ["low"], "left": 1200, "top": 600, "width": 400, "height": 400})
STILL = pd.DataFrame({"time": np.arange(0, 3000, 4), "x": 500, "y": 500})
THIRD = STILL["time"] // 1000


def analyze(source, areas=None, **options):
    return analyze_gaze(read_recording(source, **GEOMETRY | options), areas=areas)


def asc(tmp_path, *trials, ids=range(1, 9)):
    """Each trial is the planted gaze, with messages at the given times."""
    lines = ["** CONVERTED", "MSG 1 !CAL VALIDATION HV9 R RIGHT GOOD ERROR 0.41 avg. 0.9 max"]
    for number, (messages, trial_id) in enumerate(zip(trials, ids, strict=False), 1):
        start = 10_000 * number
        rows = [
            (t, f"{start + t:.0f}\t{x:.1f}\t{y:.1f}\t900.0\t...") for t, x, y in GAZE.to_numpy()
        ]
        rows += [(-1, f"START\t{start}\tRIGHT\tSAMPLES"), (1499, f"END\t{start + 1499}")]
        every = [(-50, f"TRIALID {trial_id}"), *messages, (1600, "TRIAL_RESULT 0")]
        rows += [(time, f"MSG\t{start + time} {text}") for time, text in every]
        lines += [line for _, line in sorted(rows)]
    (tmp_path / "p1.asc").write_text("\r\n".join(lines))
    return tmp_path / "p1.asc"


@pytest.mark.parametrize(
    "name",
    ["Subject ID", "TRIAL_INDEX", "trials.thisN", "MediaName", "imageFile", "Condition", "VP"],
)
def test_no_fixation_spans_two_of_anything(name):
    table = analyze(STILL.assign(**{name: THIRD})).fixation_table()
    assert table["duration_ms"].tolist() == [996] * 3


def test_a_picture_that_comes_back_is_another_trial():
    shown = STILL.assign(Bild=THIRD.map({0: "a.jpg", 1: "b.jpg", 2: "a.jpg"}))
    for options, trials in (({}, [1, 2, 3]), ({"where": "stimulus=a"}, [1, 3])):
        table = analyze(shown, **options).trial_table()
        assert (table["trial"].tolist(), set(table["shown_ms"])) == (trials, {996})


def test_labels_in_a_trials_first_row_only_or_absent_between_trials():
    first_only = THIRD.where(STILL["time"] % 1000 == 0)
    assert len(analyze(STILL.assign(trial=first_only)).trial_table()) == 3
    analysis = analyze(STILL.assign(stimulus=THIRD.map({0: "a", 2: "b"})))
    assert analysis.trial_table()["stimulus"].tolist() == ["a", "b"]
    assert "33% of the samples lie between trials" in analysis.recording.notes[0]


def test_an_unknown_column_that_may_hide_trials_is_refused_with_both_remedies():
    table = STILL.assign(Durchgang=THIRD, label=STILL["time"] % 300 < 40, lab="north")
    with pytest.raises(ChromindError, match=r"`by='Durchgang'`.*`pool='Durchgang'`"):
        analyze(table)
    assert analyze(table, by="trial=Durchgang").trial_table()["trial"].tolist() == [0, 1, 2]
    assert analyze(table, pool="Durchgang").trial_table()["lab"].tolist() == ["north"]
    assert len(analyze(table, where="Durchgang=1").trial_table()) == 1
    people = pd.concat([GAZE.assign(wer=name) for name in "ab"]).sort_values("time", kind="stable")
    with pytest.raises(ChromindError, match="'wer'"):
        analyze(people)


@pytest.mark.parametrize(
    ("messages", "options"),
    [
        ([(740, "SYNCTIME")], {}),
        ([(726, "-14 DISPLAY ON")], {}),
        ([(752, "12 image_onset"), (100, "SYNCTIME")], {}),
        ([(100, "Initial_display"), (740, "Target_display")], {}),
        ([(740, "!V IMGLOAD FILL a.png")], {}),
        ([(740, "Bild an")], {"onset": "bild"}),
        ([(100, "SYNCTIME"), (740, "show_17_now")], {"onset": "show*now"}),
    ],
)
def test_a_first_look_counts_from_the_onset(tmp_path, messages, options):
    dwell = analyze(asc(tmp_path, messages, messages), LOW, **options).dwell_table()
    np.testing.assert_allclose(dwell["first_look_ms"], [250, 250], atol=10)


@pytest.mark.parametrize("messages", [[(740, "Bild")], [(300, "image_on"), (740, "target_on")]])
def test_an_unclear_onset_is_not_guessed(tmp_path, messages):
    with pytest.raises(ChromindError, match=f"`onset='{messages[0][1]}'`"):
        analyze(asc(tmp_path, messages), LOW)
    dwell = analyze(asc(tmp_path, messages), LOW, onset="none").dwell_table()
    assert dwell["first_look_ms"][0] == pytest.approx(990, abs=10)


def test_the_offset_and_a_window_cut_the_dwell(tmp_path):
    path = asc(tmp_path, [(740, "SYNCTIME"), (1300, "blank_screen")])
    assert analyze(path, LOW).dwell_table()["dwell_ms"][0] == pytest.approx(310, abs=10)
    dwell = analyze(path, LOW, window_ms=(300, 400)).dwell_table().iloc[0]
    assert dwell[["dwell_ms", "first_look_ms", "share_of_time"]].tolist() == [100, 300, 1]


def test_variables_pictures_areas_and_validation_come_from_messages(tmp_path):
    Image.new("RGB", (400, 300)).save(tmp_path / "a b.png")
    (tmp_path / "set.ias").write_text("# areas\nELLIPSE\t2\t300\t200\t500\t400\tthe sun\n")
    first = [
        (-40, r"!V IMGLOAD CENTER ..\images\a b.png 960 540 1600 1200"),
        (-30, "!V IAREA FILE set.ias"),
        (1550, "!V TRIAL_VAR task free viewing"),
        (1551, "!V TRIAL_VAR duration_ms 7"),
    ]
    second = [(1540, "!V IAREA RECTANGLE 1 0 0 1920 1080"), (1550, "!V TRIAL_VAR task memory")]
    analysis = analyze(asc(tmp_path, first, second), pictures=tmp_path)
    dwell, table = analysis.dwell_table(), analysis.fixation_table()
    assert dwell[["task", "area", "fixation_count"]].to_numpy().tolist() == [
        ["free viewing", "the sun", 1],
        ["memory", "1", 4],
    ]
    own = (PLANTED[:, 2:] - [160, -60]) / 4
    np.testing.assert_allclose(table[["picture_x_px", "picture_y_px"]][:4], own, atol=1)
    assert table["duration_ms_variable"][0] == 7
    assert analysis.quality_table()["validation_error_deg"].tolist() == [0.41, 0.41]
    assert len(analyze(tmp_path / "p1.asc", where="task=memory").trial_table()) == 1


def test_trial_may_not_mean_two_things(tmp_path):
    with pytest.raises(ChromindError, match="trial_index for the first, or trial_id"):
        analyze(asc(tmp_path, [], [], ids=[2, 1]), LOW.assign(trial=1))
    assert analyze(tmp_path / "p1.asc", LOW.assign(trial_id=1)).dwell_table()["trial"][0] == 2
    from_zero = asc(tmp_path, [], [], ids=[0, 1])
    assert analyze(from_zero, LOW.assign(trial=0)).dwell_table()["trial"].tolist() == [1]


def test_an_event_column_makes_trials():
    events = {0: "fix", 500: "onset_a.png", 1200: "offset_a.png", 2000: "onset_b.png"}
    table = analyze(STILL.assign(message=STILL["time"].map(events))).trial_table()
    assert table[["stimulus", "shown_ms"]].to_numpy().tolist() == [["a.png", 700], ["b.png", 996]]


def test_a_trial_table_cuts_a_recording():
    rows = {"Proband": ["p1", "p1", "p2"], "Picture": ["b", "a", "c"], "liking": [3, 5, 1]}
    trials = pd.DataFrame(rows | {"onset_s": [0.74, 0.1, 0], "duration_ms": [700, 500, 900]})
    dwell = analyze(GAZE, LOW, trials=trials, participant="P1").dwell_table()
    assert dwell[["stimulus", "liking"]].to_numpy().tolist() == [["a", 5], ["b", 3]]
    np.testing.assert_allclose(dwell["first_look_ms"], [np.nan, 250], atol=10)
    for wrong, message in (
        (trials.drop(columns="Proband"), "overlap in time"),
        (trials.rename(columns={"onset_s": "onset"}), "has no unit"),
        (trials.assign(onset_s=50), "clock runs from 0 to 1496"),
    ):
        with pytest.raises(ChromindError, match=message):
            analyze(GAZE, trials=wrong, participant="p1")


def test_a_trial_table_adds_pictures_whose_place_is_never_guessed(tmp_path):
    Image.new("RGB", (100, 100)).save(tmp_path / "a.png")
    gaze, trials = STILL.assign(trial=THIRD), {"Trial Nr": [0, 1, 2], "image": "a"}
    with pytest.raises(ChromindError, match="`placement='fit'`"):
        analyze(gaze, trials=trials, pictures=tmp_path)
    for options, x in (
        ({"trials": trials, "placement": "fit"}, 80 / 10.8),
        ({"trials": trials, "placement": "center"}, -410),
        ({"trials": trials | {"left": 450, "top": 0, "width": 200, "height": 200}}, 25),
    ):
        table = analyze(gaze, pictures=tmp_path, **options).fixation_table()
        np.testing.assert_allclose(table["picture_x_px"], [x] * 3)


@pytest.mark.parametrize(
    ("names", "people"),
    [
        ("anna.asc.gz old/ben.csv", "anna ben"),
        ("p01_block1.asc p01_block2.asc", "p01 p01"),
        ("day1/s1.asc day2/s1.asc", "s1 s1"),
        ("sub-x7/eye/sub-x7_task-a.tsv", "sub-x7"),
        ("anna/export/gaze.csv ben/export/gaze.csv", "anna ben"),
        ("a/1.asc a/2.asc b/1.asc b/2.asc", "a/1 a/2 b/1 b/2"),
    ],
)
def test_people_are_named_after_their_files(names, people):
    assert [participant_in(name, names.split()) for name in names.split()] == people.split()


def test_pro_labs_events_name_the_stimuli_where_no_column_does():
    gaze = STILL.set_axis(["Recording timestamp", "Gaze point X", "Gaze point Y"], axis=1)
    events = {"Recording timestamp": [101, 901, 2001], "Event value": ["monet", "monet", "klee"]}
    events["Event"] = ["ImageStimulusStart", "ImageStimulusEnd", "ImageStimulusStart"]
    rows = pd.concat([gaze, pd.DataFrame(events)]).sort_values("Recording timestamp")
    table = analyze(rows).trial_table()
    assert table[["stimulus", "shown_ms"]].to_numpy().tolist() == [["monet", 800], ["klee", 995]]


@pytest.mark.parametrize("texts", [["SYNCTIME 80"], ["80 DISPLAY ON", "SYNCTIME 80"]])
def test_the_delay_after_synctime_is_subtracted(tmp_path, texts):
    file = asc(tmp_path, [(380, text) for text in texts])
    assert analyze(file).recording.trials[0].start_ms == 10_300


def test_real_displays_last_whole_frames_once_delays_are_subtracted(reference_data):
    """The screen ran at 60 Hz. With the delays added or ignored, the times fall between frames."""
    files = sorted(reference_data.glob("gaze/exports/eyelink/*.asc.gz"))
    trials = [trial for file in files for trial in read_recording(file, **GEOMETRY).trials]
    frames = np.array([np.ptp(trial.window_ms) for trial in trials]) * 60 / 1000
    assert len(frames) >= 20 and np.abs(frames - frames.round()).max() < 0.15
