import dataclasses
import io
import json
import struct
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import GimpPaletteFile, Image

from chromind import ChromindError, Palette
from chromind.palette import split_colors

colors = st.lists(st.tuples(*[st.integers(0, 255)] * 3), min_size=1, max_size=8)
SAMPLE = Palette(["red", "#fe0000", "navy"], [2, 1, 1])


def test_every_notation_gives_the_same_immutable_palette():
    forms = ["#FF0000", "f00", "Red", "rgb(255 0 0)", (255, 0, 0), (1.0, 0.0, 0.0)]
    assert len({Palette([form]) for form in forms}) == 1
    with pytest.raises(dataclasses.FrozenInstanceError):
        SAMPLE.hex = ()
    SAMPLE.srgb[:] = 0
    assert SAMPLE.srgb[0, 0] == 1


@pytest.mark.parametrize(
    "text", ["ff0000-add8e6", "#f00, #ADD8E6", "red lightblue", "rgb(255, 0, 0); light blue"]
)
def test_pasted_lists(text):
    assert split_colors(text) == ("#ff0000", "#add8e6")


@pytest.mark.parametrize("shares", [[1], [1, 0], [1, -1], [1, np.nan]])
def test_bad_shares(shares):
    with pytest.raises(ChromindError, match=r"[Ss]hares"):
        Palette(["red", "blue"], shares)


def test_everyday_names():
    names = ["red", "orange", "yellow", "green", "blue", "purple", "pink", "black", "white", "grey"]
    assert Palette(names).names == tuple(names)


@given(colors)
def test_any_reading_is_in_range_and_leads_with_rated_words(given_colors):
    reading = json.loads(json.dumps(Palette(given_colors).to_dict(), allow_nan=False))
    assert -1 <= reading["sentiment"] <= 1 and 0 <= reading["consistency"] <= 1
    assert all(0 <= each["score"] <= 1 for each in reading["emotions"])
    assert [each["basis"] for each in reading["emotions"][:10]] == ["rated"] * 9 + ["estimated"]


def test_a_score_is_the_share_weighted_mean():
    gold, navy = (Palette(color).scores("happy")[0].score for color in ("gold", "navy"))
    both = Palette(["gold", "navy"], [3, 1]).scores("happy")[0].score
    assert both == pytest.approx(0.75 * gold + 0.25 * navy, abs=1e-4)


def test_sentiment_and_consistency():
    bright, dark = Palette(["gold", "yellow"]), Palette(["black", "#333"])
    assert bright.sentiment > 0.15 > -0.3 > dark.sentiment
    assert min(bright.consistency, dark.consistency) > 0.9
    assert Palette(["yellow", "black"]).consistency < 0.6
    assert Palette(["yellow", "black"], [99, 1]).consistency > 0.95


def test_text_exports_have_a_unique_name_for_each_colour():
    lines = "  --color-red: #ff0000;\n  --color-red-2: #fe0000;\n  --color-navy: #000080;\n"
    assert SAMPLE.export("css").decode() == f":root {{\n{lines}}}\n"
    beside_tailwinds_own = lines.replace("--color-", "--color-palette-")
    assert SAMPLE.export("tailwind").decode() == f"@theme {{\n{beside_tailwinds_own}}}\n"
    config = json.loads(SAMPLE.export("tailwind3").decode().partition("=")[2].strip(";\n"))
    assert config["theme"]["extend"]["colors"]["palette"]["navy"] == "#000080"
    assert json.loads(SAMPLE.export("tokens"))["color"]["red"] == {
        "$type": "color",
        "$value": {"colorSpace": "srgb", "components": [1, 0, 0], "hex": "#ff0000"},
    }


def test_pillow_reads_the_gimp_palette():
    read = GimpPaletteFile.GimpPaletteFile(io.BytesIO(SAMPLE.export("gimp")))
    assert bytes(read.palette[:9]).hex() == "ff0000fe0000000080"


def test_the_swatch_exchange_layout():
    assert Palette("red").export("ase") == (
        b"ASEF\0\1\0\0\0\0\0\1" + b"\0\1\0\0\0\x1c" + b"\0\4\0r\0e\0d\0\0"
        b"RGB " + struct.pack(">3f", 1, 0, 0) + b"\0\2"
    )


def test_pictures_of_a_palette(tmp_path):
    SAMPLE.save(tmp_path / "p.PNG")
    assert Image.open(tmp_path / "p.PNG").getpixel((750, 120)) == (0, 0, 128)
    odd = Palette(["red"], roles=["<&>"])
    assert "<&>" in [each.text for each in ElementTree.fromstring(odd._repr_svg_())]
    with pytest.raises(ChromindError, match="must end in"):
        SAMPLE.save(tmp_path / "p.docx")


def test_the_terminal_gets_colour_only_if_it_can_show_it(capsys, monkeypatch):
    for name in ("FORCE_COLOR", "NO_COLOR"):
        monkeypatch.delenv(name, raising=False)
    SAMPLE.show()
    assert "\x1b" not in capsys.readouterr().out
    for name, value in {"FORCE_COLOR": "1", "COLORTERM": "truecolor", "TERM": "xterm"}.items():
        monkeypatch.setenv(name, value)
    SAMPLE.show()
    assert "\x1b[48;2;0;0;128m" in capsys.readouterr().out
