"""The dominant colours of pictures."""

import os
from typing import BinaryIO, NamedTuple, TypeAlias

import numpy as np
from PIL import Image

from chromind.color import srgb_to_lab
from chromind.errors import ChromindError
from chromind.images import PictureError, load_picture

PictureSource: TypeAlias = str | os.PathLike[str] | BinaryIO | Image.Image

MAX_SWATCHES = 64

_DRAFT_PX = 200
_SAMPLED_PIXELS = 10_000
_COUNTED_EXACTLY = 2048  # a picture with no more colours than this is not sampled
_GOLDEN_RATIO = (1 + 5**0.5) / 2  # its multiples spread evenly and never repeat
_SEEDING_POINTS, _STARTS = 512, 6


class Swatches(NamedTuple):
    """Colours as 8-bit sRGB, (colours, 3), with shares that sum to 1."""

    levels: np.ndarray
    shares: np.ndarray


def picture_colors(source: PictureSource) -> Swatches:
    """The distinct colours of a picture or of an even sample of it. Pixels count by opacity."""
    if isinstance(source, Image.Image):
        image = source if source.mode in ("RGB", "RGBA") else source.convert("RGBA")
    else:
        image = load_picture(source, draft_px=_DRAFT_PX)
    if image.mode == "RGBA" and (visible := image.getbbox()):
        image = image.crop(visible)
    if counted := image.getcolors(_COUNTED_EXACTLY):
        counts, pixels = (np.array(column) for column in zip(*counted, strict=True))
    else:
        pixels = _sample(image)
        counts = np.ones(len(pixels))
    weights = counts * (pixels[:, 3] / 255 if image.mode == "RGBA" else 1)
    if not weights.any():
        name = source if isinstance(source, str | os.PathLike) else getattr(source, "name", "image")
        raise PictureError(name, "it is wholly transparent, so it has no colours")
    return _distinct(pixels[weights > 0, :3], weights[weights > 0])


def _sample(image: Image.Image) -> np.ndarray:
    """Single pixels: averaging would invent colours that the picture does not have."""
    if image.mode == "RGBA":  # what is visible may be thin, and a grid could miss it
        pixels = np.asarray(image).reshape(-1, 4)
        visible = pixels.view(np.uint32)[pixels[:, 3] > 0].view(np.uint8)
        places = np.arange(_SAMPLED_PIXELS) * _GOLDEN_RATIO % 1 * len(visible)
        return visible if len(visible) <= _SAMPLED_PIXELS else visible[places.astype(int)]
    shrink = min(1, (_SAMPLED_PIXELS / (image.width * image.height)) ** 0.5)
    width, height = (max(1, round(side * shrink)) for side in image.size)
    # Slanted by one step, so that the grid cannot fall in step with stripes.
    across, down = image.width / width, image.height / height
    slant = (across, across / height, -across / 2, down / width, down, -down / 2)
    grid = image.transform((width, height), Image.Transform.AFFINE, slant)
    return np.asarray(grid).reshape(-1, 3)


def _distinct(levels: np.ndarray, weights: np.ndarray) -> Swatches:
    codes, which = np.unique(levels.astype(np.int32) @ [1 << 16, 1 << 8, 1], return_inverse=True)
    totals = np.bincount(which, weights)
    return Swatches(codes[:, None] >> [16, 8, 0] & 255, totals / totals.sum())


class ColorPool:
    """The colours of many pictures together, each picture counting the same, in bounded memory."""

    def __init__(self) -> None:
        self.count = 0
        self._parts: list[tuple[np.ndarray, np.ndarray]] = []

    def add(self, colors: Swatches) -> None:
        self.count += 1
        self._parts.append(colors)
        if len(self._parts) > 100:
            levels, shares = _thinned(self._merged(), 20 * _SAMPLED_PIXELS)
            self._parts = [(levels, shares * self.count)]

    def dominant(self, n: int) -> Swatches:
        return dominant_colors(self._merged(), n)

    def _merged(self) -> Swatches:
        if self.count == 1:  # untouched, so that it gives exactly what the picture alone does
            return Swatches(*self._parts[0])
        return _distinct(*map(np.concatenate, zip(*self._parts, strict=True)))


def check_swatch_count(n: int) -> None:
    """Refuse a number of colours that extraction does not offer."""
    if not 1 <= n <= MAX_SWATCHES:
        raise ChromindError(f"A picture gives 1 to {MAX_SWATCHES} colours, not {n}.")


def dominant_colors(colors: Swatches, n: int) -> Swatches:
    """At most `n` colours that stand for all of `colors`, largest share first."""
    check_swatch_count(n)
    if len(colors.shares) > n:
        colors = _clustered(_thinned(colors, 4 * _SAMPLED_PIXELS), n)
    order = np.argsort(-colors.shares, kind="stable")
    return Swatches(colors.levels[order], colors.shares[order])


def _thinned(colors: Swatches, most: int) -> Swatches:
    if len(colors.shares) <= most:
        return colors
    return _distinct(colors.levels[_evenly_by_share(colors.shares, most)], np.ones(most))


def _evenly_by_share(shares: np.ndarray, count: int) -> np.ndarray:
    return np.searchsorted(np.cumsum(shares), (np.arange(count) + 0.5) / count)


def _clustered(colors: Swatches, n: int) -> Swatches:
    levels, shares = colors
    points = _uniform(levels)
    centers = _seeded(points, shares, n)
    for _ in range(5):  # from means towards medians, which blends and outliers cannot drag
        labels, distances = _nearest(points, centers)
        pull = shares / (distances + 1)
        centers = _means(points, labels, pull, centers)
    found = []
    for cluster in np.unique(labels):
        members = np.flatnonzero(labels == cluster)
        commonest = members[shares[members].argmax()]
        is_flat = shares[commonest] > 0.3 * shares[members].sum()
        average = np.average(levels[members], axis=0, weights=pull[members])
        found.append((levels[commonest] if is_flat else np.rint(average), is_flat))
    swatches, flat = (np.array(column) for column in zip(*found, strict=True))
    totals = np.bincount(_nearest(points, _uniform(swatches))[0], shares, len(swatches))
    swatches = swatches[(totals > 0) & ~_edge_blends(swatches, totals, flat)]
    labels, _ = _nearest(points, _uniform(swatches))
    return _distinct(swatches[labels], shares)


def _uniform(levels: np.ndarray) -> np.ndarray:
    """CIELAB, bent so that plain distance is close to CIEDE2000."""
    lab = srgb_to_lab(levels / 255)
    lab[:, 0] = 55 * np.arcsinh((lab[:, 0] - 50) / 55) * 0.92
    lab[:, 1] *= 1.2
    chroma = np.hypot(lab[:, 1], lab[:, 2]) * 0.04 + 1e-9
    lab[:, 1:] *= (np.log1p(chroma) / chroma)[:, None]
    return lab


def _nearest(points: np.ndarray, centers: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    partial = points @ (-2 * centers.T) + (centers**2).sum(axis=1)
    labels = partial.argmin(axis=1)
    offsets = points - centers[labels]
    return labels, np.sqrt(np.einsum("ij,ij->i", offsets, offsets))


def _means(
    points: np.ndarray, labels: np.ndarray, weights: np.ndarray, fallback: np.ndarray
) -> np.ndarray:
    totals = np.bincount(labels, weights, len(fallback))[:, None]
    sums = np.column_stack([np.bincount(labels, weights * x, len(fallback)) for x in points.T])
    return np.divide(sums, totals, out=fallback.copy(), where=totals > 0)


def _seeded(points: np.ndarray, shares: np.ndarray, n: int) -> np.ndarray:
    """The best of several runs of k-means++ on a few of the points. The seed is fixed."""
    if len(points) > _SEEDING_POINTS:
        # By the root of the share, so that a large background leaves room for small colours.
        odds = np.sqrt(shares) / np.sqrt(shares).sum()
        chosen, times = np.unique(_evenly_by_share(odds, _SEEDING_POINTS), return_counts=True)
        points, shares = points[chosen], times * odds[chosen]
    rng = np.random.default_rng(0)
    runs = []
    for _ in range(_STARTS):
        centers, gaps = np.empty((n, 3)), np.full(len(points), 1e9)
        for index, draws in enumerate(rng.random((n, 3))):
            running = np.cumsum(shares * gaps)
            tried = points[np.searchsorted(running, draws * running[-1])]
            options = np.minimum(gaps, ((points - tried[:, None]) ** 2).sum(axis=-1))
            best = (options @ shares).argmin()
            centers[index], gaps = tried[best], options[best]
        for _ in range(6):
            labels, distances = _nearest(points, centers)
            centers = _means(points, labels, shares, centers)
        runs.append((distances**2 @ shares, centers))
    return min(runs, key=lambda run: run[0])[1]


def _edge_blends(swatches: np.ndarray, shares: np.ndarray, flat: np.ndarray) -> np.ndarray:
    """Which swatches of a flat design, such as a logo, are only its smoothed or ringing edges."""
    if shares[flat].sum() < 0.9:
        return np.zeros(len(swatches), dtype=bool)
    start, end = swatches[flat][:, None, None], swatches[flat][:, None]
    span = end - start
    along = ((swatches - start) * span).sum(axis=-1) / np.maximum((span**2).sum(axis=-1), 1)
    between = start + np.clip(along, 0, 1)[..., None] * span
    return ~flat & (np.linalg.norm(swatches - between, axis=-1).min(axis=(0, 1)) < 30)
