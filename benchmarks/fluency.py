"""The set `fluency` beside pyaesthetics and R's imagefluency: CPU time, and agreement.

pip install pyaesthetics "opencv-python<5"; apt-get install r-cran-magick r-cran-r.utils r-cran-jpeg
git clone https://github.com/stm/imagefluency
python benchmarks/fluency.py imagefluency
"""

import importlib.util
import runpy
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import cv2
import numpy as np
from PIL import Image
from timing import REFERENCE_DATA, print_rows

from chromind import draw_examples, measure
from chromind.io.pictures import load_picture

# The package's own functions, given what its reader would give. Each line is a time, then values.
R_SCRIPT = """
given <- commandArgs(TRUE)
for (name in c("utils", "complexity", "typicality")) source(sprintf("%s/R/%s.R", given[1], name))
img_read <- jpeg::readJPEG
timed <- function(work) {
  work(given[2:3])
  spent <- system.time(values <- work(given[-1]))
  cat(spent[[1]] + spent[[2]], values, "\\n")
}
timed(function(paths) sapply(paths, img_complexity))
timed(function(paths) img_typicality(lapply(paths, img_read)))
"""


def timed(work):
    work()
    start = time.process_time()
    values = work()
    return time.process_time() - start, np.asarray(values)


def line_ratios(paths):
    """This one module alone, as the package imports face detection and more."""
    folder = Path(importlib.util.find_spec("pyaesthetics").origin).parent
    analyse = runpy.run_path(folder / "linesdetection.py")["analyse_lines"]
    cv2.setNumThreads(1)
    return timed(lambda: [analyse(cv2.imread(str(path))) for path in paths])


def rows(folder, imagefluency):
    paintings = sorted((REFERENCE_DATA / "images/sidhu2018_abstract/images").glob("*.jpg"))
    paths = []
    for number, path in enumerate(paintings[::6] or draw_examples(folder / "examples", 40)):
        paths.append(folder / f"{number}.jpg")  # of one size and in sRGB, as imagefluency needs
        load_picture(path).convert("RGB").resize((500, 500), Image.Resampling.LANCZOS).save(
            paths[-1], quality=92
        )
    (folder / "peer.R").write_text(R_SCRIPT)
    printed = subprocess.check_output(["Rscript", folder / "peer.R", imagefluency, *paths])
    compression, typicality = (np.array(line.split(), float) for line in printed.splitlines())
    for family, column, peer, (theirs, expected) in (
        ("compression", "compression_ratio", "imagefluency", (compression[0], compression[1:])),
        ("typicality", "typicality", "imagefluency", (typicality[0], typicality[1:])),
        ("straightness", "straight_edge_share", "pyaesthetics", line_ratios(paths)),
    ):
        ours, values = timed(lambda f=family, c=column: measure(paths, f, jobs=1).table[c])
        milliseconds = 1000 * np.array([theirs, ours]) / len(paths)
        agreement = np.corrcoef(values, expected)[0, 1], np.abs(values - expected).max()
        yield family, peer, *milliseconds, theirs / ours, *agreement


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        header = ("Family", "Peer", "Peer, ms", "Chromind, ms", "Ratio", "r", "Largest difference")
        print_rows(header, rows(Path(scratch), sys.argv[1]))
