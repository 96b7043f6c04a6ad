import base64
import re
import shlex
import socket

import pytest

from chromind.cli import COMMANDS
from chromind.papers import write_demo
from chromind.papers.tour import site

SMALLEST_TEXT = """Math.min(...[...document.querySelectorAll("text")].map(text => {
    const {a, b} = text.getScreenCTM();
    return parseFloat(getComputedStyle(text).fontSize) * Math.hypot(a, b);
}))"""


@pytest.fixture(scope="module")
def tour(tmp_path_factory):
    """A tour written with the network taken away, in a folder that holds a user's file."""
    folder = tmp_path_factory.mktemp("demo")
    (folder / "notes.txt").write_text("mine")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(socket.socket, "connect", lambda *_: pytest.fail("used the network"))
        write_demo(folder, jobs=1)
    return folder


def test_the_pages_are_linked_and_load_nothing_from_elsewhere(tour):
    reports, reached = set(tour.glob("tour/*.html")), {}
    for path in {tour / "index.html", *reports}:
        html = re.sub("(?s)<script.*?</script>", "", path.read_text("utf-8"))
        links = re.findall('(?:href|src)="(?!data:|#)([^"#]+)', html)
        reached[path] = {(path.parent / link).resolve() for link in links}
        assert all(target.is_file() for target in reached[path])
    assert len(reports) == 9 and reports <= reached[tour / "index.html"]
    assert all(tour / "index.html" in reached[path] for path in reports)


def test_the_front_page_shows_five_systems_and_the_planted_truths(tour, page):
    page.goto((tour / "index.html").as_uri())
    assert page.locator("section.stop").count() == 5
    assert page.evaluate("[...document.images].every(each => each.naturalWidth)")
    assert page.locator("#holmes2013 .stat strong").all_inner_texts() == ["3 of 3", "0"]
    assert float(page.locator("#lin2024 .stat strong").last.inner_text()) > 0.8
    for name in ("lin2024", "holmes2013", "komarova2007", "belpaeme2001"):
        assert "simulated" in page.locator(f"#{name}").inner_text()


def test_the_suggested_commands_exist(tour, page, cli):
    page.goto((tour / "index.html").as_uri())
    for line in page.locator(".command").all_inner_texts():
        _, *words = shlex.split(line)
        assert words[0] in COMMANDS
        usage = cli(*words, "--help").out
        assert all(word in usage for word in words if word.startswith("--")), line


def test_every_page_fits_a_phone(tour, page):
    page.set_viewport_size({"width": 360, "height": 700})
    for path in tour.rglob("*.html"):
        page.goto(path.as_uri())
        assert page.evaluate("document.documentElement.scrollWidth") == 360, path.name


@pytest.mark.parametrize("width", [390, 1280])
def test_the_text_of_every_chart_is_legible(tour, page, width):
    """The browser lays each chart out at the width that it has on its page, and measures it."""
    page.set_viewport_size({"width": width, "height": 800})
    measured = 0
    for path in tour.rglob("*.html"):
        page.goto(path.as_uri())
        charts = page.evaluate(
            "[...document.images].filter(i => i.src.includes('svg+xml')).map(i => [i.src, i.width])"
        )
        for uri, shown in charts:
            svg = base64.b64decode(uri.partition(",")[2]).decode()
            if shown and "<text" in svg:
                page.set_content(f"<style>svg {{ width: {shown}px; height: auto }}</style>{svg}")
                assert page.evaluate(SMALLEST_TEXT) > 8.9, path.name
                measured += 1
    assert measured >= 13


def test_each_page_says_what_it_shows(tour):
    ring, mixed, ratings = (
        (tour / f"tour/{name}.html").read_text("utf-8")
        for name in ("ring", "dichromats", "ratings")
    )
    for words in ("with colour-blind agents</h1>", "20% dichromats"):
        assert words in mixed and words not in ring
    assert "each picture in each context" in ratings


@pytest.mark.parametrize("name", ["index.html", "tour", "tour/features.csv"])
def test_a_users_file_is_never_replaced(cli, tmp_path, name):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_text("mine")
    outcome = cli("demo", "--out", tmp_path)
    assert outcome.status == 2 and "is not from a tour" in outcome.err
    assert [path.read_text() for path in tmp_path.rglob("*") if path.is_file()] == ["mine"]


def test_an_earlier_tour_is_replaced_and_other_files_stay(tour, cli, monkeypatch, tmp_path):
    """One quick system stands in for the five."""
    monkeypatch.setattr(site, "_SLOWEST_FIRST", ("emotapal",))
    monkeypatch.setattr(site, "WORKS", {"emotapal": site.WORKS["emotapal"]})
    (tmp_path / "index.html").write_bytes((tour / "index.html").read_bytes())
    (tmp_path / "tour").mkdir()
    for name in ("design.html", "notes.txt"):
        (tmp_path / "tour" / name).write_text("earlier")
    assert "index.html" in cli("demo", "--out", tmp_path, "--jobs", 1).out
    assert "Calm" in (tmp_path / "tour/design.html").read_text("utf-8")
    assert (tmp_path / "tour/notes.txt").read_text() == "earlier"
    assert (tour / "notes.txt").read_text() == "mine"


def test_a_full_disk_leaves_the_earlier_tour(cli, monkeypatch, tmp_path, room_for):
    monkeypatch.setattr(site, "_SLOWEST_FIRST", ("emotapal",))
    monkeypatch.setattr(site, "WORKS", {"emotapal": site.WORKS["emotapal"]})
    write_demo(tmp_path, jobs=1)
    before = {path: path.read_bytes() for path in tmp_path.rglob("*.*")}
    with room_for(max(map(len, before.values())) // 2):
        outcome = cli("demo", "--out", tmp_path, "--jobs", 1, "--seed", 1)
    assert outcome.status == 2 and f"{tmp_path} could not be written" in outcome.err
    assert {path: path.read_bytes() for path in tmp_path.rglob("*.*")} == before
