"""Write docs/features.md from the features' declarations."""

from pathlib import Path

from chromind import list_features

FEATURES = """\
# Features

Every column that `chromind measure` can give without a model, as `chromind measure --list` prints
them. For the methods see [Measuring pictures](pictures.md) and [the Toolbox's values](toolbox.md).
The family `palette` is described in [Palettes](palettes.md), and `deep` in
[Predicting ratings](predict.md). `scripts/write_feature_list.py` writes this page.
"""


def feature_docs() -> str:
    lines = [FEATURES]
    for family, rows in list_features().groupby("family", sort=False):
        lines += [f"## {family}\n", "| Name | Meaning | Range | Source |", "|---|---|---|---|"]
        for row in rows.itertuples():
            meaning = row.meaning.replace("*", r"\*")
            lines.append(f"| `{row.name}` | {meaning} | {row.range} | {row.source} |")
        lines.append("")
    return "\n".join(lines)


if __name__ == "__main__":
    (Path(__file__).parents[1] / "docs" / "features.md").write_text(feature_docs(), "utf-8")
