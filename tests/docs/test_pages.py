import importlib
import re
import runpy
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PAGES = sorted(ROOT.glob("docs/**/*.md"))
PARTS = "features predict palette naming evolve gaze study erp stats papers report tables color"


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
    for name in ["chromind", *(f"chromind.{part}" for part in PARTS.split())]:
        package = importlib.import_module(name)
        for public in package.__all__:
            value = getattr(package, public)
            is_ours = getattr(value, "__module__", "").startswith("chromind") and callable(value)
            missing += [f"{name}.{public}"] * (is_ours and value not in values)
    assert missing == []
