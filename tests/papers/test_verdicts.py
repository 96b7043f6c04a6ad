import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from chromind.papers import Check, Claim
from chromind.papers.verdicts import close_to, exactly, exceeds, few_false_alarms, most, nearly_all

numbers = st.integers(-5, 5)


def claim(*checks):
    return Claim("A claim.", "this", "that", "arithmetic", checks)


@given(numbers, numbers, st.none() | numbers, st.booleans())
def test_the_words_of_a_rule_give_its_verdict(value, low, span, strict):
    high = None if span is None else low + abs(span) + 1
    check = Check("x", value, low, high, ".0f", strict and high is None)
    match check.limits.replace("−", "-").split():
        case ["over", limit]:
            expected = value > int(limit)
        case ["at", "least", limit]:
            expected = value >= int(limit)
        case ["from", least, "to", greatest]:
            expected = int(least) <= value <= int(greatest)
    assert check.passed == expected


@pytest.mark.parametrize(
    ("passing", "failing"),
    [
        (exactly("x", 47, 47), exactly("x", 77, 47)),
        (close_to("x", 10.3, 9.4), close_to("x", 10.4, 9.4)),
        (most("x", [1, 1, 0]), most("x", [1, 0])),
        (nearly_all("x", np.arange(10) < 9), nearly_all("x", np.arange(10) < 8)),
        (few_false_alarms("x", np.arange(400) < 31), few_false_alarms("x", np.arange(400) < 32)),
        (exceeds("x", range(5, 10), range(5)), exceeds("x", range(5), range(5))),
        (Check("x", 0, high=1), Check("x", math.nan, high=1)),
    ],
)
def test_every_kind_of_rule_can_pass_and_fail(passing, failing):
    assert claim(passing).verdict == "holds"
    assert claim(passing, failing).verdict == "differs"


def test_a_claim_without_a_rule_is_untestable():
    assert (claim().verdict, claim().rule) == ("untestable", "")


def test_a_rule_states_every_check():
    rule = claim(exactly("cells", 2500, 25_000), most("share", [1])).rule
    assert rule == "To hold: cells must be exactly 25,000; share must be over 50%."
