"""An analysis in words: the verdicts on a search for favourites, and which rows were used."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from chromind.errors import abridged
from chromind.options import as_list
from chromind.stats import apa_p
from chromind.study.search.planning import FEWEST_PARTICIPANTS
from chromind.study.search.settings import SearchSettings
from chromind.tables import Where


def search_findings(tests: pd.DataFrame, participants: int) -> list[str]:
    """What the tests show, in a sentence for each family."""
    families = dict(list(tests.groupby("family")))
    said = []
    if "kandinsky" in families:
        overall = families["kandinsky"].iloc[0]
        verdict = "drew more attention than" if overall["found"] else "were not shown to beat"
        said.append(
            f"Kandinsky's pairs, taken together, {verdict} the other pairs of primaries "
            f"(adjusted {apa_p(overall['p_adjusted'])})."
        )
    found = tests.query("family == 'shared' and found")
    if names := [test_name(row) for row in found.itertuples()]:
        said.append(f"People shared a preference for: {abridged(names, 8)}.")
    elif participants < FEWEST_PARTICIPANTS:
        said.append(f"It takes about {FEWEST_PARTICIPANTS} people to show a shared preference.")
    else:
        said.append("No shared preference for a single feature stood out from chance.")
    if "personal" not in families:
        said.append("It takes two runs to test whether a person's favourite is more than chance.")
        return said
    personal = families["personal"]
    each, group = personal.dropna(subset="participant"), personal.iloc[-1]
    verdict = "agreed beyond chance" if group["found"] else "were not shown to agree"
    alone = f" That can be shown individually for {each['found'].sum()} of {len(each)} people."
    said.append(
        f"A person's separate runs {verdict} (adjusted {apa_p(group['p_adjusted'])})."
        + alone * bool(len(each) > 1 and personal["found"].any())
    )
    return said


def selection_note(where: Where) -> list[str]:
    """What a report must say if not all rows were analysed."""
    rules = (
        [f"{name}={','.join(map(str, as_list(values)))}" for name, values in where.items()]
        if isinstance(where, Mapping)
        else as_list(where)
    )
    return [f"Only the rows with {' and '.join(rules)} are analysed."] if rules else []


def prior_note(search: SearchSettings) -> list[str]:
    """What a report must say if other people's tastes chose the screens."""
    note = (
        "The searches started from what earlier people liked, so people's favourites are not "
        "independent, and how often a design was shown or was the favourite proves nothing. A "
        "shared preference is tested on each run's first screen alone, which takes more people."
    )
    return [note] if search.has_prior else []


def test_name(test: Any) -> str:
    if pd.isna(test.target):
        return test.value
    if not test.target:
        return f"{test.gene} {test.value}"
    return (
        f"{test.value} {test.target}" if test.gene == "color" else f"{test.target} at {test.value}°"
    )
