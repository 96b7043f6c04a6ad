import numpy as np
import pytest

from chromind import ChromindError
from chromind.gaze.live.channels import describe_channels, map_channels


def described(*channels):
    nodes = "".join(
        "<channel><label>{}</label><type>{}</type><eye>{}</eye><unit>{}</unit></channel>".format(*c)
        for c in channels
    )
    count = f"<channel_count>{len(channels)}</channel_count>"
    return describe_channels(f"<info>{count}<desc><channels>{nodes}</channels></desc></info>")


TWO_EYES = described(
    *[(f"{eye}_{a}", f"Screen{a}", eye, "pixels") for eye in ("left", "right") for a in "XY"]
)


def test_losing_one_eye_does_not_move_the_gaze():
    mapping = map_channels(TWO_EYES, None, (0, 0, 1000, 500))
    for _ in range(60):
        mapping.fractions(np.array([[480.0, 100, 520, 100]]))
    rows = np.array([[-32768, -32768, 520, 100], [480, 100, 0, 0], [np.nan] * 4])
    np.testing.assert_allclose(
        mapping.fractions(rows), [[0.5, 0.5, np.nan], [0.2, 0.2, np.nan]], atol=1e-3
    )


def test_channels_by_number_with_the_origin_at_the_centre_and_y_up():
    bare = describe_channels("<info><channel_count>3</channel_count><desc/></info>")
    mapping = map_channels(bare, [1, 2, 0], (-960, 540, 960, -540))
    rows = np.array([[1, 480, 270], [0.2, 480, 270]])
    np.testing.assert_allclose(mapping.fractions(rows), [[0.75, np.nan], [0.25, np.nan]])


@pytest.mark.parametrize(
    ("channels", "chosen", "message"),
    [
        (TWO_EYES, None, "in pixels. Set the edges"),
        (TWO_EYES, ["left_X", "y"], "no channel 'y'"),
        (described(("a", "", "", ""), ("b", "", "", "")), None, "Name two of: a, b"),
        (
            described(*[(f"norm_pos_{a}", f"Screen{a}", "both", "normalized") for a in "xy"]),
            None,
            "scene camera",
        ),
    ],
)
def test_a_stream_that_cannot_be_mapped_says_what_to_set(channels, chosen, message):
    with pytest.raises(ChromindError, match=message):
        map_channels(channels, chosen, None)


def test_tobiis_screencoords_are_fractions():
    tobii = described(*[(a, f"Screen{a}", "left", "screencoords") for a in "XY"])
    position = map_channels(tobii, None, None).fractions(np.array([[0.25, 0.75]]))
    assert position.tolist() == [[0.25], [0.75]]
    with pytest.raises(ChromindError, match="one corner"):
        map_channels(tobii, None, (0, 0, 1920, 1080))


def test_channels_in_the_world_are_not_on_the_screen():
    channels = described(*[(a, f"Screen{a}", "both", "normalized") for a in "XY"])
    with pytest.raises(ChromindError, match="scene camera"):
        map_channels([own | {"coordinate_system": "world"} for own in channels], None, None)
