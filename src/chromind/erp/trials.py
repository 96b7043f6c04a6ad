"""The trial table, and its join to a participant's markers."""

from collections.abc import Sequence
from pathlib import Path, PureWindowsPath

import numpy as np
import pandas as pd

from chromind.erp.preprocessing.alignment import align_by_codes, align_by_times
from chromind.erp.readers.recording import Recording, marker_code
from chromind.erp.readers.sources import person_key
from chromind.erp.settings import Events, Trials
from chromind.errors import ChromindError, abridged, blaming
from chromind.io.keys import column_key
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
    person = table["participant"].map(person_key)
    if "onset_s" in table:
        table["onset_s"] = numbers_in(table, "onset_s")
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
    order = np.where(person.isin(restarting), row, numbers_in(table, "trial"))
    return table.iloc[np.argsort(order, kind="stable")]


def trial_keys(trials: pd.DataFrame) -> list[str]:
    """The columns that lead back to a row of the trial table, whose numbers may restart."""
    return [name for name in ("session", "block", "trial") if name in trials]


def matched_by_order_alone(trials: pd.DataFrame) -> bool:
    """Whether nothing in a trial table could show that a marker is not its trial's."""
    return all(trials[name].nunique() < 2 for name in ("marker", "onset_s") if name in trials)


def with_classes(table: pd.DataFrame, source: TableSource) -> pd.DataFrame:
    """The trials with the class columns of their pictures. Paths may differ in their folders."""
    classes = read_tidy(source, {"file": "file"}).dropna(subset="file")
    columns = [name for name in classes.columns if name.startswith("class")]
    columns = columns or [name for name in classes.columns if name != "file"]
    if "file" not in table:
        raise ChromindError("The trial table needs a column 'file' to be joined with the classes.")
    rows_by_ending: dict[tuple[str, ...], list[int]] = {}
    for row, file in enumerate(classes["file"]):
        for ending in _endings(file):
            rows_by_ending.setdefault(ending, []).append(row)
    row_of = {}
    for file in table["file"][~table["practice"]].dropna().unique():
        rows = next((rows_by_ending[end] for end in _endings(file) if end in rows_by_ending), [])
        if not rows or (len(rows) > 1 and len(classes.iloc[rows].drop_duplicates(columns)) > 1):
            count = "several rows that differ" if rows else "no row"
            raise ChromindError(f"{source}: there is {count} for the picture {file!r}.")
        row_of[file] = rows[0]
    joined = classes[columns].reset_index(drop=True).reindex(table["file"].map(row_of))
    return table.assign(**{name: joined[name].to_numpy() for name in columns})


def _endings(file: str) -> list[tuple[str, ...]]:
    parts = PureWindowsPath(str(file).casefold()).parts
    return [parts[start:] for start in range(len(parts))]


def join_markers(
    trials: pd.DataFrame | None, runs: Sequence[Recording], events: Events
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """One person's trials, each with its `run` and `sample` (-1 if none), and the spare markers."""
    markers = pd.concat(
        (
            run.markers.assign(
                run=i, piece=np.searchsorted(run.breaks, run.markers["sample"], "right")
            )
            for i, run in enumerate(runs)
        ),
        ignore_index=True,
    )
    markers = _trial_markers(markers, trials, events)
    if trials is None:
        matched = np.arange(len(markers))
        trials = pd.DataFrame({"trial": matched + 1, "practice": False})
    else:
        epoched = any(run.epoched_ms for run in runs)  # their epochs' times are gone
        matched = _align(
            trials.drop(columns="onset_s", errors="ignore") if epoched else trials, markers, events
        )
    found = markers.reindex(matched).set_axis(trials.index)
    joined = trials.assign(
        run=found["run"].fillna(-1).astype(int),
        sample=found["sample"].fillna(-1).astype(int),
        time_s=found["time_s"],
        marker=found["code"].fillna(trials.get("marker", "")),
    )
    if events.conditions:
        joined["condition"] = found["condition"]
    return joined[~joined["practice"]].reset_index(drop=True), markers.drop(matched[matched >= 0])


def _trial_markers(
    markers: pd.DataFrame, trials: pd.DataFrame | None, events: Events
) -> pd.DataFrame:
    """The markers that could start a trial."""
    names = markers[["code", "label"]].to_numpy()

    def among(codes: Sequence[str]) -> pd.Series:
        wanted = {marker_code(code).casefold() for code in codes}
        # MNE joins an epoch's events, or an event's tags, with slashes: any of them will do.
        tags = (f"{code}/{label}".casefold().split("/") for code, label in names)
        whole = markers["label"].str.casefold().isin(wanted)
        return whole | np.array([not wanted.isdisjoint(some) for some in tags], bool)

    codes = [*events.codes, *(code for some in events.conditions.values() for code in some)]
    if not codes and trials is not None and "marker" in trials:
        codes = list(trials["marker"].dropna().unique())
    counts = markers["code"].value_counts(sort=False)
    present = abridged((f"{code} ({count})" for code, count in counts.items()), 12)
    if markers.empty:
        raise ChromindError("it has no markers.")
    if not codes:
        raise ChromindError(
            f"set events.codes to the markers that start a trial. It has {present}."
        )
    if not among(codes).any():
        raise ChromindError(f"it has no marker with the codes {abridged(codes)}, only {present}.")
    markers = markers.assign(condition=None)
    for name, some in events.conditions.items():
        if markers["condition"][among(some)].notna().any():
            raise ChromindError(f"the condition {name!r} shares a marker with another.")
        markers.loc[among(some), "condition"] = name
    return markers[among(codes)].reset_index(drop=True)


def _align(trials: pd.DataFrame, markers: pd.DataFrame, events: Events) -> np.ndarray:
    coded = "marker" in trials and trials["marker"].notna().any()
    timed = "onset_s" in trials and trials["onset_s"].notna().any()
    sent, found = np.full(len(trials), ""), np.full(len(markers), "")
    if coded:
        sent = trials["marker"].fillna("").str.casefold().to_numpy(str)
        code, label = (markers[name].str.casefold().to_numpy(str) for name in ("code", "label"))
        found = np.where(np.isin(code, sent), code, label)
    if timed:
        pieces = markers.groupby(["run", "piece"]).ngroup().to_numpy()
        onsets, times = trials["onset_s"].to_numpy(), markers["time_s"].to_numpy()
        return align_by_times(sent, found, onsets, times, pieces, events.tolerance_ms / 1000)
    if not coded and len(trials) != len(markers):
        raise ChromindError(
            f"it has {len(markers)} markers for {len(trials)} trials, and nothing shows which "
            "are missing or extra. Add a marker or an onset_s column to the trial table."
        )
    return align_by_codes(sent, found, trials["trial"].to_numpy())
