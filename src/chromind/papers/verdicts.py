"""Claims, and the rules that judge them. A rule's words and its verdict share their limits."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

Verdict = Literal["holds", "differs", "untestable"]
VERDICTS = ("holds", "differs", "untestable")

# What a verdict rests on.
ARITHMETIC = "arithmetic"
AGENTS = "simulated agents"
SIMULATED_PEOPLE = "simulated people"
OWN_DATA = "the work’s own data"
OTHER_DATA = "real data from another study"
WORDNET = "WordNet"
OUR_MODEL = "Chromind’s model"
LACKING = "data that we lack"
UNSTATED = "details that the work omits"
NOT_HERE = "a file or an extra that is not here"

# What the works' words are taken to mean, alike for all of them.
ALPHA = 0.05
TOLERANCE = 0.1  # of a published number that depends on chance
NEARLY_ALL = 0.9
STRONG_R = 0.5  # Cohen's large correlation


@dataclass(frozen=True)
class Check:
    """A measured value that must lie within limits. `style` is a format, such as `.0%`."""

    measure: str
    value: float
    low: float | None = None
    high: float | None = None
    style: str = ".3g"
    strict: bool = False  # the limits themselves fail

    @property
    def passed(self) -> bool:
        """A value that could not be measured fails."""
        low = -math.inf if self.low is None else self.low
        high = math.inf if self.high is None else self.high
        return bool(low < self.value < high if self.strict else low <= self.value <= high)

    @property
    def shown(self) -> str:
        return self._text(self.value)

    @property
    def limits(self) -> str:
        above, below = ("over", "under") if self.strict else ("at least", "at most")
        if self.low is None:
            return f"{below} {self._text(self.high)}"
        if self.high is None:
            return f"{above} {self._text(self.low)}"
        if self.low == self.high:
            return f"exactly {self._text(self.low)}"
        return f"from {self._text(self.low)} to {self._text(self.high)}"

    @property
    def rule(self) -> str:
        return f"{self.measure} must be {self.limits}"

    def _text(self, number: float | None) -> str:
        return format(number, self.style).replace("-", "−")


def exactly(measure: str, value: float, published: float) -> Check:
    return Check(measure, value, published, published, ",.0f")


def close_to(measure: str, value: float, published: float, style: str = ".3g") -> Check:
    return Check(measure, value, published * (1 - TOLERANCE), published * (1 + TOLERANCE), style)


def most(measure: str, cases: ArrayLike) -> Check:
    """More than half of the cases are true."""
    return Check(measure, float(np.mean(np.asarray(cases))), low=0.5, style=".0%", strict=True)


def nearly_all(measure: str, cases: ArrayLike) -> Check:
    return Check(measure, float(np.mean(np.asarray(cases))), low=NEARLY_ALL, style=".0%")


def few_false_alarms(measure: str, alarms: ArrayLike) -> Check:
    """A test at the 5% level fires no more often than 99 in 100 honest tests would."""
    from scipy.stats import binom

    fired = np.asarray(alarms)
    limit = binom.ppf(0.99, len(fired), ALPHA) / len(fired)
    return Check(measure, float(fired.mean()), high=float(limit), style=".1%")


def exceeds(measure: str, larger: ArrayLike, smaller: ArrayLike) -> Check:
    """One set of runs gives more than another, by a one-sided Mann-Whitney test."""
    from scipy.stats import mannwhitneyu

    first, second = np.asarray(larger, float), np.asarray(smaller, float)
    p = mannwhitneyu(first, second, alternative="greater").pvalue
    return Check(f"p for “{measure}”", float(p), high=ALPHA, style=".2g", strict=True)


@dataclass(frozen=True)
class Claim:
    """Something that a work says, and what became of it here.

    Attributes
    ----------
    published, obtained
        The work's result and ours. Without checks, `obtained` says why there is none.
    basis
        What the verdict rests on, such as `simulated people`, or what a test would need.
    checks
        The claim holds if all pass. With none, it is untestable.
    seeds
        How many independent runs stand behind each number; 0 where chance plays no part.
    method
        How it was rerun, and what to bear in mind.
    finding
        The name of the flaw in method that this claim shows, if any.
    draw, figure
        A function that draws the result; `reproduce` replaces it by an SVG data address.
    """

    claim: str
    published: str
    obtained: str
    basis: str
    checks: Sequence[Check] = ()
    seeds: int = 0
    method: str = ""
    finding: str | None = None
    draw: Callable[[], Any] | None = field(default=None, repr=False)
    figure: str | None = field(default=None, repr=False)
    paper: str = ""

    @property
    def verdict(self) -> Verdict:
        if not self.checks:
            return "untestable"
        return "holds" if all(check.passed for check in self.checks) else "differs"

    @property
    def rule(self) -> str:
        """The checks in words."""
        terms = "; ".join(check.rule for check in self.checks)
        return f"To hold: {terms}." if terms else ""

    def to_row(self) -> dict[str, Any]:
        names = "paper claim published obtained verdict rule basis seeds finding method"
        return {name: getattr(self, name) for name in names.split()}
