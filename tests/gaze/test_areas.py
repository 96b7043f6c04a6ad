import numpy as np
import pandas as pd
import pytest
from matplotlib.path import Path
from planted_gaze import GEOMETRY, PLANTED, planted_gaze

from chromind import ChromindError
from chromind.gaze import Area, analyze_gaze, read_recording

GAZE = planted_gaze()
DURATIONS = PLANTED[:, 1] - PLANTED[:, 0]
TWO = pd.concat([GAZE.assign(trial=1, image="a.jpg"), GAZE.assign(trial=2, image="b.jpg")])


def analyze(tmp_path, text, gaze=GAZE, name="areas.csv"):
    (tmp_path / name).write_text(text)
    return analyze_gaze(read_recording(gaze, **GEOMETRY), areas=tmp_path / name)


def test_a_face_counts_for_its_painting_too(tmp_path):
    text = "area,left,top,width,height\npainting,1000,0,900,1080\nface,1450,270,600,100\n"
    analysis = analyze(tmp_path, text + "wall,0,0,500,1080")
    dwell = analysis.dwell_table().set_index("area")
    expected = np.array([DURATIONS[2:].sum(), DURATIONS[2], DURATIONS[1]])
    np.testing.assert_allclose(dwell["dwell_ms"], expected, atol=25)
    assert dwell["share"][["painting", "wall"]].sum() == pytest.approx(1)
    assert dwell["fixation_count"].tolist() == [2, 1, 1]
    np.testing.assert_allclose(dwell["first_fixation_ms"], DURATIONS[[2, 2, 1]], atol=15)
    assert analysis.fixation_table()["area"].tolist()[1:] == ["wall", "face", "painting"]
    moves = analysis.transition_table()
    assert len(moves) == 6
    assert moves[moves["count"] > 0].to_numpy().tolist() == [
        ["face", "painting", 1],
        ["wall", "face", 1],
    ]


@pytest.mark.parametrize(
    ("column", "second"), [("Trial", "02"), ("stimulus", "B.JPG"), ("Bild", "pictures/b.jpg")]
)
def test_areas_apply_only_where_they_say(tmp_path, column, second):
    text = f"{column},area,left,top,width,height\n{second},own,0,0,999,999\n,all,0,0,99,99"
    dwell = analyze(tmp_path, text, TWO).dwell_table()
    assert dwell[["trial", "area"]].to_numpy().tolist() == [[1, "all"], [2, "own"], [2, "all"]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("trial,area,left,top,width,height\n7,a,0,0,9,9", "no row of the areas"),
        ("block,area,left,top,width,height\n1,a,0,0,9,9", "go by 'block'"),
        ("list,area,left,top,width,height\nx,a,0,0,9,9\ny,a,5,5,9,9", "go by 'list'"),
        ("area,shape,left,top,width,height\na,star,0,0,9,9", "no shape 'star'"),
        ("area;points\na;0,0 5,5", "three or more points"),
        ("area,relative_to,left,top,width,height\na,picture,0,0,9,9", "`pictures=FOLDER`"),
    ],
)
def test_areas_that_cannot_be_placed_are_refused(tmp_path, text, message):
    with pytest.raises(ChromindError, match=message):
        analyze(tmp_path, text, TWO)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (
            "areas.csv",
            "area;shape;left;top;right;bottom;points\nbox;;390;290;590;490\n"
            "oval;Ellipse;390;290;590;490\nwedge;;;;;;1300,900 1500,900 1400,700",
        ),
        (
            "areas.ias",
            "# EyeLink\nRECTANGLE\t1\t390\t290\t590\t490\tbox\nELLIPSE 2 390 290 590 490 oval\n"
            "FREEHAND\t3\t1300,900\t1500,900\t1400,700\twedge\n",
        ),
    ],
)
def test_shapes_from_a_table_or_data_viewer(tmp_path, name, text):
    dwell = analyze(tmp_path, text, name=name).dwell_table()
    assert dwell.set_index("area")["fixation_count"].to_dict() == {"box": 1, "oval": 0, "wedge": 1}


@pytest.mark.parametrize("seed", range(5))
def test_polygons_agree_with_matplotlib(seed):
    rng = np.random.default_rng(seed)
    angles = np.sort(rng.uniform(0, 2 * np.pi, 9))
    corners = rng.uniform(0.2, 1, (9, 1)) * np.column_stack([np.cos(angles), np.sin(angles)])
    points = rng.uniform(-1, 1, (500, 2))
    ours = Area("a", "polygon", corners).holds(points)
    np.testing.assert_equal(ours, Path(corners).contains_points(points))


def test_a_trial_without_gaze_has_no_dwell_rather_than_none(tmp_path):
    gaze = TWO.assign(x=TWO["x"].where(TWO["trial"] == 1))
    dwell = analyze(tmp_path, "area,left,top,width,height\na,0,0,9,9", gaze).dwell_table()
    np.testing.assert_equal(dwell["dwell_ms"].to_numpy(), [0, np.nan])


def test_a_misspelt_stimulus_is_pointed_out(tmp_path):
    text = "image,area,left,top,width,height\na,x,0,0,9,9\nbb,x,0,0,9,9\n,all,0,0,9,9"
    assert analyze(tmp_path, text, TWO).recording.notes == [
        "The areas for bb fit none of the trials."
    ]
