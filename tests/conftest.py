import json
import os
import random
import shutil
import signal
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import settings

from chromind.cli import main
from chromind.study.running import enrollment

settings.register_profile("quick", max_examples=30, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")

# Background jobs ignore Ctrl-C and `nohup` a hang-up, and so would the work that tests stop.
signal.signal(signal.SIGINT, signal.default_int_handler)
if hasattr(signal, "SIGHUP"):
    signal.signal(signal.SIGHUP, signal.SIG_DFL)


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup():
    """Participants who sign up in this process get the same seeds in every run of a test."""
    enrollment.secrets = SimpleNamespace(randbits=random.Random(0).getrandbits)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return _fail_if_skipped_in_ci((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return _fail_if_skipped_in_ci((yield))


def _fail_if_skipped_in_ci(report):
    if report.skipped and os.environ.get("CHROMIND_NO_SKIPS"):
        report.outcome, report.longrepr = "failed", f"Nothing may be skipped: {report.longrepr}"
    return report


@pytest.fixture(scope="session", autouse=True)
def cache(tmp_path_factory):
    """An empty cache, and no workspaces, in place of the user's."""
    with pytest.MonkeyPatch.context() as patch:
        folder = tmp_path_factory.mktemp("cache")
        patch.setenv("CHROMIND_CACHE", str(folder))
        patch.setenv("CHROMIND_WORKSPACES", str(tmp_path_factory.mktemp("workspaces")))
        yield folder


@pytest.fixture(scope="session")
def reference_data():
    """The folder of other people's data, which the project may not ship."""
    default = Path(__file__).parents[2] / "shared" / "data"
    folder = Path(os.environ.get("CHROMIND_REFERENCE_DATA", default))
    if not folder.is_dir():
        pytest.skip("no reference data: set CHROMIND_REFERENCE_DATA to its folder")
    return folder.resolve()


@dataclass
class Outcome:
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out)


@pytest.fixture
def cli(capsys):
    """Run `chromind ARGUMENTS` in this process."""

    def run(*arguments):
        capsys.readouterr()
        status = main([str(argument) for argument in arguments])
        out, err = capsys.readouterr()
        assert "fault in Chromind" not in err, err
        return Outcome(status, out, err)

    return run


@pytest.fixture(scope="module")
def browser():
    """Headless Chromium, through Playwright."""
    from playwright.sync_api import sync_playwright

    program = os.environ.get("CHROMIND_CHROMIUM") or shutil.which("chromium")
    if not program:
        pytest.skip("no chromium on PATH: install it, or set CHROMIND_CHROMIUM")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=["--disable-quic"])


@pytest.fixture
def page(browser):
    """A browser tab that fails the test if a script on it throws."""
    tab = browser.new_page(viewport={"width": 1280, "height": 800})
    errors = []
    tab.on("pageerror", lambda error: errors.append(str(error)))
    yield tab
    tab.close()
    assert not errors


@pytest.fixture
def room_for():
    """In `with room_for(n)`, a write past a file's first n bytes fails, as on a full disk."""
    import resource

    @contextmanager
    def limited(size):
        before = resource.getrlimit(resource.RLIMIT_FSIZE)
        resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
        try:
            yield
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, before)

    return limited
