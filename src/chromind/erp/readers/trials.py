"""The trial table, and the classes of its pictures."""

from pathlib import Path

import numpy as np
import pandas as pd

from chromind.erp.readers.recording import marker_code
from chromind.erp.settings import Trials
from chromind.errors import ChromindError, blaming
from chromind.io.keys import column_key, match_keys, participant_key, picture_key
from chromind.stats.cells import NO_VALUE
from chromind.tables import TableSource, numbers_in, read_table

_YES, _NO = ("true", "yes", "y", "1", "1.0"), ("false", "no", "n", "0", "0.0", "")


def read_trials(settings: Trials, folder: Path) -> pd.DataFrame | None:
    """Everyone's trials in the order shown, with their pictures' classes and tidy column names."""
    if settings.table is None:
        if settings.classes:
            raise ChromindError(
                "trials.classes needs trials.table, to say which picture was shown."
            )
        return None
    path = folder / settings.table
    named = {
        settings.participant_column: "participant",
        settings.marker_column: "marker",
        settings.onset_column: "onset_s",
    }
    table = read_tidy(path, {typed: name for typed, name in named.items() if typed})
    with blaming(path):
        table = tidy_trials(table)
    return with_classes(table, folder / settings.classes) if settings.classes else table


def read_tidy(source: TableSource, required: dict[str, str]) -> pd.DataFrame:
    """A table with lower-case column names, and the `required` ones renamed as given."""
    labels = [typed for typed, name in required.items() if name != "onset_s"]
    table = read_table(source, require=required, text=[*labels, "file"])
    names = {name: required.get(name) or column_key(name) for name in table.columns}
    replaced = [
        old for old, new in names.items() if new in required.values() and old not in required
    ]
    table = table.drop(columns=replaced).rename(columns=names)
    if table.columns.has_duplicates:
        twice = table.columns[table.columns.duplicated()][0]
        raise ChromindError(f"{source}: two columns are named {twice!r}. Rename one.")
    return table.mask(table.isin(NO_VALUE))


def tidy_trials(table: pd.DataFrame) -> pd.DataFrame:
    """The rows in the order shown, each with a `trial` and a true or false `practice`."""
    for column in table.columns.intersection(["participant", "trial"]):
        if table[column].isna().any():
            raise ChromindError(f"data row {table[column].isna().argmax() + 1} has no {column}.")
    person = table["participant"].map(participant_key)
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
        raise ChromindError(f"data row {table.duplicated().argmax() + 1} repeats an earlier row.")
    # Numbers that restart, as after practice, do not give the order, so the rows do.
    restarting = person[table.assign(person=person).duplicated(["person", "trial"])]
    order = np.where(person.isin(restarting), row, numbers_in(table, "trial", check_codes=False))
    return table.iloc[np.argsort(order, kind="stable")]


def trial_keys(trials: pd.DataFrame) -> list[str]:
    """The columns that lead back to a row of the trial table, whose numbers may restart."""
    return [name for name in ("session", "block", "trial") if name in trials]


def matched_by_order_alone(trials: pd.DataFrame) -> bool:
    """Whether nothing in a trial table could show that a marker is not its trial's."""
    return all(trials[name].nunique() < 2 for name in ("marker", "onset_s") if name in trials)


def with_classes(table: pd.DataFrame, source: TableSource) -> pd.DataFrame:
    """The trials with the class columns of their pictures."""
    classes = read_tidy(source, {"file": "file"}).dropna(subset="file")
    columns = [name for name in classes.columns if name.startswith("class")]
    columns = columns or [name for name in classes.columns if name != "file"]
    if "file" not in table:
        raise ChromindError("The trial table needs a column 'file' to be joined with the classes.")
    classes = classes.drop_duplicates(["file", *columns], ignore_index=True)
    shown = list(table["file"][~table["practice"]].dropna().unique())
    rows = match_keys(shown, list(classes["file"]), picture_key)
    if rows.size and rows.min() < 0:
        raise ChromindError(
            f"{source}: there is no row for the picture {shown[rows.argmin()]!r}, or several "
            "could be meant. Give it one row, under the name that the trial table uses."
        )
    joined = classes.reindex(table["file"].map(dict(zip(shown, rows, strict=True))))
    return table.assign(**{name: joined[name].to_numpy() for name in columns})
