"""The time of `chromind demo` and `chromind reproduce`, with empty caches and with full ones."""

import os
import tempfile
from pathlib import Path

from timing import REFERENCE_DATA, command_cost, print_rows


def cold_then_warm(label, *arguments):
    with tempfile.TemporaryDirectory() as caches:
        for name in ("NUMBA_CACHE_DIR", "CHROMIND_CACHE", "MPLCONFIGDIR"):
            os.environ[name] = str(Path(caches, name))
        return label, *(command_cost(*arguments)[0] for _ in range(2))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        claims = "reproduce", "--report", Path(folder, "claims.html"), "--data", REFERENCE_DATA
        rows = [
            cold_then_warm("demo", "demo", "--out", folder),
            cold_then_warm("reproduce --report --data", *claims),
        ]
    print_rows(["Command", "First run (s)", "Later (s)"], rows)
