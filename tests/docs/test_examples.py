"""Every example in the manual, run from its page, in order, in an empty folder.

A block with a title, such as "Your own files", is not run here. A block that follows the words
"Save this as `NAME`" is written to that file. A text block right after an example is its output,
or the start of it if it ends in "...".

With CHROMIND_REFRESH_DOCS=1, that output is written into the page, and a figure NAME.png that the
examples save replaces the page's images/PAGE-NAME.png.
"""

import os
import re
import shlex
from decimal import Decimal
from itertools import zip_longest
from pathlib import Path

import pytest
from PIL import Image

DOCS = Path(__file__).parents[2] / "docs"
BLOCK = re.compile(
    r"(?:[Ss]ave this\s+as\s+`(?P<saved>[^`]+)`[^`]*?)?"
    r"^```(?P<kind>\w+)(?P<title>[^\n]*)\n(?P<code>.*?)^```"
    r"(?:\n\n```text\n(?P<shown>.*?)^```)?",
    re.M | re.S,
)
NUMBER = r"-?(?:\d+(?:,\d{3})*(?:\.\d+)?|\.\d+)(?:e[-+]?\d+)?"
TOKEN = re.compile(rf"#[0-9a-f]{{6}}|{NUMBER}|\w+")
REFRESH = bool(os.environ.get("CHROMIND_REFRESH_DOCS"))


def is_run(block):
    return block["saved"] or (block["kind"] in ("sh", "python") and not block["title"])


def has_examples(page):
    return any(map(is_run, BLOCK.finditer(page.read_text("utf-8"))))


# The examples of combining.md need participants, whom their own tests supply.
PAGES = [p for p in sorted(DOCS.rglob("*.md")) if has_examples(p) and p.name != "combining.md"]


@pytest.fixture
def run(cli, capsys, tmp_path, monkeypatch):
    """Carry out a block, and give what it printed."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "agg")
    variables = {"__name__": "example"}

    def run_line(line):
        command, _, appended = line.partition(" >> ")
        program, *words = shlex.split(command, comments=True)
        assert program == "chromind", "Give a title to a block that needs another program."
        outcome = cli(*words)
        assert outcome.status == 0, f"{line}\n{outcome.err}"
        if appended:
            Path(appended).write_text(Path(appended).read_text("utf-8") + outcome.out, "utf-8")
        return outcome.out

    def run_block(block):
        if block["saved"]:
            Path(block["saved"]).parent.mkdir(parents=True, exist_ok=True)
            Path(block["saved"]).write_text(block["code"], "utf-8")
        elif block["kind"] == "python":
            exec(block["code"], variables)
        else:
            return "".join(map(run_line, block["code"].replace("\\\n", " ").splitlines()))
        return capsys.readouterr().out

    return run_block


@pytest.mark.parametrize("page", PAGES, ids=lambda p: p.relative_to(DOCS).as_posix())
def test_the_examples_run(page, run):
    if page.stem in ("erp", "recordings", "eeg"):
        pytest.importorskip("mne")

    def follow(block):
        printed = run(block) if is_run(block) else None
        if printed is None or block["shown"] is None:
            return block[0]
        lines, shown = [line.rstrip() for line in printed.splitlines()], block["shown"].splitlines()
        if shown[-1:] == ["..."]:
            lines = [*lines[: len(shown) - 1], "..."]
        assert REFRESH or not disagreements(lines, shown), f"The page is stale:\n{printed}"
        return block[0][: block.start("shown") - block.start()] + "\n".join([*lines, "```"])

    text = BLOCK.sub(follow, page.read_text("utf-8"))
    if REFRESH:
        page.write_text(text, "utf-8")
        for name in re.findall(rf"images/{page.stem}-([\w-]+\.png)", text):
            if Path(name).exists():
                shrink(name, DOCS / "images" / f"{page.stem}-{name}")


def tokens(lines):
    return TOKEN.findall("\n".join(lines).replace("−", "-"))


def disagreements(printed, shown):
    """Words must be the same. Processors may move a number by 2%, or its last decimal by one."""

    def agree(new, old):
        if not all(re.fullmatch(NUMBER, token) for token in (new, old)):
            return new == old
        new, old = (Decimal(token.replace(",", "")) for token in (new, old))
        last_decimal = Decimal(10) ** place if (place := old.as_tuple().exponent) < 0 else 0
        return abs(new - old) <= max(abs(old) / 50, last_decimal)

    pairs = zip_longest(tokens(printed), tokens(shown), fillvalue="")
    return [(new, old) for new, old in pairs if not agree(new, old)]


def test_a_stale_word_or_number_is_noticed():
    shown = ["#193661 was significant for 1,200 ratings, b = −0.486, p = .002"]
    assert not disagreements([shown[0].replace(".486", ".485").replace(".002", ".003")], shown)
    for old, new in [
        ("was", "was not"),
        ("1,200", "1,100"),
        ("−", ""),
        (".002", ".02"),
        ("61", "62"),
    ]:
        assert disagreements([shown[0].replace(old, new)], shown), new


def shrink(source, target):
    with Image.open(source) as figure:
        figure.thumbnail((900, 900), Image.Resampling.LANCZOS)
        figure.convert("RGB").quantize(256, Image.Quantize.MAXCOVERAGE).save(target, optimize=True)
