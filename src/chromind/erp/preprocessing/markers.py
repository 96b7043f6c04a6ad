"""Joining one participant's trials to the markers in their recordings."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from chromind.erp.preprocessing.alignment import align_by_codes, align_by_times
from chromind.erp.readers.recording import Recording, marker_code
from chromind.erp.settings import Events
from chromind.errors import ChromindError, abridged


def join_markers(
    trials: pd.DataFrame | None, runs: Sequence[Recording], events: Events
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """One person's trials, each with its `run` and `sample` (-1 if none), and the spare markers."""
    parts = []
    for index, run in enumerate(runs):
        piece = np.searchsorted(run.breaks, run.markers["sample"], "right")
        parts.append(run.markers.assign(run=index, piece=piece))
    codes = [*events.codes, *(code for some in events.conditions.values() for code in some)]
    if not codes and trials is not None and "marker" in trials:
        codes = list(trials["marker"].dropna().unique())
    _refuse_doubtful(runs, codes)
    markers = _trial_markers(pd.concat(parts, ignore_index=True), codes, events)
    if trials is None:
        matched = np.arange(len(markers))
        trials = pd.DataFrame({"trial": matched + 1, "practice": False})
    else:
        # A file of epochs has lost the times between them.
        unusable = ["onset_s"] * any(run.epoched_ms for run in runs)
        # It may also say which trials were dropped before it was saved.
        dropped = list(runs[0].dropped_epochs) if len(runs) == 1 else []
        accounted = len(trials) == len(markers) + len(dropped) > max(dropped, default=0)
        left = np.setdiff1d(np.arange(len(trials)), dropped if accounted else [])
        matched = np.full(len(trials), -1)
        rows = trials.iloc[left].drop(columns=unusable, errors="ignore")
        matched[left] = _align(rows, markers, events)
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


def _refuse_doubtful(runs: Sequence[Recording], codes: list[str]) -> None:
    wanted = {marker_code(code).casefold() for code in codes}
    for run in runs:
        for doubt in run.doubts:
            if doubt.code.casefold() in wanted and doubt.unless not in wanted:
                raise ChromindError(f"{run.path}: {doubt.reason}")


def _names(code: str, label: str) -> list[str]:
    """What a marker answers to. MNE joins an event's tags with slashes: any of them will do."""
    return [code.casefold(), label.casefold(), *f"{code}/{label}".casefold().split("/")]


def _trial_markers(markers: pd.DataFrame, codes: list[str], events: Events) -> pd.DataFrame:
    """The markers that could start a trial."""
    names = list(map(_names, markers["code"], markers["label"]))

    def among(codes: Sequence[str]) -> pd.Series:
        wanted = {marker_code(code).casefold() for code in codes}
        return pd.Series([not wanted.isdisjoint(some) for some in names], dtype=bool)

    counts = markers["code"].value_counts(sort=False)
    present = abridged((f"{code} ({count})" for code, count in counts.items()), 12)
    if markers.empty:
        raise ChromindError(
            "it has no markers. If a channel holds their codes, name it in "
            "recordings.trigger_channel. An analogue channel cannot."
        )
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
        known, names = set(sent) - {""}, map(_names, markers["code"], markers["label"])
        found = np.array([next(filter(known.__contains__, own), own[1]) for own in names])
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
