import numpy as np
import openpyxl
import pandas as pd
import pyreadstat
import pytest

from chromind import ChromindError, read_table, write_table
from chromind.tables import numbers_in

ROWS = [["person", "rating"], ["p1", 3], ["p2", 5]]


def workbook(path, hidden=(), **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        sheet.sheet_state = "hidden" if name in hidden else "visible"
        for row in rows:
            sheet.append(row)
    book.save(path / "t.xlsx")
    return path / "t.xlsx"


def from_text(path, text, **options):
    (path / "t.csv").write_text(text, encoding="utf-8")
    return read_table(path / "t.csv", **options)


def test_a_hidden_sheet_is_never_read(tmp_path):
    path = workbook(tmp_path, ["old"], data=ROWS, old=[*ROWS, ["p3", 1]])
    assert len(read_table(path)) == len(read_table(path, sheet="*")) == 2
    with pytest.raises(ChromindError, match="no visible sheet 'old'"):
        read_table(path, sheet="old")


def test_several_sheets_are_chosen_or_stacked(tmp_path):
    path = workbook(tmp_path, one=ROWS, two=[["Rating", "Person"], [7, "p3"]])
    with pytest.raises(ChromindError, match=r"'one', 'two'.*sheet='\*'"):
        read_table(path)
    assert read_table(path, sheet="Two")["Rating"].tolist() == [7]
    stacked = read_table(path, sheet="*")
    assert stacked.to_numpy().tolist() == [["p1", 3, "one"], ["p2", 5, "one"], ["p3", 7, "two"]]


def test_apostrophes_are_kept(tmp_path):
    terms = ["'-ish", "'tis", "k'an", "'a'"]
    path = workbook(tmp_path, data=[["term"], *([term] for term in terms)])
    assert read_table(path)["term"].tolist() == terms
    table = from_text(tmp_path, "term,n\n'tis,1\nyax',2\n'a',3\n")
    assert table["term"].tolist() == ["'tis", "yax'", "'a'"]


@pytest.mark.parametrize("written", ["tsv", "xlsx", "parquet", "json"])
@pytest.mark.parametrize("named", ["csv", "xls", "json", "sav"])
def test_the_content_tells_the_format(tmp_path, written, named):
    table = pd.DataFrame(ROWS[1:], columns=ROWS[0])
    write_table(table, path := tmp_path / f"t.{written}")
    pd.testing.assert_frame_equal(read_table(path.rename(tmp_path / f"u.{named}")), table)


@pytest.mark.parametrize(
    ("text", "first"),
    [
        ('rt,keys\n1.134,"1,2"\n2.097,"1,2"\n', 1.134),
        ('rt,x\n"1,134",0.5\n', 1134),
        ("rt;x\n1,134;0,5\n", 1.134),
        ("rt;x\n1.134;0,5\n987;1\n", 1134),
        ("rt;x\n1.134;2\n2.5;1\n", 1.134),
        ("rt;keys\n1.134;1,2\n2.097;1,2\n", None),
        ("rt;version\n1,134;2.1\n", None),
        ('rt,keys\n"1,134","1,2"\n', None),
        ("rt;x\n1.134;1\n987;1\n", None),
        ('rt,x\n1.134,1\n"1,5",1\n', None),
    ],
)
def test_no_column_decides_another_against_the_separator(tmp_path, text, first):
    if first is None:
        with pytest.raises(ChromindError, match="'rt'"):
            numbers_in(from_text(tmp_path, text), "rt")
    else:
        assert from_text(tmp_path, text)["rt"][0] == first


def test_a_list_among_decimal_points_stays_text(tmp_path):
    assert from_text(tmp_path, 'rt,keys\n1.134,"1,2"\n')["keys"][0] == "1,2"


PICTURES = "file,x,y\na1.jpg,1,10\na2.jpg,2,30\na3.jpg,6,35\n"
LONG = "person,hue,rating\np1,red,1\np1,blue,4\np2,red,2\np2,blue,7\n"


@pytest.mark.parametrize(
    ("body", "foot"),
    [
        (PICTURES, "Mean,3,25\nSD,2.65,13.2\n"),
        (PICTURES, ",,\nM,3,25\nSD,2.646,13.229\nN,3,3\nMax,6,35\n"),
        (PICTURES, "Average:,3.0,\n"),
        (LONG, "Mean,red,1.5\nMean,blue,5.5\n"),
        ("id,x\n1,2\n2,3\n3,5\n", "Mean,3.33\n"),
        ("name,x\nred,2\nblue,3\n", "Total,5\n"),
    ],
)
def test_summaries_are_left_out(tmp_path, body, foot):
    pd.testing.assert_frame_equal(from_text(tmp_path, body + foot), from_text(tmp_path, body))


@pytest.mark.parametrize(
    "text",
    [
        "name,hex,share\nBright,#ffd700,25\nDark,#101030,25\nAverage,#808080,25\n",
        "name,hex,share\nBright,#ffd700,20\nDark,#101030,30\nAverage,#808080,25\n",
        "word,valence\naverage,1\ncalm,7\nmean,2\nsad,3\ntotal,6\nwarm,7\n",
        "name,age\nAda,20\nBo,25\nMax,25\n",
        "person,size,rating\np1,S,1\np1,L,3\np1,M,2\n",
        "name,r,g,b\nblack,0,0,0\nwhite,254,254,254\ngrey,127,127,127\n",
    ],
)
def test_data_are_kept_on_a_coincidence(tmp_path, text):
    assert len(from_text(tmp_path, text)) == text.count("\n") - 1


@pytest.mark.parametrize(
    ("text", "where", "rows"),
    [
        ("word,rating\nkind,1\ncalm,3\nmean,2\n", "word!=mean", 2),
        (PICTURES + "Mean,4.4,19\nSD,1,1.1\n", "file!=Mean,SD", 3),
        (PICTURES + "a4.jpg,2,2\nKeskiarvo,2.75,19.25\n", "file!=Keskiarvo", 4),
        (PICTURES + "a4.jpg,2,2\n,2.75,19.25\n", "file!=", 4),
    ],
)
def test_a_doubtful_row_is_refused_with_the_remedy(tmp_path, text, where, rows):
    with pytest.raises(ChromindError, match=f"where='{where}'"):
        from_text(tmp_path, text)
    assert len(from_text(tmp_path, text, where=where)) == rows


def test_spss_labels_and_missing_values(tmp_path):
    columns = {"hue": [1, 2, 1, 2], "rating": [1, 8, 7, 4], "mood": [1, 2, 3, 9], "n": [1, 2, 2, 1]}
    pyreadstat.write_sav(
        pd.DataFrame(columns),
        tmp_path / "t.sav",
        variable_value_labels={
            "hue": {1: "red", 2: "blue"},
            "rating": {1: "not at all", 7: "very"},
            "mood": {9: "Don't know"},
            "n": {1: "low", 2: "high"},
        },
        missing_ranges={"rating": [8]},
        variable_measure={"hue": "nominal", "n": "ordinal"},
    )
    table = read_table(tmp_path / "t.sav")
    assert table["hue"].tolist() == ["red", "blue", "red", "blue"]
    assert table["n"].tolist() == numbers_in(table, "n").tolist() == [1, 2, 2, 1]
    assert numbers_in(table, "hue").tolist() == [1, 2, 1, 2]
    np.testing.assert_equal(numbers_in(table, "rating"), [1, np.nan, 7, 4])
    with pytest.raises(ChromindError, match="missing=9"):
        numbers_in(table, "mood")
    assert len(read_table(tmp_path / "t.sav", where="hue=red")) == 2


@pytest.mark.parametrize("room", [0, 3000, 40_000])
@pytest.mark.parametrize("suffix", ["csv", "tsv", "xlsx", "parquet", "json"])
def test_a_full_disk_is_named_and_loses_nothing(tmp_path, room_for, suffix, room):
    table = pd.DataFrame({"x": np.random.default_rng(0).random(8000)})
    (path := tmp_path / f"t.{suffix}").write_text("earlier")
    with pytest.raises(ChromindError, match=f"t.{suffix} could not be written"), room_for(room):
        write_table(table, path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["earlier"]
