"""Refusing to take several languages, or several tasks, for one vocabulary."""

import numpy as np
import pandas as pd

from chromind.errors import ChromindError, abridged
from chromind.io.keys import as_typed, column_key, key_codes
from chromind.tables import names, refuse_unlike_rows


def refuse_mixed_answers(
    table: pd.DataFrame, colors: np.ndarray, terms: np.ndarray, known: list[str], pool: list[str]
) -> None:
    """Refuse one language's rows if a column that is not `known` tells its answers apart.

    `colors` and `terms` are a code for each row. A speaker's age or sex is pooled, as in any table.
    Each speaker has one language too, so that is recognised by its having words of its own.
    """
    table = table.astype(dict.fromkeys(table.columns[table.dtypes == "object"], "string"))
    passed = set(map(column_key, known + pool))
    unknown = [
        name
        for name in table
        if not (column_key(name) in passed or names.is_person(name) or names.is_counter(name))
        and table[name].nunique(dropna=False) > 1
    ]
    if not unknown:
        return
    for name in unknown:
        if table[name].nunique() > len(table) / 2:  # a measurement, not labels
            continue
        labels = key_codes(table[name])
        has_vocabularies = pd.Series(terms).groupby(labels).nunique().median() > 1
        if has_vocabularies and _shared(colors, labels) > 0.1 and _shared(terms, labels) < 0.5:
            found = [as_typed(cell) for cell in table[name].dropna().unique()]
            raise ChromindError(
                f"Column {name!r} tells apart answers with different words for the same colours "
                f"({abridged(found)}). Call it language to keep them apart, choose one as in "
                f"`where={f'{name}={found[0]}'!r}`, or join them with `pool={name!r}`."
            )
    keyed = table.drop(columns=[name for name in table if column_key(name) == "colour"])
    refuse_unlike_rows(keyed.assign(colour=colors), "colour", known=known, pool=pool)


def _shared(codes: np.ndarray, labels: np.ndarray) -> float:
    """The share of rows whose code occurs under more than one label."""
    return float((pd.Series(labels).groupby(codes).transform("nunique") > 1).mean())
