import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageDraw
from skimage import data
from sklearn.cluster import KMeans

from chromind import ChromindError, Palette
from chromind.color import delta_e_2000, srgb_to_lab, to_hex
from chromind.palette import read_palette

levels = st.tuples(*[st.integers(0, 255)] * 3)


@given(st.lists(levels, min_size=2, max_size=2, unique=True), st.integers(1, 498))
def test_two_colours_give_exactly_those_with_their_shares(colors, columns):
    image = Image.new("RGB", (997, 301), colors[0])
    image.paste(colors[1], (0, 0, columns, 301))
    palette = Palette.from_picture(image)
    assert palette.hex == tuple(to_hex(np.array(color) / 255) for color in colors)
    assert palette.shares == pytest.approx([1 - columns / 997, columns / 997])


def test_white_counts_and_transparent_pixels_do_not(tmp_path):
    image = Image.new("RGBA", (40, 10), (255, 0, 0, 0))
    image.paste("white", (0, 0, 10, 10))
    image.paste((0, 0, 255, 51), (30, 0, 40, 10))
    image.save(tmp_path / "logo.png")
    palette = Palette.from_picture(tmp_path / "logo.png")
    assert palette.hex == ("#ffffff", "#0000ff")
    assert palette.shares == pytest.approx([5 / 6, 1 / 6])
    with pytest.raises(ChromindError, match="wholly transparent"):
        Palette.from_picture(Image.new("RGBA", (5, 5)))


def test_noise_hidden_behind_transparency_is_ignored():
    pixels = np.random.default_rng(0).integers(256, size=(300, 300, 4), dtype=np.uint8)
    pixels[..., 3] = 0
    pixels[0], pixels[-1] = (0, 128, 0, 255), (0, 128, 0, 255)
    assert Palette.from_picture(Image.fromarray(pixels)).hex == ("#008000",)


def test_the_smoothed_edges_of_a_logo_are_not_colours():
    image = Image.new("RGB", (1200, 900), "white")
    ImageDraw.Draw(image).ellipse((100, 100, 700, 700), fill="#d02030")
    ImageDraw.Draw(image).ellipse((800, 300, 1000, 500), fill="#102060")
    palette = Palette.from_picture(image.resize((200, 150), Image.Resampling.LANCZOS))
    assert palette.hex == ("#ffffff", "#d02030", "#102060")


@pytest.mark.parametrize("method", ["LANCZOS", "BICUBIC", "BOX"])
@pytest.mark.parametrize("colors", [("#0a2540", "#ff9900"), ("#24e7a4", "#d2ac6f")])
def test_a_resized_logo_on_transparency_gives_only_its_own_colours(method, colors):
    image = Image.new("RGBA", (1200, 600))
    ImageDraw.Draw(image).ellipse((30, 100, 400, 470), fill=colors[0])
    ImageDraw.Draw(image).text((430, 200), "Acme co", colors[1], font_size=170)
    assert Palette.from_picture(image.resize((400, 200), Image.Resampling[method])).hex == colors


def test_lettering_in_a_colour_between_two_others_is_kept():
    image = Image.new("RGBA", (1200, 600))
    draw = ImageDraw.Draw(image)
    draw.ellipse((30, 100, 400, 470), fill="#0fe097")
    draw.rectangle((450, 450, 1000, 490), fill="#7f8cfc")
    draw.text((430, 200), "Acme co", "#47c8de", font_size=170)
    palette = Palette.from_picture(image.resize((400, 200), Image.Resampling.LANCZOS))
    assert delta_e_2000(palette.lab, Palette("#47c8de").lab).min() < 1


def test_close_tints_of_a_flat_design_stay_apart():
    image = Image.new("RGB", (900, 600), "white")
    image.paste("#f5f5f5", (0, 0, 300, 600))
    ImageDraw.Draw(image).ellipse((400, 100, 700, 400), fill="#d02030")
    palette = Palette.from_picture(image.resize((300, 200), Image.Resampling.LANCZOS))
    assert palette.hex == ("#ffffff", "#f5f5f5", "#d02030")


@pytest.mark.parametrize(
    ("mode", "color", "expected"),
    [("I;16", 30000, "#757575"), ("CMYK", (0, 255, 255, 0), "#ff0000"), ("1", 1, "#ffffff")],
)
def test_an_open_image_is_read_as_its_file_would_be(mode, color, expected):
    assert Palette.from_picture(Image.new(mode, (4, 4), color)).hex == (expected,)


def test_an_array_is_read_as_pixels():
    pixels = np.array([[[255, 0, 0, 255]] * 3 + [[0, 0, 128, 255], [9, 9, 9, 0]]])
    expected = Palette(["red", "navy"], [3, 1])
    assert Palette.from_picture(pixels) == Palette.from_picture(pixels / 255) == expected
    assert Palette.from_picture(np.ones((2, 2))).hex == ("#ffffff",)
    for unclear in (pixels.astype(float), pixels * np.nan, pixels[..., :2], pixels[:0]):
        with pytest.raises(ChromindError, match="floats from 0 to 1"):
            Palette.from_picture(unclear)


@pytest.mark.parametrize("period", [2, 4, 5, 10])
def test_stripes_do_not_fool_the_sampling(period):
    pixels = np.random.default_rng(0).integers(20, size=(800, 1000, 3), dtype=np.uint8)
    pixels[:, ::period] += 235
    palette = Palette.from_picture(Image.fromarray(pixels), 2)
    assert palette.shares[1] == pytest.approx(1 / period, abs=0.03)
    assert palette.lab[:, 0].max() > 90 > 10 > palette.lab[:, 0].min()


@pytest.mark.parametrize("n", [1, 5, 12])
def test_a_photograph_gives_as_many_as_asked_and_beats_k_means(n):
    pixels = data.astronaut()
    palette = Palette.from_picture(Image.fromarray(pixels), n)
    assert len(set(palette.hex)) == n and sum(palette.shares) == pytest.approx(1)
    assert palette == Palette.from_picture(Image.fromarray(pixels), n)
    sample = pixels.reshape(-1, 3)[::53] / 255
    rival = KMeans(n, random_state=0).fit(sample).cluster_centers_.clip(0, 1)
    ours, theirs = (
        delta_e_2000(srgb_to_lab(sample)[:, None], srgb_to_lab(srgb)).min(axis=1).mean()
        for srgb in (palette.srgb, rival)
    )
    assert ours < theirs


def test_pictures_count_the_same_whatever_their_size(tmp_path):
    for index in range(120):
        size, color = (30, "red") if index < 30 else (3, "blue")
        Image.new("RGB", (size, size), color).save(tmp_path / f"{index:03}.png")
    palette = read_palette(tmp_path)
    assert palette.hex == ("#0000ff", "#ff0000")
    assert palette.shares == pytest.approx([0.75, 0.25])
