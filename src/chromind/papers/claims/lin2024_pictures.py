"""The claims of Lin et al. (2024) about picture measures and classes."""

import itertools
import tempfile
from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image

from chromind import features
from chromind.erp import LIN2024
from chromind.papers.charts import plot_bars, plot_runs
from chromind.papers.inputs import Inputs, not_here
from chromind.papers.sources import PAINTINGS
from chromind.papers.verdicts import ARITHMETIC, OTHER_DATA, Check, Claim, most, nearly_all


def _measure(pictures: Mapping[str, np.ndarray], family: str) -> pd.DataFrame:
    """A row for each picture, which is given as greys from 0 to 1."""
    with tempfile.TemporaryDirectory() as folder:
        for name, grays in pictures.items():
            Image.fromarray(np.rint(255 * grays).astype(np.uint8)).save(Path(folder, f"{name}.png"))
        table = features.measure(folder, family, jobs=1).table
    return table.set_index(table["file"].str.removesuffix(".png")).loc[list(pictures)]


def histograms(_: Inputs) -> Iterator[Claim]:
    ramp = np.tile(np.linspace(0, 1, 500), (600, 1))
    table = _measure({"even": ramp, "dark": ramp**4, "light": ramp**0.25}, "tone")
    energy, skewness = table["tone_energy"], table["tone_skewness"]
    method = "Three grey ramps: an even one, and two that crowd towards black and towards white."
    ratio = energy["even"] / energy[["dark", "light"]].max()
    yield Claim(
        "A higher energy means a more even grey histogram (equation 5).",
        "Even is higher",
        f"{energy['even']:.4f} for an even ramp, and {energy['dark']:.4f} for a crowded one",
        ARITHMETIC,
        [Check("energy of the even ramp over the crowded", ratio, low=1, strict=True)],
        method=method,
        draw=partial(plot_bars, energy.to_dict(), "Energy", style=".4f"),
    )
    yield Claim(
        "A positive skewness means a lighter picture (equation 3).",
        "Light is positive",
        f"{skewness['light']:+.2f} for a light ramp, and {skewness['dark']:+.2f} for a dark one",
        ARITHMETIC,
        [Check("skewness of the light ramp", skewness["light"], low=0, strict=True)],
        method=method,
        draw=partial(plot_bars, skewness.to_dict(), "Skewness", style="z.2f"),
    )


def gratings(_: Inputs) -> Iterator[Claim]:
    settings, (down, across) = features.MeasureSettings(), np.mgrid[:600, :500]
    stripes = {}
    for size, angle in itertools.product(settings.gabor_wavelengths_px, settings.gabor_angles_deg):
        along = across * np.cos(np.radians(angle)) - down * np.sin(np.radians(angle))
        stripes[f"gabor_mean_{size:g}px_{angle:g}"] = (1 + np.sin(2 * np.pi * along / size)) / 2
    means = _measure(stripes, "gabor")[list(stripes)].to_numpy()
    own, others = means.diagonal(), np.where(np.eye(len(means)), 0, means).max(axis=1)
    groups = {"its own filter": own, "the best other": others}
    yield Claim(
        "A Gabor mean shows texture at the filter’s wavelength and angle.",
        "It indicates edges or texture there",
        f"{(own > others).sum()} of {len(own)} gratings drive their own filter most",
        ARITHMETIC,
        [nearly_all("share of gratings that drive their own filter most", own > others)],
        method="A grating for each filter. We take the size of the response to a zero-mean kernel; "
        "the mean of equation 10 as printed would follow only the picture’s brightness.",
        draw=partial(plot_runs, groups, "Gabor mean of each grating"),
    )


def classes(inputs: Inputs) -> Iterator[Claim]:
    claim = (
        "Each family of features sorts abstract paintings into two classes.",
        "Class I and Class II, in each of the eight families of section 3",
    )
    if reason := inputs.lacks(PAINTINGS):
        yield from not_here(reason, claim)
        return
    table = features.measure(inputs.path(PAINTINGS), "lin2024", jobs=1).table
    found = features.cluster(table, by_family=True, rng=inputs.rng, jobs=1).summary()
    found = found[found["column"].isin([factor for factor, *_ in LIN2024.values()])]
    two, gaps = found["classes"] == 2, found["verdict"].isin(["weak", "fair", "strong"])
    counts = dict(zip(found["column"].str.removeprefix("class_"), found["classes"], strict=True))
    yield Claim(
        *claim,
        f"Two in {two.sum()} of {len(two)} families; {gaps.sum()} of the {len(two)} have classes "
        "that are stable and beat chance",
        OTHER_DATA,
        [most("share of the families with two classes", two)],
        1,
        f"TwoStep clustering of {len(table)} other abstract paintings (Sidhu et al., 2018). The "
        "paper’s own may well fall into two.",
        draw=partial(plot_bars, counts, "Classes", {"published": 2}),
    )
