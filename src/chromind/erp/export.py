"""Cleaned epochs and their averages as MNE's objects."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from chromind.erp.channels import load_mne
from chromind.erp.preprocessing.participant import Participant
from chromind.erp.readers.history import History
from chromind.erp.readers.recording import SIMULATED
from chromind.erp.settings import Processing
from chromind.tables import find_column

_WORKING_COLUMNS = ["status", "channel", "practice", "sample", "run"]


def as_epochs(person: Participant, channels: Sequence[str], settings: Processing) -> Any:
    """The kept epochs in volts, with the trial table as metadata and the others in `drop_log`."""
    assert person.signal is not None
    mne, trials, kept = load_mne(), person.trials, person.kept
    # MNE needs events in order, so each run starts where the last marker of the one before lies.
    lengths = trials.groupby("run")["sample"].max().clip(lower=0) + len(person.times_ms)
    samples = kept["sample"] + kept["run"].map(lengths.cumsum() - lengths).astype(int)
    samples += samples.groupby(samples).cumcount()
    names = kept["condition" if "condition" in kept else "marker"].astype(str).fillna("trial")
    codes, distinct = pd.factorize(names, sort=True)
    metadata = kept.drop(columns=_WORKING_COLUMNS).assign(participant=person.name)
    rows = [person.channels.index(name) for name in channels]
    epochs = mne.EpochsArray(
        1e-6 * person.signal[:, rows],
        _info(person, channels, settings),
        np.column_stack([samples, 0 * codes, codes + 1]),
        person.times_ms[0] / 1000,
        {name: code for code, name in enumerate(distinct, 1)},
        metadata=metadata.astype(dict.fromkeys(metadata.select_dtypes("category"), object)),
        selection=np.flatnonzero(trials["status"] == "kept"),
        drop_log=tuple(() if status == "kept" else (status,) for status in trials["status"]),
        verbose="error",
    )
    if settings.baseline:  # it has been subtracted already
        start, end = np.clip(np.divide(settings.baseline, 1000), epochs.tmin, epochs.tmax)
        epochs.baseline = (float(start), float(end))
    return epochs


def _info(person: Participant, channels: Sequence[str], settings: Processing) -> Any:
    mne = load_mne()
    info = mne.create_info(list(channels), person.rate_hz, "eeg")
    if placed := {name: at for name, at in person.positions.items() if name in channels}:
        montage = mne.channels.make_dig_montage(placed, coord_frame="head")
        info.set_montage(montage, on_missing="ignore", verbose="error")
    band = History(settings.high_pass_hz, settings.low_pass_hz)
    for history in person.histories:
        band = band.filtered(history.high_pass_hz, history.low_pass_hz)
    referenced = person.montage.reference or any(h.reference for h in person.histories)
    with info._unlock():  # MNE has no public way to state what was done outside it
        info["highpass"], info["lowpass"] = band.high_pass_hz, band.low_pass_hz or info["lowpass"]
        info["custom_ref_applied"] = int(bool(referenced))
    info["description"] = SIMULATED if person.simulated else None
    return info


def averages(epochs: Any, factors: Sequence[str]) -> dict[str, Any]:
    """An `Evoked` for each combination of levels that has trials, named as in `fake/2`."""
    if not factors:
        return {"all trials": _named(epochs.average(), "all trials")}
    table = epochs.metadata.reset_index(drop=True)
    cells = table.groupby([find_column(table.columns, name) for name in factors])
    names = {"/".join(map(str, levels)): rows.index for levels, rows in cells}
    return {name: _named(epochs[rows.to_numpy()].average(), name) for name, rows in names.items()}


def grand_averages(people: Iterable[dict[str, Any]]) -> dict[str, Any]:
    """The mean of people's averages, at the first one's times. `nave` counts the people."""
    cells: dict[str, list[Any]] = {}
    for own in people:
        for name, evoked in own.items():
            cells.setdefault(name, []).append(evoked)
    grand = {}
    for name, (first, *others) in cells.items():
        waves = [[np.interp(first.times, one.times, row) for row in one.data] for one in others]
        grand[name] = first.copy()
        grand[name].data, grand[name].nave = np.mean([first.data, *waves], axis=0), 1 + len(others)
    return grand


def _named(evoked: Any, name: str) -> Any:
    evoked.comment = name
    return evoked
