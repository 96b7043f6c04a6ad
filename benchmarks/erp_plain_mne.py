"""The peer of erp.py: the paper's amplitudes from a simulated study, as an MNE user would write it.

python benchmarks/erp_plain_mne.py STUDY OUTPUT.csv WORKERS [ica]
"""

import sys
from pathlib import Path

import joblib
import mne
import numpy as np
import pandas as pd

WINDOWS = {
    (200, 1000): "FPZ FP1 FP2",
    (50, 120): "PZ POZ",
    (200, 300): "OZ POZ",
    (70, 130): "PO3 PO5 PO7 P7 PZ POZ P2 P4 PO4 PO6",
    (500, 1000): "OZ",
    (70, 140): "PO5 PO7",
    (300, 1000): "OZ FPZ FP1 AF3 F5",
}


def remove_blinks(raw, events):
    """The same ICA as Chromind's: its copy, samples, number of components, solver and tolerance."""
    copy = raw.copy().filter(1, 30)
    step = max(1, int(raw.info["sfreq"] / 80))
    epochs = mne.Epochs(copy, events, tmin=-0.2, tmax=1, baseline=None, preload=True, decim=step)
    ica = mne.preprocessing.ICA(20, method="picard", fit_params={"tol": 1e-3}, rng=0)
    ica.fit(epochs.subtract_evoked())
    ica.apply(raw, exclude=ica.find_bads_eog(epochs, "VEOG", 0.5, measure="correlation")[0])


def amplitudes(study, name, trials, ica):
    mne.set_log_level("error")
    raw = mne.io.read_raw_brainvision(study / "eeg" / f"{name}.vhdr", preload=True)
    events, _ = mne.events_from_annotations(raw)
    events = events[events[:, 2] <= 200][~trials["practice"]]
    if ica:
        remove_blinks(raw, events)
    raw.drop_channels(["VEOG", "HEOG"]).add_reference_channels("M1")
    raw.set_eeg_reference(["M1", "M2"]).drop_channels(["M1", "M2"]).filter(None, 30)
    epochs = mne.Epochs(raw, events, tmin=-0.2, tmax=1, baseline=(None, 0), preload=True)
    data, times = epochs.get_data(units="uV"), (1000 * epochs.times).round(6)
    keep = np.abs(data).max(axis=(1, 2)) <= 100
    table = trials.loc[~trials["practice"], ["participant", "trial"]]
    for (start, end), channels in WINDOWS.items():
        means = data[:, :, (times >= start) & (times <= end)].mean(axis=2)
        for channel in channels.split():
            table[f"{channel}_{start}_{end}_uv"] = means[:, epochs.ch_names.index(channel)]
    return table[keep] if keep.mean() >= 0.75 else None


if __name__ == "__main__":
    study, output, workers = Path(sys.argv[1]), sys.argv[2], int(sys.argv[3])
    people = pd.read_csv(study / "trials.csv").groupby("participant")
    ica = sys.argv[4:] == ["ica"]
    work = (joblib.delayed(amplitudes)(study, name, trials, ica) for name, trials in people)
    pd.concat(joblib.Parallel(workers)(work)).to_csv(output, index=False)
