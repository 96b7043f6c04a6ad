"""Settings that are typed as short lists, such as `protan:0.6=10%, deutan=5%`."""

import math
import re

from chromind.errors import ChromindError


def entries(text: str) -> list[str]:
    """The entries of a list parted by commas, semicolons or plus signs outside brackets."""
    parts = (part.strip() for part in re.split(r"[,;+](?![^(]*\))", text))
    return [part for part in parts if part and part.casefold() != "none"]


def amount(text: str, entry: str, example: str) -> float:
    """A number of 0 or more, or a percentage, out of an entry that should look like `example`."""
    try:
        value = float(text.strip().removesuffix("%")) / (100 if "%" in text else 1)
    except ValueError:
        value = math.nan
    if not 0 <= value < math.inf:
        raise ChromindError(f"Cannot read {entry!r}. Write it like {example}.")
    return value
