"""Tables as people really save them give the clean table's result, or a refusal."""

import numpy as np
import pandas as pd
import pyreadstat
import pytest

from chromind import ChromindError, read_table, write_table
from chromind.evolve import Gene, Space, learn_prior
from chromind.naming import read_vocabularies
from chromind.predict import fit
from chromind.stats import mixed_model, rater_agreement, repeated_anova
from chromind.tables import long_ratings, numbers_in, without_practice

FORMULA = "rating ~ (1 | participant) + (1 | file)"


@pytest.fixture
def read(tmp_path):
    def read_text(text, **options):
        (tmp_path / "t.csv").write_text(text, encoding="utf-8")
        return read_table(tmp_path / "t.csv", **options).to_dict("list")

    return read_text


@pytest.fixture
def ratings():
    rows = [(f"p{person}", f"{picture}.jpg") for person in range(6) for picture in range(30)]
    table = pd.DataFrame(rows, columns=["participant", "file"])
    return table.assign(rating=np.random.default_rng(0).integers(1, 8, len(table)))


@pytest.mark.parametrize(
    "text",
    [
        "id,rt\n,ms\na,5\nb,6\n",
        "id;rt\n-;[ms]\na;5\nb;6\n",
        "| id | rt |\n|:--|---:|\n| a | 5 |\n| b | 6 |\n",
        "```\r\nid | rt\r\n--- | ---\r\na | 5\r\nb | 6\r\n```\r\n",
        "```csv\nid,rt\na,5\nb,6\n```",
        "id,rt\na,5\nb,6\n\nNote. Times are in ms\n* Corrected\n",
        "# Saved by Lab, version 2, in May\nid,rt\na,5\nb,6\n",
    ],
)
def test_units_markdown_and_remarks_are_no_rows(read, text):
    assert read(text) == {"id": ["a", "b"], "rt": [5, 6]}


def test_a_row_that_only_resembles_units_is_data(read):
    assert len(read("id,sex,rt\na,m,-\nb,f,6\n")["id"]) == 2
    assert len(read("sex,rt\nm,-\nf,6\n")["sex"]) == 2


@pytest.mark.parametrize("options", [{}, {"where": "id!=c"}, {"missing": -99}])
def test_a_list_beside_decimal_points_stays_a_list(read, options):
    assert read('id,rt,keys\na,0.5,"1,2"\nb,0.7,3\nc,1,4\n', **options)["keys"][0] == "1,2"


def test_a_list_between_tabs_stays_a_list(read):
    assert read("rt\tkeys\n0.5\t1,2\n0.7\t3\n")["keys"] == ["1,2", "3"]


def test_items_that_are_equal_as_numbers_stay_apart(read):
    assert read("item,x\n1.1,1.1\n1.10,1.10\n") == {"item": ["1.1", "1.10"], "x": [1.1, 1.1]}


def test_weighted_spss_cases_are_refused(tmp_path):
    path = tmp_path / "t.sav"
    pyreadstat.write_sav(pd.DataFrame({"w": [1.0, 9.0], "rating": [2.0, 5.0]}), path)
    assert len(read_table(path)) == 2
    data = path.read_bytes()
    path.write_bytes(data[:76] + (1).to_bytes(4, "little") + data[80:])
    with pytest.raises(ChromindError, match="cases are weighted"):
        read_table(path)


def test_a_doubled_key_on_a_short_scale_is_refused(ratings):
    ratings.loc[5, "rating"] = 55
    with pytest.raises(ChromindError, match=r"data row 6 .* has 55"):
        numbers_in(ratings, "rating")
    assert numbers_in(ratings.assign(rating=ratings.index % 12 + 44), "rating").max() == 55


def test_practice_under_other_names(ratings):
    first = ratings["file"] == "0.jpg"
    assert len(without_practice(ratings.assign(isPractice=first))[0]) == 174
    phased = ratings.assign(phase=np.where(first, "Practice", "main"))
    with pytest.raises(ChromindError, match="phase!=Practice"):
        rater_agreement(phased)
    assert len(without_practice(phased, used="phase")[0]) == 180


def test_a_rater_with_an_odd_heading_is_not_dropped(ratings):
    wide = ratings.pivot_table("rating", "file", "participant").reset_index()
    assert len(long_ratings(wide.assign(mean_rating=wide["p1"], year=1900 + wide.index))) == 180
    with pytest.raises(ChromindError, match="Anna may be too"):
        long_ratings(wide.rename(columns={"p3": "Anna"}))


@pytest.mark.parametrize("analyze", [rater_agreement, lambda table: mixed_model(table, FORMULA)])
def test_rows_that_were_pasted_twice_are_refused(ratings, analyze):
    with pytest.raises(ChromindError, match="30 rows are exact copies"):
        analyze(pd.concat([ratings, ratings[:30]]))


def test_the_share_of_high_ratings_predicts_nothing(ratings):
    share = (ratings["rating"] > 4).groupby(ratings["file"]).mean()
    pictures = pd.DataFrame({"file": share.index, "top": (100 * share).round().to_numpy()})
    pictures["x"] = np.random.default_rng(1).normal(size=30)
    result = fit([pictures, ratings], folds=3, jobs=1, importance=False)
    assert result.correlations["feature"].tolist() == ["x"]


def test_a_prior_counts_people_and_not_the_excluded(ratings):
    space = Space([Gene("picture", list(ratings["file"].unique()))], str)
    assert learn_prior(space, ratings.assign(excluded=ratings.index < 30)).people == 5
    with pytest.raises(ChromindError, match="no column says by whom"):
        learn_prior(space, ratings.drop(columns="participant"))


def answers(shift, seed=0):
    """Two groups with the same three words, whose boundaries are `shift` colours apart."""
    rng = np.random.default_rng(seed)
    rows = [
        (f"{group}{speaker}", group, f"#{8 * color:02x}4080", color + offset + rng.normal(0, 2))
        for group, offset in (("north", 0), ("south", shift))
        for speaker in range(6)
        for color in range(30)
    ]
    table = pd.DataFrame(rows, columns=["speaker", "site", "hex", "term"])
    return table.assign(term=np.array(["ao", "aka", "kuro"])[(table["term"] // 10 % 3).astype(int)])


def test_groups_that_use_the_same_words_differently_are_not_pooled():
    assert all(len(read_vocabularies(answers(0, seed))) == 1 for seed in range(5))
    with pytest.raises(ChromindError, match=r"'site' .* different languages"):
        read_vocabularies(answers(4))


def test_the_experimenters_colour_names_are_not_the_answers():
    table = answers(0).rename(columns={"term": "response"})
    with pytest.raises(ChromindError, match="color_name and response could each"):
        read_vocabularies(table.assign(color_name=table["hex"]))


def test_gaps_from_r_and_practice_are_no_terms():
    table = answers(0)
    table.loc[:9, "term"] = "NA"
    with pytest.raises(ChromindError, match="missing=NA"):
        read_vocabularies(table)
    assert len(read_vocabularies(table, missing="NA")[0].terms) == 3
    assert len(read_vocabularies(table, not_missing="NA")[0].terms) == 4
    assert len(read_vocabularies(table.assign(practice=table.index < 10))[0].terms) == 3


def test_a_missing_value_code_is_no_third_group(ratings):
    ratings["group"] = np.repeat([1, 1, 2, 2, 2, -99], 30)
    with pytest.raises(ChromindError, match="missing=-99"):
        mixed_model(ratings, "rating ~ factor(group) + (1 | participant)")


def test_minus_one_is_a_code_only_below_a_scale_without_zero(ratings):
    assert numbers_in(ratings.assign(rating=ratings["rating"] - 2), "rating").min() == -1
    ratings.loc[5, "rating"] = -1
    with pytest.raises(ChromindError, match="missing=-1"):
        numbers_in(ratings, "rating")


def test_a_labelled_value_beyond_the_scale_is_refused_in_any_language(ratings, tmp_path):
    ratings.loc[5, "rating"] = 9
    labels = {"rating": {1: "hässlich", 7: "schön", 9: "weiß nicht"}}
    pyreadstat.write_sav(ratings, tmp_path / "t.sav", variable_value_labels=labels)
    with pytest.raises(ChromindError, match="missing=9"):
        rater_agreement(tmp_path / "t.sav")


def test_the_condition_that_a_refusal_offers_works(ratings):
    wide = ratings.pivot_table("rating", "participant", "file")
    both = pd.concat([wide.add_suffix("_liking"), wide.add_suffix("_rt") + 300], axis=1)
    both["DistributionChannel"] = ["preview"] + ["anonymous"] * 5
    where = ["question=liking", "DistributionChannel!=preview"]
    assert len(rater_agreement(both.reset_index(), where=where).raters) == 5
    pictures = pd.DataFrame({"file": wide.columns, "x": np.random.default_rng(1).normal(size=30)})
    result = fit([pictures, both.reset_index()], where=where, folds=3, jobs=1, importance=False)
    assert len(result.predictions) == 150
    space = Space([Gene("picture", list(wide.columns))], str)
    assert learn_prior(space, both.reset_index(), where=where).people == 5


def test_a_mean_rater_called_all_is_no_rater(ratings, tmp_path):
    means = ratings.groupby("file", as_index=False)["rating"].mean().assign(participant="all")
    pd.concat([ratings, means]).to_csv(tmp_path / "t.csv", index=False)
    with pytest.raises(ChromindError, match="participant!=all"):
        rater_agreement(tmp_path / "t.csv")
    assert len(rater_agreement(tmp_path / "t.csv", where="participant!=all").raters) == 6


def test_merged_cells_count_for_each_row(ratings, tmp_path):
    ratings.set_index(["participant", "file"]).to_excel(tmp_path / "t.xlsx", startrow=2, startcol=1)
    assert read_table(tmp_path / "t.xlsx").to_dict("list") == ratings.to_dict("list")


def test_a_sheet_for_each_person_with_rows_for_instructions(tmp_path):
    with pd.ExcelWriter(tmp_path / "t.xlsx") as book:
        for person, pair in zip("abc", ([2, 5], [5, 7], [1, 5]), strict=True):
            rows = {"key": ["space", "", ""], "hue": ["", "red", "blue"], "rating": [None, *pair]}
            pd.DataFrame(rows).to_excel(book, sheet_name=person, index=False)
    path = tmp_path / "t.xlsx"
    result = repeated_anova(path, subject="sheet", within="hue", value="rating", sheet="*")
    assert result.effects["F"][0] == pytest.approx(27)


@pytest.mark.parametrize("options", [{"where": "task=liking"}, {"missing": -99}])
def test_items_1_1_and_1_10_stay_apart_when_rows_are_chosen_or_codes_declared(read, options):
    text = "item,task,rating\n1.1,liking,3\n1.10,liking,4\n"
    assert read(text, **options)["item"] == ["1.1", "1.10"]


def test_none_is_a_level_as_people_type_it_and_no_value_as_python_writes_it(read):
    table = read("noise,rating\nnone,3\n10,None\n20,5\n")
    assert table["noise"] == ["none", "10", "20"]
    assert table["rating"] == pytest.approx([3, np.nan, 5], nan_ok=True)


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("only", [None, lambda name: name != "comment"])
def test_cells_that_start_with_a_quotation_mark_swallow_no_row(read, end, only):
    rows = ["person,comment,rating", "a,,1", 'b,"so so,2', 'c,"dull,3', "d,,4"]
    with pytest.raises(ChromindError, match="line 3 is never closed"):
        read(end.join(rows), only=only)
    rows[2:4] = [f'b,"so{end}so",2', 'c,a 24" screen,3']
    assert read(end.join(rows), only=only)["rating"] == [1, 2, 3, 4]


def test_a_cell_may_hold_a_whole_recording(read):
    assert read(f"person,audio,rating\na,{'x' * 200_000},1\nb,,2\n")["rating"] == [1, 2]


def test_empty_text_in_json_is_missing(read):
    table = read('[{"hue": "red", "rating": 1}, {"hue": "", "rating": ""}]')
    assert pd.isna(table["hue"][1])
    assert numbers_in(pd.DataFrame(table), "rating") == pytest.approx([1, np.nan], nan_ok=True)


def test_the_labels_of_grouped_means_are_written(ratings, tmp_path):
    write_table(ratings.groupby("file")[["rating"]].mean(), tmp_path / "means.csv")
    assert read_table(tmp_path / "means.csv")["file"].tolist() == sorted(set(ratings["file"]))


@pytest.mark.parametrize(
    "cells",
    [
        ["1", "4 - neutral", "7"],
        ["1 (not at all)", "4", "7 (very much)"],
        ["1 = dull", "4: so-so", "7 – lovely"],
    ],
)
def test_a_number_with_its_anchor_is_that_number(cells):
    assert numbers_in(pd.DataFrame({"rating": cells}), "rating").tolist() == [1, 4, 7]


@pytest.mark.parametrize(
    ("cells", "blamed"),
    [
        (["1 - no", "2 - yes", "3 - don't know"], "don't know"),
        (["0 - did not see it", "1", "2", "3"], "did not see"),
        (["1", "2", "2 - slipped", "3"], "slipped"),
        (["1", "2 - 3 times", "3"], "times"),
    ],
)
def test_a_number_with_other_words_is_refused(cells, blamed):
    with pytest.raises(ChromindError, match=blamed):
        numbers_in(pd.DataFrame({"rating": cells}), "rating")


def test_a_column_of_choice_text_is_not_blamed_on_one_cell():
    table = pd.DataFrame({"rating": ["3", "4 - neutral", "7 - lovely"]})
    with pytest.raises(ChromindError, match=r"row 2 has '4 - neutral'\. 2 cells are not numbers"):
        numbers_in(table, "rating")


def test_a_sheet_with_a_mistyped_heading_is_not_left_out_of_the_stack(ratings, tmp_path):
    with pd.ExcelWriter(tmp_path / "t.xlsx") as book:
        ages = pd.DataFrame({"participant": ["p0", "p1"], "age": [20, 30]})
        ages.to_excel(book, sheet_name="ages", index=False)
        for person, rows in ratings.groupby("participant"):
            headings = {"rating": "ratng"} if person == "p3" else {}
            rows.rename(columns=headings).to_excel(book, sheet_name=person, index=False)
    with pytest.raises(ChromindError, match=r"'p3' cannot be stacked.*ratng"):
        read_table(tmp_path / "t.xlsx", require=["participant", "rating"], sheet="*")


def test_a_row_of_means_in_a_table_without_text_is_no_rater(ratings, tmp_path):
    wide = ratings.pivot(index="participant", columns="file", values="rating")
    wide.index = pd.Index(range(1, 7), name="participant")
    means = "," + ",".join(f"{mean:.2f}" for mean in wide.mean()) + "\n"
    path = tmp_path / "t.csv"
    path.write_text(wide.to_csv() + means)
    with pytest.raises(ChromindError, match=r"row 7 .* may be a summary.*participant!='"):
        read_table(path)
    assert read_table(path, where="participant!=")["participant"].tolist() == [1, 2, 3, 4, 5, 6]
    path.write_text(wide.to_csv(index=False) + means[1:])
    with pytest.raises(ChromindError, match="row 7 holds the means"):
        read_table(path)
    path.write_text(wide.to_csv(index=False) + means[1:] + ",".join(map(str, wide.std().round(2))))
    with pytest.raises(ChromindError, match="row 7 holds the means"):
        read_table(path)
    # Among raters who differ by a point, one may well give every rounded mean.
    close = wide % 2 + np.arange(30) % 6
    path.write_text(close.to_csv(index=False) + ",".join(f"{mean:.0f}" for mean in close.mean()))
    assert len(read_table(path)) == 7


@pytest.mark.parametrize("code", [-8, -99.9, 999.99, 9_999_999, -32768])
def test_the_codes_of_other_programs_are_refused_with_a_remedy_that_works(ratings, code):
    ratings["rating"] = ratings["rating"].astype(float).mask(ratings.index == 4, code)
    with pytest.raises(ChromindError, match=f"`missing={code}`"):
        numbers_in(ratings, "rating")
    assert np.isnan(numbers_in(read_table(ratings, missing=code), "rating")[4])


def test_numbers_are_chosen_and_declared_as_the_file_spells_them(read):
    assert read("contrast,n\n0.50,1\n0.25,2\n", where="contrast=0.50")["n"] == [1]
    assert np.isnan(read("n,id\n-99.00,a\n3.00,b\nx,c\n", missing=[-99, "x"])["n"][0])


def test_invisible_characters_make_no_new_label(read):
    one_file = "\N{BOM}hue,n\nred,1\nblue,2\n"
    assert read(one_file * 2)["n"] == [1, 2, 1, 2]
    assert read("hue,n\nred,1\nred\N{ZERO WIDTH SPACE},2\nblue,3\n", where="hue=red")["n"] == [1, 2]


def test_a_cell_too_long_for_a_workbook_does_not_empty_its_row(tmp_path):
    with pytest.raises(ChromindError, match=r"Row 2 .* 32,767 characters"):
        write_table(pd.DataFrame({"log": ["", "x" * 40_000], "n": [1, 2]}), tmp_path / "t.xlsx")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "parquet", "json"])
def test_cells_of_mixed_kinds_are_written_and_twin_columns_refused(tmp_path, suffix):
    path = tmp_path / f"t.{suffix}"
    write_table(pd.DataFrame({"response": [{"Q0": 3}, [1, 2], "left", 4], "n": range(4)}), path)
    back = read_table(path)
    assert back["response"].astype(str).tolist()[1:] == ["[1, 2]", "left", "4"]
    assert back["n"].tolist() == [0, 1, 2, 3]
    with pytest.raises(ChromindError, match="two columns are named 'n'"):
        write_table(pd.DataFrame([[1, 2]], columns=["n", "n"]), path)


def test_a_bad_cell_of_a_wide_table_is_named_by_its_person_and_picture():
    wide = pd.DataFrame({"participant": ["p1", "p2"], "a.jpg": [3, 4], "b.jpg": [5, "about 6"]})
    with pytest.raises(ChromindError, match=r"'about 6' \(participant p2, file b\.jpg\)"):
        numbers_in(long_ratings(wide), "rating")
