import os
import struct
import subprocess
import sys

import pytest

PROGRAM = """
from chromind.io.kernels import kernel

@kernel
def scaled(x):
    return x * 1234.5

print(scaled(2.0), "loaded" if scaled.stats.cache_hits else "compiled")
"""


@pytest.fixture
def run(tmp_path):
    """Run a kernel from an install and a home in which not even root can make a folder."""
    (tmp_path / "program.py").write_text(PROGRAM)
    (blocked := tmp_path / "__pycache__").touch()
    kept = {k: v for k, v in os.environ.items() if not k.startswith(("NUMBA", "XDG", "CHROMIND"))}

    def run(**variables):
        command = [sys.executable, tmp_path / "program.py"]
        return subprocess.check_output(command, env=kept | {"HOME": blocked} | variables).split()

    return run


def test_a_kernel_runs_with_nowhere_to_write(run):
    assert run() == [b"2469.0", b"compiled"]


def test_a_read_only_install_uses_chrominds_cache_and_mends_it(run, tmp_path):
    cache = tmp_path / "cache"
    assert run(CHROMIND_CACHE=cache) == [b"2469.0", b"compiled"]
    [code], [index] = cache.rglob("*.nbc"), cache.rglob("*.nbi")
    factor, other = struct.pack("d", 1234.5), struct.pack("d", 1.0)
    assert factor in code.read_bytes()
    code.write_bytes(code.read_bytes().replace(factor, other))
    assert run(CHROMIND_CACHE=cache) == [b"2469.0", b"compiled"]
    index.write_bytes(index.read_bytes()[:40])
    assert run(CHROMIND_CACHE=cache) == [b"2469.0", b"compiled"]
    assert run(CHROMIND_CACHE=cache) == [b"2469.0", b"loaded"]
