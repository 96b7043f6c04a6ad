"""Each maker's layout, and positions on other grids."""

import os
import pickle

import h5py
import numpy as np
import pandas as pd
import pytest
from planted_gaze import GEOMETRY, PLANTED, assert_planted, planted_gaze

from chromind import ChromindError
from chromind.gaze import analyze_gaze, read_recording

GAZE = planted_gaze()
T, X, Y = GAZE["time"], GAZE["x"], GAZE["y"]
U, V = X / 1920, Y / 1080
RIGHT, UP = X - 960, 540 - Y
WINK = T.between(400, 600)
NS = 1_700_000_000_000_000_000 + (T * 1e6).astype(int)
IOHUB = {
    "session_id": 1,
    "logged_time": T / 1000 + 0.3,
    "time": T / 1000,
    "left_gaze_x": (RIGHT - 20).mask(WINK, 5),
    "left_gaze_y": UP,
    "right_gaze_x": RIGHT + 20,
    "right_gaze_y": UP,
    "status": 20 * WINK,
}
TITTA = {
    "device_time_stamp": T * 1000,
    "left_gaze_point_on_display_area_x": (U - 0.01).mask(WINK, 0.1),
    "left_gaze_point_on_display_area_y": V,
    "left_gaze_point_valid": ~WINK,
    "right_gaze_point_on_display_area_x": U + 0.01,
    "right_gaze_point_on_display_area_y": V,
}


def fixations(source, **options):
    return analyze_gaze(read_recording(source, **GEOMETRY | options)).fixation_table()


def tobii(x, y, valid, lost, good):
    """Two eyes, of which the left gives nonsense while it is marked as lost."""
    return {
        x.format("left"): (X - 20).mask(WINK, 77),
        y.format("left"): Y,
        x.format("right"): X + 20,
        y.format("right"): Y,
        valid.format("left"): np.where(WINK, lost, good),
        valid.format("right"): good,
    }


@pytest.mark.parametrize(
    ("name", "columns"),
    [
        (
            "Tobii Pro Lab",
            {"Recording timestamp": T * 1000, "Gaze point left X (MCSnorm)": 0.3}
            | tobii("Gaze point {} X", "Gaze point {} Y", "Validity {}", "Invalid", "Valid"),
        ),
        (
            "Tobii Pro Lab",
            {
                "Recording timestamp [ms]": T,
                "Gaze point X [DACS px]": X,
                "Gaze point Y [DACS px]": Y,
            }
            | {f"Gaze point {e} {a} [DACS mm]": X / 4 for e in ("left", "right") for a in "XY"},
        ),
        (
            "Tobii Studio",
            {"RecordingTimestamp": T, "MediaName": "a.jpg", "GazePointX (MCSpx)": X - 300}
            | tobii("GazePoint{}X (ADCSpx)", "GazePoint{}Y (ADCSpx)", "Validity{}", 4, 0),
        ),
        ("Titta", TITTA),
        ("PsychoPy ioHub", IOHUB),
        (
            "EyeLink Data Viewer",
            {"RECORDING_SESSION_LABEL": "s1", "TIMESTAMP": T, "LEFT_IN_BLINK": 1 * WINK}
            | {"LEFT_GAZE_X": (X - 20).mask(WINK, 77), "LEFT_GAZE_Y": Y}
            | {"RIGHT_GAZE_X": X + 20, "RIGHT_GAZE_Y": Y},
        ),
        (
            "Pupil Neon surface",
            {"section id": "a", "timestamp [ns]": NS}
            | {f"gaze position on surface {a} [normalized]": p for a, p in (("x", U), ("y", V))},
        ),
        ("table", {"time": T, "x": RIGHT / 1080, "y": UP / 1080, "units": "height"}),
    ],
)
def test_a_makers_table_needs_no_option(tmp_path, name, columns):
    pd.DataFrame(columns).to_csv(tmp_path / "gaze.tsv", sep="\t", index=False)
    recording = read_recording(tmp_path / "gaze.tsv", **GEOMETRY)
    assert (recording.format, recording.lost_share) == (name, 0)
    start_ms = 1.7e12 * ("Neon" in name)
    assert_planted(analyze_gaze(recording).fixation_table(), start_ms=start_ms)


@pytest.mark.parametrize(
    ("x", "y", "options"),
    [
        (RIGHT, UP, {"origin": "center"}),
        (RIGHT, -UP, {"origin": "center", "y_axis": "down"}),
        (RIGHT / 1080, UP / 1080, {"units": "height"}),
        (RIGHT / 960, UP / 540, {"units": "norm"}),
        (RIGHT * 50.9 / 1920, UP * 28.6 / 1080, {"units": "cm", "origin": "center"}),
        (
            RIGHT * 50.9 / 1920 / 1.1345,
            UP * 28.6 / 1080 / 1.1345,
            {"units": "deg", "origin": "center"},
        ),
    ],
)
def test_another_grid_is_refused_until_it_is_named(x, y, options):
    table = GAZE.assign(x=x, y=y)
    with pytest.raises(ChromindError, match="`origin='center'`"):
        fixations(table)
    assert_planted(fixations(table, **options))


def test_y_upwards_from_the_bottom():
    assert_planted(fixations(GAZE.assign(y=1080 - Y), origin="bottom-left"))


def test_iohub_in_small_units_asks_which():
    table = pd.DataFrame(IOHUB)
    table.update(table.filter(like="gaze") / 1080)
    with pytest.raises(ChromindError, match="`units='height'`"):
        fixations(table)
    assert_planted(fixations(table, units="height"))


def test_gaze_off_the_screen_is_lost():
    far = GAZE.assign(x=X + 1100)
    with pytest.raises(ChromindError, match="off a screen of 1920x1080"):
        fixations(far)
    recording = read_recording(far, **GEOMETRY, origin="top-left")
    quality = analyze_gaze(recording).quality_table().iloc[0]
    assert recording.lost_share == quality["off_screen_share"] == np.mean(X > 858.4)


@pytest.mark.parametrize(
    "columns",
    [
        {"timestamp [ns]": NS, "gaze x [px]": X, "gaze y [px]": Y, "blink id": 1 / WINK},
        {"Recording timestamp": T, "Gaze point X": X.mask(WINK), "Gaze point Y": Y, "Gyro X": 0},
    ],
)
def test_a_scene_camera_is_not_a_screen(tmp_path, columns):
    pd.DataFrame(columns).replace(np.inf, np.nan).to_csv(tmp_path / "gaze.csv", index=False)
    with pytest.raises(ChromindError, match="`scene_camera=True`"):
        fixations(tmp_path / "gaze.csv")
    recording = read_recording(tmp_path / "gaze.csv", **GEOMETRY, scene_camera=True)
    assert recording.lost_share == pytest.approx(WINK.mean())


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ({"Sensor": "Eye Tracker"}, {"Sensor": "Mouse"}),
        ({"Sensor": "Eye Tracker"}, {"Event": "KeyboardEvent"}),
        ({"Sensor": "x3"}, {"Sensor": "mouse", "Gaze point X": 5, "Gaze point Y": 9}),
        ({"Validity left": "Valid"}, {"Mouse position X": 3}),
        ({}, {"Mouse position X": 3}),
    ],
)
def test_rows_of_other_sensors_are_not_samples(ours, theirs):
    gaze = pd.DataFrame({"Recording timestamp": T, "Gaze point X": X, "Gaze point Y": Y, **ours})
    rows = pd.concat([gaze, pd.DataFrame({"Recording timestamp": T + 1, **theirs})])
    recording = read_recording(rows.sort_values("Recording timestamp"), **GEOMETRY)
    assert (recording.rate_hz, recording.lost_share) == (250, 0)


def test_pro_lab_gives_the_screen_the_pictures_place_and_the_validation():
    columns = {
        "Recording timestamp": T * 1000,
        "Recording resolution height": 1080,
        "Recording resolution width": 1920,
        "Average validation accuracy (mm)": 4.2,
        "Average validation accuracy (degrees)": 0.37,
        "Gaze point X": X,
        "Gaze point Y": Y,
        "Pupil diameter left": 3.0,
        "Pupil diameter right": 4.0,
        "Presented Stimulus name": "a",
        "Presented Media width": 1600,
        "Presented Media height": 1000,
        "Presented Media position X (DACSpx)": 160,
        "Presented Media position Y (DACSpx)": 40,
        "Original Media width": 800,
        "Original Media height": 500,
        "Expertise": "high",
    }
    analysis = analyze_gaze(read_recording(columns, **GEOMETRY | {"screen_px": None}))
    table = analysis.fixation_table()
    own = (PLANTED[:, 2:] - [160, 40]) / 2
    np.testing.assert_allclose(table[["picture_x_px", "picture_y_px"]], own, atol=2)
    assert table[["expertise", "pupil_mm"]].drop_duplicates().to_numpy().tolist() == [["high", 3.5]]
    assert analysis.quality_table()["validation_error_deg"].tolist() == [0.37]


def test_iohubs_own_file_with_its_messages(tmp_path):
    messages = np.array([(0.72, b"stim_onset a.png")], [("time", "f8"), ("text", "S128")])
    with h5py.File(tmp_path / "a.hdf5", "w") as file:
        events = file.create_group("data_collection/events")
        events["eyetracker/BinocularEyeSampleEvent"] = pd.DataFrame(IOHUB).to_records(index=False)
        events["experiment/MessageEvent"] = messages
    recording = read_recording(tmp_path / "a.hdf5", **GEOMETRY)
    table = analyze_gaze(recording).fixation_table()
    assert_planted(table)
    assert table["on_show"].tolist() == [False, False, True, True]
    assert recording.labels["stimulus"] == "a.png"


def write_like_pandas(file, key, numbers, texts=None):
    group = file.create_group(key)
    group.attrs["nblocks"] = 1 + bool(texts)
    group["axis0"] = group["block0_items"] = np.array(list(numbers), "S")
    group["block0_values"] = pd.DataFrame(numbers).to_numpy(float)
    if texts:
        group["block1_items"] = np.array([b"msg"])
        stored = group.create_dataset("block1_values", (1,), h5py.vlen_dtype(np.uint8))
        stored[0] = np.frombuffer(pickle.dumps(np.array(texts, object)[:, None]), np.uint8)


@pytest.mark.parametrize("last", ["offset_a.png", os.getcwd])
def test_tittas_own_file_gives_messages_but_never_code(tmp_path, last):
    with h5py.File(tmp_path / "a.h5", "w") as file:
        write_like_pandas(file, "gaze", TITTA | {"system_time_stamp": 9e6 + T * 1000})
        # PyTables keeps flags as bit fields.
        gaze, flags = file["gaze"], np.array(~WINK, np.uint8)[:, None]
        gaze.attrs["nblocks"], gaze["block1_items"] = 2, np.array([b"left_gaze_point_valid"])
        space, bits = h5py.h5s.create_simple(flags.shape), h5py.h5t.STD_B8LE
        h5py.h5d.create(gaze.id, b"block1_values", bits, space).write(space, space, flags, bits)
        times = {"system_time_stamp": [9.32e6, 9.97e6]}
        write_like_pandas(file, "msg", times, ["onset_a.png", last])
    if callable(last):
        with pytest.raises(ChromindError, match="holds a Python object"):
            fixations(tmp_path / "a.h5")
    else:
        table = fixations(tmp_path / "a.h5")
        assert_planted(table, start_ms=9000)
        assert table["on_show"].tolist() == [False, True, True, False]


def test_neon_recordings_are_people_and_their_events_lie_beside_them(tmp_path):
    surface = {f"gaze position on surface {a} [normalized]": p for a, p in (("x", U), ("y", V))}
    rows = [
        pd.DataFrame({"recording id": name, "timestamp [ns]": NS + n * 10**10, **surface})
        for n, name in enumerate("ab")
    ]
    pd.concat(rows).to_csv(tmp_path / "gaze.csv", index=False)
    events = {"timestamp [ns]": [NS[80], NS[180] + 10**10], "name": "start_painting"}
    pd.DataFrame(events).to_csv(tmp_path / "events.csv", index=False)
    table = fixations(tmp_path / "gaze.csv")
    assert table.groupby("participant")["on_show"].sum().to_dict() == {"a": 3, "b": 2}


def test_data_viewers_report_in_utf_16_with_its_messages_and_variables(tmp_path):
    columns = {"RECORDING_SESSION_LABEL": "s1", "TRIAL_INDEX": 1, "TIMESTAMP": T, "style": "cubist"}
    columns |= {"LEFT_GAZE_X": ".", "LEFT_GAZE_Y": ".", "RIGHT_GAZE_X": X, "RIGHT_GAZE_Y": Y}
    columns["SAMPLE_MESSAGE"] = np.where(T == 720, "SYNCTIME;!V CLEAR 0 0 0", ".")
    pd.DataFrame(columns).to_csv(tmp_path / "a.xls", sep="\t", index=False, encoding="utf-16")
    table = fixations(tmp_path / "a.xls")
    assert table.query("style == 'cubist'")["on_show"].tolist() == [False, False, True, True]


def test_stacked_sheets_stay_apart(tmp_path):
    with pd.ExcelWriter(tmp_path / "a.xlsx", engine="xlsxwriter") as book:
        for name in ("anna", "ben"):
            GAZE.to_excel(book, sheet_name=name, index=False)
    assert_planted(fixations(tmp_path / "a.xlsx", sheet="ben"))
    table = fixations(tmp_path / "a.xlsx", sheet="*", by="participant=sheet")
    assert table["participant"].tolist() == ["anna"] * 4 + ["ben"] * 4
