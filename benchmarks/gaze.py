"""Gaze beside I2MC, pymovements and REMoDNaV: agreement with human coders, speed and memory.

pip install I2MC==2.2.8 pymovements==0.28.0 remodnav==1.1.2
python benchmarks/gaze.py [fixations] [saccades] [asc] [study] [sizes]
"""

import gzip
import logging
import os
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
import pymovements
import remodnav
from pymovements.events import ivt as velocity_threshold
from pymovements.transforms.numpy import pos2vel
from timing import REFERENCE_DATA, print_rows, seconds

from chromind.gaze import (
    analyze_gaze,
    areas_around,
    detect_fixations,
    measure_dwell,
    read_recording,
    simulate_gaze_study,
)

sys.path.append(str(Path(__file__).parents[1] / "tests" / "support"))
from coded_gaze import HELD_OUT, hooge, inside, kappa, lund, our_saccades, pooled_kappa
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


def remodnav_saccades(one):
    """Its defaults, but for a filter that must span an odd number of samples at every rate."""
    rate = rate_hz(one)
    classifier = remodnav.EyegazeClassifier(1 / one.screen.size_px(1), rate)
    data = np.rec.fromarrays(positions(one), names="x,y")
    length = (max(int(0.019 * rate), 3) // 2 * 2 + 1.01) / rate
    events = classifier(classifier.preproc(data, savgol_length=length))
    spans = [(e["start_time"], e["end_time"]) for e in events if e["label"] in ("SACC", "ISAC")]
    rows = np.rint(np.array(spans) * rate).astype(int).clip(max=len(one.time_ms) - 1)
    return one.time_ms[rows[:, 0]], one.time_ms[rows[:, 1] - 1]


def saccades():
    recordings = lund(REFERENCE_DATA)
    is_held_out = np.array([one.name in HELD_OUT for one in recordings])
    labels = {"Coder against coder": [one.saccades[0] for one in recordings]}
    for name, detector in (("Chromind", our_saccades), ("REMoDNaV", remodnav_saccades)):
        labels[name] = [inside(one.time_ms, *detector(one)) for one in recordings]
    rows = []
    for name, found in labels.items():
        first = int(name.startswith("Coder"))
        kappas = [
            kappa(
                np.concatenate([found[n] for n in chosen]),
                np.hstack([recordings[n].saccades[first:] for n in chosen]),
            )
            for chosen in map(np.flatnonzero, (~is_held_out, is_held_out, is_held_out | True))
        ]
        rows.append((name, *kappas, sum((np.diff(own * 1) == 1).sum() for own in found)))
    print_rows(("Saccade kappa", "Tuned on (4)", "Held out (3)", "All (7)", "Saccades"), rows)


def cpu_seconds(work):
    work()
    times = []
    for _ in range(3):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


def our_events(path):
    analysis = analyze_gaze(read_recording(path, screen_cm=(52.8, 29.7), distance_cm=60))
    return analysis.fixation_table(), analysis.saccade_table(), analysis.blink_table()


def their_events(path):
    gaze = pymovements.gaze.from_asc(path)
    screen = gaze.experiment.screen
    screen.width_cm, screen.height_cm, screen.distance_cm = 52.8, 29.7, 60
    screen.origin = "upper left"
    gaze.pix2deg()
    gaze.pos2vel()
    gaze.detect("ivt")
    gaze.detect("microsaccades")
    return gaze.events


def long_asc(path, trials=60, trial_ms=5000):
    """Both eyes at 1000 Hz, with the lines that pymovements needs to know the set-up."""
    rng = np.random.default_rng(0)
    lines = ["** CONVERTED FROM simulated.edf", "MSG\t1 DISPLAY_COORDS 0 0 1919 1079"]
    for trial in range(trials):
        start = 10_000 + 2 * trial_ms * trial
        lines += [
            f"MSG\t{start - 9} TRIALID {trial + 1}",
            f"MSG\t{start - 2} RECCFG CR 1000 2 1 LR",
            f"MSG\t{start - 2} GAZE_COORDS 0.00 0.00 1919.00 1079.00",
            f"START\t{start} \tLEFT\tRIGHT\tSAMPLES\tEVENTS",
            "SAMPLES\tGAZE\tLEFT\tRIGHT\tRATE\t1000.00\tTRACKING\tCR\tFILTER\t2",
        ]
        stops = np.arange(0, trial_ms, 250).repeat(2) + np.tile([0, 210], trial_ms // 250)
        places = rng.uniform(200, 900, (2, trial_ms // 250)).repeat(2, axis=1)
        x, y = (np.interp(np.arange(trial_ms), stops, own) for own in places)
        eyes = np.column_stack([x, y, x, y]) + rng.normal(0, 0.5, (trial_ms, 4))
        lines += [
            f"{start + n}\t{a:7.1f}\t{b:7.1f}\t  900.0\t{c:7.1f}\t{d:7.1f}\t  900.0\t....."
            for n, (a, b, c, d) in enumerate(eyes.tolist())
        ]
        lines.append(f"END\t{start + trial_ms} \tSAMPLES\tEVENTS\tRES\t  35.19\t  35.15")
    path.write_text("\n".join([*lines, ""]))
    return path


def asc_to_events():
    with tempfile.TemporaryDirectory() as folder:
        real = REFERENCE_DATA / "gaze/exports/eyelink/mono2000.asc.gz"
        Path(folder, "real.asc").write_bytes(gzip.decompress(real.read_bytes()))
        files = {
            "Real: 4 s in 4 trials, one eye, 2000 Hz": Path(folder, "real.asc"),
            "Simulated: 5 min in 60 trials, two eyes, 1000 Hz": long_asc(Path(folder, "long.asc")),
        }
        rows = []
        for name, path in files.items():
            us, them = (cpu_seconds(partial(work, path)) for work in (our_events, their_events))
            rows.append((name, us, them, them / us))
    print_rows(("ASC to events, CPU s", "Chromind", "pymovements", "Ratio"), rows)


def run_command(folder, *arguments):
    """The CPU seconds and the peak megabytes of `chromind gaze fixations`."""
    start = sum(os.times()[2:4])
    command = [sys.executable, "-c", COMMAND, "gaze", "fixations", *arguments]
    printed = subprocess.check_output(command, cwd=folder, stderr=subprocess.DEVNULL)
    return sum(os.times()[2:4]) - start, int(printed.split()[-1]) // 1024


def whole_study():
    """On one core, so that one process holds all the memory."""
    options = "--screen-cm 52.8x29.7 --distance-cm 60 --pictures pictures --areas areas.csv"
    options += " --tables out --jobs 1"
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        folder = simulate_gaze_study(Path(scratch, "study"), participants=100)
        files = sorted(folder.glob("recordings/*"))
        for count in (10, 100):
            rows.append((count, *run_command(folder, *files[:count], *options.split())))
    print_rows(("Simulated recordings of 24 trials", "CPU s", "Peak MB"), rows)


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
            cost = run_command(folder, "gaze.csv", *OPTIONS, "-o", "out.csv")
            yield f"{label} at 1000 Hz, CSV through the command", *cost


def sizes():
    print_rows(("Simulated gaze", "Seconds", "Peak MB"), [one_screen(), *one_hour()])


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    logging.disable(logging.WARNING)
    parts = {"fixations": agreement_and_speed, "saccades": saccades, "asc": asc_to_events}
    parts |= {"study": whole_study, "sizes": sizes}
    for part in sys.argv[1:] or parts:
        parts[part]()
