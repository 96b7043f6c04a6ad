"""Small images that show a picture and what the measures see in it."""

import io
from typing import Any

import numpy as np
from PIL import Image

from chromind.features.lin2024.basics import framed_gray
from chromind.features.lin2024.composition import blank_cells
from chromind.features.lin2024.gabor import gabor_envelopes
from chromind.features.lin2024.tone import tone_histogram
from chromind.features.picture import Picture
from chromind.features.settings import MeasureSettings
from chromind.io.kernels import kernel
from chromind.io.pictures import PictureError, PictureSource, load_picture
from chromind.report.page import data_uri, picture_uri

_PREVIEW_PX = 400
_TILE_PX = 84
_TONE_BINS = 64


def picture_views(
    source: PictureSource, settings: MeasureSettings, thumbnail_px: int, detailed: bool
) -> dict[str, Any]:
    """A thumbnail and tone histogram and, if `detailed`, a preview, quadtree and Gabor sheet."""
    try:
        loaded = load_picture(source, ignore_profiles=settings.ignore_profiles, draft_px=600)
    except PictureError:
        return {}  # moved since it was measured; its numbers still stand
    picture = Picture(loaded)
    gray = picture.view(framed_gray)
    counts = tone_histogram(gray).reshape(_TONE_BINS, -1).sum(axis=1)
    preview = _within(picture.image, _PREVIEW_PX) if detailed else picture.image
    views = {
        "thumbnail": picture_uri(_within(preview, thumbnail_px), quality=60),
        "tones": np.ceil(99 * counts / counts.max()).astype(int).tolist(),
    }
    if detailed:
        views["preview"] = _jpeg_uri(preview)
        views["quadtree"] = _jpeg_uri(quadtree_image(preview, gray, settings.min_cell_px))
        views["gabor"] = _jpeg_uri(gabor_sheet(gray, settings))
    return views


def _jpeg_uri(image: Image.Image) -> str:
    """At this size, WebP would save a third of the bytes and take eight times as long."""
    buffer = io.BytesIO()
    image.save(buffer, "JPEG", quality=60, optimize=True)
    return data_uri(buffer.getvalue(), "image/jpeg")


def _within(image: Image.Image, side_px: int) -> Image.Image:
    scale = min(1, side_px / max(image.size))
    size = (max(1, round(scale * image.width)), max(1, round(scale * image.height)))
    return image.resize(size, Image.Resampling.HAMMING, reducing_gap=2)


def quadtree_image(preview: Image.Image, gray: np.ndarray, min_cell_px: int) -> Image.Image:
    """The preview, faded, with the blank cells of `gray` drawn over it."""
    image = Image.fromarray(np.asarray(preview.convert("L")) // 2 + 120)
    scales = np.tile(np.divide(image.size[::-1], gray.shape), 2)
    cell = np.zeros(image.size[::-1], np.int32)
    _number_cells(np.rint(blank_cells(gray, min_cell_px) * scales).astype(int), cell)
    outline = np.zeros(cell.shape, bool)
    outline[1:, 1:] = (cell[1:, 1:] != cell[:-1, 1:]) | (cell[1:, 1:] != cell[1:, :-1])
    image = image.convert("RGB")
    image.paste("#cfe6f5", mask=Image.fromarray(cell > 0))
    image.paste("#3d8fc0", mask=Image.fromarray(outline))
    return image


@kernel
def _number_cells(cells: np.ndarray, numbers: np.ndarray) -> None:
    for i in range(len(cells)):
        numbers[cells[i, 0] : cells[i, 2], cells[i, 1] : cells[i, 3]] = i + 1


def gabor_sheet(gray: np.ndarray, settings: MeasureSettings) -> Image.Image:
    """The strength of each response, a column a wavelength and a row an angle, on one scale."""
    step = -(-max(gray.shape) // _TILE_PX)
    tiles = np.array(list(gabor_envelopes(gray, settings, step)))
    shades = np.sqrt(np.minimum(tiles / max(np.quantile(tiles[:, ::2, ::2], 0.999), 1), 1))
    framed = np.pad(shades, [(0, 0), (1, 1), (1, 1)], constant_values=1)
    columns = framed.reshape(len(settings.gabor_wavelengths_px), -1, framed.shape[2])
    return Image.fromarray((255 * np.hstack(list(columns))).astype(np.uint8))
