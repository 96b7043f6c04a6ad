import importlib
import re
import runpy
from pathlib import Path

import pytest
from public_names import PACKAGES, public_names

ROOT = Path(__file__).parents[2]
PAGES = sorted(ROOT.glob("docs/**/*.md"))


def test_the_list_of_features_is_up_to_date():
    written = runpy.run_path(ROOT / "scripts" / "write_feature_list.py")["feature_docs"]()
    assert (ROOT / "docs" / "features.md").read_text("utf-8") == written, "run that script"


@pytest.mark.parametrize("path", [*ROOT.glob("*.md"), *PAGES], ids=lambda p: p.name)
def test_links_lead_somewhere(path):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", path.read_text("utf-8"))
    assert [target for target in targets if not (path.parent / target).exists()] == []


def test_the_reference_has_every_public_name():
    text = "".join(page.read_text("utf-8") for page in PAGES)
    described = [name.rsplit(".", 1) for name in re.findall(r"(?m)^::: (\S+)", text)]
    values = [getattr(importlib.import_module(package), name) for package, name in described]
    missing = []
    for package in PACKAGES:
        for name, value in public_names(package).items():
            is_ours = getattr(value, "__module__", "").startswith("chromind") and callable(value)
            missing += [f"{package}.{name}"] * (is_ours and value not in values)
    assert missing == []
