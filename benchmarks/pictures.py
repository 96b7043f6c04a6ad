"""`lin2024` beside OpenCV with scikit-image; the `measure` command; clustering.

pip install opencv-python-headless scikit-image
python benchmarks/pictures.py [scale]

`scale` instead measures 1,000 and 10,000 pictures, which are links to the same paintings.
"""

import os
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import pandas as pd
from skimage.feature import graycomatrix, graycoprops, local_binary_pattern
from timing import REFERENCE_DATA, command_cost, photograph, print_rows, seconds

from chromind import MeasureSettings, draw_examples, measure

SETTINGS = MeasureSettings()


def moments(levels):
    shares = cv2.calcHist([levels], [0], None, [256], [0, 256]).ravel() / levels.size
    mean = shares @ np.arange(256)
    return mean, *(shares @ (np.arange(256) - mean) ** n for n in (2, 3, 4)), shares @ shares


def blank_area(sums, top, left, bottom, right):
    count = sums[bottom, right] - sums[top, right] - sums[bottom, left] + sums[top, left]
    height, width = bottom - top, right - left
    if count == height * width:
        return count
    if not count or max(height, width) <= SETTINGS.min_cell_px:
        return 0
    rows, columns = (top, top + height // 2, bottom), (left, left + width // 2, right)
    return sum(
        blank_area(sums, rows[i], columns[j], rows[i + 1], columns[j + 1])
        for i in (0, 1)
        for j in (0, 1)
    )


def peer_kernels():
    """Made once, outside the clock, and cut at three standard deviations."""
    return [
        cv2.getGaborKernel((77, 77), 2 * np.pi, np.radians(angle), length, 0.5, 0, cv2.CV_32F) / 250
        for length in SETTINGS.gabor_wavelengths_px
        for angle in SETTINGS.gabor_angles_deg
    ]


def peer(path, kernels):
    """The same 95 features as a careful user would compose them. It reads no colour profile."""
    gray = cv2.imread(str(path), cv2.IMREAD_GRAYSCALE)
    scale = min(500 / gray.shape[1], 600 / gray.shape[0])
    gray = cv2.resize(gray, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    dark = gray < gray.mean()
    blank = (dark if dark.mean() > 0.45 else ~dark).astype(np.uint8)
    values = [blank_area(cv2.integral(blank), 0, 0, *gray.shape), moments(gray)]
    levels = gray.astype(np.float32)
    values += [moments(cv2.convertScaleAbs(cv2.filter2D(levels, -1, k))) for k in kernels]
    matrix = graycomatrix(gray, [1], np.radians([0, 45, 90, 135]), normed=True)
    values += [graycoprops(matrix, name) for name in ("contrast", "ASM", "entropy")]
    return [*values, moments(local_binary_pattern(gray, 8, 1).astype(np.uint8))]


def lin2024_rows(folder, paintings):
    cv2.setNumThreads(1)
    kernels, cpu = peer_kernels(), partial(seconds, repeats=3, clock=time.process_time)
    sizes = [(320, 240), (640, 900), (1024, 768), (1500, 1500), (1920, 1080), (700, 2000)]
    for label, paths in (
        ("Paintings, 500 px", paintings[:20]),
        ("Mixed, 0.1 to 2 MP", [photograph(folder / f"{w}.jpg", w, h) for w, h in sizes]),
        ("Photograph, 24 MP", [photograph(folder / "large.jpg", 6000, 4000)]),
    ):
        theirs = cpu(lambda paths=paths: [peer(path, kernels) for path in paths])
        ours = cpu(partial(measure, paths, "lin2024", jobs=1))
        yield (
            label,
            round(1000 * theirs / len(paths)),
            round(1000 * ours / len(paths)),
            theirs / ours,
        )


def command_rows(folder, paintings):
    table, many = folder / "features.csv", folder / "many.parquet"
    rng = np.random.default_rng(0)
    points = (
        rng.normal(size=(100_000, 10)) + 3 * rng.normal(size=(5, 10))[rng.integers(5, size=100_000)]
    )
    pd.DataFrame(points).add_prefix("x").to_parquet(many)
    batch = f"measure, {len(paintings)} pictures"
    for label, arguments in (
        ("--help", ["--help"]),
        ("measure, one picture", ["measure", paintings[0]]),
        ("measure, one 24 MP photograph", ["measure", folder / "large.jpg"]),
        (f"{batch}, one core", ["measure", *paintings, "--jobs", 1, "-o", table]),
        (f"{batch}, two cores", ["measure", *paintings, "--jobs", 2, "-o", table]),
        (f"{batch}, with the report", ["measure", *paintings, "--report", folder / "r.html"]),
        ("cluster --by-family, that table", ["cluster", table, "--by-family"]),
        ("cluster, 100,000 simulated rows of 10", ["cluster", many]),
    ):
        yield label, *command_cost(*arguments)


def scale_rows(folder, paintings):
    for count in (1000, 10_000):
        links = folder / str(count)
        links.mkdir()
        for index in range(count):
            painting = paintings[index % len(paintings)]
            (links / f"{index}{painting.suffix}").symlink_to(painting.resolve())
        table = folder / "many.csv"
        elapsed, megabytes = command_cost("measure", links, "--features", "lin2024", "-o", table)
        yield f"{count:,}", elapsed, 1000 * elapsed / count, megabytes


def main(folder):
    os.environ["CHROMIND_CACHE"] = str(folder / "cache")  # or a stopped run would be resumed
    paintings = sorted((REFERENCE_DATA / "images/sidhu2018_abstract/images").glob("*.jpg"))
    paintings = paintings or draw_examples(folder / "examples", 239)
    command_cost("measure", *paintings[:12], "--report", folder / "r.html")  # compiles, once
    if "scale" in sys.argv:
        header = ("Pictures", "Seconds", "ms a picture", "Peak MB")
        print_rows(header, scale_rows(folder, paintings))
        return
    header = ("lin2024, one core", "OpenCV and scikit-image, ms", "Chromind, ms", "Ratio")
    print_rows(header, lin2024_rows(folder, paintings))
    print_rows(("Whole command", "Seconds", "Peak MB"), command_rows(folder, paintings))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
