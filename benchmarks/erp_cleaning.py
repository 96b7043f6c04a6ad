"""What ICA and the interpolation of noisy channels buy: trials kept, and error in the amplitude.

python benchmarks/erp_cleaning.py

Blinks and noise are added to recordings, whose amplitudes without them are the truth. The real one
is the EEGLAB tutorial's, from the reference data, and has blinks of its own too.
"""

import mne
import numpy as np
from scipy.signal import lfilter
from timing import REFERENCE_DATA, print_rows

from chromind import erp
from chromind.erp.channels import standard_positions
from chromind.erp.simulation.synthesis import CAP
from chromind.errors import ChromindError

TUTORIAL = REFERENCE_DATA / "eeg/eeglab_sample/eeglab_data.set"
RATE, TRIALS, PEOPLE = 125, 120, 6
ONSETS = 2 * RATE * np.arange(1, TRIALS + 1)
CLEANINGS = {
    "None": {"noisy_channels": "keep"},
    "Noisy channels (the default)": {},
    "Noisy channels and regression": {"eye_correction": "regression"},
    "Noisy channels and ICA": {"eye_correction": "ica"},
}


def measure(raw, code, **processing):
    """Trials kept, and the mean from 300 to 500 ms at Fpz and Pz."""
    settings = {
        "recordings": {"files": {"one": raw}},
        "events": {"codes": code},
        "processing": {"reference": "recorded", "min_kept": 0, "max_eye_loss": 1} | processing,
        "contrast": {"name": "P3", "window_ms": [300, 500], "channels": ["Fpz", "Pz"]},
    }
    try:
        trials = erp.run_analysis(settings, jobs=1).single_trials
    except ChromindError:  # no trial is left
        return np.array([0, np.nan, np.nan])
    return np.array([len(trials), *trials[["Fpz_300_500_uv", "Pz_300_500_uv"]].mean()])


def simulated(rng):
    """A recording without and with blinks, which a third of the pictures set off."""
    places = np.array([standard_positions()[name] for name in CAP])
    places = np.vstack([places, places[0] + [0, 0.01, -0.035]])
    distances = np.linalg.norm(places[:, None] - places, axis=2)
    white = rng.normal(size=(len(places), ONSETS[-1] + 2 * RATE))
    clean = 7 * np.linalg.cholesky(np.exp(-distances / 0.08)) @ lfilter([0.53], [1, -0.85], white)
    wave = np.exp(-distances[CAP.index("Cz")] / 0.12)[:, None] * 12 * np.hanning(RATE // 2)
    for onset in ONSETS + RATE // 7:
        clean[:, onset : onset + wave.shape[1]] += wave
    blink = np.exp(-distances[[0, 2]].min(axis=0) / 0.05)[:, None] * np.hanning(RATE // 3)
    blinking = clean.copy()
    for start in ONSETS[::3] + rng.integers(RATE // 5, RATE // 2, TRIALS // 3):
        blinking[:, start : start + blink.shape[1]] += rng.uniform(150, 250) * blink
    info = mne.create_info([*CAP, "VEOG"], RATE, "eeg")
    markers = mne.Annotations(ONSETS / RATE, 0, "1")
    return [mne.io.RawArray(1e-6 * x, info).set_annotations(markers) for x in (clean, blinking)]


def with_noisy_channel(raw, rng):
    return raw.copy().apply_function(lambda x: x + rng.normal(0, 100e-6, x.shape), "T7")


def main(rng):
    people = [simulated(rng) for _ in range(PEOPLE)]
    truth = np.array([measure(clean, 1) for clean, _ in people])
    spoilt = {"Blinks": [raw for _, raw in people]}
    spoilt["Blinks, noisy T7"] = [with_noisy_channel(raw, rng) for raw in spoilt["Blinks"]]
    rows = []
    for fault, raws in spoilt.items():
        for name, options in (
            CLEANINGS | {"None, and no rejection": {"reject_uv": 0, "noisy_channels": "keep"}}
        ).items():
            found = np.array([measure(raw, 1, **options) for raw in raws])
            errors = (found - truth)[:, 1:]
            rows.append(
                (fault, name, found[:, 0].mean(), *errors.mean(0), *np.sqrt((errors**2).mean(0)))
            )
    print(f"Simulated: the true amplitudes are {truth[:, 1:].mean(axis=0).round(1)} µV.")
    print_rows(
        ["Fault", "Cleaning", f"Trials of {TRIALS}", "Bias, Fpz", "Pz", "RMS error, Fpz", "Pz"],
        rows,
    )
    if TUTORIAL.exists():
        raw = mne.io.read_raw_eeglab(TUTORIAL, preload=True)
        rows = [
            (fault, name, *measure(one, "square", **options))
            for fault, one in {"As recorded": raw, "Noisy T7": with_noisy_channel(raw, rng)}.items()
            for name, options in CLEANINGS.items()
        ]
        print_rows(
            ["The tutorial recording", "Cleaning", "Trials of 80", "Fpz, µV", "Pz, µV"], rows
        )


if __name__ == "__main__":
    mne.set_log_level("error")
    main(np.random.default_rng(0))
