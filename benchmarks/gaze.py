"""Fixation detection beside I2MC and pymovements: agreement with human coders, and speed.

pip install I2MC==2.2.8 pymovements==0.28.0
python benchmarks/gaze.py
"""

import subprocess
import sys
import tempfile
import time
import warnings
from functools import partial
from pathlib import Path

import I2MC
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
from pymovements.events import ivt as velocity_threshold
from pymovements.transforms.numpy import pos2vel
from timing import REFERENCE_DATA, print_rows, seconds

from chromind.gaze import areas_around, detect_fixations, measure_dwell

sys.path.append(str(Path(__file__).parents[1] / "tests" / "support"))
from coded_gaze import hooge, inside, kappa, lund, pooled_kappa
from planted_gaze import OPTIONS, PLANTED, SCREEN, planted_gaze

# The peak of this process alone: getrusage would include what its parent held at the fork.
COMMAND = """import re, chromind.cli
assert chromind.cli.main() == 0
print(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])"""


def ours(one, every=1, **options):
    samples = (values[::every] for values in (one.time_ms, one.x_px, one.y_px))
    found = detect_fixations(*samples, one.screen, **options)
    return found.onset_ms, found.offset_ms


def rate_hz(one):
    return round(1000 / np.median(np.diff(one.time_ms)))


def positions(one):
    return np.where((one.x_px == 0) & (one.y_px == 0), np.nan, [one.x_px, one.y_px])


def i2mc(one):
    x, y = positions(one)
    start, screen = one.time_ms[0], one.screen
    data = pd.DataFrame({"time": one.time_ms - start, "average_X": x, "average_Y": y})
    options = {"xres": screen.width_px, "yres": screen.height_px, "freq": rate_hz(one)}
    found, *_ = I2MC.I2MC(data, options | {"missingx": np.nan, "missingy": np.nan}, logging=False)
    return (found["startT"] + start, found["endT"] + start) if found else ([], [])


def ivt(one):
    degrees = np.column_stack(one.screen.to_degrees(*positions(one)))
    velocities = pos2vel(degrees, rate_hz(one), "smooth")
    events = velocity_threshold(velocities, minimum_duration=rate_hz(one) // 25).frame
    return (one.time_ms[events[name].to_numpy().astype(int)] for name in ("onset", "offset"))


def judge(detector, recordings):
    start = time.process_time()
    spans = [tuple(detector(one)) for one in recordings]
    elapsed = time.process_time() - start
    labels = [inside(one.time_ms, *span) for one, span in zip(recordings, spans, strict=True)]
    each = [kappa(label, one.coders) for label, one in zip(labels, recordings, strict=True)]
    count = sum(len(onsets) for onsets, _ in spans)
    return pooled_kappa(labels, recordings), float(np.nanmean(each)), count, elapsed


def between_coders(recordings):
    def agreement(coders):
        return np.mean([kappa(own, np.delete(coders, i, 0)) for i, own in enumerate(coders)])

    count = sum((np.diff(one.coders * 1, prepend=0) == 1).sum(axis=1).mean() for one in recordings)
    each = np.nanmean([agreement(one.coders) for one in recordings])
    return agreement(np.hstack([one.coders for one in recordings])), each, round(count), "", ""


def agreement_and_speed():
    for name, recordings, to_60_hz in (
        ("Lund", lund(REFERENCE_DATA), lambda one: ours(one, round(rate_hz(one) / 60))),
        ("Hooge", hooge(REFERENCE_DATA), partial(ours, every=5)),
    ):
        detectors = {
            "Chromind, adaptive": ours,
            "Chromind, adaptive, thinned to about 60 Hz": to_60_hz,
            "Chromind, dispersion": partial(ours, method="dispersion"),
            "pymovements I-VT": ivt,
            "I2MC": i2mc,
        }
        for detector in detectors.values():
            detector(min(recordings, key=lambda one: len(one.time_ms)))
        results = {label: judge(detector, recordings) for label, detector in detectors.items()}
        base = results["Chromind, adaptive"][-1]
        rows = [(label, *row, f"{row[-1] / base:,.1f}") for label, row in results.items()]
        header = (name, "Kappa, pooled", "Mean by recording", "Fixations", "CPU s", "Times ours")
        print_rows(header, [("Coder against coder", *between_coders(recordings)), *rows])


def one_screen():
    gaze = planted_gaze(250).to_numpy().T.copy()
    areas = areas_around(np.tile(PLANTED[:, 2:], (2, 1)), 120)

    def score():
        return measure_dwell(detect_fixations(*gaze, SCREEN), areas, 0, 1500)

    return "A 1.5 s screen at 250 Hz, to dwell on 8 areas", seconds(score, 1000), ""


def one_hour():
    rng = np.random.default_rng(0)
    time_ms = np.arange(3_600_000)
    x, y = rng.uniform(100, 1000, (2, 12_000)).repeat(300, 1) + rng.normal(0, 2, (2, 3_600_000))
    x[time_ms % 4000 < 150] = np.nan
    in_python = seconds(lambda: detect_fixations(time_ms, x, y, SCREEN), 3)
    yield "An hour at 1000 Hz, in Python", in_python, ""
    with tempfile.TemporaryDirectory() as folder:
        table = pa.table({"time": time_ms, "x": x.round(2), "y": y.round(2)})
        for label, rows in (("An hour", table), ("Ten seconds", table[:10_000])):
            pyarrow.csv.write_csv(rows, f"{folder}/gaze.csv")
            arguments = ["gaze", "fixations", "gaze.csv", *OPTIONS, "-o", "out.csv"]
            start = time.perf_counter()
            printed = subprocess.check_output(
                [sys.executable, "-c", COMMAND, *arguments], cwd=folder, stderr=subprocess.DEVNULL
            )
            elapsed, peak_mb = time.perf_counter() - start, int(printed.split()[-1]) // 1024
            yield f"{label} at 1000 Hz, CSV through the command", elapsed, peak_mb


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    agreement_and_speed()
    print_rows(("Simulated gaze", "Seconds", "Peak MB"), [one_screen(), *one_hour()])
