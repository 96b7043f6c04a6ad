"""No command writes over what it read or over a stranger's file, and a full disk loses nothing."""

import shlex
import shutil
import sqlite3
import subprocess
import sys
from contextlib import ExitStack, closing
from pathlib import Path

import pytest
from small_runs import FIT, KOMAROVA, RUNS, SCREEN, SIMULATE_EEG, write_inputs

from chromind.cli import main

STORED = Path(__file__).parents[1] / "released/stored"
GAZE, READ, ERP = RUNS["gaze fixations"], RUNS["palette read"], RUNS["erp"]
MEASURE = "measure pictures --features tone --jobs 1"


@pytest.fixture(scope="module")
def originals(tmp_path_factory):
    pytest.importorskip("mne")
    folder = tmp_path_factory.mktemp("originals")
    shutil.copytree(STORED, folder, dirs_exist_ok=True)
    write_inputs(folder)
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        assert main(SIMULATE_EEG.split()) == 0
    for word in ("calm", "tense"):
        shutil.copytree(folder / "rating/pictures", folder / "moods" / word)
    (folder / "rating/classes.csv").write_text(
        "file,class\n" + "".join(f"{n}.png,{n % 2 + 1}\n" for n in range(5))
    )
    study = folder / "rating/study.toml"
    study.write_text(study.read_text("utf-8").replace("# classes =", "classes ="), "utf-8")
    (folder / "areas.csv").write_text("area,left,top,right,bottom\nall,0,0,1920,1080\n")
    (folder / "data/emotion").mkdir(parents=True)
    (folder / "data/emotion/emotapal_training_rows.csv").write_text("word,r,g,b\ncalm,0,0,255\n")
    (folder / "link.csv").symlink_to("features.csv")
    return folder


@pytest.fixture
def run(originals, tmp_path, monkeypatch, cli):
    shutil.copytree(originals, tmp_path, dirs_exist_ok=True, symlinks=True)
    monkeypatch.chdir(tmp_path)
    return lambda command: cli(*shlex.split(command))


def contents():
    """Every file but SQLite's, which reading may touch."""
    files = (path for path in Path().rglob("*") if path.is_file() and "sqlite" not in path.name)
    return {path: path.read_bytes() for path in files}


@pytest.mark.parametrize(
    "command",
    [
        "measure pictures --palette-model palette_ratings.json -o palette_ratings.json",
        "cluster features.csv -o features.csv",
        "cluster features.csv -o link.csv",
        "cluster link.csv -o eeg/../features.csv",
        f"{RUNS['match']} -o features.csv",
        f"{FIT} -o ratings.csv",
        f"{FIT} --save same.json -o same.json",
        "predict apply rating_model.json features.csv -o rating_model.json",
        "predict apply picture_model.json pictures -o palette_ratings.json",
        "palette read pictures --export pictures/0.png",
        "palette read pictures/0.png --export pictures/0.png",
        "palette check pictures --words calm --export pictures/1.png",
        "palette vary pictures --export pictures/1.png",
        "palette design warm --model palette_ratings.json --export palette_ratings.json",
        "palette score colors.csv -o colors.csv",
        "palette words --model palette_ratings.json -o palette_ratings.json",
        "naming run belpaeme --stimuli colors.csv --save colors.csv",
        "naming run belpaeme --stimuli colors.csv --history colors.csv",
        "naming sweep belpaeme --games 50 --runs 1 --vary stimuli=colors.csv,wcs -o colors.csv",
        "naming score names.csv --no-survey -o names.csv",
        "naming frontier --stimuli colors.csv -o colors.csv",
        "naming teach names.csv -o names.csv",
        "naming name teal --in names.csv -o names.csv",
        f"{GAZE} -o gaze.csv",
        f"{GAZE} --areas areas.csv --dwell areas.csv",
        "study report rating -o rating/classes.csv",
        "study report rating/study.toml -o rating/classes.csv",
        "study export rating -o rating/classes.csv",
        "study report search --simulated -o search/simulated/screens.parquet",
        "study report search --simulated -o search/simulated/simulation.json",
        "study report search --screens search/export/screens.csv -o search/export/screens.csv",
        f"{ERP} -o eeg/trials.csv",
        f"{ERP} --features features.csv -o features.csv",
        f"{RUNS['anova']} --follow-up-output ratings.csv",
        "reproduce emotapal --data data -o data/emotion/emotapal_training_rows.csv",
    ],
)
def test_an_input_is_never_an_output(run, command):
    before, outcome = contents(), run(command)
    assert outcome.status == 2 and "already an input or an output" in outcome.err, outcome.err
    assert contents() == before


@pytest.mark.parametrize(
    ("command", "mine"),
    [
        (f"{FIT} --save pictures/0.png", "pictures/0.png"),
        ("palette train moods --save mine.json", "mine.json"),
        (f"{ERP} --tables mine", "mine/participants.csv"),
        (SIMULATE_EEG.replace(" eeg ", " mine "), "mine/trials.csv"),
        ("erp init mine.toml", "mine.toml"),
        ("study init mine", "mine/study.toml"),
        ("study init mine --template rating", "mine/study.toml"),
        ("study export rating --out mine", "mine/trials.csv"),
        ("study export rating --out mine", "mine/export.json"),
        ("study report search", "search/report.html"),
        ("study report rating", "rating/report.html"),
        ("study simulate kandinsky --participants 1", "kandinsky/simulated/screens.parquet"),
        ("match drawn.csv --vary tone_mean --size 1 --pictures moods --copy-to mine", "mine/a.png"),
        ("demo --out mine", "mine/index.html"),
    ],
)
def test_a_users_file_in_an_output_folder_stays(run, command, mine):
    if "drawn.csv" in command:
        run("measure moods --features tone -o drawn.csv")
    Path(mine).parent.mkdir(parents=True, exist_ok=True)
    Path(mine).write_text("mine")
    before, outcome = contents(), run(command)
    assert outcome.status == 2 and Path(mine).parts[0] in outcome.err, outcome.err
    assert contents() == before


@pytest.mark.parametrize(
    "command",
    [
        f"{FIT} --save features.csv",
        f"{FIT} --save palette_ratings.json",
        "palette train moods --save moods/calm/0.png",
        "palette train color_ratings.csv --save rating_model.json",
    ],
)
def test_a_model_replaces_only_a_model_of_its_kind(run, command):
    before, outcome = contents(), run(command)
    assert outcome.status == 2 and "exists, and is not a" in outcome.err, outcome.err
    assert contents() == before


WRITERS = [
    *(f"{RUNS['cluster']} -o out.{kind}" for kind in ("csv", "tsv", "xlsx", "parquet", "json")),
    f"{MEASURE} --report pictures/out.html",
    f"{RUNS['match']} -o out.csv",
    f"{FIT} --save rating_model.json",
    f"{RUNS['predict apply']} -o out.csv",
    *(f"{READ} --export out.{kind}" for kind in ("css", "js", "json", "gpl", "ase", "svg", "png")),
    f"{RUNS['palette train']} --save palette_ratings.json",
    f"naming run {KOMAROVA} --save out.csv",
    f"naming run {KOMAROVA} --animation out.gif",
    f"gaze fixations gaze.csv {SCREEN} -o out.csv",
    "study report search",
    "study export rating",
    "study simulate search --participants 1 --jobs 1",
    f"{ERP} --tables eeg/out",
    f"{RUNS['anova']} -o out.csv",
]


@pytest.mark.parametrize("command", WRITERS)
def test_a_rerun_replaces_its_output_and_a_full_disk_does_not(run, room_for, command):
    assert run(command).status == 0
    inodes = {path: path.stat().st_ino for path in contents()}
    assert run(command).status == 0
    before = contents()
    size = max(len(before[path]) for path in before if path.stat().st_ino != inodes[path])
    with ExitStack() as stack:
        for path in Path().glob("*/study.sqlite"):  # open, so that reading it needs no new file
            stack.enter_context(closing(sqlite3.connect(path))).execute("SELECT * FROM study")
        for room in (size // 2, size - 20):
            with room_for(room):
                outcome = run(command)
            assert outcome.status == 2 and "could not be written" in outcome.err, outcome.err
            assert contents() == before


@pytest.mark.parametrize(
    "command",
    [
        f"{MEASURE} -o pictures/out.csv",
        "predict apply picture_model.json pictures --jobs 1 -o pictures/out.xlsx",
        "palette read pictures --export pictures/out.css -o pictures/out.json",
        "palette train moods --jobs 1 --save moods/calm/model",
        "study report rating -o rating/pictures/out.csv",
        f"{ERP} --tables eeg/out -o eeg/out.csv",
    ],
)
def test_an_earlier_output_among_the_inputs_is_not_taken_for_one(run, command):
    assert run(command).status == 0
    first, outcome = contents(), run(command)
    assert outcome.status == 0, outcome.err
    assert contents().keys() == first.keys()


def test_a_damaged_cache_changes_no_result(run, monkeypatch):
    monkeypatch.setenv("CHROMIND_CACHE", "cache")

    def afresh():
        command = [sys.executable, "-m", "chromind", *RUNS["naming score"].split(), "--json"]
        return subprocess.run(command, capture_output=True, check=True).stdout

    first, entries = afresh(), [path for path in Path("cache").rglob("*") if path.is_file()]
    for path in entries:
        path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    assert entries and afresh() == first


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="only Linux has /dev/full")
def test_printing_to_a_full_disk_is_an_error(monkeypatch):
    monkeypatch.delenv("PYTHONUNBUFFERED", raising=False)
    with Path("/dev/full").open("w") as full:
        command = [sys.executable, "-m", "chromind", "--help"]
        done = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True)
    assert (done.returncode, done.stderr) == (2, "error: No space left on device.\n")
