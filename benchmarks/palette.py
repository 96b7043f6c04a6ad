"""Palettes: accuracy beside EmotaPal's classifier, extraction beside Pylette and fast-colorthief.

    pip install --no-deps pylette==6.0.0 fast-colorthief==0.0.5 && pip install typer requests
    python benchmarks/palette.py [accuracy] [design] [extraction] [commands]

Pylette also needs an OpenCV. EmotaPal no longer imports, so its classifier is rebuilt from its
training rows.
"""

import sys
import tempfile
from functools import partial
from itertools import chain
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image
from timing import REFERENCE_DATA, command_cost, print_rows, seconds

from chromind import Palette, load_picture
from chromind.color import delta_e_2000, srgb_to_lab
from chromind.palette import design_palettes, load_model
from chromind.palette.design.legibility import best_contrast, pair_differences
from chromind.palette.emotion.kernel import DEFAULT_RIDGE, Ridge
from chromind.papers.claims.emotapal import original_scores

EMOTION = REFERENCE_DATA / "emotion"
RATED = ["happy", "sad", "angry", "fearful", "disgust", "love", "peace", "comfort"]


def emotapal_votes(lab, words):
    return original_scores(pd.read_csv(EMOTION / "emotapal_training_rows.csv"), lab, words)


def correlations(first, second):
    return [float(np.corrcoef(a, b)[0, 1]) for a, b in zip(first.T, second.T, strict=True)]


def accuracy():
    lab = pd.read_csv(EMOTION / "uw71_colours.csv")[["L", "a", "b"]].to_numpy()
    people = pd.read_csv(EMOTION / "uw71_ratings.csv", index_col=0).loc[RATED].T.to_numpy()
    ours = correlations(Ridge(lab).fit(people, [DEFAULT_RIDGE]).left_out, people)
    theirs = correlations(emotapal_votes(lab, RATED), people)
    agreement = pd.read_csv(EMOTION / "uw71_reliability.csv", index_col=0)["split_half"][RATED]
    columns = [[*each, float(np.mean(each))] for each in (ours, theirs, agreement.tolist())]
    header = ["UW-71, one colour left out", "Chromind r", "EmotaPal r", "Raters' split-half r"]
    print_rows(header, zip([*RATED, "mean"], *columns, strict=True))

    other = pd.read_csv(EMOTION / "bcp37_means.csv")
    lab, people = other[["L", "a", "b"]].to_numpy(), other[["Happy", "Sad", "Angry"]].to_numpy()
    ours = correlations(load_model().score(lab, RATED[:3]), people)
    theirs = correlations(emotapal_votes(lab, RATED[:3]), people)
    header = ["BCP-37, not fitted to", "Chromind r", "EmotaPal r"]
    print_rows(header, zip(RATED[:3], ours, theirs, strict=True))


def design():
    """Designs for every feeling and character word, beside random palettes."""
    model = load_model()
    random = srgb_to_lab(np.random.default_rng(0).random((1000, 5, 3)))
    rows = []
    for word in model.feelings + model.characters:
        palette = design_palettes(word)[0]
        rivals = model.score(random, [word]).mean(axis=(1, 2))
        beaten = 100 * (rivals < palette.scores(word)[0].score).mean()
        contrast = best_contrast(palette.srgb, palette.lab)
        rows.append(
            (beaten, pair_differences(palette.lab).min(), np.ptp(palette.lab[:, 0]), contrast)
        )
    measures = [
        "Random palettes beaten, %",
        "Closest pair, CIEDE2000",
        "Range of L*",
        "Best contrast",
    ]
    summary = zip(measures, np.min(rows, axis=0), np.median(rows, axis=0), strict=True)
    print_rows([f"{len(rows)} one-word briefs", "Worst", "Median"], summary)


def extractors():
    """Each tool's five colours from a path, as 8-bit sRGB."""
    import fast_colorthief
    import pylette

    return {
        "Chromind": lambda path: Palette.from_picture(path).srgb * 255,
        "Pylette": lambda path: [color.rgb for color in pylette.extract_colors(path, 5).colors],
        "fast-colorthief": lambda path: fast_colorthief.get_palette(path, 5),
    }


def mean_error(path, swatches):
    """The mean CIEDE2000 from 20,000 pixels of the full picture to their nearest swatch."""
    pixels = np.asarray(load_picture(path)).reshape(-1, 3)
    lab = srgb_to_lab(np.random.default_rng(0).choice(pixels, 20_000) / 255)
    swatches = srgb_to_lab(np.clip(np.array(swatches) / 255, 0, 1))
    return delta_e_2000(lab[:, None], swatches).min(axis=1).mean()


def resized_paintings(folder, megapixels, suffix, every):
    """Paintings at this size, with a camera's grain, so that the files are as hard to decode."""
    rng = np.random.default_rng(0)
    for index, source in enumerate(
        sorted((REFERENCE_DATA / "images/paintings").iterdir())[::every]
    ):
        image = load_picture(source).convert("RGB")
        scale = (megapixels * 1e6 / (image.width * image.height)) ** 0.5
        pixels = np.asarray(image.resize([round(side * scale) for side in image.size]))
        grainy = pixels + rng.integers(-3, 4, (*pixels.shape[:2], 1), dtype=np.int16)
        path = str(folder / f"{megapixels}-{index}{suffix}")
        Image.fromarray(grainy.clip(0, 255).astype(np.uint8)).save(
            path, quality=85, compress_level=3
        )
        yield path


def extraction():
    tools, rows = extractors(), []
    with tempfile.TemporaryDirectory() as folder:
        for size, suffix, every in [
            (1, ".jpg", 1),
            (12, ".jpg", 4),
            (1, ".png", 4),
            (12, ".png", 16),
        ]:
            paths = [*resized_paintings(Path(folder), size, suffix, every)]
            row = [f"{len(paths)} {suffix[1:].upper()} of {size} MP"]
            for extract in tools.values():
                ms = 1000 * np.mean([seconds(partial(extract, path), 3) for path in paths])
                error = np.mean([mean_error(path, extract(path)) for path in paths])
                row += [f"{ms:.1f}", f"{error:.2f}"]
            rows.append(row)
    print_rows(["Pictures", *(f"{n} {unit}" for n in tools for unit in ("ms", "error"))], rows)


def commands():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        codes = np.random.default_rng(0).integers(2**24, size=1_000_000)
        with (folder / "million.csv").open("w") as table:
            table.writelines(f"{line}\n" for line in chain(["hex"], map("#{:06x}".format, codes)))
        picture = REFERENCE_DATA / "images/paintings/el-lissitzky_proun-43.jpg"
        colors = ["264653", "2a9d8f", "e9c46a", "f4a261", "e76f51"]
        cases = {
            "read, five colours": ["read", *colors],
            "read, a picture": ["read", picture],
            "design": ["design", "calm", "trustworthy"],
            "design, 8 colours, AAA, safe": [
                "design",
                "playful",
                "-n8",
                "--contrast=7",
                "--cvd-safe",
            ],
            "check": ["check", *colors, "--words=calm,safe"],
            "vary": ["vary", *colors],
            "score, a million colours, 9 words": [
                "score",
                folder / "million.csv",
                "-o",
                folder / "out.csv",
            ],
        }
        rows = []
        for label, arguments in cases.items():
            runs = np.array(
                [command_cost("palette", *arguments) for _ in range(1 if "score" in label else 5)]
            )
            rows.append((label, float(np.median(runs[:, 0])), round(runs[:, 1].max())))
    print_rows(["Whole command", "Seconds", "Peak MB"], rows)
    in_python = {
        "Palette(colors).to_dict()": lambda: Palette(colors).to_dict(),
        "design_palettes": lambda: design_palettes("calm trustworthy"),
    }
    print_rows(["In Python", "ms"], [(k, 1000 * seconds(work)) for k, work in in_python.items()])


if __name__ == "__main__":
    for part in (accuracy, design, extraction, commands):
        if part.__name__ in sys.argv or len(sys.argv) == 1:
            part()
