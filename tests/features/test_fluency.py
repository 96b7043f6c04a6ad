"""Compression, straightness and typicality, against zlib, NumPy and planted truths."""

import gzip
import io

import numpy as np
import pandas as pd
import pytest
from PIL import Image, ImageDraw

from chromind import ChromindError, MeasureSettings, cluster, measure, predict
from chromind.compositions import Composition
from chromind.features import PictureFeatures, measuring


def noise(count, seed=0):
    """Pictures that share a pattern, each less than the one before."""
    rng = np.random.default_rng(seed)
    pattern = rng.random((64, 64, 3))
    mixes = [w * pattern + (1 - w) * rng.random(pattern.shape) for w in np.linspace(1, 0, count)]
    return [np.rint(255 * mix).astype(np.uint8) for mix in mixes]


def saved(pictures, folder):
    folder.mkdir()
    for number, picture in enumerate(pictures):
        Image.fromarray(picture).save(folder / f"{number:02}.png")
    return folder


def shapes(square_px, radius_px, turn_deg):
    """A square and a disc, drawn larger and reduced for smooth edges."""
    image = Image.new("L", (2000, 2000), 220)
    draw = ImageDraw.Draw(image)
    if square_px:
        draw.regular_polygon((700, 700, 4 * square_px / 2**0.5), 4, turn_deg, fill=30)
    if radius_px:
        draw.circle((1550, 1550), 4 * radius_px, fill=30)
    return image.reduce(4)


def test_compression_is_that_of_a_zipped_bitmap():
    painting, bitmap = Composition("tiles").to_image().convert("RGB"), io.BytesIO()
    grain = np.random.default_rng(0).integers(0, 4, (*painting.size[::-1], 3), np.uint8)
    grainy = Image.fromarray(np.asarray(painting) // 2 + grain)
    grainy.save(bitmap, "BMP")
    random = np.random.default_rng(1).integers(0, 256, (99, 99, 3))
    ratios = measure([grainy, np.ones((200, 200)), random], "compression").table.compression_ratio
    zipped = len(gzip.compress(bitmap.getvalue(), 6)) / bitmap.tell()
    assert ratios.tolist() == pytest.approx([zipped, 0, 1], abs=0.02)


@pytest.mark.parametrize("turn_deg", [0, 3, 22, 45, 71])
def test_straight_share_is_that_of_the_outlines(turn_deg):
    pictures = [shapes(200, 0, turn_deg), shapes(0, 100, 0), shapes(200, 100, turn_deg)]
    table = measure(pictures, "straightness").table
    planted = [1, 0, 800 / (800 + 200 * np.pi)]
    assert table.straight_edge_share.tolist() == pytest.approx(planted, abs=0.08)
    lengths = 500**2 * (table.straight_edge_density + table.curved_edge_density)
    assert lengths.tolist() == pytest.approx([800, 628, 1428], rel=0.03)


def test_large_arcs_are_curved_and_the_lines_of_a_checkerboard_are_straight():
    y, x = np.mgrid[:1500, :1500]
    arcs = [np.hypot(x - 750, y - 750 - radius) < radius for radius in (750, 1050)]
    pictures = [picture.astype(float) for picture in (*arcs, (x // 125 + y // 125) % 2)]
    shares = measure(pictures, "straightness").table.straight_edge_share
    assert shares.tolist() == pytest.approx([0, 0, 1], abs=0.1)


def test_straightness_is_the_same_for_a_picture_on_its_side():
    wide = shapes(90, 100, 22).crop((0, 100, 500, 330))
    table = measure([wide, wide.transpose(Image.Transpose.ROTATE_90)], "straightness").table
    first, second = table.filter(like="edge").to_numpy()
    assert first == pytest.approx(second, rel=0.02)


def test_typicality_leaves_out_a_channel_that_is_flat():
    logos = np.ones((3, 64, 64, 3))
    for number, logo in enumerate(logos):
        logo[10 : 30 + 10 * number, 10:50, 1:] = 0  # red on white
    greens = logos[..., 1].reshape(3, -1)
    expected = [np.corrcoef(green, greens.mean(axis=0))[0, 1] for green in greens]
    assert measure(list(logos), "typicality").table.typicality.tolist() == pytest.approx(expected)


def test_typicality_is_the_correlation_with_the_mean_picture():
    pictures = noise(6)
    mean = np.mean(pictures, axis=0)
    expected = [
        sum(
            weight * np.corrcoef(picture[..., c].ravel(), mean[..., c].ravel())[0, 1]
            for c, weight in enumerate([0.299, 0.587, 0.114])
        )
        for picture in pictures
    ]
    result, backwards = measure(pictures, "typicality"), measure(pictures[::-1], "typicality")
    assert result.table.typicality.tolist() == pytest.approx(expected)
    assert result.settings == backwards.settings


def test_values_that_a_picture_lacks_have_their_reason():
    (notes,) = measure(np.ones((9, 9)), "fluency").table.notes
    assert notes.split("; ") == [
        "straight_edge_share: the picture has no edges",
        "typicality: the set has only one picture",
    ]
    table = measure([np.ones((9, 9)), np.eye(9)], "typicality").table
    assert table.typicality.isna().tolist() == [True, False]


def test_a_resumed_run_compares_with_the_set_as_it_is_now(tmp_path):
    folder = saved(noise(6), tmp_path / "set")
    with pytest.raises(KeyboardInterrupt), measuring(folder, MeasureSettings("typicality")):
        raise KeyboardInterrupt
    (folder / "00.png").unlink()
    resumed, fresh = measure(folder, "typicality"), measure(folder, "typicality")
    assert (resumed.resumed, fresh.resumed) == (5, 0)
    pd.testing.assert_frame_equal(resumed.table, fresh.table)


def test_typicality_from_two_sets_is_never_mixed(tmp_path):
    old, new = saved(noise(30), tmp_path / "old"), saved(noise(30, 1), tmp_path / "new")
    first, second = (measure(folder, "typicality").table for folder in (old, new))
    ratings = pd.DataFrame({"file": first.file, "rating": np.linspace(1, 7, 30) ** 2})
    with pytest.raises(ChromindError, match=r"measured in different ways.*typicality_set"):
        predict.fit([pd.concat([first[:15], second[15:]]), ratings], jobs=1)
    with pytest.raises(ChromindError, match="typicality_set"):
        cluster(pd.concat([first, second]))
    model = predict.fit([first, ratings], folds=3, jobs=1).model
    assert len(predict.apply(model, [old]).table) == 30
    with pytest.raises(ChromindError, match="another set of pictures"):
        predict.apply(model, [new])
    with pytest.raises(ChromindError, match="typicality_set"):
        predict.apply(model, [second])
    with pytest.raises(ChromindError, match="depends on the set"):
        PictureFeatures("fluency").fit_transform(noise(3))
