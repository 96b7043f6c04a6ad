"""The lab's routes give what the functions and the commands give, and nothing else."""

import io
import shutil
import socket
import threading
import webbrowser
from contextlib import nullcontext
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from fastapi.testclient import TestClient
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import chromind
from chromind import ChromindError, Palette, naming
from chromind.naming.languages.survey import ARCHIVE, CHIP_COLORS
from chromind.palette import (
    EXPORT_FORMATS,
    chart_palette,
    contrast_pairs,
    design_palettes,
    make_theme,
    vary_palette,
)
from chromind.tables import plain_data
from chromind.web.lab import app, features, lab_app, store

TOKEN = "atokenforthetests"
COLORS = ["#264653", "#2a9d8f", "#e9c46a", "#f4a261", "#e76f51"]


def client_of(lab, token=TOKEN):
    headers = {"Authorization": f"Bearer {token}"} if token else {}
    return TestClient(lab, base_url="http://127.0.0.1:8000", headers=headers)


@pytest.fixture
def scratch(tmp_path, monkeypatch):
    """The usual workspace, in a folder of workspaces that is this test's own."""
    monkeypatch.setenv("CHROMIND_WORKSPACES", str(tmp_path / "workspaces"))
    return tmp_path / "workspaces" / "My work"


@pytest.fixture
def client(scratch):
    with lab_app(TOKEN) as lab, client_of(lab) as client:
        yield client


@pytest.fixture(scope="module")
def examples(tmp_path_factory):
    """The last is a JPEG that is large enough to be decoded at a reduced size."""
    *paths, last = chromind.draw_examples(tmp_path_factory.mktemp("examples"), 10)
    Image.open(last).convert("RGB").resize((1300, 1100)).save(last.with_suffix(".jpg"))
    last.unlink()
    return [*paths, last.with_suffix(".jpg")]


def post(client, path, **body):
    reply = client.post(f"/api/{path}", json=body)
    assert reply.status_code == 200, reply.text
    return reply.json()


def finished(client, started):
    while (state := client.get(f"/api/jobs/{started['job']}").json())["status"] == "running":
        pass
    return state


def population(client, **settings):
    """A finished run's moments, and its last part."""
    state = finished(client, post(client, "naming/run", **settings))
    assert state["status"] == "done", state
    return [part["moment"] for part in state["parts"][1:-1]], state["parts"][-1]


def upload(client, content, name="a.png", kind="picture"):
    return client.post(f"/upload/{kind}", params={"name": name}, content=content)


def flat(color):
    file = io.BytesIO()
    Image.new("RGB", (40, 30), color).save(file, "PNG")
    return file.getvalue()


def assert_same_table(reply, path):
    """To six digits: the number of threads changes the order of sums."""
    served = pd.read_csv(io.BytesIO(reply.content))
    pd.testing.assert_frame_equal(served, pd.read_csv(path), rtol=1e-6, atol=1e-8)


def leaves(data, path=()):
    """Nested JSON as one flat dict, which `approx` can compare."""
    if not isinstance(data, dict | list):
        return {path: data}
    items = data.items() if isinstance(data, dict) else enumerate(data)
    return {k: v for key, part in items for k, v in leaves(part, (*path, key)).items()}


def files_in(folder):
    return [path for path in folder.rglob("*") if path.is_file()]


def pictures_in(workspace):
    return [*workspace.glob(".incoming*"), *files_in(workspace / "pictures")]


def test_palettes_are_those_of_the_functions(client):
    options = {"avoid": "sad", "lock": ["#0a2540"], "contrast": "AAA"}
    designed = post(client, "palettes/design", words="calm", n=4, seed=3, **options)
    expected = design_palettes("calm", 4, count=6, rng=3, **options)
    assert [tuple(each["colors"]) for each in designed] == [each.hex for each in expected]
    varied = post(client, "palettes/vary", **designed[0], lock=["#0a2540"], seed=1)
    assert tuple(varied[0]["colors"]) == vary_palette(expected[0], lock="#0a2540", rng=1)[0].hex
    for format in EXPORT_FORMATS:
        exported = client.post("/api/palettes/export", json=designed[0] | {"format": format})
        assert exported.content == expected[0].export(format)


def test_a_check_is_that_of_the_command(client, cli):
    reading = post(client, "palettes/read", colors=COLORS, words="calm, safe")
    assert reading.pop("inks")[0] == "#ffffff"
    command = cli("palette", "check", *COLORS, "--words", "calm,safe", "--json").json
    shown, whole = leaves(reading), leaves(command)
    assert shown == pytest.approx({path: whole[path] for path in shown}, abs=2e-4)
    assert {"colors", "emotions", "impressions", "fit", "weakest", "contrast"} <= reading.keys()


def test_themes_and_charts_are_those_of_the_functions(client):
    body = {"colors": COLORS, "contrast": "AAA"}
    chart = {"product": "diverging", "steps": 5, "background": "black"}
    for asked, made in [
        ({"product": "theme"}, make_theme(COLORS, "AAA")),
        (chart, chart_palette(COLORS, "diverging", 5, background="black")),
    ]:
        assert post(client, "palettes/make", **body, **asked) == plain_data(made.to_dict())
        for format in EXPORT_FORMATS:
            exported = client.post("/api/palettes/export", json=body | asked | {"format": format})
            assert exported.content == made.export(format)


def test_vary_and_the_swap_keep_what_is_required(client):
    body = {"colors": ["#ff0000", "#101010", "#f8f8f8"], "contrast": "AAA", "words": "calm"}
    weakest = post(client, "palettes/read", **body)["weakest"]["hex"]
    assert post(client, "palettes/read", **body, lock=[weakest])["weakest"]["hex"] != weakest
    for varied in post(client, "palettes/vary", colors=["#555555", "#ffffff"], contrast="AAA"):
        assert contrast_pairs(varied["colors"])[0].ratio >= 7


def test_pictures_logos_and_palette_files_give_palettes(client, examples):
    found = upload(client, examples[2].read_bytes(), kind="palette").json()
    assert tuple(found["palette"]["colors"]) == Palette.from_picture(examples[2]).hex
    again = client.get(f"/api/palettes/sources/{found['source']}/palette?n=3").json()
    assert tuple(again["colors"]) == Palette.from_picture(examples[2], 3).hex
    css = upload(client, Palette(COLORS).export("css"), "brand.css", "palette").json()
    assert css["palette"]["colors"] == COLORS
    logo = (
        b'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 1 1"><path d="M0 0h1v1H0z"/></svg>'
    )
    found = upload(client, logo, "Logo.SVG", "palette").json()
    assert found["palette"]["colors"] == ["#000000"]
    served = client.get(f"/api/palettes/sources/{found['source']}")
    assert served.headers["content-disposition"].startswith("attachment")  # it may hold scripts
    for name, content, kind, start in [
        ("a.svg", logo, "picture", "a.svg: it is a vector drawing"),
        ("a.pdf", b"%PDF-1.4", "picture", "a.pdf: it is a vector drawing"),
        ("a.pdf", b"%PDF-1.4", "palette", "a.pdf: it is a vector drawing"),
        ("b.svg", b"<svg", "palette", "b.svg"),
    ]:
        assert upload(client, content, name, kind).json()["detail"].startswith(start)


def test_any_typed_text_is_read_or_explained(client):
    @given(st.text(max_size=30))
    def check(text):
        for path, body in [
            ("palettes/parse", {"text": text}),
            ("palettes/read", {"colors": COLORS, "words": text}),
            ("palettes/export", {"colors": [text], "format": text}),
        ]:
            reply = client.post(f"/api/{path}", json=body)
            assert reply.status_code == 200 or reply.json()["detail"].endswith((".", "?"))

    check()


def test_no_field_opens_a_path_or_fetches_an_address(client, examples):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        address = f"http://127.0.0.1:{listener.getsockname()[1]}/a.png"
        for named in (str(examples[0]), str(examples[0].parent), address):
            for path, body in [
                ("palettes/parse", {"text": named}),
                ("palettes/read", {"colors": [named]}),
                ("palettes/read", {"colors": COLORS, "model": named}),
                ("palettes/design", {"words": "calm", "lock": [named]}),
                ("naming/run", {"stimuli": named}),
                ("naming/run", {"graph": named}),
                ("naming/run", {"favor": named}),
                ("favorite", {"kind": named}),
            ]:
                assert client.post(f"/api/{path}", json=body).status_code == 422, (path, body)
            client.post("/api/palettes/design", json={"words": named})  # a brief is only words
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()


def test_the_table_is_that_of_the_commands(client, examples, cli, tmp_path):
    art = tmp_path / "art"
    names = [f"{style}/0{n}" for style in ("abstract", "abstract-2", "Cubist") for n in (1, 2, 3)]
    for name, path in zip([*names, "z"], examples, strict=True):
        (art / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(path, art / f"{name}{path.suffix}")
    shutil.copy(examples[0], art / "Cubist" / "same.png")
    for path in sorted(files_in(art), reverse=True):  # the order of dropping does not matter
        upload(client, path.read_bytes(), path.relative_to(tmp_path).as_posix())
    assert finished(client, post(client, "pictures/measure"))["status"] == "done"
    families, measured = ",".join(features.SETTINGS.features), tmp_path / "measured.csv"
    cli("measure", art, "--features", families, "-o", measured)
    cli("cluster", measured, "--by-family", "-o", tmp_path / "classed.csv")
    served = client.get("/api/pictures/table.csv").content
    assert served == (tmp_path / "classed.csv").read_bytes()

    view = client.get("/api/pictures").json()
    assert "class_tone" in [found["column"] for found in view["classes"]]
    client.delete(f"/api/pictures/{view['pictures'][0]['id']}")
    after = client.get("/api/pictures").json()
    assert (view["finished"], after["classes"]) == (True, [])  # they were of other pictures
    upload(client, flat("teal"))
    assert not client.get("/api/pictures").json()["finished"]


def test_a_name_is_only_a_label(client, scratch):
    names = ["=1+1.png", "../../up.png", "<b>é\n.JPG", "same.png", "same.png"]
    for level, name in enumerate(names):
        assert upload(client, flat((level, 99, 0)), name).status_code == 200
    upload(client, flat((0, 99, 0)), names[0])  # the very same again
    finished(client, post(client, "pictures/measure"))
    table = pd.read_excel(
        io.BytesIO(client.get("/api/pictures/table.xlsx").content), engine="openpyxl"
    )
    assert table["file"].tolist() == sorted([*names[:-1], "same (2).png"])
    assert "\n'=1+1.png," in client.get("/api/pictures/table.csv").text
    assert {path.name.index(".") for path in pictures_in(scratch)} == {16}
    assert all(path.is_relative_to(scratch) for path in files_in(scratch.parents[1]))


def test_uploads_are_bounded_and_leave_nothing_behind(scratch, monkeypatch):
    monkeypatch.setattr(store, "MAX_FILE_BYTES", 200_000)
    monkeypatch.setattr(store, "MAX_PICTURES", 2)
    with lab_app(TOKEN) as lab, client_of(lab) as client:
        assert upload(client, bytes(200_001)).status_code == 413
        assert upload(client, iter([bytes(150_000)] * 2)).status_code == 413  # of no stated length
        assert client.put("/api/pages/naming", json={"text": " " * 2**21}).status_code == 413
        refusal = upload(client, b"words", "notes.png").json()["detail"]
        assert refusal.startswith("notes.png: it is empty, damaged or not a picture")
        assert pictures_in(scratch) == []
        replies = [upload(client, flat(color)) for color in ("red", "teal", "gold")]
        assert "up to 2 pictures" in replies[2].json()["detail"]
        client.delete("/api/pictures")
        assert pictures_in(scratch) == []
        assert upload(client, flat("gold")).status_code == 200


def test_cancelling_keeps_what_was_measured(client, tmp_path, monkeypatch):
    monkeypatch.setenv("CHROMIND_CACHE", str(cache := tmp_path / "cache"))
    first, cancelled = threading.Semaphore(1), threading.Event()

    def held_back(*arguments, **options):
        if not first.acquire(blocking=False):
            cancelled.wait(30)
        return chromind.measure(*arguments, **options)

    monkeypatch.setattr(features, "measure", held_back)
    monkeypatch.setattr("chromind.parallel.worker_count", lambda jobs: jobs or 1)
    for level in range(5):
        upload(client, flat((level, 0, 0)))
    job = post(client, "pictures/measure")
    while not (state := client.get(f"/api/jobs/{job['job']}").json()).get("done"):
        pass
    assert state == {"status": "running", "label": "Measuring", "done": 1, "total": 5, "parts": []}
    assert client.get("/api/pictures").json()["job"] == job["job"]  # for a page that is reloaded
    client.delete(f"/api/jobs/{job['job']}")
    cancelled.set()
    assert finished(client, job)["status"] == "cancelled"
    rows = [each["row"] for each in client.get("/api/pictures").json()["pictures"]]
    assert rows[0]["file"] == "a (2).png"
    assert rows[2:] == [None] * 3
    assert files_in(cache / "unfinished") == []


def test_the_workspace_outlasts_the_lab(tmp_path, examples):
    paths = ["pages", "pictures", "pictures/table.csv", "kept/palettes", "kept/runs"]
    with lab_app(TOKEN, workspace=tmp_path) as lab, client_of(lab) as client:
        used, unused = (
            upload(client, flat(color), kind="palette").json()["source"] for color in ("red", "tan")
        )
        client.put("/api/pages/palettes", json={"now": {"locks": COLORS[:1]}})
        client.put("/api/kept/palettes/a1", json={"name": "Brand", "state": {"source": used}})
        upload(client, examples[0].read_bytes(), "art/01.png")
        upload(client, b"words", "art/notes.png")
        finished(client, post(client, "pictures/measure"))
        _, run = population(client, agents=2)
        paths += [f"naming/{run['id']}/{part}" for part in ("parts", "vocabulary.csv")]
        before = [client.get(f"/api/{path}").raise_for_status().content for path in paths]
        with pytest.raises(ChromindError, match="Another lab"), lab_app(TOKEN, workspace=tmp_path):
            pass
    with lab_app(TOKEN, workspace=tmp_path) as lab, client_of(lab) as client:
        assert [client.get(f"/api/{path}").content for path in paths] == before
        assert [path.stem for path in files_in(tmp_path / "sources")] == [used] != [unused]
        for path in ("kept/palettes", f"kept/runs/{run['id']}", "pictures"):
            client.delete(f"/api/{path}")
        left = {path.name for path in files_in(tmp_path)} - {".lock"}
        assert left == {"workspace.json", "absent.json"}


def test_a_tab_cannot_store_over_a_state_that_it_has_not_seen(client):
    def put(saved, after):
        return client.put(
            "/api/pages/naming", params={"after": after}, json={"saved": saved}
        ).json()

    assert [put("a", ""), put("b", "a"), put("c", "a"), put("d", "")] == [True, True, False, False]
    assert client.get("/api/pages").json() == {"naming": {"saved": "b"}}


@pytest.mark.parametrize(
    ("ratings", "message"),
    [
        ("Bild,rating\n1,3\n2,4", "Umfrage.csv has no column that names these pictures"),
        ("file,rating\nx.png,3\ny.png,4", "No row of the table of measures matches Umfrage.csv"),
    ],
)
def test_messages_on_ratings_name_only_what_the_user_knows(client, ratings, message):
    upload(client, flat("red"))
    finished(client, post(client, "pictures/measure"))
    upload(client, ratings.encode(), "Umfrage.csv", "ratings")
    finished(client, post(client, "ratings/fit"))
    assert message in client.get("/api/ratings").json()["result"]["refusal"]


def test_a_refusal_of_ratings_names_a_field_that_mends_it(client):
    for number in range(12):
        upload(client, flat((20 * number, 90, 90)), f"{number}.png")
    finished(client, post(client, "pictures/measure"))
    rows = [f"{n}.png,{lamp},{n % 5 + len(lamp)}" for n in range(12) for lamp in ("on", "off")]
    upload(client, "\n".join(["Bild,lamp,rating", *rows]).encode(), "r.csv", "ratings")
    finished(client, post(client, "ratings/fit"))
    assert "“Conditions”" in client.get("/api/ratings").json()["result"]["refusal"]
    assert 'Conditions <input type="text" name="context"' in client.get("/").text
    finished(client, post(client, "ratings/fit", context="lamp"))
    assert "scores" in client.get("/api/ratings").json()["result"]


def test_a_workspace_never_harms_what_it_cannot_read(tmp_path):
    def refusal(folder):
        with pytest.raises(ChromindError) as caught, lab_app(TOKEN, workspace=folder):
            pass
        return str(caught.value)

    (tmp_path / "workspace.json").write_text('{"format": "chromind-lab", "version": 99}')
    assert "Upgrade Chromind" in refusal(tmp_path)
    assert "holds other files" in refusal(tmp_path.parent)
    (tmp_path / "workspace.json").write_text('{"format": "chromind-lab", "version": 1}')
    (tmp_path / "pages").mkdir()
    (tmp_path / "pages" / "naming.json").write_text('{"format": "chromi')
    with lab_app(TOKEN, workspace=tmp_path) as lab, client_of(lab) as client:
        assert client.get("/api/pages").json() == {}
        assert "naming.json" in client.get("/api/workspace").json()["unreadable"][0]
        client.put("/api/pages/naming", json={})
    assert (tmp_path / "pages" / "naming.damaged").read_text() == '{"format": "chromi'


def test_a_chosen_workspace_is_opened_next_time(scratch):
    def folder(client):
        return Path(client.get("/api/workspace").json()["folder"]).name

    with lab_app(TOKEN) as lab, client_of(lab) as client:
        old_tab = {"X-Workspace": lab.state.lab.workspace.id}
        for name in ("../up", str(scratch), ".", "a/b"):
            assert client.post("/api/workspace", json={"name": name}).status_code == 422
        post(client, "workspace", name="Café 2")
        assert client.put("/api/pages/naming", json={}, headers=old_tab).status_code == 409
        with lab_app(TOKEN) as second:
            assert folder(client_of(second)) == "My work 2"
    with lab_app(TOKEN) as lab:
        assert folder(client_of(lab)) == "Café 2"


def test_a_busy_port_advises_only_an_option_that_the_lab_has(cli):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        message = cli("lab", "--port", taken.getsockname()[1]).err
    assert "--port" in message
    assert "--host" not in message


def test_a_run_is_that_of_the_command(client, cli, tmp_path):
    settings = {"agents": 10, "context": 3, "deutan_percent": 20, "favor": "red=5", "seed": 4}
    moments, run = population(client, **settings)
    options = "--agents 10 --context 3 --observers deutan=20% --favor red=5 --seed 4 --runs 1"
    cli("naming", "run", "belpaeme", *options.split(), "--save", tmp_path / "words.csv")
    saved = client.get(f"/api/naming/{run['id']}/vocabulary.csv")
    assert_same_table(saved, tmp_path / "words.csv")
    words = naming.read_vocabularies(tmp_path / "words.csv")[0]
    assert set(run["vocabulary"]["terms"]) == set(words.categories()["term"])
    model = naming.Belpaeme(agents=10, context=3, observers="deutan=20%", favor="red=5")
    history = [{"games": moment["games"], **moment["measures"]} for moment in moments]
    expected = pd.DataFrame(plain_data(naming.simulate(model, rng=4).history))
    pd.testing.assert_frame_equal(pd.DataFrame(history), expected, rtol=1e-6)


def test_a_world_of_pictures_is_that_of_the_command(client, examples, cli, tmp_path):
    for path in reversed(examples):
        upload(client, path.read_bytes(), path.name)
    _, run = population(client, stimuli="pictures", agents=3)
    options = ["--stimuli", examples[0].parent, "--agents", 3, "--seed", 0, "--runs", 1]
    cli("naming", "run", "belpaeme", *options, "--save", tmp_path / "words.csv")
    saved = client.get(f"/api/naming/{run['id']}/vocabulary.csv")
    assert_same_table(saved, tmp_path / "words.csv")


def test_a_new_run_cancels_the_one_before(client):
    long = post(client, "naming/run", model="komarova", agents=200)
    short = post(client, "naming/run", agents=2)
    assert finished(client, short)["status"] == "done"
    assert finished(client, long)["status"] == "cancelled"


def test_impossible_populations_are_explained(client):
    assert (
        "no pictures yet"
        in finished(client, post(client, "naming/run", stimuli="pictures"))["detail"]
    )
    state = finished(client, post(client, "naming/run", agents=2, deutan_percent=1))
    assert "Use more agents" in state["detail"]


def test_messages_name_fields_and_not_python_arguments(client):
    def refusal(**body):
        return client.post("/api/palettes/design", json=body).json()["detail"]

    assert refusal(words="calm", n=40) == "“Colours” should be less than or equal to 12, not 40."
    assert refusal(words="qqqq").endswith(
        "'qqqq'. Type two letters to see the words that it knows."
    )
    for settings in ({"context": 0}, {"model": "komarova", "k_sim": -1}):
        detail = finished(client, post(client, "naming/run", **settings))["detail"]
        assert not {*detail} & {*"`=_"}, detail


def test_the_survey_is_downloaded_only_when_asked_for(
    client, reference_data, tmp_path, monkeypatch
):
    monkeypatch.setenv("CHROMIND_CACHE", str(tmp_path))
    monkeypatch.setattr("chromind.naming.languages.survey.fetch", pytest.fail)
    settings = {"model": "komarova", "stimuli": "ring", "agents": 4}
    _, run = population(client, **settings)
    assert post(client, f"naming/{run['id']}/nearest") is None

    def fetch(download):
        asked.append(download.name)
        return Path(shutil.copy(reference_data / "naming" / "wcs" / download.name, tmp_path))

    asked = []
    monkeypatch.setattr("chromind.naming.languages.survey.fetch", fetch)
    post(client, "naming/survey")
    post(client, "naming/survey")
    assert asked == [ARCHIVE.name, CHIP_COLORS.name]
    nearest = post(client, f"naming/{run['id']}/nearest", palette=["red"])
    survey = naming.load_survey(reference_data / "naming")
    expected = naming.score(naming.simulate(naming.Komarova(agents=4), rng=0).vocabulary, survey)
    language = expected.table["nearest_language"][0]
    assert nearest["language"] == language
    assert nearest["palette"][0]["term"] == survey.language(language).name("red").term[0]


def test_a_folder_without_the_survey_is_refused_at_the_start(tmp_path):
    with pytest.raises(ChromindError, match="World Color Survey"), lab_app(TOKEN, data=tmp_path):
        pass


def test_choices_find_a_planted_favorite(client):
    def lightness(option):
        return Palette(option["colors"]).lab[:, 0].mean()

    found = []
    for seed in range(5):
        search, seen = {"kind": "palette", "words": "calm", "seed": seed, "choices": []}, []
        while options := (step := post(client, "favorite", **search)).get("options"):
            seen += options
            darkest = int(np.argmin([*map(lightness, options)]))
            search["choices"].append({"designs": [o["design"] for o in options], "choice": darkest})
        assert len(search["choices"]) == 8
        found.append(step["favorite"]["colors"] == min(seen, key=lightness)["colors"])
    assert sum(found) >= 4  # by chance, one search in 24 would find it

    search["choices"][0]["designs"][0] = {"palette": '"/><script>'}
    assert client.post("/api/favorite", json=search).status_code == 422


def test_everything_but_the_static_files_needs_the_token():
    with lab_app(TOKEN, ticket="onlyonce") as lab:
        api = next(route.app for route in lab.routes if getattr(route, "path", "") == "/api")
        asked = [
            (method, prefix + path)
            for prefix, part in (("", lab), ("/api", api))
            for path, methods in part.openapi()["paths"].items()
            for method in methods
        ]
        assert len(asked) > 20
        for token, status in ((None, 401), ("someothertokenthanours", 403)):
            stranger = client_of(lab, token)
            assert {stranger.request(*each).status_code for each in asked} == {status}
        other_site = {"Origin": "http://127.0.0.1:9000"}
        assert client_of(lab).post("/api/pictures/measure", headers=other_site).status_code == 403

        first, second = client_of(lab, None), client_of(lab, None)
        assert first.get("/?ticket=onlyonce").status_code == 200
        assert first.get("/api/pictures").status_code == 200
        assert second.get("/?ticket=onlyonce").status_code == 401


def test_the_browser_is_opened_on_loopback_and_is_not_told_the_token(cli, monkeypatch):
    links, opened = [], threading.Event()
    monkeypatch.setattr(webbrowser, "open", lambda link: (links.append(link), opened.set()))
    monkeypatch.setattr(app, "warm_up", nullcontext)
    monkeypatch.setattr(app, "serve", lambda *_: opened.wait(30))
    for name in ("sys.setswitchinterval", "gc.freeze", "signal.signal"):
        monkeypatch.setattr(name, lambda *_: None)
    address, _, token = cli("lab", "--json").json["url"].partition("?token=")
    assert address.startswith("http://127.0.0.1:")
    assert links[0].startswith(f"{address}?ticket=")
    assert token not in links[0]
