"""Refusing to take several languages or tasks for one vocabulary, or a count for one answer."""

import re

import numpy as np
import pandas as pd

from chromind.errors import ChromindError, abridged
from chromind.io.keys import as_typed, column_key, key_codes
from chromind.naming.stimuli.sets import Stimuli
from chromind.tables import names, refuse_unlike_rows

_LANGUAGE = re.compile(r"lang|tongue|dialect|sprache")
_ALIKE = 0.85  # groups of one language agree at least this often, relative to their own members
_NEIGHBORLY = 50  # colours further apart than this, in CIELAB, do not lie among each other


def refuse_mixed_answers(
    table: pd.DataFrame, answers: pd.DataFrame, stimuli: Stimuli, pool: list[str]
) -> None:
    """Refuse one language's rows if a column that is not understood could change its scores.

    `table` has those columns, and `answers` the same rows, as in `Vocabulary.answers`. A speaker's
    age or sex is pooled, as in any table. Each speaker has one language too, so that is recognised
    by its having words of its own, or by using the same words for other colours.
    """
    table = table.astype(dict.fromkeys(table.columns[table.dtypes == "object"], "string"))
    unknown = [
        name
        for name in table
        if not (name in pool or names.is_person(name) or names.is_counter(name))
        and table[name].nunique(dropna=False) > 1
    ]
    if not unknown:
        return
    for name in unknown:
        if _are_languages(table[name], answers, stimuli):
            found = [as_typed(cell) for cell in table[name].dropna().unique()]
            raise ChromindError(
                f"Column {name!r} tells apart answers that may be in different languages "
                f"({abridged(found)}). Call it language to keep them apart, choose one as in "
                f"`where={f'{name}={found[0]}'!r}`, or join them with `pool={name!r}`."
            )
    for name in unknown:
        if _are_counts(table[name], answers):
            raise ChromindError(
                f"Each term is listed once for each colour, so column {name!r} may say how often "
                f"it was given. If so, call it count. If not, give `pool={name!r}`."
            )
    refuse_unlike_rows(table.assign(colour=answers["stimulus"].to_numpy()), "colour", pool=pool)


def _are_languages(cells: pd.Series, answers: pd.DataFrame, stimuli: Stimuli) -> bool:
    if cells.nunique() > len(cells) / 2:  # a measurement, not labels
        return False
    labels = key_codes(cells)
    colors, terms, speakers = answers[["stimulus", "term", "speaker"]].to_numpy().T
    if labels.max() and _LANGUAGE.search(column_key(cells.name)):
        return True
    if pd.Series(terms).groupby(labels).nunique().median() <= 1:
        return False
    if _shared(terms, labels) >= 0.5:
        return not _shared(speakers, labels) and _disagree(answers, labels)
    # Kinds of colour, such as warm and cool, have words of their own too, but keep apart.
    if _shared(colors, labels) > 0.1 or (speakers.any() and not _shared(speakers, labels)):
        return True
    named, first = np.unique(colors, return_index=True)
    gaps = stimuli.lab_distances[np.ix_(named, named)] + np.diag(np.full(len(named), np.inf))
    among = (labels[first][gaps.argmin(axis=1)] != labels[first]) & (gaps.min(axis=1) < _NEIGHBORLY)
    return bool(among.mean() > 0.5 * (1 - np.bincount(labels[first]).max() / len(first)) > 0)


def _disagree(answers: pd.DataFrame, labels: np.ndarray) -> bool:
    """Whether speakers agree clearly less often across these groups than within them."""
    rows = answers.assign(group=labels)

    def pairs(*keys: str) -> np.ndarray:
        """The pairs of answers for one colour that share the keys: those that agree, and all."""
        sizes = (rows.groupby(["stimulus", *keys, *term]).size() for term in (["term"], []))
        return np.array([(each.astype(float) ** 2).sum() for each in sizes])

    grouped = pairs("group")
    agreeing, counts = np.transpose([grouped - pairs("speaker"), pairs() - grouped])
    if not counts.all():
        return False
    within, across = agreeing / counts
    error = np.sqrt(within * (1 - across) / min(counts.min() / 2, len(rows)))
    return bool(across < _ALIKE * within and within - across > 4 * error)


def _are_counts(cells: pd.Series, answers: pd.DataFrame) -> bool:
    """Whether numbers differ between a colour's terms, in a table that never repeats an answer."""
    if not pd.api.types.is_numeric_dtype(cells) or names.is_outcome(cells.name):
        return False
    if answers["speaker"].any() or (answers["count"] != 1).any() or is_running_number(cells):
        return False
    differs = cells.groupby(answers["stimulus"].to_numpy()).nunique().max() > 1
    return bool(differs and cells.min() >= 0 and not answers.duplicated().any())


def is_attribute(values: np.ndarray, owners: np.ndarray) -> bool:
    """Whether numbers differ between their owners, and never between an owner's several rows."""
    found = pd.Series(values).groupby(owners).nunique()
    return bool(np.ptp(values) and found.max() == 1 and len(values) > 3 * len(found))


def is_running_number(cells: pd.Series) -> bool:
    """Whether a column numbers its rows."""
    steps = pd.to_numeric(cells, errors="coerce").diff().iloc[1:]
    return len(steps) > 2 and bool((steps == 1).mean() > 0.8)


def _shared(codes: np.ndarray, labels: np.ndarray) -> float:
    """The share of rows whose code occurs under more than one label."""
    return float((pd.Series(labels).groupby(codes).transform("nunique") > 1).mean())
