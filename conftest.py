"""Examples in docstrings run as tests, each in a folder of its own."""

import pytest


@pytest.fixture(autouse=True)
def _doctest_folder(request, tmp_path_factory, monkeypatch):
    if isinstance(request.node, pytest.DoctestItem):
        if request.node.name.startswith("chromind.erp."):
            pytest.importorskip("mne")
        monkeypatch.chdir(tmp_path_factory.mktemp("example"))
        monkeypatch.setenv("CHROMIND_CACHE", str(tmp_path_factory.getbasetemp() / "example-cache"))
