"""The dominant colours of pictures."""

import os
from typing import NamedTuple

import numpy as np
from PIL import Image

from chromind.color import srgb_to_lab
from chromind.errors import ChromindError
from chromind.io.pictures import PictureError, PictureSource, load_picture

MAX_SWATCHES = 64

DRAFT_PX = 200
_SAMPLED_PIXELS = 8000
_COUNTED_EXACTLY = 2048  # a picture with no more colours than this is not sampled
_GOLDEN_RATIO = (1 + 5**0.5) / 2  # its multiples spread evenly and never repeat
_SEEDING_POINTS, _STARTS = 512, 6
_FLAT = 0.3  # a cluster with more of one colour than this is shown as that colour


class ColorShares(NamedTuple):
    """Colours as 8-bit sRGB, (colours, 3), with shares that sum to 1."""

    levels: np.ndarray
    shares: np.ndarray


def picture_colors(source: PictureSource) -> ColorShares:
    """The distinct colours of a picture or of an even sample of it. Pixels count by opacity."""
    image = load_picture(source, draft_px=DRAFT_PX)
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


def _distinct(levels: np.ndarray, weights: np.ndarray) -> ColorShares:
    codes, which = np.unique(levels.astype(np.int32) @ [1 << 16, 1 << 8, 1], return_inverse=True)
    totals = np.bincount(which, weights)
    return ColorShares(codes[:, None] >> [16, 8, 0] & 255, totals / totals.sum())


class ColorPool:
    """The colours of many pictures together, each picture counting the same, in bounded memory."""

    def __init__(self) -> None:
        self.count = 0
        self._parts: list[tuple[np.ndarray, np.ndarray]] = []

    def add(self, colors: ColorShares) -> None:
        self.count += 1
        self._parts.append(colors)
        if len(self._parts) > 100:
            levels, shares = _subsampled(self._merged(), 20 * _SAMPLED_PIXELS)
            self._parts = [(levels, shares * self.count)]

    def dominant(self, n: int) -> ColorShares:
        return dominant_colors(self._merged(), n)

    def _merged(self) -> ColorShares:
        if self.count == 1:  # untouched, so that it gives exactly what the picture alone does
            return ColorShares(*self._parts[0])
        return _distinct(*map(np.concatenate, zip(*self._parts, strict=True)))


def check_swatch_count(n: int) -> None:
    """Refuse a number of colours that extraction does not offer."""
    if not isinstance(n, int | np.integer) or not 1 <= n <= MAX_SWATCHES:
        raise ChromindError(f"A picture gives 1 to {MAX_SWATCHES} colours, not {n!r}.")


def dominant_colors(colors: ColorShares, n: int) -> ColorShares:
    """At most `n` colours that stand for all of `colors`, largest share first."""
    check_swatch_count(n)
    if len(colors.shares) > n:
        colors = _clustered(_subsampled(colors, 4 * _SAMPLED_PIXELS), n)
    order = np.argsort(-colors.shares, kind="stable")
    return ColorShares(colors.levels[order], colors.shares[order])


def _subsampled(colors: ColorShares, most: int) -> ColorShares:
    if len(colors.shares) <= most:
        return colors
    return _distinct(colors.levels[_systematic_sample(colors.shares, most)], np.ones(most))


def _systematic_sample(shares: np.ndarray, count: int) -> np.ndarray:
    return np.searchsorted(np.cumsum(shares), (np.arange(count) + 0.5) / count)


def _clustered(colors: ColorShares, n: int) -> ColorShares:
    levels, shares = colors
    points = _uniform_lab(levels)
    centers = _kmeans_plus_plus(points, shares, n)
    for _ in range(4):  # Weiszfeld steps towards geometric medians, which outliers move less
        members, squares = _nearest(points, centers)
        weights = members * (shares / (np.sqrt(squares) + 1)).astype(np.float32)
        centers = _means(points, weights, centers)
    found = members.any(axis=1)
    held = members[found] * shares
    sizes = held.sum(axis=1)
    purity = held.max(axis=1) / sizes  # the part of a cluster that is its commonest colour
    flat = purity > _FLAT
    averages = weights[found] @ levels / weights[found].sum(axis=1, keepdims=True)
    swatches = np.where(flat[:, None], levels[held.argmax(axis=1)], np.rint(averages))
    mean_error = np.sqrt(squares[0]) @ shares
    if sizes[flat].sum() >= (0.6 if mean_error < 0.5 else 0.9):  # a flat design, such as a logo
        swatches = swatches[~_edge_artifacts(swatches, sizes, purity)]
    swatches = np.unique(swatches, axis=0)
    totals = _nearest(points, _uniform_lab(swatches).T)[0] @ shares
    return _distinct(swatches[totals > 0], totals[totals > 0])


def _uniform_lab(levels: np.ndarray) -> np.ndarray:
    """CIELAB in shape (3, colours), compressed so that distance approximates CIEDE2000."""
    lightness, a, b = srgb_to_lab(levels / 255).T.astype(np.float32)
    chroma = 0.04 * np.hypot(1.2 * a, b) + 1e-6
    squeeze = np.log1p(chroma) / chroma
    return np.stack([50 * np.arcsinh((lightness - 50) / 55), 1.2 * a * squeeze, b * squeeze])


def _squared_distances(points: np.ndarray, centers: np.ndarray) -> np.ndarray:
    """(..., centres, points), from centres of shape (..., centres, 3)."""
    squares = (-2 * centers) @ points
    squares += (centers**2).sum(axis=-1, keepdims=True)
    squares += (points**2).sum(axis=0)
    return np.maximum(squares, 0, out=squares)


def _nearest(points: np.ndarray, centers: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Which points belong to each centre, and each point's squared distance from its own."""
    squares = _squared_distances(points, centers)
    least = squares.min(axis=-2, keepdims=True)
    return squares == least, least


def _means(points: np.ndarray, weights: np.ndarray, fallback: np.ndarray) -> np.ndarray:
    totals = weights.sum(axis=-1, keepdims=True)
    return np.divide(weights @ points.T, totals, out=fallback.copy(), where=totals > 0)


def _kmeans_plus_plus(points: np.ndarray, shares: np.ndarray, n: int) -> np.ndarray:
    """The best of several runs of k-means++ on a few of the points. The seed is fixed."""
    if len(shares) > _SEEDING_POINTS:
        # By the root of the share, so that a large background leaves room for small colours.
        odds = np.sqrt(shares) / np.sqrt(shares).sum()
        chosen, times = np.unique(_systematic_sample(odds, _SEEDING_POINTS), return_counts=True)
        points, shares = points[:, chosen], times * odds[chosen]
    shares = shares.astype(np.float32)
    runs = np.arange(_STARTS)
    centers = np.empty((_STARTS, n, 3), np.float32)
    gaps = np.full((_STARTS, 1, len(shares)), 1e6, np.float32)
    for index, draws in enumerate(np.random.default_rng(0).random((n, _STARTS, 3, 1))):
        running = np.cumsum(shares * gaps, axis=-1)
        tried = points.T[(running < draws * running[..., -1:]).sum(axis=-1)]
        options = np.minimum(gaps, _squared_distances(points, tried))
        best = (options @ shares).argmin(axis=1)
        centers[:, index], gaps = tried[runs, best], options[runs, best][:, None]
    for _ in range(8):
        members, squares = _nearest(points, centers)
        centers = _means(points, members * shares, centers)
    return centers[(squares @ shares).argmin()]


def _edge_artifacts(swatches: np.ndarray, shares: np.ndarray, purity: np.ndarray) -> np.ndarray:
    """Which swatches of a flat design come only from its edges: blends, ringing and specks."""
    start, end = swatches[:, None, None], swatches[:, None]
    span = end - start
    along = ((swatches - start) * span).sum(axis=-1) / np.maximum((span**2).sum(axis=-1), 1)
    off_line = np.linalg.norm(swatches - start - np.clip(along, 0, 1)[..., None] * span, axis=-1)
    is_larger = shares[:, None] > shares
    between_larger = ((off_line < 30) & is_larger & is_larger[:, None]).any(axis=(0, 1))
    points = _uniform_lab(swatches)
    gap_to_larger = (
        np.where(is_larger, _squared_distances(points, points.T), np.inf).min(axis=0) ** 0.5
    )
    is_blend = between_larger & (shares < np.where(purity > _FLAT, 0.01, 0.1))
    is_own_tint = (purity > 0.7) & (shares > 0.02) & (gap_to_larger > 1)
    is_ringing = (gap_to_larger < 4.5) & ~is_own_tint
    return is_blend | is_ringing | (shares < 0.0005)
