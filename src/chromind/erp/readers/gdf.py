"""GDF, whose breaks and rejections are events with the codes of BioSig's table."""

from pathlib import Path

import numpy as np

from chromind.erp.channels import load_mne
from chromind.erp.readers.objects import Continuous, continuous

_NEW_SEGMENT, _START_OF_TRIAL, _REJECTED_TRIAL = 0x7FFE, 0x0300, 0x03FF
_ARTEFACTS = range(0x0101, 0x010B)
_END = 0x8000  # added to a code, where the table of events has no durations


def open_gdf(path: Path) -> Continuous:
    """The recording. A rejected trial that states no end lasts until the next trial starts."""
    source = continuous(raw := load_mne().io.read_raw_gdf(path))
    notes, sample_s = source.notes, 1 / raw.info["sfreq"]
    times, codes = notes["time_s"].to_numpy(), notes["text"].astype(int).to_numpy()
    for row in np.flatnonzero(np.isin(codes, [_REJECTED_TRIAL, *_ARTEFACTS])):
        later, rejected = times > times[row], codes[row] == _REJECTED_TRIAL
        ends = times[later & (codes == codes[row] + _END)]
        if rejected and not len(ends):
            ends = np.append(times[later & (codes == _START_OF_TRIAL)], raw.duration)
        if notes.loc[row, "duration_s"] < 1.5 * sample_s:
            if not len(ends):  # a moment marks no stretch, so this is a lab's own code
                continue
            notes.loc[row, "duration_s"] = ends.min() - times[row]
        notes.loc[row, "text"] = "BAD"
    notes.loc[codes == _NEW_SEGMENT, "text"] = "boundary"
    return source
