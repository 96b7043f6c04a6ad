"""The Lund and Hooge recordings with their coders' fixations, and agreement with them."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import scipy.io

from chromind.gaze import Screen, analyze_gaze, read_recording


@dataclass
class Coded:
    time_ms: np.ndarray
    x_px: np.ndarray
    y_px: np.ndarray
    screen: Screen
    coders: np.ndarray  # for each coder and sample, whether it is in a fixation
    saccades: np.ndarray | None = None  # the same for saccades, without their overshoot
    name: str = ""


# The saccade constants were chosen without these Lund recordings.
HELD_OUT = ("TL20", "UH47", "UL43")


def lund(reference_data):
    recordings = []
    for path in sorted((reference_data / "gaze/lund2013").glob("*_MN.mat")):
        paths = path, path.with_name(path.name.replace("_MN", "_RA"))
        both = [scipy.io.loadmat(p, simplify_cells=True)["ETdata"]["pos"] for p in paths]
        both = np.array([rows[: min(map(len, both))] for rows in both])
        time, _, _, x, y, _ = both[0].T
        screen = Screen(1024, 768, 380, 300, 670)
        labels = both[:, :, 5] == 1, both[:, :, 5] == 2
        recordings.append(Coded(time / 1000, x, y, screen, *labels, path.name[:4]))
    return recordings


def hooge(reference_data):
    folder = reference_data / "gaze/hooge2018"
    coders = [pd.read_csv(path, sep="\t") for path in sorted(folder.glob("coders/*.txt"))]
    recordings = []
    for path in sorted(folder.glob("samples/*.txt")):
        time, x, y = pd.read_csv(path, sep="\t")[["time", "x", "y"]].to_numpy().T
        own = (coder[coder["Trial"] == path.stem] for coder in coders)
        # The coders' times are rounded to two decimals.
        labels = [inside(time, rows["FixStart"] - 0.01, rows["FixEnd"] + 0.01) for rows in own]
        recordings.append(Coded(time, x, y, Screen(1920, 1080, 509, 286, 650), np.array(labels)))
    return recordings


def inside(time, onsets, offsets):
    """Which times fall in any of the spans."""
    begun = np.searchsorted(np.sort(onsets), time, "right")
    return begun > np.searchsorted(np.sort(offsets), time, "left")


def kappa(labels, coders):
    """Cohen's kappa with each coder, averaged."""
    ours, theirs = labels.mean(), coders.mean(axis=1)
    chance = ours * theirs + (1 - ours) * (1 - theirs)
    return float(np.mean(((labels == coders).mean(axis=1) - chance) / (1 - chance)))


def pooled_kappa(labels, recordings):
    return kappa(np.concatenate(labels), np.hstack([one.coders for one in recordings]))


def our_saccades(one):
    screen = one.screen
    recording = read_recording(
        {"time": one.time_ms, "x": one.x_px, "y": one.y_px},
        screen_px=(screen.width_px, screen.height_px),
        screen_cm=(screen.width_mm / 10, screen.height_mm / 10),
        distance_cm=screen.distance_mm / 10,
    )
    return analyze_gaze(recording).saccade_table()[["onset_ms", "offset_ms"]].to_numpy().T
