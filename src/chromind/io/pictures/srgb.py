"""From stored levels and their profile to 8-bit sRGB."""

import io
from functools import lru_cache

import numpy as np
from PIL import Image, ImageCms
from PIL.ExifTags import Base as Tag

from chromind.errors import ChromindError

_PROFILE_MODES = {b"RGB ": "RGB", b"GRAY": "L", b"CMYK": "CMYK"}
_GRAY_MODES = ("1", "L", "LA", "La")
_STRIP_ROWS = 256


def to_srgb(image: Image.Image, profile: bytes | None) -> Image.Image:
    """An RGB or RGBA image. It may be `image` itself, changed."""
    if image.mode.startswith(("I", "F")):
        image, profile = _from_deep_gray(image, profile), None
    alpha = None
    if image.has_transparency_data:
        image = _in_mode(image, "LA" if image.mode in _GRAY_MODES else "RGBA")
        alpha = image.getchannel("A")
    mode = _mode_for_profile(image, profile)
    image = _in_mode(image, mode)
    transform = _transform_to_srgb(profile, mode) if profile else None
    if transform:
        image = transform.apply_in_place(image) if mode == "RGB" else transform.apply(image)
    image = _in_mode(image, "RGB")
    if alpha is not None and alpha.getextrema() != (255, 255):
        image.putalpha(alpha)
    if image.format not in (None, "JPEG", "PNG", "TIFF"):  # scans are too large to copy
        image = image.copy()  # away from a decoder that keeps its state in `info`
    image.info = {}  # the profile and the rotation are spent, and must not be applied again
    return image


def _mode_for_profile(image: Image.Image, profile: bytes | None) -> str:
    """Grey pixels can come with an RGB profile, or be decoded as RGB under a grey one."""
    described = profile_mode(profile) if profile else None
    if image.mode in _GRAY_MODES:
        return "RGB" if described == "RGB" else "L"
    if image.mode == "CMYK":
        return "CMYK"
    if described == "L":
        red, green, blue = _in_mode(image, "RGB").split()
        return "L" if red == green == blue else "RGB"
    return "RGB"


def profile_mode(profile: bytes) -> str | None:
    """The kind of pixel that a profile describes."""
    return _PROFILE_MODES.get(profile[16:20])  # the header's "data colour space"


def _in_mode(image: Image.Image, mode: str) -> Image.Image:
    return image if image.mode == mode else image.convert(mode)


def _from_deep_gray(image: Image.Image, profile: bytes | None) -> Image.Image:
    """Up to 16 bits, or floating point from 0 to 1. Pillow would clip both."""
    if image.mode == "I" and image.format != "PPM":
        raise ChromindError("signed or 32-bit grey has no agreed white. Save it with 16 bits")
    levels, tiff_tags = np.asarray(image), getattr(image, "tag_v2", {})
    white = 1 if image.mode == "F" else 2 ** tiff_tags.get(Tag.BitsPerSample, [16])[0] - 1
    if not (levels.min() >= 0 and levels.max() <= white):
        raise ChromindError(f"its grey levels lie outside 0 to {white}. Save it with 16 bits")
    lightness = white - levels if tiff_tags.get(Tag.PhotometricInterpretation) == 0 else levels
    if profile and profile_mode(profile) != "CMYK" and changes_colors(profile):
        shown = deep_to_srgb(lightness[..., None], white, profile)
    else:
        scaled = lightness * np.float32(255 / white)
        shown = Image.fromarray(np.rint(scaled, out=scaled).astype(np.uint8))
    if "transparency" in image.info:
        shown.putalpha(Image.fromarray(levels != image.info["transparency"]))
    return shown


def deep_to_srgb(levels: np.ndarray, white: int, profile: bytes) -> Image.Image:
    """Levels (height, width, channels) through a profile at 16 bits, which Pillow cannot do."""
    import imagecodecs

    space, channels = {"L": ("gray", 1), "CMYK": ("cmyk", 4)}.get(
        profile_mode(profile) or "", ("rgb", 3)
    )
    shown = np.empty((*levels.shape[:2], 3), np.uint8)
    for top in range(0, len(levels), _STRIP_ROWS):
        strip = np.rint(levels[top : top + _STRIP_ROWS] * np.float32(65535 / white))
        strip = np.broadcast_to(strip, (*strip.shape[:2], channels)).astype(np.uint16, order="C")
        shown[top : top + _STRIP_ROWS] = imagecodecs.cms_transform(
            strip[..., 0] if channels == 1 else strip,
            profile,
            imagecodecs.cms_profile("srgb"),
            colorspace=space,
            outcolorspace="rgb",
            outdtype=np.uint8,
            flags=ImageCms.Flags.NOOPTIMIZE,  # its coarse tables would lose the shadows again
        )
    return Image.fromarray(shown)


def changes_colors(profile: bytes) -> bool:
    """Whether a profile describes anything but sRGB."""
    return _transform_to_srgb(profile, profile_mode(profile) or "RGB") is not None


@lru_cache(maxsize=32)
def _transform_to_srgb(icc: bytes, mode: str) -> ImageCms.ImageCmsTransform | None:
    """The conversion from a profile, or None if it is sRGB or describes another kind of pixel."""
    profile = ImageCms.getOpenProfile(io.BytesIO(icc))
    if profile_mode(icc) != mode:
        return None
    srgb = ImageCms.createProfile("sRGB")
    # LittleCMS's shortcut for grey profiles is up to ten levels off in the shadows.
    flags = ImageCms.Flags.NOOPTIMIZE if mode == "L" else ImageCms.Flags.NONE
    transform = ImageCms.buildTransform(profile, srgb, mode, "RGB", flags=flags)
    return None if mode == "RGB" and _changes_nothing(transform) else transform


def _changes_nothing(transform: ImageCms.ImageCmsTransform) -> bool:
    """Whether a transform only adds rounding, as the many variants of the sRGB profile do."""
    cube = (15 * np.indices((18, 18, 18))).astype(np.uint8).reshape(3, 18, -1).T
    converted = np.asarray(transform.apply(Image.fromarray(cube)), dtype=int)
    return bool(np.abs(converted - cube).max() <= 1)
