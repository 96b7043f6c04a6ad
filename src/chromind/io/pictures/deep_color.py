"""Colour pictures of more than 8 bits, which Pillow would reduce before their profile."""

from typing import BinaryIO

import numpy as np
from PIL import Image
from PIL.ExifTags import Base as Tag

from chromind.io.pictures.boxes import avif_bits, jp2_bits, jp2_codestream, jp2_profile
from chromind.io.pictures.srgb import changes_colors, deep_to_srgb, profile_mode, to_srgb

_DECODERS: dict[str | None, str] = {
    "PNG": "png_decode",
    "TIFF": "tiff_decode",
    "AVIF": "avif_decode",
    "JPEG2000": "jpeg2k_decode",
}
_JP2_MODES = ("LA", "RGB", "RGBA", "CMYK")  # Pillow keeps the 16 bits of plain grey


def deep_color(image: Image.Image, file: BinaryIO, profile: bytes | None) -> Image.Image | None:
    """The picture in sRGB, not yet upright, or None if Pillow's 8 bits lose nothing."""
    shown = _through_profile(image, file, profile) if profile else None
    if shown is None and image.format == "JPEG2000" and image.mode in _JP2_MODES:
        return _rounded(image, file, profile)
    return shown


def _rounded(image: Image.Image, file: BinaryIO, profile: bytes | None) -> Image.Image | None:
    """Pillow rounds the highest levels of a JPEG 2000 file up to 256, and so to black."""
    if not (decoded := _decode(image, file)):
        return None
    levels, white = decoded
    table = np.rint(np.arange(white + 1) * (255 / white)).astype(np.uint8)
    return to_srgb(Image.frombytes(image.mode, image.size, table[levels].tobytes()), profile)


def _through_profile(image: Image.Image, file: BinaryIO, profile: bytes) -> Image.Image | None:
    mode = profile_mode(profile)
    fits = image.mode == "CMYK" if mode == "CMYK" else image.mode in ("RGB", "RGBA")
    if not (fits and changes_colors(profile) and (decoded := _decode(image, file))):
        return None
    levels, white = decoded
    levels, alpha = np.atleast_3d(levels), None
    if levels.shape[2] == 2 or (levels.shape[2] == 4 and image.has_transparency_data):
        levels, alpha = levels[..., :-1], levels[..., -1:] / np.float32(white)
        if getattr(image, "tag_v2", {}).get(Tag.ExtraSamples) == (1,):  # premultiplied
            levels = np.minimum(levels / np.maximum(alpha, 1 / white), white)
    if mode == "L" and (levels != levels[..., :1]).any():
        return None  # a grey profile cannot describe colour
    shown = deep_to_srgb(levels[..., : {"L": 1, "RGB": 3}.get(mode or "")], white, profile)
    if alpha is not None:
        shown.putalpha(Image.fromarray(np.rint(255 * alpha[..., 0]).astype(np.uint8)))
    return shown


def _decode(image: Image.Image, file: BinaryIO) -> tuple[np.ndarray, int] | None:
    """The stored levels and that of white, if there are more than 8 bits."""
    if (bits := _bits(image, file)) <= 8:
        return None
    import imagecodecs

    has_profile = image.format == "JPEG2000" and jp2_profile(file)
    file.seek(0)
    if image.format == "HEIF":
        import pi_heif

        return np.asarray(pi_heif.open_heif(file, convert_hdr_to_8bit=False)), 65535
    data = jp2_codestream(file) if has_profile else file.read()
    levels = getattr(imagecodecs, _DECODERS[image.format])(data)
    if levels.ndim == 4:  # an animation
        levels = levels[0]
    if getattr(image, "tag_v2", {}).get(Tag.PlanarConfiguration) == 2:
        levels = np.moveaxis(levels, 0, -1)
    return levels, 2**bits - 1


def _bits(image: Image.Image, file: BinaryIO) -> int:
    file.seek(0)
    match image.format:
        case "PNG":
            return file.read(25)[24]
        case "TIFF":
            return max(getattr(image, "tag_v2", {}).get(Tag.BitsPerSample, [1]))
        case "AVIF":
            return avif_bits(file)
        case "JPEG2000":
            return jp2_bits(file)
    return image.info.get("bit_depth", 8)
