import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from PIL import Image
from skimage import data

from chromind import Palette


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    logo = Image.new("RGB", (40, 10), "white")
    logo.paste("navy", (0, 0, 10, 10))
    logo.save("logo.png")


@pytest.mark.parametrize("arguments", [["read", "logo.png"], ["design", "calm", "-n", "2"]])
def test_read_and_design_print_the_same_keys(cli, arguments):
    result = cli("palette", *arguments, "--json").json
    assert len(result["colors"]) == 2
    assert sum(each["share"] for each in result["colors"]) == pytest.approx(1)
    assert {"word", "score", "basis"} == result["emotions"][0].keys()
    assert -1 < result["sentiment"] < 1 and 0 < result["consistency"] < 1


def test_read_and_design_load_nothing_heavy():
    script = (
        "import sys, chromind.cli.palette; from chromind.cli import main;"
        "assert 'numpy' not in sys.modules, 'too late to limit its threads';"
        "assert not main(['palette', 'read', 'logo.png', 'red']);"
        "assert not main(['palette', 'design', 'calm', '--cvd-safe', '--export', 'p.css']);"
        "heavy = {'pandas', 'numba', 'scipy', 'sklearn', 'matplotlib', 'httpx', 'numpy.ma'};"
        "assert not heavy & sys.modules.keys(), heavy & sys.modules.keys()"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_colours_and_pictures_mix_and_a_bad_picture_is_skipped(cli):
    outcome = cli("palette", "read", "255,0,0", "logo.png", "absent.png", "-o", "out.csv")
    assert outcome.status == 1 and "absent.png" in outcome.err
    table = pd.read_csv("out.csv")
    assert table["hex"].tolist() == ["#ff0000", "#ffffff", "#000080"]
    assert table["share"].tolist() == pytest.approx([0.5, 0.375, 0.125])


def test_the_picked_design_is_the_one_exported(cli):
    brief = ["palette", "design", "Calm,", "safe", "--avoid", "sad", "--lock", "rgb(0, 0, 128)"]
    second = cli(*brief, "--json").json["alternatives"][0]["colors"]
    assert cli(*brief, "--pick", 2, "--export", "p.css", "--export", "p.ase").status == 0
    css = Path("p.css").read_text()
    assert "#000080" in css and all(f"--color-{c['role']}: {c['hex']};" in css for c in second)


def test_every_word_after_avoid_is_avoided(cli):
    words = cli("palette", "design", "calm", "--avoid", "sad", "cold,dull", "--json").json["words"]
    wanted = {each["word"]: each["wanted"] for each in words}
    assert wanted == {"calm": True, "sad": False, "cold": False, "dull": False}


def test_score_takes_a_table_as_people_save_it(cli):
    Path("t.csv").write_text("My colours\n\nid;HEX\n1;000080\n2;\n3;Gold\n4;#1e5000\n")
    outcome = cli("palette", "score", "t.csv", "--words", "happy,Calm", "-o", "out.csv")
    assert "happy rated, calm estimated" in outcome.err
    table = pd.read_csv("out.csv")
    assert [*table] == ["hex", "happy", "calm"]
    assert table["happy"].isna().tolist() == [False, True, False, False]
    expected = [Palette(color).scores("calm")[0].score for color in ("navy", "gold", "#1e5000")]
    assert table["calm"].dropna().tolist() == pytest.approx(expected, abs=2e-4)


def test_score_joins_the_pieces_of_a_long_table(cli):
    Path("t.csv").write_text("Title\nhex\n" + "#000080\n" * 110_000 + "gold\n")
    scores = cli("palette", "score", "t.csv", "--words", "happy", "--json").json["scores"]
    assert len(scores) == 110_001
    happy = pytest.approx(Palette("gold").scores("happy")[0].score, abs=2e-4)
    assert scores[-1] == {"hex": "gold", "happy": happy}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["read"], "at least one"),
        (["read", "blurple"], "'blurple' is not a colour"),
        (["read", "absent.png"], "absent.png: no such file"),
        (["read", "logo.png", "-n", "0"], "1 to 64"),
        (["read", "logo.png", "--export", "./logo.png"], "already an input"),
        (["read", "red", "--shares", "most"], "takes numbers"),
        (["read", "red", "--model", "logo.png"], "not a whole palette model"),
        (["read", "red", "--export", "p.json", "-o", "p.json"], "already an input or an output"),
        (["design"], "at least one word"),
        (["design", "calm", "--export", "p.txt"], "must end in"),
        (["design", "calmm"], "Did you mean calm"),
        (["score", "t.csv"], "t.csv: In data row 2, '800' may have lost"),
        (["score", "t.csv", "-o", "t.csv"], "already an input"),
        (["train"], "either a folder"),
        (["train", "."], "folder for each word"),
    ],
)
def test_mistakes_are_named(cli, arguments, message):
    Path("t.csv").write_text("hex\nff0000\n800\n")
    outcome = cli("palette", *arguments)
    assert outcome.status == 2 and message in outcome.err


@pytest.mark.parametrize(
    ("arguments", "swatches", "text"),
    [
        (["read", "red"], 1, "None reaches 3:1"),
        (["design", "calm"], 15, "Get started"),
        (["check", "logo.png", "--words", "happy"], 2, "works against it"),
        (["vary", "logo.png"], 12, "Variations"),
    ],
)
def test_reports_fit_a_phone(cli, page, arguments, swatches, text):
    assert cli("palette", *arguments, "--report", "page.html").status == 0
    page.set_viewport_size({"width": 375, "height": 700})
    page.goto(Path("page.html").resolve().as_uri())
    assert page.locator(".swatch").count() == swatches and text in page.inner_text("main")
    assert page.evaluate("document.documentElement.scrollWidth") <= 375


def test_measure_adds_colours_and_scores(cli):
    Image.new("RGBA", (40, 40)).save("clear.png")
    cli("measure", "logo.png", "clear.png", "--features", "palette", "-o", "out.csv")
    table = pd.read_csv("out.csv", index_col="file")
    logo, palette = table.loc["logo.png"], Palette.from_picture("logo.png")
    assert (logo["palette_color_2"], logo["palette_share_2"]) == ("#000080", pytest.approx(0.25))
    assert pd.isna(logo["palette_color_3"]) and logo["palette_share_3"] == 0
    assert logo["palette_sad"] == pytest.approx(palette.scores("sad")[0].score, abs=2e-4)
    assert table.loc["clear.png"].filter(like="palette_").isna().all()


def test_measure_and_read_agree_on_a_large_jpeg(cli):
    Image.fromarray(data.coffee()).resize((1500, 1000)).save("photo.jpg")
    Path("photo.jfif").write_bytes(Path("photo.jpg").read_bytes())
    cli("measure", "photo.jpg", "photo.jfif", "--features", "palette", "-o", "out.csv")
    measured = pd.read_csv("out.csv").filter(like="palette_color_").to_numpy()
    assert [*map(tuple, measured)] == [Palette.from_picture("photo.jpg").hex] * 2
