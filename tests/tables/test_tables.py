import gzip

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from chromind import ChromindError, read_table, write_table
from chromind.tables import formats, numbers_in

CLEAN = "file,size,price\nDürer.jpg,3,1250.5\nMiró 2.jpg,4,-0.25\n"
EXPECTED = {"file": ["Dürer.jpg", "Miró 2.jpg"], "size": [3, 4], "price": [1250.5, -0.25]}
GERMAN = CLEAN.replace(",", ";").replace("1250.5", "1.250,5").replace("0.25", "0,25")


@pytest.fixture
def saved(tmp_path):
    def save(content, name="table.csv"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.replace(",", "\t").encode("utf-16"),
        CLEAN.replace("\n", "\r\n").encode("cp1252"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", " , "),
        CLEAN.replace("\n", ",,\n"),
        CLEAN.replace("\n", "\n,,\n\n"),
        CLEAN.replace("1250.5", '"1,250.5"').replace("-0", "−0"),
        CLEAN.replace("1250.5", '"1250,5"').replace("-0.25", '"-0,25"'),
        CLEAN.replace("\nMir", "\nfile,size,price\nMir"),
        "Prices\n\n" + CLEAN,
        "Prices,,\nExported,2 May 2026,\n,,\n" + CLEAN,
        CLEAN + "Total,7,1250.25\n",
        CLEAN.replace("ü", "u\u0308"),
        CLEAN.replace("1250.5", "\uff11250\uff0e5"),
        GERMAN,
        GERMAN.replace("1.250", "1\u202f250"),
        "sep=;\n" + GERMAN,
        "Prices, in euros\n" + GERMAN,
    ],
)
def test_files_as_people_save_them(saved, content):
    assert read_table(saved(content)).to_dict("list") == EXPECTED


@pytest.mark.parametrize(
    ("content", "columns"),
    [
        ("term\nred\ndark, red\nblue\ngreen\n", ["term"]),
        ("Size, cm;Mass, kg\n1,5;2,5\n3,5;4,5\n", ["Size, cm", "Mass, kg"]),
        ("who,keys\n" + "a,1;2;3;4\n" * 30, ["who", "keys"]),
        ("Study 1, May\nname;rgb\n" + "red;255,0,0\n" * 30, ["name", "rgb"]),
    ],
)
def test_a_mark_inside_cells_is_not_the_separator(saved, content, columns):
    assert list(read_table(saved(content))) == columns


def test_columns_named_by_number_as_pandas_writes_them(saved):
    assert read_table(saved("0,1\n5,6\n7,8\n")).to_dict("list") == {"0": [5, 7], "1": [6, 8]}


def test_long_and_short_files_are_read_alike(saved):
    body = ' a , "x, y",1\nb,,2.5\n,,\n'
    short, long = (read_table(saved("p,q,r\n" + body * times)) for times in (1, 200))
    pd.testing.assert_frame_equal(long.head(2), short)
    assert len(long) == 400


def test_short_rows_keep_their_place_and_columns_can_be_left_out(saved):
    path = saved('Title\na,b,c\n1\n2,"x\ny",3\n\n3,z\n4,w,5,,\n5,v,6\n')
    table = read_table(path, only=lambda name: name != "b")
    assert table.fillna(0).to_dict("list") == {"a": [1, 2, 3, 4, 5], "c": [0, 3, 0, 5, 6]}


def test_a_last_row_that_only_sounds_like_a_summary_is_kept(saved):
    assert len(read_table(saved("word,rating\nkind,1\ncalm,2\nmean,5\n"))) == 3


def test_compressed_text(saved):
    assert read_table(saved(gzip.compress(CLEAN.encode()), "t.csv.gz")).to_dict("list") == EXPECTED


def test_one_column_of_decimal_commas(saved):
    assert read_table(saved("x\n1,5\n2,25\n"))["x"].tolist() == [1.5, 2.25]


def test_a_workbook_with_a_cover_sheet_and_a_title(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Read me"])
    sheet = book.create_sheet()
    for row in [["Prices"], [], list(EXPECTED), *zip(*EXPECTED.values(), strict=True)]:
        sheet.append(row)
    book.save(tmp_path / "t.XLSX")
    assert read_table(tmp_path / "t.XLSX").to_dict("list") == EXPECTED


def test_identifiers_and_words_stay_text(saved):
    table = read_table(saved("id,term,hex,x\n007,NA,123456,NA\n7,red,100e10,2\n"), text=["HEX"])
    assert table.iloc[:, :3].to_numpy().tolist() == [
        ["007", "NA", "123456"],
        ["7", "red", "100e10"],
    ]
    np.testing.assert_equal(table["x"].to_numpy(), [np.nan, 2])


def test_required_columns_in_any_case(saved):
    assert list(read_table(saved("Time MS,X\n1,2\n"), require=["time_ms"])) == ["time_ms", "X"]


def test_a_comma_is_settled_by_the_other_numbers(saved):
    assert read_table(saved("a;b\n1,234;0,5\n"))["a"][0] == 1.234
    assert read_table(saved("a\tb\n1,234\t0.5\n"))["a"][0] == 1234


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "empty"),
        ("a,b\n", "no rows"),
        ("a.jpg,2.5\nb.jpg,4\n", "Add a row of column names"),
        ("7,3,5\n1,2,4\n", "Add a row of column names"),
        ("a,a\n1,2\n", "two columns are named 'a'"),
        ("a;b\n1,234;2\n", "'1,234' could be a fraction"),
        ("a,b\n1,2\n1,2\n3,4,5\n", "row 4 has 3 cells"),
        ('a,b\n1,"x\n2,y\n3,z\n', "quot"),
        (bytes(range(256)) * 4, "not a text file"),
    ],
)
def test_the_cause_of_a_refusal_is_named(saved, content, cause):
    with pytest.raises(ChromindError, match=f"table.csv: .*{cause}"):
        read_table(saved(content))


@pytest.mark.parametrize("suffix", ["xlsx", "parquet", "json"])
def test_a_damaged_file_is_named(saved, tmp_path, suffix):
    write_table(pd.DataFrame(EXPECTED), whole := tmp_path / f"whole.{suffix}")
    with pytest.raises(ChromindError, match=f"t.{suffix}: it cannot be read"):
        read_table(saved(whole.read_bytes()[:-30], f"t.{suffix}"))


def test_a_table_past_the_limit_is_refused(saved, monkeypatch):
    monkeypatch.setattr(formats, "MAX_BYTES", 200)
    with pytest.raises(ChromindError, match="is over"):
        read_table(saved(gzip.compress(b"a\n" * 1000), "t.csv.gz"))


def test_a_stray_word_among_numbers_is_named(saved):
    with pytest.raises(ChromindError, match="data row 3 has 'ten'"):
        numbers_in(read_table(saved("a;b\n1,5;1\nNA;1\nten;2\n")), "a")


@pytest.mark.parametrize("suffix", ["csv", "tsv", "xlsx", "parquet", "json"])
@given(
    st.lists(
        st.tuples(
            st.text("=+-@'\",;\t<é画a", max_size=8).map(lambda text: f"{text}.jpg".strip()),
            st.integers(-(10**9), 10**9).map(lambda value: value / 7 + 0.01),
        ),
        min_size=1,
        max_size=5,
    )
)
def test_what_is_written_is_read_back(tmp_path_factory, suffix, rows):
    path = tmp_path_factory.getbasetemp() / f"round-trip.{suffix}"
    table = pd.DataFrame(rows, columns=["file", "value"])
    write_table(table, path)
    pd.testing.assert_frame_equal(read_table(path), table, rtol=1e-14)


def test_names_never_become_formulas(tmp_path):
    table = pd.DataFrame({"file": ["=1+1", "@a", "-b", "{=A1}"], "=x": [-1.5, 2, 3, 4]})
    write_table(table, tmp_path / "t.csv")
    write_table(table, tmp_path / "t.xlsx")
    lines = (tmp_path / "t.csv").read_text().splitlines()
    assert lines[:4] == ["file,'=x", "'=1+1,-1.5", "'@a,2.0", "'-b,3.0"]
    assert list(read_table(tmp_path / "t.csv")) == ["file", "=x"]
    cells = openpyxl.load_workbook(tmp_path / "t.xlsx").active["A"][1:]
    assert [(cell.data_type, cell.value) for cell in cells] == [("s", n) for n in table["file"]]
