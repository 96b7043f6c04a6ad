"""Colours as designers write them and keep them."""

import io
import json
import struct

import pytest

from chromind import ChromindError, Palette
from chromind.color import hex_codes
from chromind.palette import EXPORT_FORMATS, chart_palette, make_theme, read_palette

SVG = '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 100 100">{}</svg>'


@pytest.mark.parametrize(
    "text",
    [
        "rgb(31 119 180 / 1)",
        "rgba(31, 119, 180, 1)",
        "RGB(12.16% 46.67% 70.59%)",
        "hsla(204.6deg, 70.6%, 41.4%, 100%)",
        "hwb(204.6 12.2% 29.4%)",
        "oklch(0.5498 0.1241 244.6)",
        "color(srgb 0.1216 0.4667 0.7059)",
        "#1F77B4FF",
        "31 119 180",
        "(31, 119, 180)",
    ],
)
def test_a_colour_reads_as_a_browser_draws_it(text, page):
    css = f"rgb({text.strip('()')})" if text[0] in "3(" else text
    drawn = page.evaluate(
        """color => { const c = new OffscreenCanvas(1, 1).getContext('2d');
        c.fillStyle = color; c.fillRect(0, 0, 1, 1);
        return [...c.getImageData(0, 0, 1, 1).data] }""",
        css,
    )
    assert 255 * Palette(text).srgb[0] == pytest.approx(drawn[:3], abs=1.01)


def test_three_numbers_are_one_colour_however_they_are_split(cli):
    assert hex_codes("255 128 100") == hex_codes(["255", "128", "100"]) == ("#ff8064",)
    assert [c["hex"] for c in cli("palette", "read", 255, 128, 100, "--json").json["colors"]] == [
        "#ff8064"
    ]
    assert hex_codes("333 666 999") == ("#333333", "#666666", "#999999")
    assert hex_codes("rgb(0 0 0) oklch(1 0 0) red") == ("#000000", "#ffffff", "#ff0000")
    for unclear in (
        "255",
        "255 128",
        "255 128 100 0 0 0",
        "300 128 100",
        "rgb(300 0 0)",
        "rgb(0 0 0 / 50%)",
    ):
        with pytest.raises(ChromindError):
            hex_codes(unclear)


@pytest.mark.parametrize("format", EXPORT_FORMATS)
def test_every_export_reads_back(format, tmp_path):
    path = tmp_path / f"brand.{EXPORT_FORMATS[format][0].lstrip('.')}"
    palette = Palette(
        ["#0a2540", "#fefefe", "#635bff"], [6, 3, 1], roles=["dark", "light", "primary"]
    )
    palette.save(path)
    again = read_palette(path)
    assert (again.hex, again.roles) == (palette.hex, palette.roles)
    if format in ("svg", "png"):
        assert again.shares == pytest.approx(palette.shares)
    chart = chart_palette(palette, "diverging")
    chart.save(path)
    assert read_palette(str(path)).hex == chart.hex
    theme = make_theme(palette)
    theme.save(path)
    assert set(read_palette(path)) == set(theme.to_frame()["hex"])


def test_an_edited_drawing_gives_its_new_colour(tmp_path):
    (tmp_path / "a.svg").write_bytes(
        Palette(["red", "blue"]).export("svg").replace(b'"#ff0000"', b'"#00ff00"')
    )
    assert read_palette(tmp_path / "a.svg").hex == ("#00ff00", "#0000ff")


@pytest.mark.parametrize("name", ["earlier.svg", "earlier.png"])
def test_an_export_among_the_pictures_does_not_count(tmp_path, name):
    (tmp_path / "logo.svg").write_text(SVG.format('<rect width="100" height="100" fill="teal"/>'))
    Palette(["red", "gold"]).save(tmp_path / name)
    assert read_palette(tmp_path).hex == ("#008080",)


def test_an_svg_logo_counts_by_area(tmp_path):
    logo = SVG.format(
        '<style>.a { fill: #635bff }</style><rect class="a" width="100" height="100"/>'
        '<rect width="50" height="50" fill="rgb(10, 37, 64)"/>'
        '<rect fill="red" width="9" height="9" display="none"/>'
    )
    (tmp_path / "logo.svg").write_text(f'<?xml version="1.0"?>\n{logo}')
    for palette in (read_palette(tmp_path), Palette.from_picture(io.BytesIO(logo.encode()))):
        assert palette.hex == ("#635bff", "#0a2540")
        assert palette.shares == pytest.approx((0.75, 0.25), abs=0.005)
    words = SVG.format('<text y="60" font-size="50" font-family="Absent" fill="#e60023">Hi</text>')
    assert Palette.from_picture(io.BytesIO(words.encode())).hex[0] == "#e60023"


def swatch_exchange(model, *numbers):
    body = (
        struct.pack(">H", 2)
        + "a\0".encode("utf-16-be")
        + model
        + struct.pack(f">{len(numbers)}fH", *numbers, 2)
    )
    return struct.pack(">4sHHIHI", b"ASEF", 1, 0, 1, 1, len(body)) + body


def test_other_programs_files(tmp_path):
    tokens = {
        "brand": {"a": {"$value": "#f00"}, "b": {"$value": "{brand.a}"}},
        "gap": {"$value": "4px"},
        "c": {"$value": {"colorSpace": "hsl", "components": [240, 100, 50]}},
    }
    for name, content in {
        "a.css": b"/* color: green */ a:hover { color: RED; margin: 0; "
        b"background: hsl(240 100% 50%); animation: fade }",
        "a.json": json.dumps(tokens).encode(),
        "a.gpl": b"GIMP Palette\r\nName: x\r\n# 1 2 3\r\n255   0   0\r\n  0   0 255\tBlue\r\n",
    }.items():
        (tmp_path / name).write_bytes(content)
        assert read_palette(tmp_path / name).hex == ("#ff0000", "#0000ff"), name
    (tmp_path / "a.ase").write_bytes(swatch_exchange(b"LAB ", 0.5429, 80.8, 69.89))
    assert read_palette(tmp_path / "a.ase").hex == ("#ff0000",)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.ase", swatch_exchange(b"CMYK", 0, 1, 1, 0), "CMYK"),
        ("a.ase", b"ASEF", "damaged"),
        ("a.json", b"{", "damaged"),
        ("a.css", b"a { margin: 0 }", "no colours"),
        ("a.svg", b"<svg", "cannot be drawn"),
        ("a.svg", SVG.format('<image href="photo.png"/>').encode(), "Embed"),
    ],
)
def test_what_cannot_be_read_is_named(name, content, cause, tmp_path):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(ChromindError, match=f"{name}.*{cause}"):
        read_palette(tmp_path / name)


@pytest.mark.parametrize(
    "paint",
    [
        'style="fill:#663399;fill:color(srgb 0.4 0.2 0.6)"',
        'fill="rgb(102 51 153 / 100%)"',
        'fill="hsl(270deg 50% 40%)"',
        'fill="RebeccaPurple"',
        'style="--brand:#663399" fill="var(--brand)"',
        'fill="var(--brand, rgb(102 51 153))"',
    ],
)
def test_a_logo_in_newer_css_is_not_drawn_black(tmp_path, paint):
    (path := tmp_path / "logo.svg").write_text(SVG.format(f'<rect width="9" height="9" {paint}/>'))
    assert Palette.from_picture(path).hex == ("#663399",)


def test_a_logo_whose_color_is_elsewhere_is_refused(tmp_path):
    (path := tmp_path / "logo.svg").write_text(SVG.format('<circle r="9" fill="var(--brand)"/>'))
    with pytest.raises(ChromindError, match="takes --brand from its page"):
        Palette.from_picture(path)


def test_stylesheets_with_line_comments_and_bare_hsl(tmp_path):
    (path := tmp_path / "a.scss").write_text("// --old: #0f0;\n--a: 270 50% 40%; --b: #f00;")
    assert read_palette(path).hex == ("#663399", "#ff0000")


def test_bare_levels_are_read_and_veils_are_not(tmp_path):
    (tmp_path / "a.css").write_text(":root { --brand: 255 128 0; --ink: 0, 0, 16; --weight: 600 }")
    assert read_palette(tmp_path / "a.css").hex == ("#ff8000", "#000010")
    blue = {"colorSpace": "srgb", "components": [0, 0, 1], "hex": "#0000ff"}
    tokens = {"red": {"$value": "#ff0000"}, "veil": {"$value": blue | {"alpha": 0.5}}}
    (tmp_path / "a.json").write_text(json.dumps(tokens))
    assert read_palette(tmp_path / "a.json").hex == ("#ff0000",)


def test_a_table_of_colours_reads_back(tmp_path):
    palette = Palette(["#001122", "#123e45"], [3, 1], roles=["dark", "primary"])
    palette.to_frame().to_csv(tmp_path / "a.csv", index=False)
    again = read_palette(tmp_path / "a.csv")
    assert (again.hex, again.shares, again.roles) == (palette.hex, palette.shares, palette.roles)
    (tmp_path / "b.csv").write_text("Hex\n001122\n123e45\n")
    assert read_palette(tmp_path / "b.csv").hex == palette.hex
    (tmp_path / "c.csv").write_text("palette,hex\n1,#001122\n2,#123e45\n")
    with pytest.raises(ChromindError, match="several palettes"):
        read_palette(tmp_path / "c.csv")
    (tmp_path / "d.csv").write_text("hex,share\n#001122,1\n#123e45,\n")
    with pytest.raises(ChromindError, match="row 2 lacks"):
        read_palette(tmp_path / "d.csv")
