"""BIDS, which keeps channel types, bad channels, events and filters beside the recording."""

import json
import re
from dataclasses import replace
from pathlib import Path

import pandas as pd

from chromind.erp.readers.objects import Continuous, marks_signal, note_table
from chromind.errors import import_extra


def is_in_bids(path: Path) -> bool:
    """Whether a file is the raw EEG of a BIDS data set."""
    roots = path.absolute().parents[2:4]
    described = any((root / "dataset_description.json").exists() for root in roots)
    return described and bool(re.fullmatch(r"sub-.+_eeg", path.stem))


def with_sidecars(path: Path, source: Continuous) -> Continuous:
    """The recording as its sidecars describe it. The breaks in the file itself still stand."""
    bids = import_extra("mne_bids", "eeg")
    located = bids.get_bids_path_from_fname(path.absolute(), check=False)
    source = replace(source, raw=bids.read_raw_bids(located, dict(source.options)))
    if described := located.find_matching_sidecar("eeg", ".json", on_error="ignore"):
        stated = json.loads(Path(described).read_bytes())
        if stated.get("EEGReference", "n/a") != "n/a" and not source.history.reference:
            source.history = replace(source.history, reference=str(stated["EEGReference"]))
        if isinstance(filters := stated.get("SoftwareFilters"), dict):
            for name, details in filters.items():
                listed = re.sub(r'[{}"]', "", json.dumps(details, ensure_ascii=False))
                source.history = source.history.after(f"given the filter {name} ({listed})")
    events = located.find_matching_sidecar("events", ".tsv", on_error="ignore")
    if events is None:
        return source
    found = bids.events_file_to_annotation_kwargs(events)
    notes = note_table(found["onset"], found["duration"], list(found["description"]))
    notes["code"] = notes["text"]
    # Without a value column, MNE-BIDS makes numbers up.
    if "value" in pd.read_csv(events, sep="\t", nrows=0, encoding="utf-8-sig"):
        notes["code"] = notes["text"].map(lambda text: str(found["event_id"].get(text, text)))
        notes["text"] = notes["text"].str.replace(r"/\d+$", "", regex=True)
    own = source.notes[marks_signal(source.notes["text"])]
    return replace(source, notes=pd.concat([notes, own]).drop_duplicates(ignore_index=True))
