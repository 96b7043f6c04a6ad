import re
import runpy
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


def test_the_page_of_features_is_what_the_declarations_give():
    script = runpy.run_path(ROOT / "scripts" / "write_feature_docs.py")
    assert (ROOT / "docs" / "features.md").read_text("utf-8") == script["feature_docs"]()


@pytest.mark.parametrize(
    "path", [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))], ids=lambda p: p.name
)
def test_links_lead_somewhere(path):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", path.read_text("utf-8"))
    assert [target for target in targets if not (path.parent / target).exists()] == []
