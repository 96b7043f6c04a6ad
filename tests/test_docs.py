import re
import runpy
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


@pytest.mark.parametrize("page", ["features.md", "api.md"])
def test_generated_pages_are_up_to_date(page):
    write = runpy.run_path(ROOT / "scripts" / "write_reference_docs.py")["PAGES"][page]
    assert (ROOT / "docs" / page).read_text("utf-8") == write(), "run write_reference_docs.py"


@pytest.mark.parametrize(
    "path", [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))], ids=lambda p: p.name
)
def test_links_lead_somewhere(path):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", path.read_text("utf-8"))
    assert [target for target in targets if not (path.parent / target).exists()] == []
