"""The tables of a study's design: its trials, its pictures' classes and its participants."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from chromind.erp.readers.recording import marker_code
from chromind.erp.settings import Trials
from chromind.errors import ChromindError, blaming
from chromind.io.keys import (
    as_typed,
    column_key,
    key_codes,
    match_keys,
    participant_key,
    picture_key,
)
from chromind.stats.cells import NO_VALUE
from chromind.tables import TableSource, find_column, numbers_in, read_table, read_tables

_YES, _NO = ("true", "yes", "y", "1", "1.0"), ("false", "no", "n", "0", "0.0", "")
_CHOSEN = "_chosen"  # the column that says whether a row meets `where`


@dataclass(frozen=True)
class Design:
    """What the tables say."""

    trials: pd.DataFrame | None  # in the order shown; `practice` marks those not to be analysed
    people: pd.DataFrame | None
    chosen: list[set[str]]  # for each table that `where` narrows, the participants' keys left
    classes: pd.DataFrame | None = None


def read_design(settings: Trials, folder: Path, terms: Collection[str] = ()) -> Design:
    """Read the tables that the settings name, and apply `missing` and `where` to all of them.

    Of the pictures' features, only the `terms` of regressions are joined to the trials.
    """
    person = {settings.participant_column: "participant"}
    named = {settings.marker_column: "marker", settings.onset_column: "onset_s"}
    required = {
        "table": person | {typed: name for typed, name in named.items() if typed},
        "classes": {"file": "file"},
        "features": {"file": "file"},
        "participants": person,
    }
    given = {key: table for key in required if (table := getattr(settings, key)) is not None}
    paths = {key: folder / one if isinstance(one, str) else one for key, one in given.items()}
    if not paths:
        return Design(None, None, [])
    labels = [settings.participant_column, settings.marker_column or "file", "file"]
    loaded = [_load(paths[key], settings, key, required[key], labels) for key in paths]
    missing, real = settings.missing or None, settings.not_missing or None
    loaded = read_tables(loaded, text=labels, missing=missing, not_missing=real)
    # Rows that `where` leaves out are only marked, since their markers are in the recordings.
    narrowed = read_tables([t.assign(**{_CHOSEN: t.index}) for t in loaded], where=settings.where)
    tables = {}
    for key, table, kept in zip(paths, loaded, narrowed, strict=True):
        with blaming(paths[key]):
            tables[key] = _renamed(table, required[key])
        tables[key][_CHOSEN] = table.index.isin(kept[_CHOSEN])

    trials, classes, features, people = map(tables.get, required)
    chosen = [
        set(table["participant"][table[_CHOSEN]].map(participant_key))
        for table in (trials, people)
        if table is not None and not table[_CHOSEN].all()
    ]
    if trials is not None:
        with blaming(paths["table"]):
            trials = tidy_trials(_shown(trials))
        trials["practice"] |= ~trials.pop(_CHOSEN)
        if classes is not None:
            with blaming(paths["classes"]):
                trials = with_classes(trials, classes)
        if features is not None:
            with blaming(paths["features"]):
                trials = _with_features(trials, features, terms)
    return Design(trials, None if people is None else people[people[_CHOSEN]], chosen, classes)


def exclusion_marks(trials: pd.DataFrame | None, settings: Trials) -> list[str]:
    """How a column `excluded` says yes, as in a study's export, unless a setting speaks of it."""
    named = [column_key(re.split("!?=", text)[0]) for text in settings.where + settings.pool]
    if trials is None or "excluded" not in trials or "excluded" in named:
        return []
    return sorted({as_typed(mark).lower() for mark in trials["excluded"].unique()} & {*_YES})


def _load(
    path: Any, settings: Trials, key: str, required: Collection[str], labels: list[str]
) -> pd.DataFrame:
    """One table, from the sheet that its own setting names."""
    setting = "sheet" if key == "table" else f"{key}_sheet"
    try:
        table = read_table(path, require=required, text=labels, sheet=getattr(settings, setting))
    except ChromindError as error:
        remedy = r"\g<0>" if key == "table" else rf"trials.{setting} = \1"
        raise ChromindError(re.sub("`sheet=([^`]*)`", remedy, str(error))) from error
    return table.reset_index(drop=True)


def read_tidy(source: TableSource, *required: str) -> pd.DataFrame:
    """A table with its column names in snake case."""
    table = read_table(source, require=required, text=["participant", "file"])
    return _renamed(table.reset_index(drop=True), {})


def _renamed(table: pd.DataFrame, given: dict[str, str]) -> pd.DataFrame:
    """The table with the `given` columns renamed as given, and the others in snake case."""
    names = {name: given.get(name) or column_key(name) for name in table.columns}
    replaced = [old for old, new in names.items() if new in given.values() and old not in given]
    table = table.drop(columns=replaced).rename(columns=names)
    for twice in table.columns[table.columns.duplicated()]:
        raise ChromindError(f"two columns are named {twice!r}. Rename one.")
    return table.mask(table.isin(NO_VALUE))


def _shown(table: pd.DataFrame) -> pd.DataFrame:
    """The chosen rows, and the others that were trials too, whose markers must be accounted for.

    A row is no trial if it has neither marker nor onset, or if its trial number or onset shows it
    to be a second row of one trial, as for a second question.
    """
    timing = table.columns.intersection(["marker", "onset_s"]).tolist()
    no_trial = table["participant"].isna() | table[timing].isna().all(axis=1) & bool(timing)
    keys = ["participant", *trial_keys(table), *timing, *table.columns.intersection(["file"])]
    second = table.sort_values(_CHOSEN, ascending=False, kind="stable").duplicated(keys)
    second &= "trial" in table or "onset_s" in table  # markers and pictures may well recur
    return table[table[_CHOSEN] | ~(no_trial | second)]


def tidy_trials(table: pd.DataFrame) -> pd.DataFrame:
    """The rows in the order shown, each with a `trial` and a true or false `practice`."""
    for column in table.columns.intersection(["participant", "trial"]):
        if table[column].isna().any():
            raise ChromindError(f"data row {table[column].isna().idxmax() + 1} has no {column}.")
    person = pd.Series(key_codes(table["participant"], participant_key), table.index)
    if "onset_s" in table:
        table["onset_s"] = numbers_in(table, "onset_s", check_codes=False)
    if "marker" in table:
        table["marker"] = table["marker"].map(marker_code, na_action="ignore")
    flags = table.get("practice", pd.Series("", table.index)).astype(str).fillna("").str.lower()
    if len(odd := flags[~flags.isin(_YES + _NO)]):
        raise ChromindError(f"practice should be true or false, not {odd.iloc[0]!r}.")
    table["practice"] = flags.isin(_YES)
    row = table.groupby(person).cumcount() + 1
    if "trial" not in table:
        return table.assign(trial=row)
    if table.duplicated().any():
        raise ChromindError(f"data row {table.duplicated().idxmax() + 1} repeats an earlier row.")
    # Numbers that restart, as after practice, do not give the order, so the rows do.
    restarting = person[table.assign(person=person).duplicated(["person", "trial"])]
    order = np.where(person.isin(restarting), row, numbers_in(table, "trial", check_codes=False))
    return table.iloc[np.argsort(order, kind="stable")]


def trial_keys(trials: pd.DataFrame) -> list[str]:
    """The columns that lead back to a row of the trial table, whose numbers may restart."""
    return [name for name in ("session", "block", "trial") if name in trials]


def with_classes(table: pd.DataFrame, classes: pd.DataFrame) -> pd.DataFrame:
    """The trials with the class columns of their pictures."""
    columns = [name for name in classes.columns if name.startswith("class")]
    columns = columns or [name for name in classes.columns if name not in ("file", _CHOSEN)]
    return _by_picture(table, classes, columns)


def _with_features(
    table: pd.DataFrame, features: pd.DataFrame, terms: Collection[str]
) -> pd.DataFrame:
    named = dict.fromkeys(
        find_column([*dict.fromkeys([*table, *features])], name) for name in terms
    )
    columns = [name for name in named if name in features and name != "file"]
    for name in columns:
        if name in table:
            raise ChromindError(f"the trial table has a column {name!r} too. Rename one.")
        if pd.to_numeric(features[name], errors="coerce").notna().any():
            features[name] = numbers_in(features, name)
    return _by_picture(table, features, columns)


def _by_picture(table: pd.DataFrame, classes: pd.DataFrame, columns: list[str]) -> pd.DataFrame:
    if "file" not in table:
        raise ChromindError("the trial table needs a column 'file' to be joined with it.")
    classes = classes.dropna(subset="file").drop_duplicates(["file", *columns], ignore_index=True)
    shown = list(table["file"][~table["practice"]].dropna().unique())
    rows = match_keys(shown, list(classes["file"]), picture_key)
    if rows.size and rows.min() < 0:
        raise ChromindError(
            f"there is no row for the picture {shown[rows.argmin()]!r}, or several could be "
            "meant. Give it one row, under the name that the trial table uses."
        )
    joined = classes.reindex(table["file"].map(dict(zip(shown, rows, strict=True))))
    table = table.assign(**{name: joined[name].to_numpy() for name in columns})
    if _CHOSEN in classes and not classes[_CHOSEN].all():
        table["practice"] |= joined[_CHOSEN].ne(True).to_numpy()
    return table
