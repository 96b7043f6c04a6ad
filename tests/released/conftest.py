import shutil
from pathlib import Path

import pytest
from small_runs import write_inputs


@pytest.fixture
def released(tmp_path, monkeypatch):
    """Work in a copy of what the release stored, beside the small inputs."""
    shutil.copytree(Path(__file__).with_name("stored"), tmp_path, dirs_exist_ok=True)
    write_inputs(tmp_path)
    monkeypatch.chdir(tmp_path)
    return tmp_path
