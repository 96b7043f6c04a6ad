import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from served_study import make_study

from chromind.errors import ChromindError
from chromind.study import init_study, open_study
from chromind.study.rating.counterbalance import balanced_sets
from chromind.study.trials.markers import marker_code


def spread(column, sets):
    counts = pd.crosstab(column, sets)
    return (counts.max(axis=1) - counts.min(axis=1)).max()


@given(st.lists(st.sampled_from("abcd"), min_size=4, max_size=60), st.integers(1, 4))
def test_one_column_of_classes_is_split_to_within_a_picture(labels, count):
    classes = pd.DataFrame({"class": labels})
    sets = balanced_sets(classes, count)
    assert spread(classes["class"], sets) <= 1
    assert np.ptp(np.bincount(sets)) <= 1


def test_nine_families_of_classes_are_balanced_at_once():
    classes = pd.DataFrame(np.random.default_rng(0).integers(3, size=(240, 9))).astype(str)
    sets = balanced_sets(classes, 2)
    assert sets.sum() == 120
    assert max(spread(classes[name], sets) for name in classes) <= 2


def test_the_template_is_the_papers_procedure(tmp_path):
    study = open_study(init_study(tmp_path, "Rating"))
    assert [*study.settings.timing.model_dump().values()] == [800, 1000, 2000, 800]
    sequence = study.sequence(0, 1)
    assert [trial.block for trial in sequence] == [0] * 10 + [1] * 12 + [2] * 12 + [3] * 12
    assert sorted(trial.stimulus for trial in sequence) == [*range(46)]


def test_practice_pictures_are_set_aside_when_they_have_no_folder(tmp_path):
    stimuli = open_study(
        make_study(tmp_path, "rating", 6, practice=2, practice_folder=None)
    ).stimuli
    assert (stimuli["file"].nunique(), len(stimuli), stimuli["practice"].sum()) == (6, 6, 2)


def test_classes_as_people_save_them(tmp_path):
    make_study(tmp_path, "rating", 3, practice=0, classes='"c.csv"')
    names = sorted(path.name for path in (tmp_path / "pictures").iterdir())
    rows = [f"C:\\art\\{name.upper()};{1 + n % 2},0" for n, name in enumerate(names)]
    (tmp_path / "c.csv").write_text("\n".join(["File;Class Tone", *rows]))
    assert open_study(tmp_path).stimuli["class_tone"].tolist() == ["1", "2", "1"]
    for lacking in (rows[1:], [f"{name};" for name in names]):
        (tmp_path / "c.csv").write_text("\n".join(["File;Class Tone", *lacking]))
        with pytest.raises(ChromindError, match=f"no class for {names[0]}"):
            open_study(tmp_path)


def test_classes_of_pictures_that_share_a_name(tmp_path):
    make_study(tmp_path, "rating", 3, practice=0, blocks=1, classes='"c.csv"')
    names = ["a.png", "x/a.png", "y/a.png"]
    for path, name in zip(sorted((tmp_path / "pictures").iterdir()), names, strict=True):
        (tmp_path / "pictures" / name).parent.mkdir(exist_ok=True)
        path.rename(tmp_path / "pictures" / name)
    (tmp_path / "c.csv").write_text("file,class\n/art/y/a.png,3\n/art/x/a.png,2\na.png,1")
    stimuli = open_study(tmp_path).stimuli
    assert dict(zip(stimuli["file"], stimuli["class"], strict=True)) == dict(
        zip(names, "123", strict=True)
    )
    (tmp_path / "c.csv").write_text("file,class\n/art/y/a.png,3\n/art/x/a.png,2")
    with pytest.raises(ChromindError, match=r"no class for a\.png"):
        open_study(tmp_path)


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"template": '"ratings"'}, "template.*'ratings'.*rating"),
        ({"points": 1}, "scale.points .* 2"),
        ({"folder": '"gone"'}, "stimuli.folder: .*no such"),
        ({"practice": 3}, "trials.practice is 3, but there are 2"),
        ({"blocks": 9}, "lower trials.practice or trials.blocks"),
        ({"words": ["calm"]}, "stimuli: .*only for pictures"),
        ({"cue_ms": 1}, "timing.cue_ms: .*milliseconds, not seconds"),
        ({"blank_ms": 0.8}, "timing.blank_ms: .*milliseconds, not seconds"),
        ({"consent": '" "'}, "consent: this may not be empty"),
        ({"cues": ["Fake", "fake"]}, "stimuli.cues: list each only once"),
        ({"classes": '"gone.csv"'}, "stimuli.classes: .*gone.csv"),
        ({"question": '"How {word}?"'}, "scale.question: nothing takes the place of {word}"),
        ({"cue_ms": 0}, "nobody would see"),
        ({"completion_url": '"javascript:go()"'}, "participants.completion_url: .*https"),
    ],
)
def test_a_mistake_is_named(tmp_path, values, message):
    with pytest.raises(ChromindError, match=message):
        open_study(make_study(tmp_path, "rating", 3, **{"practice": 2} | values))


def test_pictures_that_analyses_would_pool_are_refused(tmp_path):
    first, second, _ = sorted((make_study(tmp_path, "rating", 3) / "pictures").iterdir())
    first.rename(first.with_name("red barn.png"))
    second.rename(second.with_name("Red  barn.png"))
    with pytest.raises(ChromindError, match="for one picture"):
        open_study(tmp_path)


def test_only_stimuli_have_the_codes_up_to_200():
    assert [marker_code("picture", trial) for trial in (1, 200, 201, 250)] == [1, 200, 1, 50]
    assert min(marker_code(event, 1) for event in ("cross", "cue", "scale", "response")) > 200
