"""The `toolbox` and `cnn` features beside the Aesthetics Toolbox, on one core.

    git clone https://github.com/RBartho/Aesthetics-Toolbox
    git -C Aesthetics-Toolbox checkout 005e036
    pip install scikit-image statsmodels
    python benchmarks/toolbox.py Aesthetics-Toolbox [PICTURE...]

Both sides start from the file. The values are compared as well as the times.
"""

import argparse
import importlib
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image
from threadpoolctl import threadpool_limits
from timing import photograph, print_rows, seconds

from chromind.compositions import Composition
from chromind.features.catalog import families_named
from chromind.features.family import Undefined
from chromind.features.picture import Picture
from chromind.features.settings import MeasureSettings
from chromind.io.pictures import load_picture


def peer_classic(path):
    """The 41 values, by the calls and defaults of the Toolbox's batch script."""
    from AT import PHOG_qips, balance_qips, edge_entropy_qips, fourier_qips
    from AT import color_and_simple_qips as simple
    from AT import fractal_dimension_qips as fractal
    from skimage.color import rgb2hsv, rgb2lab

    rgb, gray = (np.asarray(Image.open(path).convert(mode)) for mode in ("RGB", "L"))
    lab, hsv = rgb2lab(rgb), rgb2hsv(rgb)
    values = {}

    def add(names, *results):
        values.update(zip(names.split(), map(float, results), strict=True))

    add("image_size aspect_ratio", simple.image_size(rgb), simple.aspect_ratio(rgb))
    for names, channels in (
        ("red_@ green_@ blue_@", rgb),
        ("lab_l_@ lab_a_@ lab_b_@", lab),
        ("hue_@ saturation_@ value_@", hsv),
    ):
        add(names.replace("@", "mean"), *simple.mean_channels(channels))
        add(names.replace("@", "std"), *simple.std_channels(channels))
    add("hue_mean hue_std", *simple.circ_stats(hsv))
    add("rms_contrast", values["lab_l_std"])
    add("lightness_entropy", simple.shannonentropy_channels(lab[..., 0]))
    add("hue_entropy", simple.shannonentropy_channels(hsv[..., 0]))
    add(
        "edge_entropy_first edge_entropy_second edge_density",
        *edge_entropy_qips.do_first_and_second_order_entropy_and_edge_density(gray),
    )
    add("phog_self_similarity phog_complexity phog_anisotropy", *PHOG_qips.PHOGfromImage(rgb))
    add("mirror_symmetry", balance_qips.Mirror_symmetry(gray))
    add("mass_center_distance mass_center_x mass_center_y", *balance_qips.DCM(gray))
    add("balance homogeneity", balance_qips.Balance(gray), balance_qips.Homogeneity(gray))
    add("fourier_sigma fourier_slope_redies", *fourier_qips.fourier_redies(gray))
    add("fourier_slope_spehar", fourier_qips.fourier_slope_branka_Spehar_Isherwood(gray))
    add("fourier_slope_mather", fourier_qips.fourier_slope_mather(rgb))
    add("fractal_2d", fractal.fractal_dimension_2d(gray))
    add("fractal_3d", fractal.fractal_dimension_3d(gray))
    return values


def peer_cnn(path):
    """The other six. As in the batch script, each of the last three filters the picture anew."""
    from AT import CNN_qips as cnn

    weights = Path(cnn.__file__).with_name("bvlc_alexnet_conv1.npy")
    bank = np.load(weights, encoding="latin1", allow_pickle=True)
    rgb = np.asarray(Image.open(path).convert("RGB"))

    def pooled(*grids):
        responses = cnn.conv2d(rgb, *bank)
        return [cnn.max_pooling(responses, patches)[1] for patches in grids]

    names = ("cnn_symmetry_lr", "cnn_symmetry_ud", "cnn_symmetry_lrud")
    return {
        **dict(zip(names, cnn.CNN_symmetry(rgb, *bank), strict=True)),
        "cnn_sparseness": cnn.CNN_Variance(*pooled(22), "sparseness"),
        "cnn_variability": cnn.CNN_Variance(*pooled(12), "variability"),
        "cnn_self_similarity": cnn.CNN_selfsimilarity(*pooled(1, 8)),
    }


def ours(path, *names):
    picture, values = Picture(load_picture(path, ignore_profiles=True)), {}
    for family in families_named(names):
        found = family.measure(picture, MeasureSettings())
        values.update({} if isinstance(found, Undefined) else found)
    return values


def timed(peer, path):
    start = time.perf_counter()
    return peer(path), time.perf_counter() - start


def compare(path):
    """The picture's size, both sides' seconds without and with `cnn`, and the worst difference."""
    classic, classic_s = timed(peer_classic, path)
    cnn, cnn_s = timed(peer_cnn, path)
    expected, values = classic | cnn, ours(path, "toolbox", "cnn")
    worst = max(
        abs(value - expected[name]) / max(abs(expected[name]), 1e-8)
        for name, value in values.items()
        if not isinstance(value, Undefined)
    )
    times = (
        classic_s,
        seconds(lambda: ours(path, "toolbox")),
        classic_s + cnn_s,
        seconds(lambda: ours(path, "toolbox", "cnn")),
    )
    return "{} x {}".format(*Image.open(path).size), times, worst


def with_ratios(times):
    peer_s, our_s, peer_cnn_s, our_cnn_s = times
    return (
        peer_s,
        our_s,
        round(peer_s / our_s),
        peer_cnn_s,
        our_cnn_s,
        round(peer_cnn_s / our_cnn_s),
    )


def main(folder):
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("checkout", help="the folder of the Aesthetics Toolbox")
    parser.add_argument("pictures", nargs="*", help="in place of the three usual ones")
    arguments = parser.parse_args()
    sys.path.insert(0, arguments.checkout)
    for module in ("CNN", "PHOG", "balance", "color_and_simple", "edge_entropy", "fourier"):
        importlib.import_module(f"AT.{module}_qips")  # outside the clock

    Composition("grid").to_image(600, 600).save(folder / "drawing.png")
    pictures = arguments.pictures or [
        photograph(folder / "small.jpg", 400, 500),
        folder / "drawing.png",
        photograph(folder / "medium.jpg", 1920, 1280),
    ]
    results = [compare(path) for path in pictures]
    rows = [(size, *with_ratios(times), f"{worst:.0e}") for size, times, worst in results]
    rows.append(("All", *with_ratios(np.sum([times for _, times, _ in results], axis=0)), ""))
    columns = ("41 values: Toolbox, s", "Chromind, s", "Ratio", "47 values: Toolbox, s")
    print_rows(("Picture", *columns, "Chromind, s", "Ratio", "Largest relative difference"), rows)

    large = photograph(folder / "large.jpg", 6000, 4000)
    times = [seconds(partial(ours, large, "toolbox", *more), 3) for more in ([], ["cnn"])]
    print_rows(("Chromind alone", "41 values, s", "47 values, s"), [("6000 x 4000", *times)])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, threadpool_limits(1):
        main(Path(scratch))
