"""A simulated study of the paper's size, beside a plain MNE script that gives the same amplitudes.

    pip install ".[eeg]"
    python benchmarks/erp.py [RATE_HZ]

The default of 500 Hz needs 1.5 GB in the temporary folder.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import pandas as pd
from timing import command_cost, print_rows, seconds

from chromind.erp import simulate_study

PEER = Path(__file__).with_name("erp_plain_mne.py")


def main(folder, rate_hz):
    analysis = simulate_study(folder / "study", rate_hz=rate_hz)
    ours, theirs = folder / "ours.csv", folder / "theirs.csv"

    def peer(workers):
        command = [sys.executable, PEER, analysis.parent, theirs, str(workers)]
        return seconds(lambda: subprocess.run(command, check=True), repeats=1, warm_up=False)

    plain, shared = peer(1), peer(2)
    rows = [("MNE script: amplitudes", plain, "", 1.0, shared / plain)]
    rows.append(("The same on two joblib workers", shared, "", plain / shared, 1.0))
    for name, options in {
        "chromind erp: amplitudes and all statistics": ("-o", ours),
        "The same with the report": ("--report", folder / "erp.html"),
    }.items():
        own, megabytes = command_cost("erp", analysis, "--jobs", 2, *options)
        rows.append((name, own, megabytes, plain / own, shared / own))
    header = ["Seconds", "Peak MB, both workers", "Times the script", "Times the joblib script"]
    print_rows([f"16 people, 60 channels, 240 trials, {rate_hz:g} Hz", *header], rows)

    mine, expected = (
        pd.read_csv(path, index_col=["participant", "trial"]).rename(columns=str.upper)
        for path in (ours, theirs)
    )
    assert mine.index.equals(expected.index)
    gap = (mine[expected.columns] - expected).abs().to_numpy().max()
    print(f"Both keep the same {len(mine):,} trials; amplitudes differ by at most {gap:.1g} µV.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch), float(sys.argv[1]) if sys.argv[1:] else 500)
