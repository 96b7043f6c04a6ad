from dataclasses import dataclass, replace
from typing import Annotated, Literal

import numpy as np
import pytest
from annotated_types import Interval

from chromind import ChromindError
from chromind.cli.output import with_flags
from chromind.options import Count, as_list, checked


@checked
def adjust(p: np.ndarray, method: Literal["holm", "fdr"] = "holm", runs: Count | None = None):
    return p, method, runs


@checked
@dataclass(frozen=True)
class Settings:
    share: Annotated[float, Interval(gt=0, le=1)] = 0.5
    steps: "Count" = 1


def test_allowed_options_pass_and_other_arguments_are_untouched():
    p = [0.1]
    assert adjust(p, "fdr", runs=np.int64(3)) == (p, "fdr", 3)
    assert adjust(p)[0] is p


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: adjust([], "fdr_bh"), "`method=` should be 'holm' or 'fdr', not 'fdr_bh'"),
        (lambda: adjust([], runs=0), "`runs=` should be greater than or equal to 1, not 0"),
        (lambda: adjust([], runs=1.5), "`runs=` should be a valid integer"),
        (lambda: Settings(float("nan")), "`share=` should be a finite number"),
        (lambda: replace(Settings(), steps=0), "`steps=` should be greater"),
    ],
)
def test_a_wrong_option_is_named(call, message):
    with pytest.raises(ChromindError, match=message):
        call()


def test_one_name_is_not_its_letters():
    assert [as_list(x) for x in ("hue", ("a", "b"), None, 3)] == [["hue"], ["a", "b"], [], [3]]


@pytest.mark.parametrize(
    ("python", "command"),
    [
        ("Pass `drop_incomplete=True`.", "Pass --drop-incomplete."),
        ("`survey=False` or `rng=`", "--no-survey or --seed"),
        ('`where="task=how nice"`', "--where 'task=how nice'"),
        ('`within=["a", "b"]`, `group=COLUMN`', "--within a,b, --group COLUMN"),
        ("Run `chromind palette train`.", "Run `chromind palette train`."),
    ],
)
def test_the_command_line_names_flags(python, command):
    assert with_flags(python) == command
