from typing import Unpack

import numpy as np
import pandas as pd
import pytest

from chromind import ChromindError, read_table
from chromind.cli.options import TableFlags, command_app, run_app
from chromind.tables import numbers_in, read_tables

ROWS = {"task": ["liking", "Liking", "order"], "trial": [98, 99, 100], "rating": [6, 99, 2]}


@pytest.mark.parametrize(
    ("where", "trials"),
    [
        ("task=liking", [98, 99]),
        ("Task != liking", [100]),
        ("trial=98,100", [98, 100]),
        (["task=liking", "trial=99"], [99]),
        ({"trial": [98, 100]}, [98, 100]),
    ],
)
def test_where_keeps_rows(where, trials):
    assert read_table(ROWS, where=where)["trial"].tolist() == trials


@pytest.mark.parametrize("where", ["task=likng", "tusk=liking", "trial>3", "trial>=3"])
def test_a_mistyped_condition_is_refused(where):
    with pytest.raises(ChromindError):
        read_table(ROWS, where=where)


def test_a_condition_applies_to_the_tables_that_have_its_column():
    tables = read_tables([ROWS, {"size": [1, 2]}], where="task=order")
    assert [len(table) for table in tables] == [1, 2]


def test_a_declared_code_spares_the_trial_of_that_number():
    table = read_table(ROWS, missing=99)
    assert table["rating"].isna().tolist() == [False, True, False]
    assert table["trial"].tolist() == [98, 99, 100]


@pytest.mark.parametrize("code", [-99, 99, -999, 999, -9])
def test_a_code_is_refused_with_its_cell(code):
    rows = {"person": list("abcde"), "rating": [1, 7, code, 4, 5]}
    with pytest.raises(ChromindError, match=rf"row 3 \(person c\) has {code}.*missing={code}"):
        numbers_in(read_table(rows), "rating")
    assert np.isnan(numbers_in(read_table(rows, missing=code), "rating")[2])
    assert numbers_in(read_table(rows, not_missing=code), "rating")[2] == code


@pytest.mark.parametrize(
    "draw",
    [
        lambda rng: rng.integers(0, 101, 40),
        lambda rng: rng.integers(-100, 101, 40),
        lambda rng: rng.integers(0, 256, 12),
        lambda rng: rng.normal(70, 12, 60).round(),
        lambda rng: rng.normal(3, 5, 40).round(),
        lambda rng: rng.lognormal(6.3, 0.4, 200).round(),
        lambda rng: rng.lognormal(2, 1, 200).round(),
    ],
)
def test_honest_numbers_raise_no_alarm(draw):
    rng = np.random.default_rng(0)
    for _ in range(200):
        values = draw(rng)
        assert numbers_in(pd.DataFrame({"x": values}), "x").tolist() == values.tolist()


def test_the_flags_reach_a_command():
    app, seen = command_app("anova"), {}

    @app.default
    def command(table: str, /, **reading: Unpack[TableFlags]):
        seen.update(reading)

    run_app(app, ["t.csv", "--where", "a=1,2", "--missing", "-99", "--not-missing", "99"])
    assert seen == {"where": ["a=1,2"], "missing": ["-99"], "not_missing": ["99"]}
    with pytest.raises(ChromindError, match="wehre"):
        run_app(app, ["t.csv", "--wehre", "a=1"])
