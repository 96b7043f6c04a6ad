from typing import Literal

import pytest

from chromind import ChromindError
from chromind.io.files import atomic_path, write_text
from chromind.io.settings import Section, read_settings


def test_an_interrupted_write_leaves_the_old_file_and_nothing_else(tmp_path):
    path = tmp_path / "table.csv"
    path.write_text("old")
    with pytest.raises(KeyboardInterrupt), atomic_path(path) as scratch:
        scratch.write_text("ha")
        raise KeyboardInterrupt
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("table.csv", "old")]


class Timing(Section):
    cross_ms: int = 800
    mask: Literal["noise", "none"] = "noise"


class Study(Section):
    timing: Timing


def test_settings_in_any_case_and_encoding(tmp_path):
    (tmp_path / "s.toml").write_text("[Timing]\r\nCross-MS = 5\r\n", encoding="utf-8-sig")
    assert read_settings(tmp_path / "s.toml", Study).timing.cross_ms == 5


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "timing is missing"),
        ("[timing]\ncros_ms = 5", "timing: There is no setting 'cros_ms'. Choose from: cross_ms"),
        ("[timing]\nmask = 'dots'", "timing.mask should be 'noise' or 'none', not 'dots'"),
        ("[timing\n", "not valid TOML.*line 1"),
    ],
)
def test_a_mistake_is_named_with_its_key(tmp_path, text, message):
    (tmp_path / "s.toml").write_text(text)
    with pytest.raises(ChromindError, match=message):
        read_settings(tmp_path / "s.toml", Study)


def test_a_private_file_stays_private_when_it_is_replaced(tmp_path):
    path = tmp_path / "people.csv"
    path.touch(0o600)
    before = path.stat().st_mode
    write_text(path, "new")
    assert (path.read_text(), path.stat().st_mode) == ("new", before)


def test_only_a_full_disk_is_blamed_on_room(tmp_path):
    with pytest.raises(ChromindError, match=r"\. Choose another place"):
        write_text(tmp_path / ("n" * 300), "text")
