"""BrainVision's three files: a header, which names the other two, the samples and the markers."""

import os
import re
from pathlib import Path

from chromind.erp.channels import load_mne
from chromind.erp.readers.objects import Continuous, continuous, note_table
from chromind.errors import ChromindError


def open_brainvision(path: Path) -> Continuous:
    """The recording, with a break at each of its segments."""
    parts = _parts(path)
    # Annotations are read apart, since `Raw` takes longer to copy them than to read the header.
    mne, options = load_mne(), {"overrides": parts | {"marker_fname": False}}
    raw, markers = mne.io.read_raw_brainvision(path, **options), parts.get("marker_fname")
    source = continuous(raw)
    source.options = options
    if markers:
        found = mne.read_annotations(markers, raw.info["sfreq"])
        notes = note_table(found.onset, found.duration, list(found.description))
        source.notes = notes[notes["time_s"] < raw.duration]
        # MNE drops the first New Segment, even where it is not at the first sample.
        segments = re.findall(rb"(?m)^Mk\d+=New Segment,[^,]*,(\d+)", markers.read_bytes())
        source.breaks = [int(position) - 1 for position in segments]
    return source


def _parts(path: Path) -> dict[str, Path]:
    """The data and marker files. Renamed ones go by the header's name, not the one inside it."""
    header, overrides = path.read_bytes(), {}
    for key, field in (("data_fname", rb"DataFile"), ("marker_fname", rb"MarkerFile")):
        if line := re.search(rb"(?mi)^" + field + rb"=(.*\S)", header):
            stated = path.absolute().parent / os.fsdecode(line[1]).replace("$b", path.stem)
            namesake = path.absolute().with_suffix(stated.suffix)
            if not (found := [file for file in (stated, namesake) if file.is_file()]):
                raise ChromindError(
                    f"its part {stated.name} is missing. Put it in the same folder, under that "
                    f"name or as {namesake.name}."
                )
            if not found[0].samefile(found[-1]) and stated.with_suffix(path.suffix).exists():
                raise ChromindError(
                    f"it names {stated.name}, which belongs to another header, though there is a "
                    f"{namesake.name}. Correct its line {field.decode()}."
                )
            overrides[key] = found[0]
    return overrides
