"""Every example in the manual, run from its page, in order, in an empty folder.

A block with a title, such as "Your own files", is not run. A block that follows the words
"Save this as `NAME`" is written to that file.
"""

import re
import shlex
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
BLOCK = re.compile(
    r"(?:[Ss]ave this\s+as\s+`([^`]+)`[^`]*?)?^```(\w+)([^\n]*)\n(.*?)^```", re.M | re.S
)


def steps(page):
    blocks = BLOCK.findall(page.read_text("utf-8"))
    return [
        (saved, kind, code)
        for saved, kind, title, code in blocks
        if saved or (kind in ("sh", "python") and not title)
    ]


# The examples of combining.md need participants, whom their own tests supply.
PAGES = [p for p in sorted(ROOT.glob("docs/**/*.md")) if steps(p) and p.name != "combining.md"]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_the_examples_run(page, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "agg")
    variables = {"__name__": "example"}
    for saved, kind, code in steps(page):
        if saved:
            Path(saved).parent.mkdir(parents=True, exist_ok=True)
            Path(saved).write_text(code, "utf-8")
        elif kind == "python":
            exec(compile(code, page.name, "exec"), variables)
        else:
            for line in code.replace("\\\n", " ").splitlines():
                run_line(line, cli, monkeypatch)


def run_line(line, cli, monkeypatch):
    match shlex.split(line, comments=True):
        case ["chromind", *words]:
            outcome = cli(*words)
            assert outcome.status == 0, f"{line}\n{outcome.err}"
        case ["cd", folder]:
            monkeypatch.chdir(folder)
        case _:
            subprocess.run(line, shell=True, check=True)
