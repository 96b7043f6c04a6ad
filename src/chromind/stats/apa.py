"""Test results written in APA form."""

import math
from collections.abc import Mapping
from typing import Any

ALPHA = 0.05


def apa_p(p: float) -> str:
    """`p = .012` or `p < .001`, with more digits where rounding would hide which side of .05."""
    if p < 0.001 or p > 0.999:
        return "p < .001" if p < 0.001 else "p > .999"
    return f"p = {_fraction(p, 4 if round(p, 3) == ALPHA else 3)}"


def apa_test(row: Mapping[str, Any]) -> str:
    """The statistics of one effect, with the degrees of freedom that its p was taken from."""
    epsilon = row["epsilon"]
    df = ", ".join(f"{epsilon * row[name]:.2f}".removesuffix(".00") for name in ("df1", "df2"))
    parts = [f"F({df}) = {row['F']:.2f}", apa_p(row["p"])]
    if "p_adjusted" in row:
        parts.append(f"adjusted {apa_p(row['p_adjusted'])}")
    if epsilon < 1:
        parts.append(f"ε = {_fraction(epsilon, 2)}")
    return ", ".join([*parts, f"ηp² = {_fraction(row['partial_eta2'], 2)}"])


def apa_sentence(row: Mapping[str, Any], where: str = "") -> str:
    """A sentence for one effect. `where` names the level at which it was tested."""
    factors = row["effect"].split(":")
    name = f"{' × '.join(factors)} interaction" if factors[1:] else f"main effect of {factors[0]}"
    lead = f"At {where}, the {name.removeprefix('main ')}" if where else f"The {name}"
    if math.isnan(row["F"]):
        return f"{lead} cannot be tested: it does not vary between subjects."
    verdict = "significant" if row.get("p_adjusted", row["p"]) < ALPHA else "not significant"
    return f"{lead} was {verdict}, {apa_test(row)}."


def _fraction(value: float, digits: int) -> str:
    return f"{value:.{digits}f}".removeprefix("0")
