"""`chromind lab` in Chromium, by keyboard, with axe-core's check of each state."""

import json
import os
import signal
import subprocess
import sys

import pandas as pd
import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from chromind import Palette, draw_examples
from chromind.palette import design_palettes

PATIENCE_MS = 180_000  # the kernels may have to compile
MARKUP = "<img src=x onerror=throw(1)>"


@pytest.fixture(scope="module")
def link(tmp_path_factory, cache):
    """A running lab. Closing its terminal at the end must delete all that it stored."""
    scratch = tmp_path_factory.mktemp("scratch")
    command = [sys.executable, "-m", "chromind", "lab", "--no-browser", "--json"]
    environment = os.environ | {"TMPDIR": str(scratch)}
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=environment) as server:
        try:
            yield json.loads(server.stdout.readline())["url"]
            assert list(scratch.iterdir())
        finally:
            server.send_signal(signal.SIGHUP)
    assert (server.returncode, list(scratch.iterdir())) == (0, [])


@pytest.fixture
def lab(page, link):
    origin, requested = link.partition("?")[0], []
    page.on("request", lambda request: requested.append(request.url))
    page.emulate_media(reduced_motion="reduce")
    page.set_default_timeout(PATIENCE_MS)
    page.goto(link)
    settled(page)
    assert "token" not in page.url
    yield page
    assert [url for url in requested if not url.removeprefix("blob:").startswith(origin)] == []


def settled(page):
    page.wait_for_selector("#palette-stage[aria-busy=false]", state="attached")


def reach(page, selector):
    """Press Tab until the focus is there."""
    page.wait_for_selector(selector)
    for _ in range(120):
        if page.evaluate("selector => document.activeElement.matches(selector)", selector):
            return
        page.keyboard.press("Tab")
    pytest.fail(f"The keyboard does not reach {selector}")


def press(page, selector, key="Enter"):
    reach(page, selector)
    page.keyboard.press(key)


def enter(page, selector, text):
    press(page, selector, "ControlOrMeta+a")
    page.keyboard.insert_text(text)
    page.keyboard.press("Enter")


def downloaded(page, selector):
    with page.expect_download() as download:
        press(page, selector)
    return download.value.path()


def drop(page, path):
    """Drag a file or a folder in from the desktop."""
    session = page.context.new_cdp_session(page)
    data = {"items": [], "files": [str(path)], "dragOperationsMask": 1}
    for step in ("dragEnter", "dragOver", "drop"):
        session.send("Input.dispatchDragEvent", {"type": step, "x": 600, "y": 90, "data": data})


def assert_accessible(page):
    """By axe-core's rules, and with nothing to scroll sideways on a phone."""
    found = Axe().run(page)
    assert found.violations_count == 0, found.generate_report()
    page.set_viewport_size({"width": 360, "height": 740})
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert len({link.bounding_box()["y"] for link in page.locator("nav a").all()}) <= 1
    page.set_viewport_size({"width": 1280, "height": 800})


def colors(page):
    settled(page)
    return tuple(f"#{field.input_value()}" for field in page.locator(".hex").all())


def test_without_the_token_the_page_says_what_to_do(page, link):
    assert page.goto(link.partition("?")[0]).status == 401
    expect(page.locator("h1")).to_have_text("Open the lab by its link")
    assert_accessible(page)


def test_design_lock_vary_undo_and_export(lab):
    press(lab, "#brief [name=words]", "ControlOrMeta+a")
    lab.keyboard.insert_text("calm")  # known words need no Enter
    lab.wait_for_selector("#palette-title >> text=Calm")
    designed = design_palettes("calm", count=6)[0]
    assert colors(lab) == designed.hex

    press(lab, "li:nth-child(2) .lock", "Space")
    press(lab, "#vary")
    kept = [old == new for old, new in zip(designed.hex, colors(lab), strict=True)]
    assert kept == [False, True, False, False, False]
    press(lab, "#undo")
    assert colors(lab) == designed.hex
    press(lab, "#export")
    assert_accessible(lab)
    assert downloaded(lab, "#exports [value=css]").read_bytes() == designed.export("css")

    enter(lab, "li:nth-child(1) .hex", "navy")
    assert colors(lab) == ("#000080", *designed.hex[1:])
    lab.reload()
    assert colors(lab)[0] == "#000080"


def test_slow_answers_lose_no_edit(lab):
    held, before = [], colors(lab)
    lab.route("**/palettes/parse", lambda route: held.append(route), times=1)
    for place, color in enumerate(["navy", "gold", "teal"], 1):
        lab.fill(f"li:nth-child({place}) .hex", color)
        lab.keyboard.press("Enter")
    lab.fill("li:nth-child(4) .hex", "tom")
    held[0].continue_()
    settled(lab)
    lab.keyboard.type("ato\n")
    assert colors(lab) == ("#000080", "#ffd700", "#008080", "#ff6347", before[4])

    lab.route("**/api/**", lambda route: route.abort())
    lab.click("#vary")
    expect(lab.locator("#palette-problem")).to_contain_text("The lab does not answer")
    assert colors(lab)[0] == "#000080"


def test_reading_colors_and_a_dropped_picture(lab, tmp_path):
    enter(lab, "#pasted", "teal, #ffd700")
    assert colors(lab) == ("#008080", "#ffd700")
    enter(lab, "#pasted", MARKUP)
    expect(lab.locator("#palette-problem")).to_contain_text(f"'{MARKUP}' is not a colour")
    assert colors(lab) == ("#008080", "#ffd700")
    assert_accessible(lab)

    (picture,) = draw_examples(tmp_path, 1)
    picture = picture.rename(tmp_path / MARKUP)
    drop(lab, picture)
    expect(lab.locator("#palette-title")).to_have_text(MARKUP)
    assert colors(lab) == Palette.from_picture(picture).hex
    lab.select_option("#brief [name=n]", "3")
    assert colors(lab) == Palette.from_picture(picture, 3).hex

    paste = """([bytes, text]) => {
        const clipboardData = new DataTransfer();
        clipboardData.items.add(new File([new Uint8Array(bytes)], "pasted.png"));
        if (text) clipboardData.setData("text/plain", text);
        pasted.dispatchEvent(new ClipboardEvent("paste", { clipboardData, bubbles: true }));
    }"""
    for text, title in (("cells of a spreadsheet", MARKUP), ("", "pasted.png")):
        lab.evaluate(paste, [list(picture.read_bytes()), text])
        settled(lab)
        assert lab.text_content("#palette-title") == title


def test_pictures_are_measured_classed_and_downloaded(lab, tmp_path):
    press(lab, "nav [href='#/pictures']")
    lab.wait_for_selector("#pictures-empty")
    assert_accessible(lab)
    paths = draw_examples(tmp_path, 12)
    paths[0] = paths[0].rename(tmp_path / f"{MARKUP}.png")
    (tmp_path / "notes.png").write_text("words")
    with lab.expect_file_chooser() as chooser:
        press(lab, "#pictures-choose")
    with lab.expect_response("**/pictures/measure"):
        chooser.value.set_files([*paths, tmp_path / "notes.png"])
    expect(lab.locator("#pictures-problem")).to_contain_text("notes.png: it is empty, damaged")
    lab.reload()  # which goes on showing the work
    lab.wait_for_selector("[name=classes]:enabled")

    press(lab, "#pictures-download")
    table = pd.read_csv(downloaded(lab, "#tables [value=csv]"))
    by_colorfulness = table.sort_values("colorfulness", ascending=False)["file"].tolist()
    assert lab.locator(".caption span").all_text_contents() == by_colorfulness
    assert sorted(by_colorfulness) == sorted(path.name for path in paths)
    press(lab, "[name=classes]", "ArrowDown")
    column = lab.input_value("[name=classes]")
    sizes = [group.locator(".picture").count() for group in lab.locator(".gallery").all()]
    assert sizes == table[column].value_counts().sort_index().tolist()
    assert_accessible(lab)

    press(lab, "[name=view]", "ArrowRight")
    assert_accessible(lab)
    press(lab, "button.row")
    lab.wait_for_selector(".tones")
    assert_accessible(lab)
    name = lab.text_content("#picture-name")
    press(lab, "#picture-palette")
    expect(lab.locator("#palette-title")).to_have_text(name)
    assert colors(lab) == Palette.from_picture(tmp_path / name).hex

    lab.go_back()
    lab.dblclick("button.row")  # whose second click must not close the picture
    press(lab, "#picture [value=remove]")
    lab.wait_for_selector("#pictures-summary >> text=11 pictures")
    press(lab, "#pictures-clear")
    press(lab, "#clearing [value=yes]")
    lab.wait_for_selector("#pictures-empty")
    draw_examples(tmp_path / "folder" / "below", 2)
    (tmp_path / "folder" / "notes.txt").write_text("words")
    drop(lab, tmp_path / "folder")
    lab.wait_for_selector("#pictures-summary >> text=2 pictures, with")
    expect(lab.locator("#pictures-problem")).to_be_empty()


def test_a_population_is_cancelled_and_then_watched(lab):
    press(lab, "nav [href='#/naming']")
    lab.wait_for_selector("#map svg")
    press(lab, "[name=model]", "ArrowRight")
    press(lab, "[name=agents]", "End")
    lab.emulate_media(reduced_motion="no-preference")
    enter(lab, "[name=seed]", "1")
    live = "#naming-stage:has(#naming-meter:not([hidden])) >> text=Categories are forming"
    lab.wait_for_selector(live)
    lab.reload()
    lab.wait_for_selector(live)
    assert lab.input_value("[name=agents]") == "200"
    lab.click("#naming-meter button")
    expect(lab.locator("#naming-title")).to_have_text("Stopped before the end")
    expect(lab.locator("#naming-download")).to_be_hidden()
    lab.emulate_media(reduced_motion="reduce")
    assert_accessible(lab)

    press(lab, "#trials button")
    lab.wait_for_selector("#nearest >> text=This needs the World Color Survey")
    words = set(lab.locator("#terms .legend b").all_text_contents())
    expect(lab.locator("#naming-title")).to_have_text(f"A language of {len(words)} colour words")
    assert words <= set(pd.read_csv(downloaded(lab, "#naming-download"))["term"])
    assert_accessible(lab)
    offline = {"status": 422, "json": {"detail": "Could not download it."}}
    lab.route("**/naming/survey", lambda route: route.fulfill(**offline))
    press(lab, "#nearest button")
    expect(lab.locator("#nearest")).to_have_text("Could not download it.Try again")
    press(lab, "#moment", "Home")
    expect(lab.locator("#naming-title")).to_have_text("A world without words")
    press(lab, "#play")
    expect(lab.locator("#naming-title")).to_have_text("Categories are forming")


def test_the_last_run_asked_for_wins_and_another_tab_is_named(lab, link):
    lab.click("nav [href='#/naming']")
    held = []
    lab.route("**/naming/run", lambda route: held.append(route), times=1)
    lab.check("[value=komarova]")
    lab.fill("[name=agents]", "200")
    for seed in "12":
        lab.fill("[name=seed]", seed)
        lab.keyboard.press("Enter")
    held[0].continue_()
    lab.wait_for_selector("#naming-badge >> text=seed 2")
    lab.request.post(f"{link.partition('?')[0]}api/naming/run", data={"agents": 2})
    lab.wait_for_selector("#naming-problem >> text=Another tab stopped this run")


@pytest.mark.parametrize("kind", ["palette", "composition"])
def test_eight_choices_end_on_a_favorite(lab, kind):
    press(lab, "nav [href='#/favorite']")
    lab.wait_for_selector("#sample-composition img")
    if kind == "palette":
        assert_accessible(lab)
        enter(lab, "#search [name=words]", "playful")
    else:
        press(lab, "[name=kind]", "ArrowRight")
        press(lab, "#search .primary")
    lab.wait_for_selector("#question >> text=1 of 8")
    first = lab.inner_html("#options")
    lab.dblclick("#options button", delay=200)
    lab.wait_for_selector("#question >> text=2 of 8")
    if kind == "palette":
        lab.reload()
        lab.wait_for_selector("#question >> text=2 of 8")
    else:
        assert_accessible(lab)
    press(lab, "#back")
    for screen in range(1, 9):
        lab.wait_for_selector(f"#question >> text={screen} of 8")
        assert screen > 1 or lab.inner_html("#options") == first
        lab.keyboard.press("3")
    lab.wait_for_selector("#found")
    assert_accessible(lab)
    if kind == "composition":
        assert downloaded(lab, "#take").read_text().startswith("<svg")
    else:
        favorite = tuple(f"#{code}" for code in lab.locator(".codes span").all_text_contents())
        press(lab, "#take")
        expect(lab.locator("#palette-title")).to_have_text("My favourite")
        assert colors(lab) == favorite
