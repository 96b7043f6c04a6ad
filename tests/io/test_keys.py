import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from chromind.io.keys import (
    column_key,
    key_codes,
    level_key,
    match_keys,
    participant_key,
    picture_key,
)


@pytest.mark.parametrize(
    ("key", "same", "other"),
    [
        (column_key, ["Trial ID", "trial-id", "trial.id", " TRIAL_ID"], "trial"),
        (column_key, ["b*", "B*"], "B"),
        (level_key, [7, 7.0, "07", "7.0", "7,0", " 7."], "7.5"),
        (level_key, ["Dark red", "dark\N{NO-BREAK SPACE} RED"], "darkred"),
        (participant_key, ["sub-01", "SUB-1", 1, "001", 1.0], "sub-10"),
        (picture_key, ["a/B.jpg", "A\\b.JPG", "./a/b.jpg"], "c/b.jpg"),
    ],
)
def test_spellings_of_one_thing_share_a_key(key, same, other):
    assert {key(value) for value in same} == {key(same[0])} != {key(other)}


@given(st.lists(st.integers(0, 999), min_size=1, unique=True))
def test_participants_are_found_under_their_bids_names(numbers):
    known = [f"sub-{number:03d}" for number in numbers]
    assert match_keys(numbers, known, participant_key).tolist() == list(range(len(numbers)))
    assert key_codes(pd.Series([*numbers, *known]), participant_key).max() == len(numbers) - 1


def test_a_picture_may_lack_its_folder_or_extension_unless_that_is_ambiguous():
    known = ["a/1.jpg", "b/1.jpg", "a/2.jpg", "a/3.jpg", "a/4.jpg", "a/5.jpg"]
    wanted = ["1.jpg", "2.jpg", 3, "c/4.jpg", "5.png"]
    assert match_keys(wanted, known, picture_key).tolist() == [-1, 2, 3, -1, -1]


def test_an_address_names_its_file_unless_only_its_query_tells_it_apart():
    site = "https://example.org/img"
    wanted = [f"{site}/My%20cat.png?raw=1", f"{site}/b.png?w=100", f"{site}/b.png?w=900"]
    assert match_keys(wanted, ["b.png", "my cat.png"], picture_key).tolist() == [1, -1, -1]
