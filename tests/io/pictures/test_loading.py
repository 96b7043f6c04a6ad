import contextlib
import io
import os
import struct
import zlib
from pathlib import Path

import imagecodecs
import numpy as np
import pytest
import tifffile
from PIL import Image, ImageCms

from chromind import ChromindError, load_picture
from chromind.color.spaces import LINEAR_TO_XYZ, linear_to_srgb, srgb_to_linear
from chromind.io.pictures import find_pictures, on_white

ORANGE = (200, 120, 40)


def reloaded(image, kind="PNG", load=None, **options):
    buffer = io.BytesIO()
    image.save(buffer, kind, **options)
    return load_picture(buffer, **(load or {}))


def linear_profile(space):
    """An ICC profile whose numbers are proportional to light, in grey or sRGB's primaries."""

    def xyz(values):
        return b"XYZ \0\0\0\0" + struct.pack(">3i", *(round(65536 * v) for v in values))

    d50, straight = (0.9642, 1, 0.8249), b"curv" + bytes(8)
    tags = {b"wtpt": xyz(d50), b"kTRC": straight}
    if space == b"RGB ":
        bradford = np.array(
            [[1.0478, 0.0229, -0.0501], [0.0295, 0.9905, -0.017], [-0.0092, 0.015, 0.7521]]
        )
        for letter, primary in zip((b"r", b"g", b"b"), (bradford @ LINEAR_TO_XYZ).T, strict=True):
            tags |= {letter + b"XYZ": xyz(primary), letter + b"TRC": straight}
    start, index, body = 132 + 12 * len(tags), b"", b""
    for name, content in tags.items():
        index += name + struct.pack(">II", start + len(body), len(content))
        body += content
    header = struct.pack(">I4xI", start + len(body), 0x02100000) + b"mntr" + space + b"XYZ "
    header = (header + bytes(12) + b"acsp").ljust(68, b"\0") + xyz(d50)[8:]
    return header.ljust(128, b"\0") + struct.pack(">I", len(tags)) + index + body


@pytest.mark.parametrize(
    "kind", ["JPEG", "PNG", "TIFF", "WEBP", "GIF", "BMP", "AVIF", "JPEG2000", "PPM"]
)
def test_every_format(kind):
    picture = reloaded(Image.new("RGB", (24, 16), ORANGE), kind)
    assert (picture.mode, picture.size) == ("RGB", (24, 16))
    np.testing.assert_allclose(picture.getpixel((5, 5)), ORANGE, atol=3)


@pytest.mark.parametrize("mode", ["P", "CMYK", "RGBA", "LAB"])
def test_every_kind_of_colour_pixel(mode):
    picture = reloaded(Image.new("RGB", (4, 4), (204, 102, 51)).convert(mode), "TIFF")
    assert picture.mode == "RGB"
    np.testing.assert_allclose(picture.getpixel((0, 0)), (204, 102, 51), atol=2)


@pytest.mark.parametrize(
    ("level", "kind"),
    [
        (np.uint8(100), "PNG"),
        (np.uint16(25700), "PNG"),
        (np.uint16(25700), "TIFF"),
        (np.uint16(25700), "PPM"),
        (np.uint16(25700), "JPEG2000"),
        (np.float32(100 / 255), "TIFF"),
    ],
)
def test_grey_of_any_depth(level, kind):
    assert reloaded(Image.fromarray(np.full((4, 4), level)), kind).getpixel((0, 0)) == (100,) * 3


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "TIFF", "WEBP", "AVIF"])
def test_exif_rotation_is_applied_once(kind):
    sideways = Image.new("RGB", (32, 16), "white")
    sideways.paste("black", (0, 0, 16, 16))
    exif = Image.Exif()
    exif[0x0112] = 6
    upright = reloaded(sideways, kind, exif=exif)
    assert upright.size == (16, 32)
    assert upright.getpixel((8, 2))[0] < 20 < 235 < upright.getpixel((8, 29))[0]


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_an_uncompressed_rotated_tiff_on_disk(tmp_path, dtype):
    levels = np.arange(24, dtype=dtype).reshape(4, 6)
    stored = levels * (np.iinfo(dtype).max // 255)
    Image.fromarray(stored).save(tmp_path / "scan.tif", tiffinfo={0x0112: 6})
    upright = np.asarray(load_picture(tmp_path / "scan.tif"))
    np.testing.assert_equal(upright[..., 0], np.rot90(levels, -1))


def one_row_tiff(pixels, bits, photometric=1, alpha=None):
    samples = 2 if alpha else 1
    width = 8 * len(pixels) // (bits * samples)
    tags = {256: width, 257: 1, 258: bits, 262: photometric, 273: 8, 277: samples, 279: len(pixels)}
    tags |= {338: alpha} if alpha else {}
    entries = b"".join(struct.pack("<HHII", tag, 3, 1, value) for tag, value in tags.items())
    header = b"II*\0" + struct.pack("<I", 8 + len(pixels))
    return header + pixels + struct.pack("<H", len(tags)) + entries + bytes(4)


@pytest.mark.parametrize(
    "content",
    [
        one_row_tiff(bytes.fromhex("646646"), 12),
        one_row_tiff(bytes([155, 155]), 16, photometric=0),
        one_row_tiff(bytes([20, 51]), 8, alpha=1),
    ],
    ids=["12 bits", "zero is white", "premultiplied alpha"],
)
def test_the_grey_tiffs_of_scanners(content):
    assert load_picture(io.BytesIO(content)).getpixel((0, 0))[:3] == (100,) * 3


def test_tiffs_that_cannot_be_read_say_why(tmp_path):
    (tmp_path / "scan.tif").write_bytes(one_row_tiff(bytes(4), 16, alpha=2))
    with pytest.raises(ChromindError, match="16-bit grey or CMYK with alpha"):
        load_picture(tmp_path / "scan.tif")
    with pytest.raises(ChromindError, match="no agreed white"):
        reloaded(Image.new("I", (4, 4), 100), "TIFF")


def test_a_grey_profile_never_takes_the_colour_out():
    picture = reloaded(Image.new("RGB", (4, 4), ORANGE), icc_profile=linear_profile(b"GRAY"))
    assert picture.getpixel((0, 0)) == ORANGE


@pytest.mark.parametrize(
    ("mode", "stored", "space"),
    [("RGB", ORANGE, b"RGB "), ("L", 12, b"GRAY"), ("L", 12, b"RGB "), ("RGB", (12,) * 3, b"GRAY")],
)
def test_a_profile_is_honoured_unless_ignored(mode, stored, space):
    image, profile = Image.new(mode, (4, 4), stored), linear_profile(space)
    shown = reloaded(image, icc_profile=profile).getpixel((0, 0))
    np.testing.assert_allclose(shown, 255 * linear_to_srgb(np.divide(stored, 255)), atol=1)
    ignored = reloaded(image, load={"ignore_profiles": True}, icc_profile=profile)
    np.testing.assert_equal(ignored.getpixel((0, 0)), np.broadcast_to(stored, 3))


def test_heic_as_a_phone_held_upright_saves_it():
    picture = load_picture(Path(__file__).parents[2] / "data" / "rotated.heic")
    assert picture.size == (64, 128)
    np.testing.assert_allclose(picture.getpixel((32, 10)), ORANGE, atol=4)


def test_an_srgb_profile_changes_nothing():
    noise = np.random.default_rng(0).integers(256, size=(40, 40, 3), dtype=np.uint8)
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    np.testing.assert_equal(np.asarray(reloaded(Image.fromarray(noise), icc_profile=srgb)), noise)


@pytest.mark.parametrize(
    ("mode", "options"), [("RGBA", {}), ("LA", {}), ("P", {"transparency": 0})]
)
def test_transparency_is_kept_and_shows_white(mode, options):
    picture = reloaded(Image.new(mode, (4, 4), 0), **options)
    assert picture.getpixel((0, 0))[3] == 0
    assert on_white(picture).getpixel((0, 0)) == (255, 255, 255)


def png_claiming(width, height):
    def chunk(content):
        return (
            struct.pack(">I", len(content) - 4) + content + struct.pack(">I", zlib.crc32(content))
        )

    header = chunk(b"IHDR" + struct.pack(">IIBBBBB", width, height, 8, 0, 0, 0, 0))
    return b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT" + zlib.compress(b"\0")[:-4])


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"<html>", "not a picture"),
        (png_claiming(50, 50), "truncated"),
        (png_claiming(25_000, 20_000), "more than 400 megapixels"),
        (png_claiming(90_000, 90_000), "more than 400 megapixels"),
    ],
)
@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
def test_a_bad_file_is_named_with_its_cause(tmp_path, content, cause):
    (tmp_path / "bad.png").write_bytes(content)
    with pytest.raises(ChromindError, match=rf"bad\.png: .*{cause}"):
        load_picture(tmp_path / "bad.png")


def test_a_vector_logo_gets_its_remedy(tmp_path):
    (tmp_path / "logo.SVG").write_text('<svg xmlns="http://www.w3.org/2000/svg"/>')
    with pytest.raises(ChromindError, match="Export it as PNG"):
        load_picture(tmp_path / "logo.SVG")


def test_a_damaged_profile_is_not_passed_over():
    with pytest.raises(ChromindError, match="colour profile is damaged"):
        reloaded(Image.new("RGB", (4, 4)), icc_profile=b"rubbish" * 30)


def make(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()


def test_folders_are_searched_in_depth(tmp_path):
    make(tmp_path, "a.JPG", "絵/ж.Png", "._a.JPG", ".cache/c.png", "notes.txt", "Thumbs.db")
    (tmp_path / "絵" / "loop").symlink_to(tmp_path)
    assert list(find_pictures([tmp_path, tmp_path / "a.JPG"])) == ["a.JPG", "絵/ж.Png"]


def test_pictures_never_share_a_name(tmp_path):
    make(tmp_path, "old/1.png", "new/1.png")
    assert list(find_pictures([tmp_path / "old", tmp_path / "new"])) == ["old/1.png", "new/1.png"]


def test_a_name_that_is_not_text(tmp_path):
    make(tmp_path, os.fsdecode(b"caf\xe9.png"))
    assert list(find_pictures(tmp_path)) == ["caf\\xe9.png"]


@pytest.mark.parametrize("name", ["a.NEF", "a.psd", "a.svg", "a.jxl"])
def test_a_picture_that_cannot_be_read_is_found_and_named(tmp_path, name):
    Image.new("RGB", (4, 4)).save(tmp_path / name, "TIFF")  # as a raw file's thumbnail is
    with pytest.raises(ChromindError, match=f"{name}: .* it as (PNG|TIFF)"):
        load_picture(find_pictures(tmp_path)[name])


SHADOWS = np.arange(41).repeat(3).reshape(1, 41, 3).repeat(8, axis=0)


def in_linear_light(bits):
    return np.rint((2**bits - 1) * srgb_to_linear(SHADOWS / 255)).astype(np.uint16)


def deep_png(levels, space):
    data = imagecodecs.png_encode(np.ascontiguousarray(levels))
    chunk = b"iCCPlinear\0\0" + zlib.compress(linear_profile(space))
    chunk = struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
    return data[:33] + chunk + data[33:]


def deep_tiff(levels, space=b"RGB ", **options):
    buffer, kind = io.BytesIO(), "rgb" if levels.ndim == 3 else "minisblack"
    tifffile.imwrite(buffer, levels, photometric=kind, iccprofile=linear_profile(space), **options)
    return buffer.getvalue()


def deep_jp2(levels):
    data = imagecodecs.jpeg2k_encode(levels, codecformat="jp2", reversible=True)
    header, at, icc = data.index(b"jp2h") - 4, data.index(b"colr") - 4, linear_profile(b"RGB ")
    colr = struct.pack(">I", 11 + len(icc)) + b"colr\2\0\0" + icc
    size = struct.pack(">I", int.from_bytes(data[header : header + 4]) + len(colr) - 15)
    return data[:header] + size + data[header + 4 : at] + colr + data[at + 15 :]


DEEP = in_linear_light(16)
HALF_CLEAR = np.dstack([DEEP, np.full((8, 41), 32896, np.uint16)])


@pytest.mark.parametrize(
    "content",
    [
        deep_png(DEEP, b"RGB "),
        deep_png(DEEP, b"GRAY"),
        deep_png(DEEP[..., 0], b"GRAY"),
        deep_png(DEEP[..., 0], b"RGB "),
        deep_png(HALF_CLEAR, b"RGB "),
        deep_png(HALF_CLEAR[..., 2:], b"GRAY"),
        deep_tiff(DEEP, compression="lzw", byteorder=">"),
        deep_tiff(DEEP[..., 0], b"GRAY"),
        deep_tiff(np.moveaxis(DEEP, -1, 0), planarconfig="separate"),
        deep_tiff(np.rot90(DEEP), extratags=[(274, "H", 1, 6)]),
        deep_tiff(np.dstack([DEEP // 2, HALF_CLEAR[..., 3]]), extrasamples=["assocalpha"]),
        deep_jp2(DEEP),
        imagecodecs.avif_encode(in_linear_light(12), 100, bitspersample=12, transfer=8),
    ],
    ids=lambda content: f"{len(content)} bytes",
)
def test_deep_shadows_go_through_their_profile_before_they_are_reduced(content):
    for source in (io.BytesIO(content), Image.open(io.BytesIO(content))):
        shown = np.asarray(load_picture(source))
        np.testing.assert_allclose(shown[..., :3], SHADOWS, atol=1)
        assert (shown[..., 3:] == 128).all()


@pytest.mark.parametrize(
    "options", [{}, {"progressive": True}, {"restart_marker_blocks": 1}, {"optimize": True}]
)
def test_a_jpeg_may_lack_its_end_marker_but_no_pixel(options):
    noise = np.random.default_rng(0).integers(256, size=(6, 8, 3), dtype=np.uint8)
    buffer = io.BytesIO()
    Image.fromarray(noise).resize((32, 24)).save(buffer, "JPEG", **options)
    data, whole, read = buffer.getvalue(), load_picture(buffer), []
    for missing in range(1, len(data)):
        with contextlib.suppress(ChromindError):
            assert load_picture(io.BytesIO(data[:-missing])) == whole, missing
            read.append(missing)
    assert read[:2] == [1, 2] and len(read) <= 4


def test_images_and_arrays_are_read_like_their_files(tmp_path):
    levels = np.random.default_rng(0).integers(256, size=(4, 6, 3), dtype=np.uint8)
    for array in (levels, levels / 255, levels.astype(int)):
        np.testing.assert_equal(np.asarray(load_picture(array)), levels)
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(levels).save(tmp_path / "a.png", exif=exif, icc_profile=linear_profile(b"RGB "))
    with Image.open(tmp_path / "a.png") as image:
        for _ in ("unread", "read"):
            assert load_picture(image).tobytes() == load_picture(tmp_path / "a.png").tobytes()
            np.testing.assert_equal(np.asarray(image), levels)


@pytest.mark.parametrize(
    "source", [np.full((4, 4), 200.0), np.zeros((3, 8, 8)), np.full((4, 4), np.nan), [1, 2], None]
)
def test_what_is_no_picture_is_refused(source):
    with pytest.raises(ChromindError, match="an array"):
        load_picture(source)
