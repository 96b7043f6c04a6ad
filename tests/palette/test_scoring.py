import numpy as np
import pandas as pd
import pytest

from chromind import Palette
from chromind.palette import palette_table, score_colors

COLORS = ["red", "#0000ff"]


@pytest.mark.parametrize(
    "colors",
    [
        COLORS,
        np.array(COLORS),
        "red, blue",
        Palette(COLORS),
        [(255, 0, 0), (0, 0, 255)],
        np.eye(3)[::2],
        pd.Series(COLORS, name="paint"),
        {"Colour": COLORS},
        [{"hex": color} for color in COLORS],
    ],
)
def test_colours_score_alike_in_any_form(colors):
    expected = [Palette(color).scores("angry")[0].score for color in COLORS]
    assert score_colors(colors, "angry")["angry"].tolist() == pytest.approx(expected, abs=1e-3)


def test_a_palette_table_takes_lists():
    assert palette_table(COLORS)["hex"].tolist() == ["#ff0000", "#0000ff"]
    assert palette_table([COLORS, ["gold"]])["palette"].tolist() == [1, 1, 2]


def test_the_command_reads_the_chosen_sheet_and_rows(cli, tmp_path):
    with pd.ExcelWriter(tmp_path / "paints.xlsx") as book:
        for sheet, last in ("old", "#111111"), ("new", "#222222"):
            rows = {"hex": ["#ff0000", "none", last], "use": ["door", "wall", "wall"]}
            pd.DataFrame(rows).to_excel(book, sheet_name=sheet, index=False)
    command = "palette", "score", tmp_path / "paints.xlsx", "--json"
    assert "--sheet" in cli(*command).err
    chosen = cli(*command, "--sheet", "new", "--where", "use=wall", "--missing", "hex=none")
    assert [row["hex"] for row in chosen.json["scores"]] == [None, "#222222"]


def test_a_colour_named_average_is_scored(tmp_path):
    (tmp_path / "t.csv").write_text("name,hex,share\nA,red,5\nB,tan,5\nAverage,gray,5\n")
    assert score_colors(tmp_path / "t.csv", keep=True)["name"].tolist() == ["A", "B", "Average"]
