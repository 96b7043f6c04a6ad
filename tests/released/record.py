"""How `stored/` and `numbers.json` were written by release e295ee3. All their data are simulated.

With that release's `src` and this checkout's `tests/support` on PYTHONPATH:

    python tests/released/record.py [RUN ...]

This records the named runs, or all. It writes `stored/` only if that is missing: those files stand
for what users have on their disks, and must never be brought up to date.
"""

import contextlib
import io
import json
import shutil
import sys
import tempfile
from pathlib import Path

import numpy as np
from fastapi.testclient import TestClient
from PIL import Image
from served_study import TOKEN, Visitor, make_study
from small_runs import FIT, RUNS, SIMULATE_EEG, figures_in, write_inputs

from chromind import MeasureSettings, draw_examples, evolve, measure, predict
from chromind.cli import main
from chromind.study import open_study
from chromind.web.study import study_app

HERE = Path(__file__).resolve().parent
STORED, NUMBERS = HERE / "stored", HERE / "numbers.json"


def run(command):
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        assert main(command.split()) == 0, command
    return printed.getvalue()


def collect(folder, respond):
    """Three people finish, one stops after three trials, and one withdraws."""
    with study_app(folder, TOKEN) as app, TestClient(app, base_url="http://127.0.0.1") as client:
        for number, trials in enumerate([99, 99, 99, 3, 2]):
            visitor = Visitor(client, prolific_id=f"simulated{number}")
            visitor.play(respond, trials)
            if trials == 3:
                unfinished = {"key": visitor.key, "step": visitor.state()["step"]}
    run(f"study withdraw {folder} p005")
    run(f"study export {folder}")
    return unfinished


def store_picture_model(into):
    """A model that measures pictures itself, in part with a palette model beside it."""
    draw_examples("drawn", 24)
    shutil.copy(into / "palette_ratings.json", ".")
    settings = MeasureSettings(("tone", "palette"), palette_model="palette_ratings.json")
    table = measure("drawn", settings=settings, jobs=1).table
    ratings = table[["file"]].assign(rating=1 + 4 * table["tone_mean"].rank(pct=True))
    predict.fit([table, ratings], "rating", folds=3, jobs=1).model.save(into / "picture_model.json")


def store(into):
    rng = np.random.default_rng(0)
    run(f"{FIT} --save {into}/rating_model.json")
    run(f"{FIT} --classify --save {into}/class_model.json")
    run(f"palette train color_ratings.csv --scale 1 7 --jobs 1 --save {into}/palette_ratings.json")
    run(f"palette train color_words.csv --jobs 1 --save {into}/palette_neighbors.json")
    store_picture_model(into)

    searches = {}
    for name in ("BayesianSearch", "GeneticSearch"):
        search = getattr(evolve, name)(evolve.rectangle_space(), screens=6, rng=0)
        for choice in (1, 5, 2):
            search.tell(rng.integers(0, 400, 8), choice)
        search.tell()  # the tracker was lost
        following = search.ask().to_record()
        searches[name] = {"record": search.record(), "favorite": search.favorite()}
        searches[name]["next"] = following
    (into / "searches.json").write_text(json.dumps(searches))

    make_study(into / "kandinsky", "kandinsky")
    make_study(into / "search", "design", space='"rectangles"', screens=3, repeats=2)
    (into / "rating/pictures").mkdir(parents=True)
    for number in range(5):
        with Image.open(f"pictures/{number % 2}.png") as picture:
            picture.crop((9 * number, 0, 80, 60)).save(into / f"rating/pictures/{number}.png")
    make_study(into / "rating", "rating", practice_folder=None, practice=1, blocks=2, rest_s=0)
    shutil.rmtree(into / "rating/practice", ignore_errors=True)
    unfinished = {
        "search": collect(into / "search", lambda _: {"choice": int(rng.integers(8))}),
        "rating": collect(into / "rating", lambda _: {"rating": int(rng.integers(1, 6))}),
    }
    run(f"study simulate {into}/search --participants 2 --jobs 1")
    names = ("kandinsky", "search", "rating")
    settings = {name: open_study(into / name).settings.model_dump(mode="json") for name in names}
    (into / "studies.json").write_text(json.dumps({"settings": settings, "unfinished": unfinished}))


def record(names):
    write_inputs(Path())
    if not STORED.exists():
        Path("stored").mkdir()
        store(Path("stored"))
        shutil.copytree("stored", STORED, ignore=shutil.ignore_patterns(".*", "*.lock"))
    run(SIMULATE_EEG)
    numbers = json.loads(NUMBERS.read_text()) if NUMBERS.exists() else {}
    for name in names:
        shutil.copytree(STORED, ".", dirs_exist_ok=True)
        numbers[name] = figures_in(json.loads(run(f"{RUNS[name]} --json")))
    lines = (f"{json.dumps(name)}: {json.dumps(each)}" for name, each in numbers.items())
    NUMBERS.write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        record(sys.argv[1:] or RUNS)
