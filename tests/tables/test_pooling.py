from itertools import product

import numpy as np
import pandas as pd
import pytest

from chromind import ChromindError
from chromind.tables import refuse_unlike_rows

KEYS = ["person", "file"]


def ratings(name, labels):
    rows = product([f"p{n}" for n in range(6)], [f"{n}.jpg" for n in range(8)], labels)
    table = pd.DataFrame(rows, columns=[*KEYS, name])
    return table.assign(rating=np.random.default_rng(0).integers(1, 8, len(table)))


@pytest.mark.parametrize(
    ("name", "labels"),
    [
        ("task", ["liking", "order"]),
        ("Frage", ["Gefallen", "Ordnung"]),
        ("xq", [1, 2]),
        ("viewing_time", [50, 2000]),
        ("block", ["liking", "order"]),
        ("session", ["before", "after"]),
        ("block", ["1_liking", "2_order"]),
        ("block", ["喜欢", "复杂"]),
        ("item", ["beauty", "interest", "liking", "order"]),
        ("question_key", ["liking", "order"]),
        ("question", list(range(1, 16))),
    ],
)
def test_different_things_are_refused_under_any_name(name, labels):
    table = ratings(name, labels)
    with pytest.raises(ChromindError, match=f"where='{name}={labels[0]}'.*pool='{name}'"):
        refuse_unlike_rows(table, KEYS, known="rating")
    refuse_unlike_rows(table, KEYS, known="rating", pool=name)


@pytest.mark.parametrize(
    ("name", "labels"),
    [
        ("Block", [1, 2]),
        ("block", ["A", "B"]),
        ("trials.thisRepN", [0, 1, 2]),
        ("block", ["Block 1a", "block 2b"]),
        ("part", ["run 1", "run 2"]),
        ("date", ["2026-05-01", "2026-05-08"]),
    ],
)
def test_ordinary_repeats_are_pooled(name, labels):
    table, rng = ratings(name, labels), np.random.default_rng(1)
    table["sex"] = np.where(table["person"] < "p3", "f", "m")
    table["style"] = np.where(table["file"] < "4", "cubist", "baroque")
    table["confidence"] = rng.integers(1, 6, len(table))
    table["reaction_time"] = rng.integers(300, 2000, len(table))
    for keys in (KEYS, "file"):
        assert refuse_unlike_rows(table, keys, known="rating") is None


def test_questions_that_differ_between_people_are_refused():
    table = ratings("block", [1])
    table["question"] = np.where(table["person"] < "p3", "liking", "order")
    with pytest.raises(ChromindError, match="where='question=liking'"):
        refuse_unlike_rows(table, KEYS, known="rating")


def test_items_are_pictures_where_no_other_column_names_them():
    table = ratings("hue", ["red", "blue"]).rename(columns={"file": "item"})
    assert refuse_unlike_rows(table, ["person", "hue"], known="rating") is None
