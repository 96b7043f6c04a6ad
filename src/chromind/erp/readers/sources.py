"""Finding each participant's recordings."""

import glob
import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import pandas as pd

from chromind.erp.readers.bids import is_in_bids
from chromind.erp.readers.formats import Held, recording_format
from chromind.erp.settings import Recordings
from chromind.errors import ChromindError, abridged
from chromind.io.keys import column_key, natural_order, participant_key


def find_recordings(settings: Recordings, folder: Path) -> dict[str, list[Path | Held]]:
    """Each participant's runs, in order. MNE objects in a plain list are people 1, 2 and on."""
    found: dict[str, list[Path | Held]] = defaultdict(list)
    named = isinstance(settings.files, dict)
    listed = settings.files
    if not isinstance(listed, dict):
        listed = {str(number): [one] for number, one in enumerate(listed, 1)}
    for person, runs in listed.items():
        if named:
            found[person] = []
        for number, run in enumerate(runs, 1):
            if not isinstance(run, str):
                label = f"{type(run).__name__} of {person}" + f", run {number}" * (len(runs) > 1)
                found[person].append(Held(Path(label), run))
                continue
            for name, path in _match(run, folder, settings):
                found[person if named else name].append(path)
    if not found or not all(found.values()):
        raise ChromindError("recordings.files names no recording, or none for someone.")
    files = (run for runs in found.values() for run in runs if isinstance(run, Path))
    _refuse_repeats(files, Path.resolve, "file")
    _refuse_repeats(found, participant_key, "participant")
    return {person: found[person] for person in sorted(found, key=natural_order)}


def metadata_table(settings: Recordings) -> pd.DataFrame | None:
    """A trial table from the metadata of MNE's `Epochs`, if every recording is such an object."""
    listed = settings.files.values() if isinstance(settings.files, dict) else [settings.files]
    if any(getattr(run, "metadata", None) is None for runs in listed for run in runs):
        return None
    parts = []
    for person, runs in find_recordings(settings, Path()).items():
        own = []
        for run in runs:
            assert isinstance(run, Held)
            epochs = run.data if run.data.preload else run.data.copy().drop_bad(verbose="error")
            names = {code: name for name, code in epochs.event_id.items()}
            own.append(epochs.metadata.assign(marker=[names[code] for code in epochs.events[:, 2]]))
        table = pd.concat(own).rename(columns=column_key).assign(participant=person)
        if "trial" in table and not table["trial"].is_monotonic_increasing:
            table["trial"] = range(1, len(table) + 1)  # the rows must stay in the epochs' order
        parts.append(table)
    return pd.concat(parts, ignore_index=True)


def _refuse_repeats(items: Iterable[Any], key: Callable[[Any], object], kind: str) -> None:
    seen = set()
    for item in items:
        if key(item) in seen:
            raise ChromindError(f"recordings.files gives the {kind} {item} twice.")
        seen.add(key(item))


def _match(pattern: str, folder: Path, settings: Recordings) -> list[tuple[str, Path]]:
    typed = Path(pattern.replace("\\", "/")).expanduser()
    if (folder / typed / "dataset_description.json").exists():
        return _in_bids(folder / typed, settings.task)
    if settings.task:
        raise ChromindError(
            f"recordings.task chooses a task of a BIDS folder, but {pattern!r} is not one. Give "
            "that folder, or remove task and put the task's name in the pattern."
        )
    if (folder / typed).is_dir() and not recording_format(folder / typed):  # .mff is a folder
        typed /= "*"
    if re.search(r"\*\{participant\}|\{participant\}\*", pattern):
        raise ChromindError(
            f"In {pattern!r}, nothing shows where a participant's name ends. Put what stands "
            "between it and the *, as in {participant}_*."
        )
    pieces = re.split(r"(\{participant\}|\*\*/|\*)", typed.as_posix())
    wild = {"{participant}": "*", "**/": "**/", "*": "*"}
    search = "".join(wild.get(piece) or glob.escape(piece) for piece in pieces)
    names = sorted(glob.glob(search, root_dir=folder, recursive=True), key=natural_order)  # noqa: PTH207
    # A file named outright is kept whatever it is, so that its reader can say what is wrong.
    names = [name for name in names if len(pieces) == 1 or recording_format(folder / name)]
    if not names:
        raise ChromindError(f"No recording matches {pattern!r} in {folder.absolute()}.")
    if "{participant}" not in pieces:
        return [(_person_in(Path(name)), folder / name) for name in names]
    parts = {"{participant}": "(?P=person)", "**/": "(?:.*/)?", "*": "[^/]*"}
    shape = "".join(parts.get(piece) or re.escape(piece) for piece in pieces)
    shape = shape.replace("(?P=person)", "(?P<person>[^/]+?)", 1)
    matches = ((re.fullmatch(shape, Path(name).as_posix(), re.IGNORECASE), name) for name in names)
    return [(match["person"], folder / name) for match, name in matches if match]


def _person_in(path: Path) -> str:
    entity = re.search(r"sub-([^\W_]+)", path.name)
    return entity[1] if entity else path.stem


def _in_bids(root: Path, task: str | None) -> list[tuple[str, Path]]:
    paths = sorted(root.glob("sub-*/**/eeg/*_eeg.*"), key=natural_order)
    by_task = defaultdict(list)
    for path in paths:
        if recording_format(path) and is_in_bids(path):
            entity = re.search(r"_task-([^_]+)", path.name)
            by_task[entity[1].casefold() if entity else ""].append((_person_in(path), path))
    if not by_task:
        raise ChromindError(f"{root}: this BIDS folder has no EEG recordings.")
    chosen = task.casefold() if task else next(iter(by_task)) if len(by_task) == 1 else None
    if chosen is None or chosen not in by_task:
        raise ChromindError(f"{root}: set recordings.task to one of {abridged(by_task, 20)}.")
    return by_task[chosen]
