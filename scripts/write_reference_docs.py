"""Write docs/features.md from the features' declarations, and docs/api.md from docstrings."""

import importlib
import inspect
import re
from pathlib import Path

from chromind import list_features

FEATURES = """\
# Features

Every column that `chromind measure` can give without a model, as `chromind measure --list` prints
them. For the methods see [Measuring pictures](pictures.md) and [the Toolbox's values](toolbox.md).
The family `palette` is described in [Palettes](palettes.md), and `deep` in
[Predicting ratings](predict.md). `scripts/write_reference_docs.py` writes this page.
"""

API = """\
# Python reference

Every public name, from its docstring. `scripts/write_reference_docs.py` writes this page. A table
can be given as a path or a pandas frame, `rng` as a seed or a NumPy generator. Input that cannot be
used raises `chromind.ChromindError`.
"""
PACKAGES = "features predict palette naming evolve gaze study erp stats papers report tables color"


def feature_docs() -> str:
    lines = [FEATURES]
    for family, rows in list_features().groupby("family", sort=False):
        lines += [f"## {family}\n", "| Name | Meaning | Range | Source |", "|---|---|---|---|"]
        for row in rows.itertuples():
            meaning = row.meaning.replace("*", r"\*")
            lines.append(f"| `{row.name}` | {meaning} | {row.range} | {row.source} |")
        lines.append("")
    return "\n".join(lines)


def api_docs() -> str:
    lines, seen = [API], []
    for name in ["chromind", *(f"chromind.{part}" for part in PACKAGES.split())]:
        package = importlib.import_module(name)
        lines += [f"## {name}\n", f"{package.__doc__}\n"]
        for public in package.__all__:
            value = getattr(package, public)
            if getattr(value, "__module__", "").startswith("chromind") and value not in seen:
                seen.append(value)
                lines += entry(public, value)
    return "\n".join(lines)


def entry(name: str, value: object) -> list[str]:
    lines = [f"### {name}\n", f"`{name}{signature(value)}`\n", markdown(value.__doc__, name)]
    members = vars(value).items() if inspect.isclass(value) else ()
    described = [
        f"- `.{key}{signature(getattr(value, key))}`: {member.__doc__.splitlines()[0]}"
        for key, member in members
        if key[0] != "_" and hasattr(member, "__get__") and member.__doc__
    ]
    return [*lines, "Members:\n", *described, ""] if described else lines


def signature(value: object) -> str:
    """Names and defaults. Annotations are left to the editor, where they can be followed."""
    try:
        parameters = inspect.signature(value).parameters.values()
    except (TypeError, ValueError):
        return ""
    bare = [p.replace(annotation=p.empty) for p in parameters if p.name != "self"]
    return re.sub(r"=<[^>]*>", "=...", str(inspect.Signature(bare)))


def markdown(docstring: str | None, name: str) -> str:
    """A numpydoc docstring with its sections as lists."""
    if not docstring or docstring.startswith(f"{name}("):  # a dataclass's automatic one
        return ""
    text = re.sub(r"(?m)^(\w[\w ]*)\n-{3,}\n", r"\1:\n\n", inspect.cleandoc(docstring))
    text = re.sub(r"(?m)^(\*{0,2}\w+(?:, \w+)*)\n    ", r"- `\1`: ", text)
    return text + "\n"


PAGES = {"features.md": feature_docs, "api.md": api_docs}

if __name__ == "__main__":
    for page, write in PAGES.items():
        (Path(__file__).parents[1] / "docs" / page).write_text(write(), "utf-8")
