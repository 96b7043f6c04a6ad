"""The manual's titled examples, which need something that their page does not make."""

import re
import shlex
from pathlib import Path

DOCS = Path(__file__).parents[2] / "docs"


def titled(page):
    """The code of each block with a title, in the page's order."""
    text = (DOCS / page).read_text("utf-8")
    return re.findall(r"^```\w+ title=[^\n]*\n(.*?)^```", text, re.M | re.S)


def commands(code):
    """The arguments of each line's `chromind`."""
    return [shlex.split(line, comments=True)[1:] for line in code.splitlines()]
