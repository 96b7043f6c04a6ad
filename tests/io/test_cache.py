import subprocess
import sys

import numpy as np
import pytest

from chromind.io.cache import cached, cached_file

VALUES = np.random.default_rng(0).random(500)


@pytest.fixture
def calls(tmp_path, monkeypatch):
    monkeypatch.setenv("CHROMIND_CACHE", str(tmp_path / "cache"))
    return []


def scaled(calls, factor):
    return cached("scaled-1", lambda: calls.append(factor) or VALUES * factor, factor)


def test_a_result_is_computed_once_for_each_input(calls):
    for factor in (2, 3, 2, 3):
        np.testing.assert_array_equal(scaled(calls, factor), VALUES * factor)
    assert calls == [2, 3]


def test_another_process_finds_it(calls):
    scaled(calls, 2)
    code = "from chromind.io.cache import cached; print(len(cached('scaled-1', list, 2)))"
    assert subprocess.check_output([sys.executable, "-c", code]).strip() == b"500"


@pytest.mark.parametrize("damage", [b"", b"\xff\xfe\x00junk", b"junk"])
def test_damaged_files_are_replaced(calls, tmp_path, damage):
    scaled(calls, 2)
    for path in filter(lambda path: path.is_file(), tmp_path.rglob("*")):
        path.write_bytes(damage)
    for _ in range(2):
        np.testing.assert_array_equal(scaled(calls, 2), VALUES * 2)
    assert calls == [2, 2]


def test_damage_that_still_loads_is_noticed(calls, tmp_path):
    import joblib

    scaled(calls, 2)
    (path,) = tmp_path.rglob("output.pkl")
    digest, content = joblib.load(path)
    joblib.dump((digest, content[:1000] + bytes(8) + content[1008:]), path)
    np.testing.assert_array_equal(scaled(calls, 2), VALUES * 2)
    assert calls == [2, 2]


def test_a_cache_that_cannot_be_made_only_costs_time(calls, tmp_path):
    (tmp_path / "cache").write_text("a file in the folder's place")
    np.testing.assert_array_equal(scaled(calls, 2), VALUES * 2)
    assert calls == [2]


def test_a_full_cache_only_costs_time(calls, tmp_path, room_for):
    with room_for(1000):
        np.testing.assert_array_equal(scaled(calls, 2), VALUES * 2)
    assert calls == [2]
    assert not list(tmp_path.rglob("output.pkl*"))


def test_an_error_is_raised_and_not_kept(calls):
    with pytest.raises(ZeroDivisionError):
        cached("scaled-1", lambda: 1 / 0, 2)
    np.testing.assert_array_equal(scaled(calls, 2), VALUES * 2)


def test_a_cached_file_is_written_once_and_again_if_damaged():
    written = []

    def write(path):
        written.append(path.write_text("whole"))

    path = cached_file("kind/one.txt", write)
    assert cached_file("kind/one.txt", write) == path and len(written) == 1
    path.write_text("whale")
    assert cached_file("kind/one.txt", write).read_text() == "whole"
