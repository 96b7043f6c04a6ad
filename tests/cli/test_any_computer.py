"""What differs on Windows, in a container or on a cluster, as far as Linux can stand in."""

import io
import os
import subprocess
import sys
from contextlib import redirect_stdout
from pathlib import PureWindowsPath

import pytest

from chromind import ChromindError
from chromind.cli import COMMANDS, _typed, main
from chromind.cli.output import spell_out_unencodable, with_flags
from chromind.errors import import_extra
from chromind.io.files import check_writable, from_common_folder


@pytest.mark.parametrize("words", [*(f"{name} --help" for name in COMMANDS), "measure --list"])
def test_output_redirected_in_the_encoding_of_windows(words):
    with redirect_stdout(io.TextIOWrapper(io.BytesIO(), "cp1252")) as stream:
        assert main(words.split()) == 0
    assert len(stream.buffer.getvalue()) > 200


def test_a_negative_number_stays_one_in_that_encoding():
    with redirect_stdout(io.TextIOWrapper(io.BytesIO(), "cp1252", write_through=True)) as stream:
        spell_out_unencodable()
        print("β = −0.3, café 色", end="")
    assert stream.buffer.getvalue().decode("cp1252") == "beta = -0.3, café \\u8272"


def test_patterns_are_expanded_where_the_shell_does_not(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("b.jpg", "a.jpg", "c.png"):
        (tmp_path / name).touch()
    monkeypatch.setattr(sys, "argv", ["chromind", "*.jpg", "--sheet", "*", "y ~ a*b"])
    monkeypatch.setattr(sys, "platform", "linux")
    assert _typed() == sys.argv[1:]
    monkeypatch.setattr(sys, "platform", "win32")
    assert _typed() == ["a.jpg", "b.jpg", "--sheet", "*", "y ~ a*b"]
    assert with_flags("`where='task=my task'`") == '--where "task=my task"'


def test_files_on_two_drives_keep_their_whole_paths():
    files = [PureWindowsPath("C:/a/1.png"), PureWindowsPath("D:/a/1.png")]
    assert list(from_common_folder(files).values()) == files


def test_an_output_that_another_program_locks_is_refused_before_the_work(tmp_path, monkeypatch):
    def locked(*_):
        raise PermissionError(13, "Permission denied")

    (tmp_path / "open.csv").touch()
    with monkeypatch.context() as patch, pytest.raises(ChromindError, match="has it open"):
        patch.setattr(os, "open", locked)
        check_writable(tmp_path / "open.csv")


def test_an_extra_without_its_compiled_library(tmp_path, monkeypatch):
    (tmp_path / "no_lsl.py").write_text("raise RuntimeError('LSL binary library was not found')")
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(ChromindError, match="does not load: LSL binary library"):
        import_extra("no_lsl", "lsl")


def test_a_report_without_a_home(tmp_path):
    (tmp_path / "t.csv").write_text("s,a,y\n1,x,1\n1,z,3\n2,x,2\n2,z,5\n3,x,1\n3,z,2\n")
    kept = {k: v for k, v in os.environ.items() if not k.startswith(("MPL", "XDG"))}
    words = "anova t.csv --subject s --within a --value y --report a.html"
    done = subprocess.run(
        [sys.executable, "-m", "chromind", *words.split()],
        cwd=tmp_path,
        env=kept | {"HOME": tmp_path / "t.csv" / "home", "CHROMIND_CACHE": tmp_path / "cache"},
        capture_output=True,
    )
    assert done.returncode == 0 and b"Matplotlib created" not in done.stderr, done.stderr
    assert list((tmp_path / "cache" / "matplotlib").glob("fontlist*"))
