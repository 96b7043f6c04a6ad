import random
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from simulated_trackers import wait_until

from chromind.study import init_study, load_study
from chromind.study.errors import NotOverwritten, StoreError, Withdrawn
from chromind.study.running.collection import open_store
from chromind.study.storage import database
from chromind.study.storage.store import Store


@pytest.fixture
def store(tmp_path):
    with Store(tmp_path) as store:
        yield store


def enroll(store, name, padding=0):
    store.add_participant(name, name, 1, 0, {"browser": name + "x" * padding}, [])
    return store.by_key(name)


def on_disk(store):
    return b"".join(path.read_bytes() for path in store.path.parent.glob("study.sqlite*"))


def written_together(store, people):
    """Each person's next trial, all waiting for the disk at once. Gives what each raised."""
    with ThreadPoolExecutor(len(people)) as pool:
        with store.transaction():
            writes = [pool.submit(store.add_trial, who, {"id": who.id}, [1], 0.5) for who in people]
            wait_until(lambda: len(store._unwritten) == len(people), 60)
        return [write.exception() and type(write.exception()) for write in writes]


def test_waiting_trials_share_one_sync(store):
    assert store._writer.execute("PRAGMA synchronous").fetchone() == (2,)  # at every commit
    people, statements = [enroll(store, name) for name in "abcde"], []
    store._writer.set_trace_callback(statements.append)
    assert written_together(store, people) == [None] * 5
    assert statements.count("COMMIT") == 2  # the one that held them up, and theirs
    assert [store.records(who) for who in people] == [[{"id": who.id}] for who in people]


def test_a_bad_write_fails_alone(store):
    _, gone, behind, _ = people = [enroll(store, name) for name in "abcd"]
    store.withdraw(gone)
    store.add_trial(behind, {"id": 0}, None, 0.5)
    assert written_together(store, people) == [None, Withdrawn, StoreError, None]
    assert [store.records(who) for who in people] == [[{"id": 1}], [], [{"id": 0}], [{"id": 4}]]
    assert [store.upcoming(who) for who in store.participants()] == [[1], [], [1]]


def test_nobody_is_acknowledged_when_the_commit_fails(store):
    people = [enroll(store, name) for name in "abc"]
    store._writer.executescript(  # a fault that shows only at the commit, as a full disk does
        "CREATE TABLE orphans (id REFERENCES participants DEFERRABLE INITIALLY DEFERRED);"
        "CREATE TRIGGER fail AFTER INSERT ON trials BEGIN INSERT INTO orphans VALUES (0); END"
    )
    assert written_together(store, people) == [StoreError] * 3
    assert [(who.trials, store.records(who)) for who in store.participants()] == [(0, [])] * 3


def test_no_copy_stays_behind_where_rows_moved_between_pages(store):
    rng, names = random.Random(0), [f"someone{number:03}" for number in range(120)]
    store._writer.execute("PRAGMA synchronous = OFF")
    for name in names:
        enroll(store, name, rng.randrange(600))
    for name in rng.choices(names, k=3000):
        record = {"who": name, "padding": "y" * rng.randrange(1500)}
        store.add_trial(store.by_key(name), record, [name] * rng.randrange(40), 0.5)
    for name in names[::2]:  # as if the server was killed before it could overwrite any
        with store.transaction():
            store._run("DELETE FROM participants WHERE prolific_id = ?", name)
    store.finish_withdrawals()
    everything = on_disk(store)
    assert [name for name in names if name.encode() in everything] == names[1::2]


def test_withdrawal_waits_for_an_export_while_trials_go_on(store):
    leaving, staying = enroll(store, "leaving"), enroll(store, "staying")
    with ThreadPoolExecutor(1) as pool, Store(store.path.parent) as export:
        with export.transaction("DEFERRED"):
            assert export.count() == 2
            withdrawal = pool.submit(store.withdraw, leaving)
            wait_until(lambda: store.count() == 1, 60)
            store.add_trial(staying, {}, None, 1)
            assert export.count() == 2
            assert not withdrawal.done()
        withdrawal.result()
        assert b"leaving" not in on_disk(store)
        assert export.records(staying) == [{}]


def test_bytes_that_cannot_be_overwritten_are_named_and_go_at_the_next_start(tmp_path, monkeypatch):
    design = load_study(init_study(tmp_path))
    monkeypatch.setattr(database, "_READERS_AWAITED_S", 0)
    with Store(design.folder) as store, closing(sqlite3.connect(store.path)) as viewer:
        leaving = enroll(store, "leaving")
        viewer.executescript("BEGIN; SELECT * FROM participants")
        with pytest.raises(NotOverwritten, match="another program is reading"):
            store.withdraw(leaving)
        assert b"leaving" in on_disk(store)
        viewer.rollback()
        with open_store(design, False, []):
            assert b"leaving" not in on_disk(store)
