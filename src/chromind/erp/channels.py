"""Channel names as makers spell them, what each channel records, and where it sits."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cache
from types import ModuleType
from typing import Any

import numpy as np

from chromind.errors import import_extra
from chromind.options import checked

Positions = Mapping[str, np.ndarray]

_HEAD_M = 0.095
_EYE = re.compile(r"eog|^[vh]eo[ulr]?$|^[lis]o[12]$", re.IGNORECASE)
_NOT_BRAIN = re.compile(
    r"e[ck]g|emg|aux|^(trig|status|marker|event|gsr|eda|resp|temp|plet|erg|exg|acc|gyro|photo)",
    re.IGNORECASE,
)


def load_mne() -> ModuleType:
    """MNE-Python, or the command that installs it."""
    return import_extra("mne", "eeg")


@cache
def standard_positions() -> Positions:
    """The electrodes of the 10-05 system, in metres in MNE's head frame."""
    mne = load_mne()
    montage = mne.channels.make_standard_montage("colin27_1005")
    return dict(mne.channels.transform_to_head(montage).get_positions()["ch_pos"])


@cache
def _standard_spellings() -> dict[str, str]:
    return {name.casefold(): name for name in standard_positions()}


def channel_name(typed: str) -> str:
    """The standard spelling of `FPZ`, `Fc5.` or `EEG Cz-REF`. Other names are only trimmed."""
    bare = re.sub(r"^eeg[ _-]|[-_](ref|le|avg)$|\.+$", "", typed.strip(), flags=re.IGNORECASE)
    return _standard_spellings().get(bare.casefold(), typed.strip())


def channels_among(typed: Iterable[str], channels: Sequence[str]) -> dict[str, str | None]:
    """For each name that a person typed, the channel that it means, or None."""
    known = {name.casefold(): name for name in channels}
    return {name: known.get(channel_name(name).casefold()) for name in typed}


def channel_kind(name: str, declared: str = "eeg") -> str:
    """`eeg`, `eog` or `other`. Most formats declare every channel EEG, so the name counts too."""
    if declared == "eog" or _EYE.search(name):
        return "eog"
    return "eeg" if declared == "eeg" and not _NOT_BRAIN.search(name) else "other"


def is_numbered_cap(channels: Collection[str]) -> bool:
    """BioSemi numbers its electrodes A1 to A32, B1 and on: its A1 is no ear, and its C3 not C3."""
    return {"A1", "A2", "A3"} <= set(channels)


def choose_positions(channels: Sequence[str], in_file: Positions) -> Positions:
    """Standard positions, unless most of the names are not standard and the file has its own."""
    known = {} if is_numbered_cap(channels) else standard_positions()
    standard = {name: known[name] for name in channels if name in known}
    own = {name: in_file[name] for name in channels if name in in_file}
    return own if len(own) > 2 * len(standard) else standard


def placed_info(channels: Sequence[str], positions: Positions) -> Any:
    """MNE's description of EEG channels that all have a position."""
    mne = load_mne()
    placed = {name: positions[name] for name in channels}
    montage = mne.channels.make_dig_montage(placed, coord_frame="head")
    return mne.create_info(list(channels), 1000, "eeg").set_montage(montage, verbose="error")


@checked
def scalp_map_info(positions: Positions) -> Any:
    """Describe channels to MNE as scalp maps are drawn, with Fpz and Oz on the equator.

    Parameters
    ----------
    positions
        The `positions` of an `ErpResult`.

    Returns
    -------
    mne.Info
        The channels on a sphere, for `mne.viz.plot_topomap`.
    """
    front, back = standard_positions()["Fpz"], standard_positions()["Oz"]
    ahead = (front - back) / np.linalg.norm(front - back)
    frame = np.array([[1, 0, 0], ahead, np.cross([1, 0, 0], ahead)])
    turned = {name: frame @ (place - (front + back) / 2) for name, place in positions.items()}
    on_sphere = {name: _HEAD_M * at / np.linalg.norm(at) for name, at in turned.items()}
    return placed_info(list(positions), on_sphere)
