"""Any common file, Pillow image or array in; upright 8-bit sRGB out."""

import io
import os
import threading
import warnings
from pathlib import Path
from typing import BinaryIO, TypeAlias

import numpy as np
from PIL import Image, ImageCms, ImageFile, ImageOps, UnidentifiedImageError
from PIL.ExifTags import Base as Tag

from chromind.errors import ChromindError
from chromind.io.files import PathLike
from chromind.io.pictures.color_tags import color_profile
from chromind.io.pictures.deep_color import deep_color
from chromind.io.pictures.formats import READ, REFUSALS
from chromind.io.pictures.jpeg import with_end_marker
from chromind.io.pictures.srgb import to_srgb

PictureSource: TypeAlias = PathLike | BinaryIO | Image.Image | np.ndarray

MAX_PIXELS = 400_000_000

# Pillow's own guard starts at 89 megapixels, below an ordinary museum scan.
Image.MAX_IMAGE_PIXELS = MAX_PIXELS
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)
# Keep a photograph's worth of 16 MB blocks for the next one, as fresh memory is slow to touch.
Image.core.set_blocks_max(max(Image.core.get_blocks_max(), 12))

_TOO_LARGE = f"it has more than {MAX_PIXELS // 10**6} megapixels. Scale it down first"
_SHARED_FILE = threading.Lock()  # a list may hold one Pillow image twice


class PictureError(ChromindError):
    """A file that cannot be read as a picture."""

    def __init__(self, source: object, cause: str) -> None:
        super().__init__(source, cause)
        self.cause = cause

    def __str__(self) -> str:
        return f"{self.args[0]}: {self.cause}."


def load_picture(
    source: PictureSource, *, ignore_profiles: bool = False, draft_px: int | None = None
) -> Image.Image:
    """Read a picture as a viewer would show it.

    Parameters
    ----------
    source
        A path, an open binary file, a Pillow image (which is left as it is) or an array. Of an
        animated file, the first frame is read. An array is grey, RGB or RGBA with the channels
        last, and holds sRGB as integers from 0 to 255 or floats from 0 to 1.
    ignore_profiles
        Take the stored numbers as sRGB, whatever the file says about its colours.
    draft_px
        Allow a JPEG file to be decoded at reduced size, with both sides at least this long.

    Returns
    -------
    PIL.Image.Image
        An upright sRGB image in mode RGB, or RGBA if any pixel is not opaque.

    Examples
    --------
    >>> load_picture(np.full((2, 3), 0.2)).getpixel((0, 0))
    (51, 51, 51)
    """
    name = source if isinstance(source, str | os.PathLike) else getattr(source, "name", "picture")
    try:
        if isinstance(source, np.ndarray):
            return to_srgb(_from_array(source), None)
        if isinstance(source, Image.Image):
            return _from_image(source, ignore_profiles)
        if refusal := REFUSALS.get(Path(str(name)).suffix.lower()):
            raise ChromindError(refusal)
        if isinstance(source, str | os.PathLike):
            # Given a path, Pillow maps a plain TIFF into memory, and scrambles a rotated one.
            with Path(source).open("rb") as file:
                return _from_file(file, ignore_profiles, draft_px)
        if not hasattr(source, "read"):
            kind = type(source).__name__
            raise ChromindError(
                f"give a path, an open file, a Pillow image or an array, not {kind}"
            )
        seekable = source if source.seekable() else io.BytesIO(source.read())
        return _from_file(seekable, ignore_profiles, draft_px)
    except Exception as error:  # decoders raise many kinds of error on damaged files
        raise PictureError(name, _cause(error, str(name))) from error


def on_white(image: Image.Image) -> Image.Image:
    """An RGB image: what `image` looks like on a white page."""
    if image.mode == "RGB":
        return image
    page = Image.new("RGB", image.size, "white")
    page.paste(image, mask=image)
    return page


def _from_file(file: BinaryIO, ignore_profiles: bool, draft_px: int | None) -> Image.Image:
    with _open(file) as stored:
        if stored.width * stored.height > MAX_PIXELS:
            raise ChromindError(_TOO_LARGE)
        profile = None if ignore_profiles else color_profile(stored, file)
        if deep := deep_color(stored, file, profile):
            deep.getexif()[Tag.Orientation] = stored.getexif().get(Tag.Orientation, 1)
            ImageOps.exif_transpose(deep, in_place=True)
            return to_srgb(deep, None)
        if draft_px:
            stored.draft(None, (draft_px, draft_px))
        try:
            ImageOps.exif_transpose(stored, in_place=True)
        except OSError as error:
            file.seek(0)
            if "truncated" in str(error) and (mended := with_end_marker(file.read())):
                return _from_file(io.BytesIO(mended), ignore_profiles, draft_px)
            raise
        return to_srgb(stored, profile)


def _from_image(image: Image.Image, ignore_profiles: bool) -> Image.Image:
    """Pillow drops some colour tags and the lower bits of colour, so the file is asked for them."""
    if not image.width * image.height:
        raise ChromindError("it has no pixels")
    file = getattr(image, "fp", None)
    is_unread = isinstance(image, ImageFile.ImageFile) and image._im is None and not image.tell()
    if file and is_unread and image.format in READ:
        with _SHARED_FILE:
            file.seek(0)
            data = file.read()
        return _from_file(io.BytesIO(data), ignore_profiles, None)
    path = Path(os.fsdecode(getattr(image, "filename", "")))
    with path.open("rb") if path.is_file() else io.BytesIO() as file:
        profile = None if ignore_profiles else color_profile(image, file)
    with _SHARED_FILE:
        upright = ImageOps.exif_transpose(image)
    return to_srgb(upright, profile)


def _from_array(pixels: np.ndarray) -> Image.Image:
    white = 255 if pixels.dtype.kind in "iu" else 1
    shaped = pixels.size and pixels.ndim >= 2 and pixels.shape[2:] in ((), (1,), (3,), (4,))
    if not (shaped and pixels.dtype.kind in "biuf" and 0 <= pixels.min() <= pixels.max() <= white):
        raise ChromindError(
            "an array of pixels is grey, RGB or RGBA with the channels last, and has integers from "
            f"0 to 255 or floats from 0 to 1. This one has the shape {pixels.shape} and the type "
            f"{pixels.dtype}. Scale its values, or give several pictures as a list"
        )
    levels = (np.rint(255.0 * pixels) if white == 1 else pixels).astype(np.uint8)
    return Image.fromarray(levels[..., 0] if levels.shape[2:] == (1,) else levels)


def _open(source: BinaryIO) -> Image.Image:
    try:
        return Image.open(source, formats=["JPEG", "PNG"])
    except UnidentifiedImageError:
        import pi_heif  # late, like Pillow's rarer plugins: most pictures need neither

        pi_heif.register_heif_opener()
        return Image.open(source, formats=list(READ))


def _cause(error: Exception, name: str) -> str:
    if isinstance(error, ChromindError):
        return str(error)
    if isinstance(error, Image.DecompressionBombError):
        return _TOO_LARGE
    if isinstance(error, UnidentifiedImageError):
        if name.lower().endswith((".tif", ".tiff")):
            return (
                "it is damaged, or a kind of TIFF that cannot be read (floating-point colour, or "
                "16-bit grey or CMYK with alpha). Save it as PNG"
            )
        if name.lower().endswith(".pdf"):  # which a folder's search does not take for a picture
            return REFUSALS[".svg"]
        return f"it is empty, damaged or not a picture ({', '.join(READ)})"
    if isinstance(error, ImageCms.PyCMSError):
        return "its colour profile is damaged. Save it again, or use `ignore_profiles=True`"
    if isinstance(error, MemoryError):
        return "there is not enough memory to read it"
    if isinstance(error, OSError) and error.strerror:
        return error.strerror.lower()
    return f"it is damaged ({str(error).strip().rstrip('.')})"
