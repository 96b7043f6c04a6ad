import os
import tarfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from sklearn.neighbors import KNeighborsClassifier

from chromind import ChromindError, Palette
from chromind.color import srgb_to_lab, to_hex
from chromind.palette import load_model, save_model, train_from_table, train_model
from chromind.palette.emotion import wordnet as wordnet_module

CENTERS = {"angry": (0.8, 0.1, 0.1), "calm": (0.5, 0.7, 0.9), "happy": (0.9, 0.8, 0.1)}


def examples(spread, each=30):
    srgb = np.repeat([*CENTERS.values()], each, axis=0)
    srgb = (srgb + np.random.default_rng(0).normal(0, spread, srgb.shape)).clip(0, 1)
    return pd.DataFrame({"word": np.repeat([*CENTERS], each), "color": [*map(to_hex, srgb)]})


def ratings(colors=40):
    """Simulated: three people rate `light` by lightness, from 1 to 7."""
    rng = np.random.default_rng(0)
    srgb = np.tile(rng.random((colors, 3)), (3, 1))
    rating = (1 + 0.06 * srgb_to_lab(srgb)[:, 0] + rng.normal(0, 0.4, len(srgb))).clip(1, 7)
    columns = {"color": [*map(to_hex, srgb)], "word": "Light", "rating": rating}
    return pd.DataFrame({"participant": np.repeat([1, 2, 3], colors)} | columns)


def test_path_similarity_goes_through_nouns(wordnet):
    words = ["angry", "furious", "sad", "ashamed", "xyzzy"]
    nouns = [wordnet.synset(wordnet.noun_sense(word)).words[0] for word in words[:4]]
    assert nouns == ["anger", "fury", "sadness", "shame"]
    assert wordnet.path_similarity(words)[0].tolist() == [1, 1 / 2, 1 / 4, 1 / 4, 0]
    assert wordnet.path_similarity(["boy", "girl"])[0, 1] > 0


def test_wordnet_can_come_from_its_archive(wordnet, tmp_path, monkeypatch):
    folder = Path(os.environ.get("WNSEARCHDIR", "/usr/share/wordnet"))
    with tarfile.open(tmp_path / "wordnet.tar", "w") as archive:
        for path in [*folder.glob("index.*"), *folder.glob("data.*")]:
            archive.add(path, f"dict/{path.name}")
    monkeypatch.setenv("WNSEARCHDIR", str(tmp_path))
    monkeypatch.setattr(wordnet_module, "fetch", lambda _: tmp_path / "wordnet.tar")
    assert wordnet_module.load_wordnet().path_similarity(["angry", "furious"])[0, 1] == 0.5


def test_the_classifier_matches_scikit_learn_and_survives_saving(wordnet, tmp_path):
    training = train_from_table(examples(0.3))
    assert training.k > 1 and training.beats_chance and training.score > training.chance + 0.2
    assert training.by_k[training.k] == pytest.approx(max(training.by_k.values()))
    save_model(training.model, tmp_path / "model.json")
    model = load_model(tmp_path / "model.json")
    lab = srgb_to_lab(np.random.default_rng(1).random((50, 3)))
    rival = KNeighborsClassifier(model.k, weights=lambda distance: 1 / (distance + 10))
    expected = rival.fit(model.anchors, model.labels).predict_proba(lab)
    assert model.score(lab, [*CENTERS]) == pytest.approx(expected)


def test_meaningless_labels_do_not_beat_chance(wordnet):
    """At a rate of 5%, over 4 of 12 shuffles would beat chance once in 5,000 tries."""
    rng = np.random.default_rng(1)
    for table, column in (examples(0.1), "word"), (ratings(), "rating"):
        nulls = (
            table.assign(**{column: rng.permutation(table[column].tolist())}) for _ in range(12)
        )
        assert sum(train_from_table(null).beats_chance for null in nulls) <= 4


@pytest.mark.parametrize("colors", [40, 1500])
def test_ratings_recover_a_planted_rule(colors):
    training = train_from_table(ratings(colors), scale=(1, 7))
    assert training.score > 0.9 and training.beats_chance
    palette = Palette("#8f7777", model=training.model)
    assert palette.emotions[0].score == pytest.approx(palette.lab[0, 0] / 100, abs=0.06)
    assert palette.emotions[0].basis == "rated" and palette.sentiment is None


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (ratings().rename(columns={"rating": "score"}), "no column named rating"),
        (ratings().assign(rating=3), "all the same"),
        (ratings().assign(r=9, g=99, b=200), "different colours"),
        (ratings(4), "at least 5 colours"),
        (ratings().assign(color="blurple"), "row 1, 'blurple'"),
        (examples(0.1).assign(word="calm"), "2 to 1,000 words"),
        (examples(0.1, each=1), "only one example"),
    ],
)
def test_tables_that_cannot_train(table, message):
    with pytest.raises(ChromindError, match=message):
        train_from_table(table)


def test_a_model_from_folders_works_in_every_command(wordnet, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for index, row in examples(0.05, each=8).iterrows():
        Path("pictures", row.word).mkdir(parents=True, exist_ok=True)
        image = Image.new("RGB", (10, 10), row.color)
        image.paste("white", (0, 0, 3, 10))
        image.save(f"pictures/{row.word}/{index}.png")
    Path("pictures/calm/broken.jpg").write_text("?")
    trained = cli("palette", "train", "pictures", "--save", "m.json", "--report", "m.html")
    assert trained.status == 1 and "broken.jpg" in trained.err
    assert "exact word came out for 100%" in trained.out

    def run(*arguments):
        return cli("palette", *arguments, "--model", "m.json", "--json").json

    Path("t.csv").write_text("hex\n#dd1111\n")
    assert run("read", "red")["emotions"][0]["word"] == "angry"
    assert run("design", "calm")["emotions"][0]["word"] == "calm"
    assert run("check", "gold", "--words", "happy")["verdict"] == "fits"
    assert run("vary", "red")["variations"][0]["emotions"][0]["word"] == "angry"
    assert run("score", "t.csv")["scores"][0]["angry"] > 0.7
    assert len(run("words")["words"]) == 3
    cli("measure", "pictures/angry", "--features=palette", "--palette-model=m.json", "-o", "f.csv")
    assert pd.read_csv("f.csv")["palette_angry"].min() > 0.4


def test_two_tasks_are_not_averaged(cli, tmp_path):
    light = ratings().assign(task="light")
    dark = light.assign(task="dark", rating=8 - light["rating"], color=light["color"].str.upper())
    pd.concat([light, dark]).to_csv(tmp_path / "r.csv", index=False)
    refused = cli("palette", "train", tmp_path / "r.csv")
    assert refused.status == 2 and "--where task=light" in refused.err
    chosen = cli("palette", "train", tmp_path / "r.csv", "--where", "task=light", "--json").json
    assert chosen["score"] == pytest.approx(train_from_table(light).score, abs=1e-4)
    assert "240 ratings" in train_from_table(tmp_path / "r.csv", pool="Task").model.about
    blocks = pd.concat([ratings().assign(block=1), ratings().assign(block=2)])
    assert "240 ratings" in train_from_table(blocks).model.about


def test_a_missing_code_is_refused_until_it_is_declared():
    table = ratings()
    table.loc[7, "rating"] = -99
    with pytest.raises(ChromindError, match=r"row 8.*-99"):
        train_from_table(table)
    expected = train_from_table(table.drop(index=7)).score
    assert train_from_table(table, missing=-99).score == pytest.approx(expected)


def test_examples_can_be_chosen_or_pooled(wordnet):
    table = examples(0.1).assign(source=["web", "book"] * 45)
    with pytest.raises(ChromindError, match="`pool="):
        train_from_table(table)
    assert train_from_table(table, where="source=web").words["colors"].sum() == 45
    assert train_from_table(table, pool="source").words["colors"].sum() == 90


def test_options_that_cannot_apply_are_refused(tmp_path):
    with pytest.raises(ChromindError, match="`where=` does not apply"):
        train_model(tmp_path, where="task=light")
    with pytest.raises(ChromindError, match="`scale=`"):
        train_model(ratings(), scale=7)
