"""The one picture loader: any common file in, upright 8-bit sRGB out."""

import io
import os
import warnings
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext
from functools import lru_cache
from pathlib import Path
from typing import BinaryIO

import numpy as np
from PIL import Image, ImageCms, ImageOps, UnidentifiedImageError
from PIL.ExifTags import Base as Tag

from chromind.errors import ChromindError
from chromind.io.files import PathLike
from chromind.io.outputs import will_read

MAX_PIXELS = 400_000_000

# Pillow's own guard starts at 89 megapixels, below an ordinary museum scan.
Image.MAX_IMAGE_PIXELS = MAX_PIXELS
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)

_SUFFIXES = {
    "JPEG": ".jpg .jpeg .jpe .jfif .mpo",
    "PNG": ".png .apng",
    "GIF": ".gif",
    "BMP": ".bmp",
    "TIFF": ".tif .tiff",
    "WEBP": ".webp",
    "AVIF": ".avif",
    "HEIF": ".heic .heif .hif",
}
PICTURE_SUFFIXES = frozenset(" ".join(_SUFFIXES.values()).split())

_PROFILE_MODES = {b"RGB ": "RGB", b"GRAY": "L", b"CMYK": "CMYK"}
_GRAY_MODES = ("1", "L", "LA", "La")
_TOO_LARGE = f"it has more than {MAX_PIXELS // 10**6} megapixels. Scale it down first"


class PictureError(ChromindError):
    """A file that cannot be read as a picture."""

    def __init__(self, source: object, cause: str) -> None:
        super().__init__(source, cause)
        self.cause = cause

    def __str__(self) -> str:
        return f"{self.args[0]}: {self.cause}."


def load_picture(
    source: PathLike | BinaryIO, *, ignore_profiles: bool = False, draft_px: int | None = None
) -> Image.Image:
    """Read a picture as a viewer would show it.

    Parameters
    ----------
    source
        A path or an open binary file. Of an animation, the first frame is read.
    ignore_profiles
        Take the stored numbers as sRGB, whatever ICC profile the file carries.
    draft_px
        Allow a JPEG to be decoded at reduced size, with both sides at least this long.

    Returns
    -------
    An upright sRGB image in mode RGB, or RGBA if any pixel is not opaque.
    """
    name = source if isinstance(source, str | os.PathLike) else getattr(source, "name", "picture")
    try:
        with _as_file(source) as file, _open(file) as stored:
            if stored.width * stored.height > MAX_PIXELS:
                raise ChromindError(_TOO_LARGE)
            if draft_px:
                stored.draft(None, (draft_px, draft_px))
            ImageOps.exif_transpose(stored, in_place=True)
            return _to_srgb(stored, None if ignore_profiles else stored.info.get("icc_profile"))
    except Exception as error:  # decoders raise many kinds of error on damaged files
        raise PictureError(name, _cause(error, str(name))) from error


def is_jpeg(path: Path) -> bool:
    """Whether `draft_px` can change how this file is decoded, whatever its name says."""
    with path.open("rb") as file:
        return file.read(3) == b"\xff\xd8\xff"


def on_white(image: Image.Image) -> Image.Image:
    """An RGB image: what `image` looks like on a white page."""
    if image.mode == "RGB":
        return image
    page = Image.new("RGB", image.size, "white")
    page.paste(image, mask=image)
    return page


def _as_file(source: PathLike | BinaryIO) -> AbstractContextManager[BinaryIO]:
    # Given a path, Pillow maps an uncompressed TIFF into memory, and scrambles a rotated one.
    return Path(source).open("rb") if isinstance(source, str | os.PathLike) else nullcontext(source)


def _open(source: BinaryIO) -> Image.Image:
    try:
        return Image.open(source, formats=["JPEG", "PNG"])
    except UnidentifiedImageError:
        import pi_heif  # late, like Pillow's rarer plugins: most pictures need neither

        pi_heif.register_heif_opener()
        return Image.open(source, formats=list(_SUFFIXES))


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
        if name.lower().endswith((".svg", ".pdf", ".eps", ".ai")):
            return "it is a vector drawing, and has no pixels. Export it as PNG"
        return f"it is empty, damaged or not a picture ({', '.join(_SUFFIXES)})"
    if isinstance(error, ImageCms.PyCMSError):
        return "its colour profile is damaged. Save it again, or ignore profiles"
    if isinstance(error, MemoryError):
        return "there is not enough memory to read it"
    if isinstance(error, OSError) and error.strerror:
        return error.strerror.lower()
    return f"it is damaged ({str(error).strip().rstrip('.')})"


def _to_srgb(image: Image.Image, profile: bytes | None) -> Image.Image:
    if image.mode.startswith(("I", "F")):
        image = _to_eight_bits(image)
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
    described = _profile_mode(profile) if profile else None
    if image.mode in _GRAY_MODES:
        return "RGB" if described == "RGB" else "L"
    if image.mode == "CMYK":
        return "CMYK"
    if described == "L":
        red, green, blue = _in_mode(image, "RGB").split()
        return "L" if red == green == blue else "RGB"
    return "RGB"


def _profile_mode(profile: bytes) -> str | None:
    return _PROFILE_MODES.get(profile[16:20])  # the header's "data colour space"


def _in_mode(image: Image.Image, mode: str) -> Image.Image:
    return image if image.mode == mode else image.convert(mode)


def _to_eight_bits(image: Image.Image) -> Image.Image:
    """Deep grey: up to 16 bits, or floating point from 0 to 1. Pillow would clip both."""
    if image.mode == "I":
        raise ChromindError("signed or 32-bit grey has no agreed white. Save it with 16 bits")
    levels, tiff_tags = np.asarray(image), getattr(image, "tag_v2", {})
    white = 1 if image.mode == "F" else 2 ** tiff_tags.get(Tag.BitsPerSample, [16])[0] - 1
    if not (levels.min() >= 0 and levels.max() <= white):
        raise ChromindError(f"its grey levels lie outside 0 to {white}. Save it with 16 bits")
    zero_is_white = tiff_tags.get(Tag.PhotometricInterpretation) == 0
    scaled = (white - levels if zero_is_white else levels) * np.float32(255 / white)
    gray = Image.fromarray(np.rint(scaled, out=scaled).astype(np.uint8))
    if "transparency" in image.info:
        gray.putalpha(Image.fromarray(levels != image.info["transparency"]))
    return gray


@lru_cache(maxsize=32)
def _transform_to_srgb(icc: bytes, mode: str) -> ImageCms.ImageCmsTransform | None:
    """The conversion from a profile, or None if it is sRGB or describes another kind of pixel."""
    profile = ImageCms.getOpenProfile(io.BytesIO(icc))
    if _profile_mode(icc) != mode:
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


def find_pictures(paths: PathLike | Iterable[PathLike]) -> dict[str, Path]:
    """The pictures among files and folders (searched in depth), by a short unique name.

    The name is the path below the folder given, or a file's own name. If two pictures would share
    one, all are named from their common folder. Hidden and other files in folders are passed over.
    """
    roots = [Path(paths)] if isinstance(paths, str | os.PathLike) else [Path(p) for p in paths]
    found: dict[Path, Path] = {}
    for root in roots:
        if root.is_dir():
            for path in _pictures_below(root, {root.resolve()}):
                found.setdefault(_absolute(path), path.relative_to(root))
        elif root.exists():
            found.setdefault(_absolute(root), Path(root.name))
        else:
            raise ChromindError(f"{root}: there is no such file or folder.")
    if not found:
        where = ", ".join(map(str, roots)) or "an empty list"
        raise ChromindError(f"Found no pictures ({', '.join(_SUFFIXES)}) in {where}.")
    will_read(found)
    if len(set(found.values())) < len(found):
        common = os.path.commonpath(list(found))
        found = {path: path.relative_to(common) for path in found}
    return {_printable(name): path for path, name in found.items()}


def _pictures_below(folder: Path, visited: set[Path]) -> Iterator[Path]:
    for path in sorted(folder.iterdir()):
        if path.name.startswith(".") or path.name in ("__MACOSX", "@eaDir"):
            continue
        if not path.is_dir():
            if path.suffix.lower() in PICTURE_SUFFIXES:
                yield path
        elif path.resolve() not in visited:  # links can form a loop
            visited.add(path.resolve())
            yield from _pictures_below(path, visited)


def _absolute(path: Path) -> Path:
    return path.parent.resolve() / path.name  # a link keeps its own name


def _printable(name: Path) -> str:
    """Unix allows bytes in a name that are not text; tables and pages do not."""
    return os.fsencode(name.as_posix()).decode("utf-8", "backslashreplace")
