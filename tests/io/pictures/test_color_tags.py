"""Colour given without an ICC profile, against how Chromium shows it."""

import base64
import io
import struct
from pathlib import Path

import imagecodecs
import numpy as np
import pytest
from PIL import Image, PngImagePlugin
from PIL.ExifTags import IFD

from chromind import ChromindError, load_picture

RED = Image.new("RGB", (8, 8), (200, 60, 30))
ADOBE = imagecodecs.cms_profile("adobergb")
P3 = struct.pack(">8I", 31270, 32900, 68000, 32000, 26500, 69000, 15000, 6000)


def png(icc=None, image=RED, **chunks):
    saved, extra = io.BytesIO(), io.BytesIO()
    image.save(saved, "PNG", icc_profile=icc)
    for name, body in chunks.items():
        body = struct.pack(">I", body) if isinstance(body, int) else bytes(body)
        PngImagePlugin.putchunk(extra, name.encode(), body)
    return saved.getvalue()[:33] + extra.getvalue() + saved.getvalue()[33:]


def avif(primaries, transfer, icc=None, image=RED):
    saved = io.BytesIO()
    image.save(saved, "AVIF", quality=100, subsampling="4:4:4", icc_profile=icc)
    before, box, after = saved.getvalue().partition(b"nclx")
    return before + box + struct.pack(">HH", primaries, transfer) + after[4:]


def shown(content, **options):
    return load_picture(io.BytesIO(content), **options).getpixel((4, 4))[:3]


def test_colours_are_those_that_chromium_shows(page):
    files = [
        *(png(gAMA=gamma) for gamma in (0, 45000, 45455, 50000, 55556, 100000)),
        *(png(image=RED.convert(mode), gAMA=100000) for mode in ("L", "P")),
        png(gAMA=45455, cHRM=P3),
        png(sRGB=[0], gAMA=100000, cHRM=P3),
        png(ADOBE, gAMA=100000),
        *(png(ADOBE, cICP=[*codes, 0, 1]) for codes in [(12, 13), (1, 13), (2, 2)]),
        *(png(cICP=[code, 13, 0, 1]) for code in (4, 5, 6, 7, 8, 9, 11, 12, 22)),
        *(png(cICP=[1, code, 0, 1]) for code in (1, 4, 5, 6, 8, 14, 15)),
        *(avif(1, code) for code in (1, 2, 4, 5, 6, 8, 13, 14)),
        *(avif(12, 13), avif(9, 2), avif(2, 8), avif(12, 13, ADOBE)),
    ]
    sources = (base64.b64encode(content).decode() for content in files)
    tags = "".join(f'<img style="float:left" src="data:image/png;base64,{s}">' for s in sources)
    page.set_content(f'<body style="margin:0">{tags}')
    screen = np.asarray(Image.open(io.BytesIO(page.screenshot())))[4, 4::8, :3]
    np.testing.assert_allclose([shown(file) for file in files], screen[: len(files)], atol=2)


def test_primaries_count_without_a_gamma():
    np.testing.assert_allclose(shown(png(cHRM=P3)), shown(png(cICP=[12, 13, 0, 1])), atol=1)


def test_display_p3_in_a_heic_file():
    plain = (Path(__file__).parents[2] / "data" / "rotated.heic").read_bytes()
    before, box, after = plain.partition(b"nclx")
    stored = Image.new("RGB", (8, 8), shown(plain))
    expected = shown(png(image=stored, cICP=[12, 13, 0, 1]))
    assert shown(before + box + b"\0\x0c\0\x0d" + after[4:]) == expected != shown(plain)


def test_an_image_that_pillow_has_read_keeps_the_tags_of_its_file(tmp_path):
    (tmp_path / "p3.avif").write_bytes(avif(12, 13))
    with Image.open(tmp_path / "p3.avif") as image:
        image.load()
        assert load_picture(image).getpixel((4, 4)) == shown(avif(12, 13)) != shown(avif(1, 13))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (png(cICP=[9, 16, 0, 1]), "high dynamic range"),
        (avif(9, 18), "high dynamic range"),
        (png(cICP=[1, 1, 0, 0]), "narrow range"),
        (png(cICP=[99, 13, 0, 1]), "primaries 99"),
        (png(cHRM=bytes(32), gAMA=45455), "damaged"),
    ],
    ids=range(5),
)
def test_colour_that_cannot_be_shown_is_refused_with_the_remedy(content, cause):
    with pytest.raises(ChromindError, match=f"{cause}.*ignore_profiles=True"):
        shown(content)
    np.testing.assert_allclose(shown(content, ignore_profiles=True), (200, 60, 30), atol=1)


def test_a_camera_set_to_adobe_rgb_marks_its_files_in_exif_alone():
    def photo(space, index, **options):
        saved, exif = io.BytesIO(), Image.Exif()
        exif.get_ifd(IFD.Exif)[0xA001] = space
        if index:
            exif.get_ifd(IFD.Exif)[IFD.Interop] = {1: index}
        RED.save(saved, "JPEG", exif=exif, **options)
        return saved.getvalue()

    plain, marked = shown(photo(1, "R98")), photo(0xFFFF, "R03")
    with_profile = shown(photo(1, "R98", icc_profile=ADOBE))
    np.testing.assert_allclose(shown(marked), with_profile, atol=1)
    assert with_profile[0] > plain[0] + 20
    assert shown(photo(0xFFFF, None)) == shown(marked, ignore_profiles=True) == plain
    assert load_picture(load_picture(io.BytesIO(marked))).getpixel((4, 4)) == shown(marked)


@pytest.mark.parametrize("container", ["jp2", "j2k"])
@pytest.mark.parametrize("bits", [10, 12, 16])
@pytest.mark.parametrize("channels", [2, 3, 4])
def test_white_stays_white_in_a_deep_jpeg_2000(container, bits, channels):
    levels = np.full((8, 8, channels), 2**bits - 1, np.uint16)
    levels[0, :, 0] //= 5
    content = imagecodecs.jpeg2k_encode(
        levels, codecformat=container, bitspersample=bits, reversible=True
    )
    picture = load_picture(io.BytesIO(content))
    assert (picture.getpixel((4, 4)), picture.getpixel((0, 0))[0]) == ((255, 255, 255), 51)
