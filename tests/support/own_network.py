"""Running a test where the only network is its own loopback.

liblsl broadcasts and listens on every interface, whatever its settings say. So each test that
starts it is decorated with `@in_own_network`.
"""

import functools
import inspect
import os
import subprocess
import sys
from pathlib import Path

import pytest

_OUTER = "CHROMIND_OUTER_NETWORK"
_NAMESPACE = Path("/proc/self/ns/net")


def is_isolated():
    return _OUTER in os.environ and os.environ[_OUTER] != str(_NAMESPACE.readlink())


def run_isolated(*command, timeout_s=300):
    """Run a command in a new network namespace, and return it finished, with its output."""
    unshare = ["unshare", "-n" if os.geteuid() == 0 else "-rn"]
    loopback = ["sh", "-c", 'PATH="$PATH:/usr/sbin:/sbin" ip link set lo up && exec "$@"', "sh"]
    environment = {k: v for k, v in os.environ.items() if not k.startswith("PYTEST_")}
    return subprocess.run(
        [*unshare, *loopback, *command],
        env=environment | {_OUTER: str(_NAMESPACE.readlink())},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=timeout_s,
    )


@functools.cache
def _obstacle():
    if sys.platform != "linux":
        return "they need Linux"
    try:
        attempt = run_isolated("true")
    except OSError as error:
        return str(error)
    return (attempt.stdout.strip() or "unshare failed") if attempt.returncode else None


def in_own_network(test):
    """Rerun a test, with its fixtures, in a pytest of its own inside a new namespace.

    Put it above any `parametrize`. Servers and browsers that the test starts are inside too.
    """
    if is_isolated():
        return test

    @functools.wraps(test)
    def rerun(request, **_):
        if _obstacle():
            pytest.skip(f"cannot make a network namespace with unshare and ip: {_obstacle()}")
        node = f"{request.path}::{request.node.nodeid.split('::', 1)[1]}"
        temporary = request.getfixturevalue("tmp_path") / "inner"
        options = ["-q", "-p", "no:cacheprovider", f"--basetemp={temporary}"]
        inner = run_isolated(sys.executable, "-m", "pytest", *options, node)
        if inner.returncode:
            pytest.fail(inner.stdout, pytrace=False)
        if "1 passed" not in inner.stdout:
            pytest.skip(inner.stdout)

    # The outer test takes the parameters, for the sake of its name, but none of the fixtures.
    names = ["request"]
    for mark in getattr(test, "pytestmark", []):
        if mark.name == "parametrize":
            given = mark.args[0]
            names += given.replace(",", " ").split() if isinstance(given, str) else given
    keyword = inspect.Parameter.KEYWORD_ONLY
    rerun.__signature__ = inspect.Signature([inspect.Parameter(name, keyword) for name in names])
    return rerun
