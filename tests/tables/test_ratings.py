import json

import pandas as pd
import pytest

from chromind import ChromindError, read_table
from chromind.tables import long_ratings

EXPECTED = {("p1", "a.jpg", 3), ("p1", "b.jpg", 5), ("p2", "a.jpg", 2), ("p2", "b.jpg", 7)}
QUALTRICS = """StartDate,ResponseId,DistributionChannel,Q1_1,Q1_2
Start Date,Response ID,Distribution Channel,How nice? - a.jpg,How nice? - b.jpg
"{""ImportId"":""startDate""}",{},{},{},{}
2026-05-01,p1,anonymous,3,5
2026-05-01,p2,anonymous,2,7
"""
GORILLA = "Event Index,Participant Private ID,Trial Number,Zone Type,Response,image\n" + "".join(
    f"1,{who},1,fixation,,{file}\n2,{who},1,response_slider_endValue,{value},{file}\n"
    f"3,{who},1,continue_button,Next,{file}\n"
    for who, file, value in sorted(EXPECTED)
)


def jspsych(answer):
    trials = [{"participant": "p1", "trial_type": "html", "stimulus": "Hello", "response": " "}]
    for who, file, value in sorted(EXPECTED):
        shown = {"participant": who, "trial_type": "html", "stimulus": f'<img src="{file}">'}
        trials += [{**shown, "response": None}, {**shown, "response": answer(value)}]
    return trials


@pytest.mark.parametrize(
    "text",
    [
        "participant,a.jpg,b.jpg\np1,3,5\np2,2,7\n",
        "participant,age,liking_a,liking_b\np1,20,3,5\np2,31,2,7\n",
        "picture,p1,p2\na.jpg,3,2\nb.jpg,5,7\n",
        QUALTRICS,
        GORILLA + "END OF FILE\n",
        json.dumps(jspsych(int)),
        json.dumps(jspsych(lambda value: {"Q0": value})),
        pd.DataFrame(jspsych(lambda value: f'{{"Q0":{value}}}')).to_csv(index=False),
    ],
    ids=["wide", "prefix", "raters", "qualtrics", "gorilla", "json", "survey", "survey-csv"],
)
def test_exports_hold_the_same_ratings(tmp_path, text):
    (tmp_path / "t.csv").write_text(text)
    long = long_ratings(read_table(tmp_path / "t.csv"), ["a.jpg", "b.jpg"])
    rows = long[["participant", "file", "rating"]].itertuples(index=False, name=None)
    assert sorted(rows) == sorted(EXPECTED)


def test_two_questions_in_the_headings_stay_apart():
    wide = pd.DataFrame({"liking_a": [1], "liking_b": [2], "order_a": [3], "order_b": [4]})
    long = long_ratings(wide, ["a.jpg", "b.jpg"])
    assert long["question"].tolist() == ["liking", "liking", "order", "order"]


def test_previews_are_not_taken_for_answers(tmp_path):
    (tmp_path / "t.csv").write_text(QUALTRICS + "2026-04-01,me,preview,1,1\n")
    with pytest.raises(ChromindError, match="DistributionChannel!=preview"):
        long_ratings(read_table(tmp_path / "t.csv"))
    table = read_table(tmp_path / "t.csv", where="DistributionChannel!=preview")
    assert len(long_ratings(table)) == 4
