from dataclasses import dataclass, replace
from pkgutil import resolve_name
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


@pytest.mark.parametrize(
    ("name", "arguments", "options", "message"),
    [
        ("features.cluster", [np.eye(12)], {"classes": 2, "rng": "a"}, "`rng=` should be a whole"),
        ("features.cluster", [np.eye(12)], {"wher": "a=1"}, "no option 'wher'. Choose .* where"),
        ("tables.read_table", [{"a": [1]}], {"sep": ";"}, "no option 'sep'"),
        ("predict.load_model", [None], {}, "`path=` should be a path, not None"),
        ("report.palette_training_report", [{}, "a.html"], {}, "class Training, not dict"),
        ("report.plot_scan_path", ["gaze.csv"], {}, "class GazeAnalysis, not 'gaze.csv'"),
    ],
)
def test_an_argument_of_the_wrong_kind_is_named(name, arguments, options, message):
    with pytest.raises(ChromindError, match=message):
        resolve_name(f"chromind.{name}")(*arguments, **options)


def test_a_fault_is_not_blamed_on_a_right_argument():
    @checked
    def faulty(values: np.ndarray, rng: int = 0):
        return values[3]

    with pytest.raises(IndexError):
        faulty(np.ones(1), 1)
