"""A model's formula, in the notation of R's lme4."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from chromind.errors import ChromindError
from chromind.tables import find_column

# The variables whose product a term is. The intercept has none, and a square names one twice.
Term = tuple[str, ...]

_EXAMPLE = "rating ~ class + (1 + class | person) + (1 | picture)"
_NAME = r"`[^`]+`|[\w.]+"
_CENTERED = "\0"  # begins the name that stands for center(x), which mixedlm cannot read


class Block(NamedTuple):
    """Random effects, which differ between the levels of `group`.

    Without correlations, each term has one variance, which a factor's orthonormal contrasts share.
    Unlike a variance for each contrast, that does not depend on which level comes first.
    """

    terms: tuple[Term, ...]
    group: Term
    correlated: bool = True
    centered: frozenset[str] = frozenset()  # the numbers that are taken from their means

    def __str__(self) -> str:
        return self.written(frozenset())

    def written(self, factors: frozenset[str]) -> str:
        marks = dict.fromkeys(self.centered, "center") | dict.fromkeys(factors, "factor")
        terms = [str(int(() in self.terms)), *(_written(t, marks) for t in self.terms if t)]
        bar = "|" if self.correlated or self.terms == ((),) else "||"
        return f"({' + '.join(terms)} {bar} {_written(self.group)})"


@dataclass(frozen=True)
class Formula:
    value: str
    fixed: tuple[Term, ...]  # the intercept comes first
    random: tuple[Block, ...]
    factors: frozenset[str] = frozenset()  # columns that are labels even if they hold numbers

    @property
    def predictors(self) -> list[str]:
        slopes = [term for block in self.random for term in block.terms]
        return _names([*self.fixed, *slopes])

    @property
    def groups(self) -> list[str]:
        return _names(block.group for block in self.random)

    def __str__(self) -> str:
        """The text that `parse_formula` reads as the same model."""
        marks = dict.fromkeys(self.factors, "factor")
        fixed = [_written(term, marks) for term in self.fixed[1:]] or ["1"]
        random = [block.written(self.factors) for block in self.random]
        return f"{_written((self.value,))} ~ {' + '.join([*fixed, *random])}"


def parse_formula(text: str, columns: Sequence[str]) -> Formula:
    """The formula with the table's spelling of each name."""
    import mixedlm

    marked = rf"\b(?:factor|as\.factor|C)\(\s*({_NAME})\s*\)"
    plain = re.sub(marked, r"\1", text)
    plain = re.sub(
        rf"\bcenter\(\s*({_NAME})\s*\)", lambda m: f"`{_CENTERED}{m[1].strip('`')}`", plain
    )
    plain = re.sub(r"(I\([^()]*)\^", r"\1**", plain)
    try:
        parsed = mixedlm.parse_formula(plain)
    except ValueError:  # the library's message speaks of its own tokens
        raise ChromindError(
            f"The formula cannot be read. Write it like {_EXAMPLE!r}, with a name that "
            "has spaces between backticks. Add a column to the table for a logarithm or the like."
        ) from None
    # mixedlm reads a*b:c from the left, and R binds the colon first.
    if re.search(rf"(?<!\*)\*\s*(?:{_NAME})\s*:", plain) or parsed.response_denominator:
        raise ChromindError(f"Write each term with * or with :, as in {_EXAMPLE!r}.")

    def names(part: Any) -> Term:
        if hasattr(part, "variables"):
            return tuple(name for one in dict.fromkeys(part.variables) for name in names(one))
        if isinstance(part, str):
            return (part,)
        return names(part.name) * getattr(part, "exponent", 1) if hasattr(part, "name") else ()

    def spelt(typed: Iterable[str]) -> Term:
        return tuple(find_column(columns, name.removeprefix(_CENTERED)) for name in typed)

    def terms(parts: Iterable[Any], intercept: bool) -> tuple[Term, ...]:
        distinct = {tuple(sorted(term)): term for term in map(spelt, map(names, parts)) if term}
        return ((),) * intercept + tuple(sorted(distinct.values(), key=len))

    def centered(parts: Iterable[Any]) -> frozenset[str]:
        return frozenset(spelt(n for part in parts for n in names(part) if n[0] == _CENTERED))

    if centered([parsed.response, *parsed.fixed.terms]):
        raise ChromindError("Use center() in random terms only. Effects are tested at the means.")
    blocks = [
        Block(
            terms(one.expr, one.has_intercept),
            spelt(sum(map(names, one.grouping_factors), ())),
            one.correlated,
            centered(one.expr),
        )
        for one in parsed.random
    ]
    formula = Formula(
        find_column(columns, parsed.response),
        terms(parsed.fixed.terms, parsed.fixed.has_intercept),
        tuple(dict.fromkeys(blocks)),
        frozenset(find_column(columns, name.strip("`")) for name in re.findall(marked, text)),
    )
    _check(formula)
    return formula


def _check(formula: Formula) -> None:
    if not formula.random or not all(block.terms for block in formula.random):
        raise ChromindError(f"The formula needs a random term, as in {_EXAMPLE!r}.")
    if formula.value in formula.predictors + formula.groups:
        raise ChromindError(f"{formula.value} is on both sides of the formula.")
    if () not in formula.fixed:
        raise ChromindError("Keep the intercept. The result gives each level's mean all the same.")
    for term in formula.fixed:
        for name in term:
            if not has_margin(formula.fixed, term, name):
                raise ChromindError(
                    f"The formula has {_written(term)} without {_written(_without(term, name))}, "
                    "so its tests would depend on the coding. Add that term, or write * for :."
                )


def has_margin(terms: Iterable[Term], term: Term, name: str) -> bool:
    """Whether the terms hold this one without one of its variables."""
    return sorted(_without(term, name)) in map(sorted, terms)


def _without(term: Term, name: str) -> Term:
    return term[: term.index(name)] + term[term.index(name) + 1 :]


def term_name(term: Term) -> str:
    """A term's name in a table: `a:b`, or `x^2`."""
    return ":".join(n + f"^{term.count(n)}" * (term.count(n) > 1) for n in dict.fromkeys(term))


def _written(term: Term, marks: Mapping[str, str] = {}) -> str:
    """A term in a formula. `marks` gives the function, such as `factor`, around some names."""
    parts = []
    for name, power in Counter(term).items():
        text = name if name.isidentifier() else f"`{name}`"
        text = f"{marks[name]}({text})" if name in marks else text
        parts.append(f"I({text}^{power})" if power > 1 else text)
    return ":".join(parts)


def _names(terms: Iterable[Term]) -> list[str]:
    return list(dict.fromkeys(name for term in terms for name in term))
