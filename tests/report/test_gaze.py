import numpy as np
import pandas as pd
from PIL import Image
from planted_gaze import GEOMETRY, PLANTED, planted_gaze

from chromind.gaze import analyze_gaze, read_recording
from chromind.report import gaze_report, plot_scan_path

GAZE = planted_gaze()


def test_the_scan_path_shows_the_fixations_as_on_the_screen():
    axes = plot_scan_path(analyze_gaze(read_recording(GAZE, **GEOMETRY))).axes[0]
    np.testing.assert_allclose(axes.collections[0].get_offsets(), PLANTED[:, 2:], atol=3)
    assert [text.get_text() for text in axes.texts] == ["1", "2", "3", "4"]
    assert axes.yaxis_inverted()


def test_a_long_recording_becomes_a_map_of_all_its_time():
    long = pd.concat(GAZE.assign(time=GAZE["time"] + 1500 * i) for i in range(110))
    analysis = analyze_gaze(read_recording(long, **GEOMETRY))
    seconds = plot_scan_path(analysis).axes[0].collections[0].get_array()
    np.testing.assert_allclose(seconds.sum() * 1000, analysis.fixations[0].duration_ms.sum())


def test_the_page_keeps_text_as_text_and_copes_with_a_lost_trial(tmp_path):
    trials = pd.concat([GAZE.assign(trial="<i>one</i>"), GAZE.assign(trial="two", x=np.nan)])
    areas = pd.DataFrame({"area": ["<b>$a$"], "left": 0, "top": 0, "width": 900, "height": 900})
    Image.new("RGB", (16, 9), "teal").save(tmp_path / "picture.png")
    analysis = analyze_gaze(read_recording(trials, **GEOMETRY), areas=areas)
    gaze_report(analysis, tmp_path / "page.html", picture=tmp_path / "picture.png")
    page = (tmp_path / "page.html").read_text(encoding="utf-8")
    assert "&lt;i&gt;one" in page
    assert "&lt;b&gt;$a$" in page
    assert "0 fixations" in page
    assert page.count("<figure>") == 4
