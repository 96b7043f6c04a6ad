"""Test results written in APA form."""

import math
from collections.abc import Mapping
from numbers import Real
from typing import Any

import pandas as pd

from chromind.errors import ChromindError
from chromind.stats.multiplicity import adjust_p

ALPHA = 0.05


def apa_p(p: float) -> str:
    """Write a p value in APA form.

    Parameters
    ----------
    p
        One value from 0 to 1.

    Returns
    -------
    str
        Three decimals, or four where rounding would hide which side of .05 it is on.

    Examples
    --------
    >>> apa_p(0.0123), apa_p(0.0496), apa_p(2e-5)
    ('p = .012', 'p = .0496', 'p < .001')
    """
    if not isinstance(p, Real) or p < 0 or p > 1:
        raise ChromindError(f"`p=` should be one number from 0 to 1, not {p!r}.")
    if p < 0.001 or p > 0.999:
        return "p < .001" if p < 0.001 else "p > .999"
    return f"p = {_fraction(p, 4 if round(p, 3) == ALPHA else 3)}"


def apa_test(row: Mapping[str, Any]) -> str:
    """Write the statistics of one effect in APA form.

    Parameters
    ----------
    row
        One row of a result's `effects` or `follow_ups`.

    Returns
    -------
    str
        F with the corrected degrees of freedom that its p was taken from, p and the effect size.
    """
    _check_row(row)
    epsilon = row.get("epsilon", 1)
    df = ", ".join(f"{epsilon * row[name]:.2f}".removesuffix(".00") for name in ("df1", "df2"))
    parts = [f"F({df}) = {row['F']:.2f}", apa_p(row["p"])]
    if "p_adjusted" in row:
        parts.append(f"adjusted {apa_p(row['p_adjusted'])}")
    if epsilon < 1:
        parts.append(f"ε = {_fraction(epsilon, 2)}")
    if "partial_eta2" in row:
        parts.append(f"ηp² = {_fraction(row['partial_eta2'], 2)}")
    if "label" in row:
        parts.append(_estimate(row["label"], row["estimate"], row))
    return ", ".join(parts)


def apa_sentence(row: Mapping[str, Any], where: str = "") -> str:
    """Write a sentence about one effect in APA form.

    Parameters
    ----------
    row
        One row of a result's `effects` or `follow_ups`.
    where
        The level at which the effect was tested, such as `"channel Pz"`.

    Returns
    -------
    str
        Whether the effect was significant, by `p_adjusted` if the row has it, and its statistics.
    """
    _check_row(row)
    factors = row["effect"].split(":")
    name = f"{' × '.join(factors)} interaction" if factors[1:] else f"main effect of {factors[0]}"
    if row.get("label") == "b" or "^" in name:  # a number has a slope, not levels
        name = name.removeprefix("main ")
    lead = f"At {where}, the {name.removeprefix('main ')}" if where else f"The {name}"
    if math.isnan(row["F"]):
        return f"{lead} cannot be tested: it does not vary between subjects."
    verdict = "significant" if row.get("p_adjusted", row["p"]) < ALPHA else "not significant"
    return f"{lead} was {verdict}, {apa_test(row)}."


def apa_pair(row: Mapping[Any, Any]) -> str:
    """A sentence about one row of a mixed model's `pairs`."""
    lead = f"At {row['at']}, the" if row["at"] else "The"
    difference = _estimate(row["comparison"], row["difference"], row)
    return (
        f"{lead} difference in {row['effect']}, {difference}, "
        f"had t({row['df']:.2f}) = {row['t']:.2f}, adjusted {apa_p(row['p_adjusted'])}."
    )


def _estimate(label: str, value: float, row: Mapping[str, Any]) -> str:
    shown = [
        f"{x:#.3g}" if abs(x) < 100 else f"{x:.0f}" for x in (value, row["ci_low"], row["ci_high"])
    ]
    return f"{label} = " + "{}, 95% CI [{}, {}]".format(*shown).replace("-", "−")


def holm_sentence(effects: pd.DataFrame) -> list[str]:
    """A caution about the effects that are significant alone but not among so many, if any."""
    doubtful = effects["effect"][(effects["p"] < ALPHA) & (adjust_p(effects["p"]) >= ALPHA)]
    if doubtful.empty:
        return []
    return [
        f"Among {effects['p'].count()} tests, {', '.join(doubtful.str.replace(':', ' × '))} may "
        f"be chance: {'they do' if len(doubtful) > 1 else 'it does'} not survive Holm's adjustment."
    ]


def _check_row(row: Any) -> None:
    if not (hasattr(row, "get") and isinstance(row.get("df2"), Real)):
        raise ChromindError("Give one row of an ANOVA's table, such as result.effects.iloc[0].")


def _fraction(value: float, digits: int) -> str:
    return f"{value:.{digits}f}".removeprefix("0")
