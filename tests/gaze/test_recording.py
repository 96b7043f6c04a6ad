import gzip

import coded_gaze
import numpy as np
import pandas as pd
import pytest
from planted_gaze import GEOMETRY, PLANTED, SCREEN, assert_planted, planted_gaze

from chromind import ChromindError
from chromind.gaze import analyze_gaze, read_recording

GAZE = planted_gaze()
T, X, Y = GAZE["time"], GAZE["x"], GAZE["y"]
U, V = X / 1920, Y / 1080
WINK = T.between(400, 600)
PAIRS = [f"({u}, {v})" for u, v in zip(U, V, strict=True)]


def fixations(source, **options):
    return analyze_gaze(read_recording(source, **GEOMETRY | options)).fixation_table()


def eyelink_block(start_ms, eyes, tail="\t....."):
    lines = [f"START\t{start_ms} \t{eyes}\tSAMPLES", f"SAMPLES\tGAZE\t{eyes}\tRATE\t 500.00"]
    for time, x, y, wink in zip(T + start_ms, X, Y, WINK, strict=True):
        left = "\t   .\t   .\t 0.0" if wink else f"\t{x - 20:7.1f}\t{y:7.1f}\t 900.0"
        right = f"\t{x + 20 * ('LEFT' in eyes):7.1f}\t{y:7.1f}\t 900.0"
        lines.append(f"{time:.0f}{left * ('LEFT' in eyes)}{right}{tail}")
    return "\n".join([*lines, f"END\t{start_ms + 1500}\n"])


@pytest.mark.parametrize(
    ("columns", "options"),
    [
        ({"t": 7, "Time": T, "X": X, "Y": Y}, {}),
        ({"Time (s)": T / 1000, "Gaze X [px]": X, "Gaze Y [px]": Y}, {}),
        ({"timestamp": T * 1000, "x_px": X, "y_px": Y}, {}),
        ({"t": T, "x_left": (X - 20).mask(WINK), "y_left": Y, "right_x": X + 20, "ry": Y}, {}),
        ({"a": T / 1000, "b": U, "c": V}, {"columns": ["A", "b", "c"], "fractions": True}),
        ({"Time": T * 1000, "LGazePos2dx": U, "LGazePos2dy": V, "LValidity": 0}, {}),
        (
            {
                "system_time_stamp": 1.56e15,
                "device_time_stamp": T * 1000,
                "left_gaze_point_on_display_area": PAIRS,
                "right_gaze_point_on_display_area": "(nan, nan)",
            },
            {},
        ),
        ({"TIME(2022/09/19 13:34)": T / 1000, "BPOGX": U, "BPOGY": V, "BPOGV": 1}, {}),
        ({"gaze_timestamp": T / 1000, "x_norm": U, "y_norm": 1 - V, "confidence": 0.9}, {}),
        ({"timestamp": T / 1000, "norm_pos_x": U, "norm_pos_y": 1 - V}, {"scene_camera": True}),
    ],
)
def test_every_layout_gives_the_planted_fixations(tmp_path, columns, options):
    pd.DataFrame(columns).to_csv(tmp_path / "gaze.csv", index=False)
    assert_planted(fixations(tmp_path / "gaze.csv", **options))


def test_samples_that_the_tracker_marks_invalid_are_lost():
    table = pd.DataFrame({"TIME": T / 1000, "BPOGX": U, "BPOGY": V, "BPOGV": 1 - WINK})
    assert read_recording(table, **GEOMETRY).lost_share == pytest.approx(WINK.mean())


def test_smi_states_its_own_screen(tmp_path):
    header = (
        "## Sample Rate:\t250\n## Calibration Area:\t1920\t1080\n"
        "## Stimulus Dimension [mm]:\t509\t286\n## Head Distance [mm]:\t650\n"
        "Time\tType\tTrial\tR POR X [px]\tR POR Y [px]\n0\tMSG\t1\t# Message: a.bmp\n"
    )
    rows = (f"{t * 1000:.0f}\tSMP\t1\t{x:.2f}\t{y:.2f}\n" for t, x, y in GAZE.to_numpy())
    (tmp_path / "smi.txt").write_text(header + "".join(rows))
    recording = read_recording(tmp_path / "smi.txt")
    assert recording.screen == SCREEN
    assert_planted(analyze_gaze(recording).fixation_table())


def test_eyelink_with_a_wink_a_change_of_eye_remote_columns_and_a_wrong_rate(tmp_path):
    text = (
        "** CONVERTED FROM a.edf\nMSG\t1 DISPLAY_COORDS 0 0 1919 1079\nMSG\t2 caf\xe9\n"
        + eyelink_block(1000, "LEFT\tRIGHT")
        + eyelink_block(5000, "RIGHT", tail="\t... \t 4717.0\t 2908.0\t 611.2 .....")
        + "6504\t 14"
    )
    (tmp_path / "a.asc").write_bytes(text.encode("latin-1"))
    recording = read_recording(tmp_path / "a.asc", **GEOMETRY | {"screen_px": (800, 600)})
    table = analyze_gaze(recording).fixation_table()
    assert_planted(table[table["trial"] == 1], start_ms=1000)
    assert_planted(table[table["trial"] == 2], start_ms=5000)
    assert "1920x1080 pixels" in recording.notes[0]
    assert "states 500 Hz" in recording.notes[1]
    assert recording.rate_hz == pytest.approx(250)
    assert fixations(tmp_path / "a.asc", eye="left")["x_px"][0] == pytest.approx(940, abs=1)


def test_trials_and_restarted_clocks_are_kept_apart():
    people = pd.concat([GAZE.assign(Subject=name) for name in "ab"]).sort_values("time")
    restarted = pd.concat([GAZE, GAZE.assign(x=X.mask(T < 8))])
    for table, label in ((people, "participant"), (restarted, "part")):
        groups = fixations(table).groupby(label)
        assert len(groups) == 2
        for _, found in groups:
            assert_planted(found)


def test_a_row_without_a_time_makes_no_trial():
    table = pd.concat([pd.DataFrame({"trial": ["number"]}), GAZE.assign(trial=1)])
    pd.testing.assert_frame_equal(fixations(table), fixations(GAZE))


@pytest.mark.parametrize("rows", [GAZE[::-1], GAZE.sample(frac=1, random_state=0)])
def test_the_order_of_rows_does_not_matter(rows):
    pd.testing.assert_frame_equal(fixations(rows), fixations(GAZE))


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        (GAZE.assign(x=np.nan), {}, "lost throughout"),
        (GAZE.assign(x=U, y=V), {}, "`fractions=True`"),
        (GAZE.rename(columns={"x": "x (deg)"}), {}, "not in pixels"),
        (GAZE.rename(columns={"x": "across"}), {}, "time, across, y.*`columns="),
        (GAZE.assign(time=T * 75), {}, "300 ms apart"),
        (GAZE.assign(time=5), {}, "two different times"),
        (GAZE[:5], {}, "lasts only 16 ms"),
        (GAZE.assign(x=X.mask(T % 100 > 20)), {}, "lost in 76%"),
        (GAZE.assign(x=T % 400 * 4), {}, "never rests"),
        (GAZE, {"eye": "left"}, "left eye"),
        (GAZE, {"distance_cm": None}, "values for: `distance_cm="),
    ],
)
def test_an_empty_result_is_never_silent(table, options, message):
    with pytest.raises(ChromindError, match=message):
        fixations(table, **options)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.edf", b"SR_RESEARCH_1000FILE\n", "edf2asc"),
        ("a.asc", b"MSG\t1 hello\nEFIX L 1 2\n", "no samples"),
        ("a.asc", b"START\t1 \tLEFT\nSAMPLES\tHREF\tLEFT\n", "not to the screen"),
        ("a.asc.gz", gzip.compress(eyelink_block(0, "RIGHT").encode())[:-99], "ended before"),
        ("a.csv", b"", "empty"),
    ],
    ids=range(5),
)
def test_a_file_without_screen_samples_says_why(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(ChromindError, match=f"{name}: .*{message}"):
        fixations(tmp_path / name)


def test_dwell_by_area_and_trial():
    areas = pd.DataFrame({"area": ["low"], "left": 1200, "top": 600, "width": 400, "height": 400})
    trials = pd.concat([GAZE.assign(trial=i, time=T + 9000 * i) for i in (1, 2)])
    analysis = analyze_gaze(read_recording(trials, **GEOMETRY), areas=areas)
    dwell = analysis.dwell_table()
    assert dwell["trial"].tolist() == [1, 2]
    np.testing.assert_allclose(dwell[["first_look_ms", "last_look_ms"]], [PLANTED[3, :2]] * 2, 0.02)
    np.testing.assert_allclose(dwell["share_of_time"], np.ptp(PLANTED[3, :2]) / np.ptp(T), 0.05)
    assert analysis.fixation_table()["area"].notna().tolist() == [False, False, False, True] * 2
    with pytest.raises(ChromindError, match="The areas: data row 1 needs"):
        analyze_gaze(analysis.recording, areas=areas.assign(top=np.nan))


@pytest.mark.parametrize(
    "name", ["mono250", "mono2000", "bino500", "monoRemote250", "binoRemote250"]
)
def test_real_eyelink_files_agree_with_the_trackers_own_fixations(reference_data, name):
    path = reference_data / f"gaze/exports/eyelink/{name}.asc.gz"
    lines = gzip.decompress(path.read_bytes()).decode("latin-1").splitlines()
    events = [line.split() for line in lines if line.startswith("EFIX")]
    eye = events[0][1]
    onset, offset, _, x, y = np.array([e[2:7] for e in events if e[1] == eye], float).T
    side = {"L": "left", "R": "right"}[eye]
    recording = read_recording(path, screen_cm=(40, 30), distance_cm=78, eye=side)
    assert recording.sample_count == sum(line[:1].isdigit() for line in lines)
    ours = analyze_gaze(recording).fixation_table()
    time = np.concatenate([trial.samples.time_ms for trial in recording.trials])
    labels = coded_gaze.inside(time, ours["onset_ms"], ours["offset_ms"])
    assert np.mean(labels == coded_gaze.inside(time, onset, offset)) > 0.95
    nearest = np.hypot(ours["x_px"].to_numpy() - x[:, None], ours["y_px"].to_numpy() - y[:, None])
    assert np.median(nearest.min(axis=1)) < 4


@pytest.mark.parametrize(
    ("name", "rate_hz", "first_ms", "x_px"),
    [
        ("tobii/tx300_sdk.tsv", 300, 2619771.723, None),
        ("tobii/pro_sdk_4c.csv", 90, 491999.899, (0.137554 + 0.109979) / 2 * 1920),
        ("gazepoint/opengaze_log.tsv", 61, 712770.87, 0.58249 * 1920),
        ("gazepoint/analysis_all_gaze_excerpt.csv", 61, 0, 0.4531 * 1920),
        ("smi/didec_samples_excerpt.txt", 250, 70590726.108, 858.16),
        ("eyelink/eyelink_binocular_example.asc", 1000, 1408660, 962.4),
        ("eyelink/eyelink_monocular_no_dummy_example.asc", 500, 643197, None),
    ],
)
def test_real_exports_are_read(reference_data, name, rate_hz, first_ms, x_px):
    recording = read_recording(reference_data / "gaze/exports" / name, **GEOMETRY)
    samples = recording.trials[0].samples
    assert recording.rate_hz == pytest.approx(rate_hz, rel=0.01)
    assert samples.time_ms[0] == pytest.approx(first_ms, abs=1e-3)
    assert samples.x_px[0] == pytest.approx(x_px or np.nan, abs=0.05, nan_ok=True)
    assert len(analyze_gaze(recording).fixation_table())


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("pupil_core/gaze_positions.csv", "scene camera"),
        ("pupil_core/fixations.csv", "lists events"),
        ("pupil_core/blinks.csv", "lists events"),
        ("smi/begaze_events_excerpt.txt", "event export"),
    ],
)
def test_real_exports_without_screen_samples_say_so(reference_data, name, message):
    with pytest.raises(ChromindError, match=message):
        read_recording(reference_data / "gaze/exports" / name, **GEOMETRY)


@pytest.mark.parametrize(
    "slip", [{"screen_cm": (509, 286)}, {"distance_cm": 650}, {"distance_cm": 0.65}]
)
def test_geometry_in_another_unit_is_refused(slip):
    with pytest.raises(ChromindError, match="in centimetres"):
        read_recording(planted_gaze(), **GEOMETRY | slip)


def test_degrees_are_not_taken_for_pixels():
    gaze = planted_gaze()
    gaze["x"], gaze["y"] = SCREEN.to_degrees(gaze["x"], gaze["y"])
    with pytest.raises(ChromindError, match="cannot be pixels"):
        read_recording(gaze, **GEOMETRY)
