"""A copy of the database holds every acknowledged trial, or is refused. Pilots leave no trace."""

import shutil
import signal
import sqlite3
import subprocess
from contextlib import closing

import httpx
import pytest
from served_study import Server, Visitor, answer_to, edit_study, make_study

from chromind.errors import ChromindError
from chromind.study import export_study, restart_study, run_study
from chromind.study.recorded import read_recorded
from chromind.study.storage import database


@pytest.fixture
def study(tmp_path):
    return make_study(tmp_path / "study", "rating", pictures=4, practice=2, blocks=2, rest_s=0)


def trials_in(folder):
    return sum(len(visit.records) for visit in read_recorded(folder).visits)


def copied(folder):
    """A folder with a copy of the one file. Another program makes it, as a person would."""
    (place := folder.with_name("copy")).mkdir(exist_ok=True)
    subprocess.run(["cp", folder / "study.sqlite", place], check=True)
    return place


def rate(runner, count, **identity):
    key = runner.enroll({"consent": True} | identity)
    for _ in range(count):
        runner.answer(key, answer_to(runner.state(key)["step"], rating=2))
    return key


@pytest.mark.parametrize("stop", [signal.SIGHUP, signal.SIGKILL])
def test_a_copy_after_a_stop(study, cli, stop):
    with Server(study) as server, httpx.Client(base_url=server.url, timeout=60) as client:
        Visitor(client).play(lambda _: {"rating": 2})
        server.process.send_signal(stop)
        server.process.wait(30)
    if stop == signal.SIGKILL:
        refusal = cli("study", "export", copied(study))
        assert (refusal.status, "is incomplete" in refusal.err) == (2, True)
        with closing(sqlite3.connect(study / "study.sqlite")) as viewer:  # any program mends it
            viewer.execute("SELECT * FROM trials")
    assert trials_in(copied(study)) == trials_in(study) == 6


def test_while_serving_a_copy_is_refused_and_a_backup_is_whole(study, cli, monkeypatch, tmp_path):
    monkeypatch.setattr(database, "_COMMITS_IN_LOG", 3)
    with run_study(study) as runner:
        for people in range(1, 5):  # at each distance from a checkpoint
            key = rate(runner, 2)
            if people == 3:
                runner.withdraw(rate(runner, 1))
            with pytest.raises(ChromindError, match="is incomplete"):
                trials_in(copied(study))
            backup = tmp_path / str(people) / "study.sqlite"
            assert cli("study", "backup", study, backup).status == 0
            assert trials_in(backup.parent) == 2 * people
        assert "already exists" in cli("study", "backup", study, backup).err
    assert backup.stat().st_mode & 0o077 == 0
    shutil.copy(backup, study)
    with run_study(study) as runner:
        assert runner.state(key)["step"]["number"] == 3


def test_a_kill_in_the_middle_of_a_checkpoint_is_no_incomplete_copy(study, tmp_path):
    with run_study(study) as runner:
        rate(runner, 2)
        database._mark(runner._store._writer, database._NEEDS_LOG)
        subprocess.run(["cp", "-r", study, tmp_path / "killed"], check=True)
    assert [trials_in(tmp_path / "killed") for _ in range(2)] == [2, 2]


def test_a_pilot_leaves_no_trace(study, caplog):
    with run_study(study, pilot=True) as runner:
        rate(runner, 3)
        runner.withdraw(rate(runner, 1, prolific_id="tester"))
    with run_study(study, pilot=True) as runner:
        assert (runner.notes, trials_in(study)) == ([], 3)
        assert "data of a pilot" in caplog.text
    with run_study(edit_study(study, points=7), pilot=True) as runner:
        rate(runner, 2)
        export_study(study)
        edition = runner.describe()["edition"]
    with run_study(study) as runner:
        assert "pilot-2" in runner.notes[0]
        assert not (study / "export").exists()
        with pytest.raises(ChromindError, match="reload"):
            rate(runner, 0, edition=edition)
        rate(runner, 1, prolific_id="tester")
    done = export_study(study)
    assert (done.withdrawn, done.tables["trials"]["participant"].tolist()) == (0, ["p001"])
    assert [trials_in(study / "earlier" / name) for name in ("pilot-1", "pilot-2")] == [3, 2]


def test_real_data_are_set_aside_only_on_request(study, cli):
    assert "no data" in cli("study", "restart", study).err
    with run_study(study) as runner:
        rate(runner, 2)
        with pytest.raises(ChromindError, match="being served"):
            restart_study(study)
    assert "has real data" in cli("study", "serve", study, "--pilot", "--port", 0).err
    assert trials_in(restart_study(study)) == 2
    with run_study(edit_study(study, points=7)):
        assert trials_in(study) == 0


def test_edits_that_are_not_in_force_are_named(study):
    with run_study(study) as runner:
        edit_study(study, title='"New"', points=7)
        assert "scale are not in force" in runner.overview()["unapplied"]
        edit_study(study, title="Newer", points=5)
        assert "not valid TOML" in runner.overview()["unapplied"]
        assert runner.describe()["title"] == read_recorded(study).settings.title == "New"
        edit_study(study, title='"Newer"')
        assert runner.overview()["unapplied"] is None
