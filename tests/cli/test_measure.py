import signal
import subprocess
import sys
import time

import pandas as pd
import pytest
from PIL import Image

from chromind import MeasureSettings, draw_examples, list_features, measure, read_table
from chromind.features import family_of, rows


@pytest.fixture
def folder(tmp_path):
    draw_examples(tmp_path / "pictures", 5)
    return tmp_path / "pictures"


def test_the_table_has_the_declared_columns_and_records_its_settings(cli, folder, tmp_path):
    outcome = cli("measure", folder, "--gabor-angles-deg", "0,22.5", "-o", tmp_path / "t.csv")
    table = read_table(tmp_path / "t.csv")
    settings = MeasureSettings.from_text(table["measured_with"][0])
    listing = list_features(settings)
    assert (outcome.status, settings) == (0, MeasureSettings(gabor_angles_deg=(0, 22.5)))
    assert list(table) == ["file", *listing["name"], "notes", "measured_with"]
    assert table["file"].tolist() == sorted(path.name for path in folder.iterdir())
    assert listing["name"].map(family_of).tolist() == listing["family"].tolist()


def test_values_do_not_depend_on_the_number_of_cores(folder):
    one, three = (measure(folder, jobs=jobs).table for jobs in (1, 3))
    pd.testing.assert_frame_equal(one, three, check_exact=True)


def test_a_broken_file_is_named_and_the_others_finish(cli, folder, tmp_path):
    (folder / "cut.jpg").write_bytes(next(folder.iterdir()).read_bytes()[:900])
    (folder / "gone.jpg").symlink_to("nowhere")
    outcome = cli("measure", folder, "--features", "tone", "-o", tmp_path / "t.csv")
    assert (outcome.status, len(read_table(tmp_path / "t.csv"))) == (1, 5)
    assert "cut.jpg: it is damaged" in outcome.err
    assert "gone.jpg: no such file" in outcome.err


def test_an_error_cannot_act_on_the_terminal(cli):
    outcome = cli("measure", "\x1b[2J.png")
    assert "no such file" in outcome.err
    assert "\x1b" not in outcome.err


def test_pictures_are_measured_without_a_cache(cli, folder, monkeypatch):
    expected = cli("measure", folder, "--features", "tone")
    monkeypatch.setenv("CHROMIND_CACHE", str(min(folder.iterdir())))
    assert cli("measure", folder, "--features", "tone").out == expected.out != ""


def test_with_nothing_measured_the_old_table_stays(cli, tmp_path):
    (tmp_path / "empty.png").touch()
    (tmp_path / "t.csv").write_text("old")
    assert cli("measure", tmp_path, "--features", "tone", "-o", tmp_path / "t.csv").status == 2
    assert (tmp_path / "t.csv").read_text() == "old"


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("size", [(1, 1), (3000, 1), (2, 900), (300, 200)])
def test_every_empty_value_has_its_reason(tmp_path, size):
    Image.new("RGB", size, "teal").save(tmp_path / "flat.png")
    row = measure(tmp_path, "lin2024,toolbox,symmetry,colorfulness").table.iloc[0]
    explained = {
        name for note in row["notes"].split("; ") for name in note.split(":")[0].split(", ")
    }
    assert explained == set(row.index[row.isna()]) >= {"tone_skewness", "symmetry_lr"}


def test_a_resumed_batch_measures_only_new_and_changed_pictures(folder, monkeypatch, cache):
    paths, loaded, load = sorted(folder.iterdir()), [], rows.load_picture

    def load_until_interrupted(path, **options):
        loaded.append(path)
        if len(loaded) == 4:
            raise KeyboardInterrupt
        return load(path, **options)

    monkeypatch.setattr(rows, "load_picture", load_until_interrupted)
    before = set(cache.glob("unfinished/*"))
    with pytest.raises(KeyboardInterrupt):
        measure(folder, "tone", jobs=1)
    (journal,) = set(cache.glob("unfinished/*")) - before
    journal.write_text(journal.read_text() + '\n["cut sh')
    Image.new("L", (9, 9), 7).save(paths[1])

    resumed = measure(folder, "tone", jobs=1)
    assert (loaded[4:], resumed.resumed) == ([paths[1], *paths[3:]], 2)
    assert not journal.exists()
    pd.testing.assert_frame_equal(resumed.table, measure(folder, "tone").table, check_exact=True)


def test_ctrl_c_leaves_no_output_and_the_command_resumes(cli, folder, tmp_path, monkeypatch):
    for index in range(150):
        (folder / f"link{index}.png").symlink_to(min(folder.iterdir()))
    monkeypatch.setenv("CHROMIND_CACHE", str(tmp_path / "cache"))
    arguments = ["measure", folder, "--features", "gabor", "-o", tmp_path / "out" / "t.csv"]
    with subprocess.Popen(
        [sys.executable, "-m", "chromind", *arguments], stderr=subprocess.PIPE
    ) as process:
        while process.poll() is None and not any(tmp_path.glob("cache/unfinished/*")):
            time.sleep(0.01)
        process.send_signal(signal.SIGINT)
        assert process.communicate()[1].endswith(b"Interrupted.\n")
    assert process.returncode == 130
    assert not (tmp_path / "out").exists()
    assert "Resumed" in cli(*arguments).err
    assert len(read_table(tmp_path / "out" / "t.csv")) == 155
