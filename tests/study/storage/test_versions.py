import json
import sqlite3
from contextlib import closing

import pytest

from chromind.errors import ChromindError
from chromind.io.versioned import Format
from chromind.study import analyze_study, export_study, init_study, open_study, run_study
from chromind.study import settings as study_settings
from chromind.study.storage import store


@pytest.fixture
def folder(tmp_path):
    with run_study(init_study(tmp_path)) as runner:
        runner.enroll({"consent": True}, "k" * 32)
    return tmp_path


def database(folder):
    return closing(sqlite3.connect(folder / "study.sqlite"))


def test_a_database_is_migrated_whole_or_not_at_all(folder, monkeypatch):
    def add_column(connection):
        connection.execute("ALTER TABLE participants ADD pilot DEFAULT 0")
        return connection

    def fail(connection):
        add_column(connection).execute("SELECT * FROM absent")

    monkeypatch.setattr(store, "STORE_FORMAT", Format("study database", 3, migrations={2: fail}))
    with pytest.raises(ChromindError, match="no such table"):
        store.Store(folder)
    monkeypatch.setattr(store, "STORE_FORMAT", Format("database", 3, migrations={2: add_column}))
    store.Store(folder).close()
    with database(folder) as connection:
        assert connection.execute("SELECT id, pilot FROM participants").fetchall() == [(1, 0)]
        assert connection.execute("PRAGMA user_version").fetchone() == (3,)


def test_a_migration_of_the_study_file_is_no_change_of_design(folder, monkeypatch):
    def reword(content):
        return content | {"instruction": "Choose."}

    later = Format("study file", 2, migrations={1: reword})
    monkeypatch.setattr(study_settings, "STUDY_FORMAT", later)
    with run_study(folder) as runner:
        assert runner.state("k" * 32)["step"]["instruction"] == "Choose."


def test_files_of_a_later_release_are_refused(folder):
    def refused(noun, read):
        with pytest.raises(ChromindError, match=f"study {noun} has format version 99.*Upgrade"):
            read(folder)

    for name in ("export/export.json", "simulated/simulation.json"):
        (folder / name).parent.mkdir()
        (folder / name).write_text(json.dumps({"format": 99}))
    refused("export", export_study)
    refused("simulation", analyze_study)
    with database(folder) as connection:
        connection.execute("PRAGMA user_version = 99")
    refused("database", export_study)
    (folder / "study.toml").write_text('Format = "99"\nnew_key = 1')
    refused("file", open_study)
