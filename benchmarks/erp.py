"""A simulated study of the paper's size, beside MNE scripts that give the same amplitudes.

    pip install ".[eeg]"
    python benchmarks/erp.py [--people 16] [--rate-hz 500] [--jobs 2] [--only plain|ica]

The default needs 1.5 GB in the temporary folder. `--people 6` takes under three minutes. The
scripts run on one core, as they are usually written, so CPU seconds compare the work alone.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import pandas as pd
from timing import command_cost, print_rows, seconds

from chromind.erp import simulate_study

PEER = Path(__file__).with_name("erp_plain_mne.py")


def cpu_seconds():
    return os.times().children_user + os.times().children_system


def compare(analysis, kind, jobs):
    ours, theirs = (analysis.with_name(f"{who}.csv") for who in ("ours", "theirs"))
    if kind == "ica":
        analysis.write_text(
            analysis.read_text().replace('# eye_correction = "none"', 'eye_correction = "ica"')
        )
    start, command = cpu_seconds(), [sys.executable, PEER, analysis.parent, theirs, "1", kind]
    wall = seconds(lambda: subprocess.run(command, check=True), repeats=1, warm_up=False)
    cpu = cpu_seconds() - start
    start = cpu_seconds()
    own_wall, megabytes = command_cost("erp", analysis, "--jobs", jobs, "-o", ours)
    own_cpu = cpu_seconds() - start
    print_rows(
        [kind, "Seconds", "Ratio", "CPU seconds", "Ratio", "Peak MB, all workers"],
        [
            ("The MNE script: amplitudes", wall, 1.0, cpu, 1.0, ""),
            (
                "chromind erp: and all statistics",
                own_wall,
                wall / own_wall,
                own_cpu,
                cpu / own_cpu,
                megabytes,
            ),
        ],
    )
    mine, expected = (
        pd.read_csv(path, index_col=["participant", "trial"]).rename(columns=str.upper)
        for path in (ours, theirs)
    )
    gaps = (mine[expected.columns] - expected).abs().stack()
    print(
        f"Trials kept: {len(mine):,} against {len(expected):,}. Their amplitudes differ by "
        f"{gaps.mean():.1g} µV on average and {gaps.max():.1g} µV at most.\n"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--people", type=int, default=16)
    parser.add_argument("--rate-hz", type=float, default=500)
    parser.add_argument("--jobs", type=int, default=2)
    parser.add_argument("--only", choices=["plain", "ica"])
    given = parser.parse_args()
    os.environ["OMP_NUM_THREADS"] = "1"  # idle threads would be charged to the scripts
    with tempfile.TemporaryDirectory() as scratch:
        study = simulate_study(scratch, participants=given.people, rate_hz=given.rate_hz)
        for kind in [given.only] if given.only else ["plain", "ica"]:
            compare(study, kind, given.jobs)
