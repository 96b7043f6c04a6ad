"""What a file says about its colours, in whichever way, as an ICC profile."""

import re
from contextlib import suppress
from functools import lru_cache
from typing import BinaryIO

import numpy as np
from PIL import Image
from PIL.ExifTags import IFD, Interop
from PIL.ExifTags import Base as Tag

from chromind.color.spaces import srgb_to_linear
from chromind.errors import ChromindError
from chromind.io.pictures.boxes import avif_nclx, jp2_profile

_REMEDY = "Export it as sRGB, or take its numbers as they are with `ignore_profiles=True`"
_HDR = f"it has a high dynamic range (PQ or HLG), which has no one look in sRGB. {_REMEDY}"
_HDR_IN_ICC = re.compile(rb"cicp\0\0\0\0.[\x10\x12]\0", re.DOTALL)

# The code points of ITU-T H.273, in which 2 is "unspecified". Primaries are the chromaticities
# of white, red, green and blue. A transfer function is an exponent, or None for that of sRGB.
_D65, _C = (0.3127, 0.329), (0.310, 0.316)
_SRGB = (*_D65, 0.64, 0.33, 0.30, 0.60, 0.15, 0.06)
_SMPTE_C = (*_D65, 0.63, 0.34, 0.31, 0.595, 0.155, 0.07)
_P3 = (0.68, 0.32, 0.265, 0.69, 0.15, 0.06)
_ADOBE_RGB, _ADOBE_GAMMA = (*_D65, 0.64, 0.33, 0.21, 0.71, 0.15, 0.06), 563 / 256
_PRIMARIES = {
    1: _SRGB,
    2: _SRGB,
    4: (*_C, 0.67, 0.33, 0.21, 0.71, 0.14, 0.08),
    5: (*_D65, 0.64, 0.33, 0.29, 0.60, 0.15, 0.06),
    6: _SMPTE_C,
    7: _SMPTE_C,
    8: (*_C, 0.681, 0.319, 0.243, 0.692, 0.145, 0.049),
    9: (*_D65, 0.708, 0.292, 0.170, 0.797, 0.131, 0.046),
    11: (0.314, 0.351, *_P3),
    12: (*_D65, *_P3),
    22: (*_D65, 0.63, 0.34, 0.295, 0.605, 0.155, 0.077),
}
_TRANSFERS = {2: None, 4: 2.2, 5: 2.8, 8: 1.0, 13: None}
_VIDEO_TRANSFERS = (1, 6, 14, 15)  # BT.709's curve describes the camera, and not the screen


def color_profile(image: Image.Image, file: BinaryIO) -> bytes | None:
    """The profile of an opened picture, or None for sRGB. `file` has the tags that Pillow drops.

    In a PNG the order is cICP, iCCP, sRGB, then cHRM and gAMA (third edition, table 1).
    In AVIF and HEIC an ICC profile comes before `nclx`.
    """
    info, profile = image.info, image.info.get("icc_profile")
    if image.format == "PNG" and (cicp := _cicp_chunk(file)) and cicp[:2] != b"\2\2":
        if not cicp[3]:
            raise ChromindError(f"its levels have the narrow range of video. {_REMEDY}")
        return _from_code_points(cicp[0], cicp[1], video_gamma=2.4)  # BT.1886, as in Chromium
    if image.format == "JPEG2000":
        profile = jp2_profile(file)
    if profile:
        if _HDR_IN_ICC.search(profile):
            raise ChromindError(_HDR)
        return profile
    if nclx := info.get("nclx_profile"):
        return _from_code_points(nclx["color_primaries"], nclx["transfer_characteristics"])
    if image.format == "AVIF" and (nclx := avif_nclx(file)):
        return _from_code_points(*nclx)
    if image.format in ("JPEG", "MPO") and "exif" in info and _is_adobe_rgb(image.getexif()):
        return _profile(_ADOBE_RGB, _ADOBE_GAMMA)
    if "srgb" in info:
        return None
    gamma = 1 / info["gamma"] if info.get("gamma") else None
    if "chromaticity" not in info and abs((gamma or 2.2) / 2.2 - 1) < 0.05:
        return None  # programs write this for sRGB, and browsers take it so
    return _profile(tuple(info.get("chromaticity", _SRGB)), gamma)


def _is_adobe_rgb(exif: Image.Exif) -> bool:
    """A camera set to Adobe RGB embeds no profile, and marks the file as DCF's "option file"."""
    with suppress(Exception):  # the tags are absent, or an editor has broken their offsets
        is_uncalibrated = exif.get_ifd(IFD.Exif)[Tag.ColorSpace] == 0xFFFF
        return bool(is_uncalibrated and exif.get_ifd(IFD.Interop)[Interop.InteropIndex] == "R03")
    return False


def _from_code_points(
    primaries: int, transfer: int, video_gamma: float | None = None
) -> bytes | None:
    transfers = _TRANSFERS | dict.fromkeys(_VIDEO_TRANSFERS, video_gamma)
    if transfer in (16, 18):
        raise ChromindError(_HDR)
    if primaries not in _PRIMARIES or transfer not in transfers:
        raise ChromindError(
            f"its colour space (primaries {primaries}, transfer {transfer}) is unknown. {_REMEDY}"
        )
    return _profile(_PRIMARIES[primaries], transfers[transfer])


@lru_cache(maxsize=32)
def _profile(chromaticities: tuple[float, ...], gamma: float | None) -> bytes | None:
    if chromaticities == _SRGB and gamma is None:
        return None
    import imagecodecs

    srgb = srgb_to_linear(np.linspace(0, 1, 4096)).astype(np.float32)
    curve: dict = {"gamma": gamma} if gamma else {"transferfunction": srgb}
    white, primaries = chromaticities[:2], chromaticities[2:]
    try:
        return imagecodecs.cms_profile("rgb", whitepoint=white, primaries=primaries, **curve)
    except (imagecodecs.CmsError, ValueError) as error:
        raise ChromindError(f"its cHRM or gAMA chunk is damaged. {_REMEDY}") from error


def _cicp_chunk(file: BinaryIO) -> bytes:
    file.seek(8)
    while (head := file.read(8))[4:] not in (b"", b"IDAT"):
        if head[4:] == b"cICP":
            return file.read(4)
        file.seek(int.from_bytes(head[:4]) + 4, 1)
    return b""
