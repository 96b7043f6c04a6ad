import numpy as np
import pandas as pd
import pytest
from planted_gaze import OPTIONS, assert_planted, planted_gaze

from chromind import write_table


@pytest.fixture
def file(tmp_path):
    gaze = planted_gaze()
    write_table(gaze.assign(time=gaze["time"] + 1_700_000_000_000), tmp_path / "gaze.csv")
    return tmp_path / "gaze.csv"


def test_a_plain_table_needs_only_the_screen(cli, file, tmp_path):
    result = cli("gaze", "fixations", file, *OPTIONS, "-o", tmp_path / "out.csv", "--json").json
    assert_planted(pd.read_csv(tmp_path / "out.csv"), start_ms=1_700_000_000_000)
    assert_planted(pd.DataFrame(result["fixations"]), start_ms=1_700_000_000_000)
    assert (result["rate_hz"], result["lost_share"]) == (250, 0)


def test_the_summary_shows_times_in_full(cli, file):
    with np.printoptions(legacy="1.13"):  # as importing colour-science leaves NumPy: 12 digits
        out = cli("gaze", "fixations", file, *OPTIONS).out
    assert "4 fixations in 1.5 s" in out
    assert "1700000000000" in out


def test_dwell_is_written(cli, file, tmp_path):
    areas, dwell = tmp_path / "areas.csv", tmp_path / "dwell.csv"
    areas.write_text("Area;Left;Top;Width;Height\n01;0;0;700;1080\n02;1200;0;720;1080\n")
    assert not cli("gaze", "fixations", file, *OPTIONS, "--areas", areas, "--dwell", dwell).status
    assert pd.read_csv(dwell)["share"].tolist() == pytest.approx([1 / 3, 2 / 3], abs=0.02)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ((), "--screen-px 1920x1080 --screen-cm 50.9x28.6 --distance-cm 65"),
        (("--screen-px", "1920"), "WIDTHxHEIGHT"),
        ((*OPTIONS, "--method", "dispersion", "--dispersion-deg", "0.01"), "never stays within"),
    ],
)
def test_errors_name_the_remedy(cli, file, options, message):
    outcome = cli("gaze", "fixations", file, *options)
    assert outcome.status == 2
    assert message in outcome.err


def test_the_recording_is_never_overwritten(cli, file):
    before = file.read_bytes()
    assert cli("gaze", "fixations", file, *OPTIONS, "-o", file).status == 2
    assert file.read_bytes() == before
