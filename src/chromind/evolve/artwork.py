"""Spaces of palettes, abstract compositions and a user's own pictures."""

import base64
import hashlib
import io
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache, partial
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image

from chromind import color
from chromind.compositions import SCHEMES, STYLES, Composition
from chromind.errors import ChromindError, abridged, blaming
from chromind.evolve.genes import MAX_VALUES, Gene, continuous_gene
from chromind.evolve.space import Design, Space, square_svg
from chromind.io.files import PathLike
from chromind.io.keys import match_keys, picture_key
from chromind.io.pictures import find_pictures, load_picture, on_white
from chromind.options import as_list
from chromind.parallel import Progress, run_each
from chromind.tables import TableSource, find_column, names, numbers_in, read_table

# Each colour's turn from the base hue, from the darkest colour to the lightest.
_HARMONIES = {
    "single": (0, 0, 0, 0, 0),
    "analogous": (-50, -25, 0, 25, 50),
    "complementary": (0, 0, 180, 180, 0),
    "split": (0, 150, 0, 210, 0),
    "triad": (0, 120, 240, 0, 120),
}
_PICTURE_PX = 640
_FARTHEST_SD = 4  # so that one outlier does not set the scale of all distances


def composition_space() -> Space:
    """The abstract compositions of `chromind.compositions`.

    Returns
    -------
    Space
        Its genes are `style`, `scheme`, `density`, `tilt_deg` and `layout`.
    """
    genes = (
        Gene("style", tuple(STYLES)),
        Gene("scheme", tuple(SCHEMES)),
        Gene("density", (0, 0.2, 0.4, 0.6, 0.8, 1), "ordered"),
        Gene("tilt_deg", (0, 15, 30, 45, 60, 75, 90), "ordered"),
        Gene("layout", tuple(range(1, 7))),
    )
    return Space(genes, _draw_composition)


def _draw_composition(design: Design) -> str:
    return Composition(**design).to_svg()  # type: ignore[arg-type]


def palette_space(palettes: Iterable[Sequence[str]] | None = None) -> Space:
    """Palettes of five colours made by rule or, if `palettes` are given, just those.

    Given palettes are the values of one gene, `palette`, written as hex colours with spaces
    between. Those with like colours share evidence.

    Parameters
    ----------
    palettes
        Two or more palettes, each a list of colours.

    Returns
    -------
    Space
        By rule, its genes are `hue`, `harmony`, `lightness`, `chroma` and `contrast`.

    Examples
    --------
    >>> palette_space([["red", "white"], ["navy", "gold"]]).gene("palette").values
    ('#ff0000 #ffffff', '#000080 #ffd700')
    """
    if palettes is None:
        genes = (
            Gene("hue", tuple(range(0, 360, 10)), "circular"),
            Gene("harmony", tuple(_HARMONIES)),
            continuous_gene("lightness", 35, 75),
            continuous_gene("chroma", 10, 70),
            continuous_gene("contrast", 15, 55),
        )
        return Space(genes, _draw_palette)
    listed = [each.split() if isinstance(each, str) else each for each in as_list(palettes)]
    parsed = [np.array([*map(color.parse_color, as_list(palette))]) for palette in listed]
    if not parsed or not all(map(len, parsed)):
        raise ChromindError("Give two or more palettes, each with at least one colour.")
    named = {" ".join(map(color.to_hex, srgb)): srgb for srgb in parsed}
    features = np.array([_color_summary(srgb) for srgb in named.values()])
    return Space((Gene("palette", tuple(named), features=features),), _draw_palette)


def palette_colors(design: Design) -> list[str]:
    """The hex colours of a design from `palette_space`.

    Parameters
    ----------
    design
        A value for each gene of that space.

    Returns
    -------
    list of str
        The colours from left to right.
    """
    if not isinstance(design, Mapping):
        raise ChromindError("`design=` takes one design of `palette_space`, which is a dict.")
    if "palette" in design:
        return str(design["palette"]).split()
    lightness = float(design["lightness"]) + float(design["contrast"]) * np.linspace(-0.55, 0.4, 5)
    hue = float(design["hue"]) + np.array(_HARMONIES[str(design["harmony"])])
    # Each colour keeps its hue and lightness, and as much of the chroma as sRGB can show.
    chroma = float(design["chroma"]) * np.linspace(1, 0, 41)[:, None]
    lab = color.lch_to_lab(np.stack(np.broadcast_arrays(lightness, chroma, hue), axis=-1))
    fitted = lab[color.in_gamut(lab).argmax(axis=0), np.arange(5)]
    return [color.to_hex(srgb) for srgb in color.lab_to_srgb(fitted).clip(0, 1)]


def _draw_palette(design: Design) -> str:
    colors = palette_colors(design)
    lefts = np.linspace(0, 100, len(colors), endpoint=False)
    # Each band runs on beneath the next, so that no seam shows.
    return square_svg(
        "".join(
            f'<rect x="{left:.2f}" width="{100 - left:.2f}" height="100" fill="{fill}"/>'
            for left, fill in zip(lefts, colors, strict=True)
        )
    )


def _color_summary(srgb: np.ndarray) -> np.ndarray:
    lab = color.srgb_to_lab(srgb.reshape(-1, 3))
    return np.r_[lab.mean(axis=0), lab.std(axis=0)]


def picture_space(
    folder: PathLike | Iterable[PathLike],
    *,
    features: TableSource | None = None,
    progress: Progress = None,
) -> Space:
    """The pictures in a folder, as the values of one gene, `picture`.

    Copies of a picture count as one, and pictures with like features share some evidence.

    Parameters
    ----------
    folder
        A folder, or a list of picture files.
    features
        A table with a row for each picture, as `measure` writes it. All its numbers count, each
        in standard deviations. Deep features work best. The default is colour and texture.
    progress
        Called with a label, the work done and the total.

    Returns
    -------
    Space
        The gene's values are the pictures' names.
    """
    paths = find_pictures(folder, only_readable=True)
    if len(paths) > MAX_VALUES:
        raise ChromindError(f"{folder} has {len(paths):,} pictures; the limit is {MAX_VALUES:,}.")
    digests, looks = zip(
        *run_each(_inspect, list(paths.values()), progress=progress, label="Reading pictures"),
        strict=True,
    )
    first: dict[bytes, int] = {}
    originals = np.array([first.setdefault(digest, index) for index, digest in enumerate(digests)])
    if len(first) < 2:
        raise ChromindError(f"{folder} needs at least two different pictures.")
    described = np.array(looks) if features is None else _features_of(list(paths), features)
    gene = Gene("picture", tuple(paths), features=_standardized(described))
    return Space((gene,), partial(_draw_picture, paths), partial(_merge_copies, originals))


def _features_of(pictures: list[str], source: TableSource) -> np.ndarray:
    with blaming(source):
        table = read_table(source)
        key = find_column(table.columns, next(filter(names.is_picture, table.columns), "file"))
        rows = match_keys(pictures, list(table[key]), picture_key)
        if lacking := [name for name, row in zip(pictures, rows, strict=True) if row < 0]:
            raise ChromindError(f"There must be one row of features for {abridged(lacking)}.")
        table = table.iloc[rows].drop(columns=key)
        # A column of numbers with one stray word is refused, and not passed over as text.
        numeric = table.apply(pd.to_numeric, errors="coerce").nunique() > 1
        if not numeric.any():
            raise ChromindError("No column of numbers differs between the pictures.")
        return np.transpose([numbers_in(table, column) for column in table.columns[numeric]])


def _standardized(features: np.ndarray) -> np.ndarray:
    """An empty cell counts as average, so that it says nothing."""
    sd = np.nanstd(features, axis=0)
    scores = (features - np.nanmean(features, axis=0)) / np.where(sd > 1e-9, sd, np.inf)
    return np.nan_to_num(scores).clip(-_FARTHEST_SD, _FARTHEST_SD)


def _inspect(path: Path) -> tuple[bytes, np.ndarray]:
    picture = _as_shown(path)
    pixels = np.asarray(picture.resize((128, 128), Image.Resampling.BOX)) / 255
    lab = color.srgb_to_lab(pixels)
    chroma = np.hypot(lab[..., 1], lab[..., 2]).mean()
    textures = [_texture(lab[..., 0], step) for step in (1, 4, 16)]
    looks = np.r_[_color_summary(pixels), chroma, np.ravel(textures)]
    return hashlib.sha256(picture.tobytes()).digest(), looks


def _texture(lightness: np.ndarray, step: int) -> tuple[float, float, float]:
    """At one scale: how strong the edges are, how sparse, and how level or upright."""
    side = len(lightness) // step
    down, across = np.gradient(lightness.reshape(side, step, side, step).mean(axis=(1, 3)))
    edges = np.hypot(down, across)
    strength, aligned = edges.mean() + 0.1, edges * np.cos(4 * np.arctan2(down, across))
    return np.log(strength), edges.std() / strength, aligned.mean() / strength


def _as_shown(path: Path) -> Image.Image:
    picture = on_white(load_picture(path, draft_px=_PICTURE_PX))
    picture.thumbnail((_PICTURE_PX, _PICTURE_PX))
    return picture


def _merge_copies(originals: np.ndarray, genotypes: np.ndarray) -> None:
    genotypes[:] = originals[genotypes]


def _draw_picture(paths: Mapping[str, Path], design: Design) -> str:
    path = paths[str(design["picture"])]
    return _embedded(path, path.stat().st_mtime_ns)


@lru_cache(maxsize=512)
def _embedded(path: Path, version: int) -> str:
    """`version` only keeps a changed file from being served out of the cache."""
    buffer = io.BytesIO()
    _as_shown(path).save(buffer, "JPEG", quality=92, subsampling=0)
    data = base64.b64encode(buffer.getvalue()).decode()
    return square_svg(f'<image width="100" height="100" href="data:image/jpeg;base64,{data}"/>')
