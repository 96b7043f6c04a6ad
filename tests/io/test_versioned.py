import pytest

from chromind import ChromindError
from chromind.io.versioned import Format

FIRST = Format("model", 1, "test model")
THIRD = Format(
    "model",
    3,
    "test model",
    migrations={
        1: lambda old: old | {"n": old["n"] + 1},
        2: lambda old: old | {"n": old["n"] * 10},
    },
)


def test_an_old_file_is_migrated_step_by_step(tmp_path):
    FIRST.write(tmp_path / "m.json", {"n": 1})
    assert THIRD.read(tmp_path / "m.json")["n"] == 20


def test_a_newer_or_foreign_file_is_refused(tmp_path):
    THIRD.write(path := tmp_path / "m.json", {"n": 1})
    with pytest.raises(ChromindError, match=r"version 3.*Upgrade"):
        FIRST.read(path)
    path.write_bytes(path.read_bytes()[:-5])
    with pytest.raises(ChromindError, match="not a whole model"):
        THIRD.read(path)
