"""`chromind lab` in Chromium, by keyboard, with axe-core's check of each state."""

import json
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from axe_playwright_python.sync_playwright import Axe
from PIL import Image
from playwright.sync_api import expect

from chromind import Palette, draw_examples, predict
from chromind.palette import chart_palette, design_palettes, make_theme

PATIENCE_MS = 180_000  # the kernels may have to compile
MARKUP = "<img src=x onerror=throw(1)>"


@pytest.fixture(scope="module")
def link(cache):
    """A running lab, which closing its terminal must stop cleanly."""
    command = [sys.executable, "-m", "chromind", "lab", "--no-browser", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as server:
        try:
            yield json.loads(server.stdout.readline())["url"]
        finally:
            server.send_signal(signal.SIGHUP)
    assert server.returncode == 0


def choose_workspace(page, link, name):
    page.request.post(link.replace("?", "api/workspace?"), data={"name": name})


@pytest.fixture(scope="module")
def tab(browser, link):
    """One tab for all, with its scripts' errors and its requests to any other address."""
    page, faults = browser.new_page(), []
    ours = (origin := link.partition("?")[0], f"blob:{origin}")
    page.on("pageerror", faults.append)
    page.on("request", lambda request: request.url.startswith(ours) or faults.append(request.url))
    page.set_default_timeout(PATIENCE_MS)
    return page, faults


@pytest.fixture
def lab(tab, link, tmp_path):
    """The lab's first page, in a new workspace."""
    page, faults = tab
    faults.clear()
    page.bring_to_front()
    page.set_viewport_size({"width": 1280, "height": 800})
    page.emulate_media(reduced_motion="reduce")
    choose_workspace(page, link, tmp_path.name)
    page.goto(link)
    settled(page)
    assert "token" not in page.url
    yield page
    page.unroute_all(behavior="ignoreErrors")
    assert faults == []


@pytest.fixture
def restart(lab, link, tmp_path):
    """Have the lab close the workspace and read it from the disk, and load the page anew."""

    def again():
        place = lab.evaluate("location.hash")
        saved(lab)
        for name in ("Elsewhere", tmp_path.name):
            choose_workspace(lab, link, name)
        lab.goto(link + place)

    return again


def saved(page):
    page.evaluate("import('/static/lab/memory.js').then((memory) => memory.catchUp())")


def settled(page):
    page.wait_for_selector("#palette-stage[aria-busy=false]", state="attached")


def controls(page, form):
    return page.evaluate("form => Object.fromEntries(new FormData(document.forms[form]))", form)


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
    page.wait_for_function("""() => [...document.querySelectorAll("#theme, #chart")].every(
        (made) => made.ariaBusy !== "true" && getComputedStyle(made).opacity === "1")""")  # unfaded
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
    press(lab, "#palette-export")
    assert_accessible(lab)
    assert downloaded(lab, "#palette-exports [value=css]").read_bytes() == designed.export("css")

    enter(lab, "li:nth-child(1) .hex", "navy")
    assert colors(lab) == ("#000080", *designed.hex[1:])
    saved(lab)
    lab.reload()
    assert colors(lab)[0] == "#000080"


def test_a_window_without_the_focus_does_not_overwrite_another(lab, link, page, tmp_path):
    saved(lab)
    page.goto(link)  # Playwright gives no page a focus event
    settled(page)
    enter(lab, "#pasted", "navy, gold")
    settled(lab)
    saved(lab)
    drop(page, draw_examples(tmp_path, 1)[0])
    page.wait_for_selector("#palette-source:visible")
    page.click("#undo")
    assert colors(page) == ("#000080", "#ffd700")

    enter(page, "#pasted", "teal")
    settled(page)
    saved(page)
    lab.click("#vary")
    expect(lab.locator("#unsaved")).to_contain_text("Another window had changed this page")
    expect(lab.locator(".hex")).to_have_count(1)
    assert colors(lab) == ("#008080",)


def test_a_lock_holds_through_offers_the_swap_and_a_pictures_colors(lab, tmp_path):
    locked = colors(lab)[1]
    lab.click("li:nth-child(2) .lock")
    lab.click("#offers button >> nth=4")
    place = colors(lab).index(locked)
    expect(lab.locator(".lock").nth(place)).to_have_attribute("aria-pressed", "true")

    enter(lab, "#pasted", "red, lightblue, ivory")
    settled(lab)
    enter(lab, "#check input", "calm")
    expect(lab.locator(".swap")).to_contain_text("red")
    lab.click("li:nth-child(1) .lock")
    settled(lab)
    for swap in lab.locator(".swap").all():
        swap.click()
    assert colors(lab)[0] == "#ff0000"

    drop(lab, picture := draw_examples(tmp_path, 1)[0])
    lab.wait_for_selector("#palette-source:visible")
    rarest = colors(lab)[-1]
    assert rarest not in Palette.from_picture(picture, 2).hex
    lab.click("#swatches li:last-child .lock")
    lab.select_option("#brief [name=n]", "2")
    assert len(colors(lab)) == 2
    assert rarest in colors(lab)


def test_an_offer_keeps_the_ticked_options_with_the_locks_in_it(lab):
    lab.select_option("[name=contrast]", "AAA")
    lab.check("[name=cvd_safe]")
    settled(lab)
    darkest = Palette(colors(lab)).lab[:, 0].argmin()
    enter(lab, f"li:nth-child({darkest + 1}) .hex", "#b0a090")  # no offer reaches AAA with this
    lab.click(f"li:nth-child({darkest + 1}) .lock")
    expect(lab.locator("#unmet")).to_contain_text("below AAA")
    offer = lab.locator("#offers button").nth(1)
    offer.click()
    assert "#b0a090" in colors(lab)
    assert lab.text_content("#unmet") == ""
    assert offer.get_attribute("aria-label").endswith(" ".join(colors(lab)))


def test_a_lock_takes_the_place_of_its_near_twin(lab):
    merged = lab.evaluate("""import('/static/lab/palette_state.js').then(({ withLocks }) =>
        withLocks({ colors: ["#88c5b1", "#dbb03d"] },
                  { palette: { colors: ["#000000", "#8bc5b0"] }, locks: ["#8bc5b0"] }).colors)""")
    assert merged == ["#8bc5b0", "#dbb03d"]


def test_options_leave_the_users_own_colors(lab, restart, tmp_path):
    enter(lab, "#pasted", "#d62728, #2ca02c")
    lab.check("[name=cvd_safe]")
    lab.select_option("[name=contrast]", "AA")
    assert colors(lab) == ("#d62728", "#2ca02c")
    expect(lab.locator("#unmet")).to_contain_text("below AA. Some of its colours look alike")
    expect(lab.locator(".alike li").first).to_have_attribute("title", "#d62728 and #2ca02c")

    drop(lab, picture := draw_examples(tmp_path, 1)[0])
    lab.wait_for_selector("#palette-source:visible")
    settled(lab)
    restart()
    settled(lab)
    lab.uncheck("[name=cvd_safe]")
    lab.select_option("#brief [name=n]", "3")
    assert colors(lab) == Palette.from_picture(picture, 3).hex


def test_the_controls_follow_undo_and_a_restart(lab, restart):
    def state():
        return colors(lab), controls(lab, "brief"), controls(lab, "check")

    first = state()
    lab.fill("#brief [name=words]", "a calm bank for commuters, no red")
    lab.wait_for_selector("#read-as >> text=Passed over: commuters")
    typed = state()
    lab.keyboard.press("Enter")
    assert state() == typed
    lab.select_option("#brief [name=n]", "7")
    settled(lab)
    enter(lab, "#check input", "bold")
    last = state()
    for width in (870, 1000, 1120):
        lab.set_viewport_size({"width": width, "height": 800})
        assert lab.locator(".hex").evaluate_all(
            "all => all.every(e => e.scrollWidth <= e.clientWidth)"
        )
    restart()
    assert state() == last
    for steps, expected in ((2, typed), (1, first)):
        for _ in range(steps):
            lab.click("#undo")
        assert state() == expected
    lab.click("#brief .primary")
    assert colors(lab) != first[0]


def test_nothing_refused_stays_on_show(lab):
    before = colors(lab)
    enter(lab, "li:nth-child(1) .hex", "12345z")
    assert colors(lab) == before
    expect(lab.locator("#palette-problem")).to_contain_text("is not a colour")
    enter(lab, "#check input", "qqqq")
    expect(lab.locator("#fit .problem")).to_contain_text("qqqq")
    expect(lab.locator("#fit .score")).to_have_count(0)


def test_palettes_are_kept_by_name_and_made_into_themes(lab, restart):
    kept = colors(lab)
    lab.click("li:nth-child(1) .lock")
    lab.click("#keep")
    enter(lab, "#name-field", MARKUP)
    lab.wait_for_selector("#kept-palettes li")
    lab.click("#ideas button")
    lab.check("[value=sequential]")
    settled(lab)
    restart()
    lab.click("#kept-palettes .open")
    assert colors(lab) == kept
    expect(lab.locator("li:nth-child(1) .lock")).to_have_attribute("aria-pressed", "true")
    design = design_palettes("warm inviting", count=6)[0]
    for product, made in (
        ("theme", make_theme(design)),
        ("chart", chart_palette(design, "sequential")),
    ):
        lab.click(f"#{product}-export")
        assert downloaded(lab, f"#{product}-exports [value=css]").read_bytes() == made.export("css")

    lab.click("#workspace-link")
    lab.wait_for_selector("#holdings >> text=1 kept palette")
    assert Path(lab.text_content("#workspace-folder"), "workspace.json").is_file()
    assert_accessible(lab)
    lab.click("#holdings [value=palettes]")
    lab.click("#deleting [value=yes]")
    lab.wait_for_selector("#holdings >> text=0 kept palettes")
    enter(lab, "#workspace-name", "Client A")
    lab.wait_for_selector("#workspaces li:has(.badge) >> text=Client A")
    expect(lab.locator("#workspace-link")).to_have_text("Client A")


def test_slow_answers_lose_no_edit(lab):
    held, before = [], colors(lab)
    lab.route("**/palettes/parse", lambda route: held.append(route), times=1)
    for place, color in enumerate(["navy", "gold", "teal"], 1):
        lab.fill(f"li:nth-child({place}) .hex", color)
        lab.keyboard.press("Enter")
    lab.click("li:nth-child(1) .lock")
    lab.fill("li:nth-child(4) .hex", "tom")
    held[0].continue_()
    settled(lab)
    lab.keyboard.type("ato\n")
    assert colors(lab) == ("#000080", "#ffd700", "#008080", "#ff6347", before[4])
    expect(lab.locator("li:nth-child(1) .lock")).to_have_attribute("aria-pressed", "true")

    lab.route("**/api/**", lambda route: route.abort())
    lab.click("#vary")
    expect(lab.locator("#palette-problem")).to_contain_text("The lab does not answer")
    assert colors(lab)[0] == "#000080"


def test_reading_colors_and_a_dropped_picture(lab, tmp_path):
    enter(lab, "#pasted", "teal, #ffd700")
    assert colors(lab) == ("#008080", "#ffd700")
    enter(lab, "#pasted", MARKUP)
    expect(lab.locator("#palette-problem")).to_contain_text("'<img")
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
    expect(lab.locator("#absent")).to_contain_text("notes.png: it is empty, damaged")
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
    press(lab, "#deleting [value=yes]")
    lab.wait_for_selector("#pictures-empty")
    draw_examples(tmp_path / "folder" / "below", 2)
    (tmp_path / "folder" / "notes.txt").write_text("words")
    drop(lab, tmp_path / "folder")
    lab.wait_for_selector("#pictures-summary >> text=2 pictures, with")
    expect(lab.locator("#pictures-problem")).to_be_empty()


def small_pictures(folder, count):
    """Noise of rising lightness."""
    folder.mkdir(parents=True)
    noise = np.random.default_rng(0).integers(0, 60, (count, 48, 48, 3))
    for index, pixels in enumerate(noise):
        Image.fromarray(np.uint8(pixels + 190 * index // count)).save(folder / f"{index:02}.png")
    return sorted(folder.iterdir())


def test_pictures_that_are_missing_are_counted_and_named(lab, restart, tmp_path):
    lab.click("nav [href='#/pictures']")
    paths, held = small_pictures(tmp_path / "art" / "abstract", 4), []
    shutil.copytree(paths[0].parent, tmp_path / "art" / "cubist")
    for number in range(7):
        (tmp_path / "art" / f"broken{number}.png").write_text("words")
    lab.route("**/upload/picture?*abstract*01*", lambda route: held.append(route), times=1)
    with lab.expect_request("**/upload/picture?*abstract*01*"):
        drop(lab, tmp_path / "art")
    lab.click("#adding-meter button")
    held[0].continue_()
    lab.wait_for_selector("#pictures-rest")
    expect(lab.locator("#pictures-summary")).to_have_text("0 of 15 pictures measured")

    lab.route("**/api/jobs/*", lambda route: held.append(route), times=1)
    with lab.expect_request("**/api/jobs/*"):
        lab.click("#pictures-rest")
    drop(lab, small_pictures(tmp_path / "more", 1)[0])  # while the others are being measured
    lab.wait_for_selector("#pictures-summary >> text=9 pictures")
    held[1].continue_()
    lab.wait_for_selector("#pictures-summary >> text=9 pictures, with")
    lab.request.post(lab.url.replace("#/", "api/") + "/absent", data={"files": {"late.png": None}})
    restart()
    expect(lab.locator("#pictures-summary")).to_have_text("9 of 10 pictures measured")
    expect(lab.locator("#absent-files li")).to_have_count(8)
    assert "art/cubist/01.png" in lab.locator(".caption span").all_text_contents()

    for name in ("workspace", "pictures"):
        lab.click(f"header [href='#/{name}']")
    lab.click(".picture")
    lab.go_back()  # which must not leave an open picture in the way
    lab.click("nav [href='#/pictures']", timeout=20_000)


def test_an_outlier_does_not_hide_the_other_values(lab):
    rows = [{"colorfulness": value} for value in (0.00123, 0.00456, 0.00789, 5)]
    sheet = {
        "pictures": [{"id": str(n), "name": "a", "row": row} for n, row in enumerate(rows)],
        "features": [{"name": "colorfulness", "family": "colorfulness", "meaning": ""}],
    }
    rest = {"absent": [], "classes": [], "finished": True}
    lab.route("**/api/pictures", lambda route: route.fulfill(json=sheet | rest))
    lab.click("nav [href='#/pictures']")
    expect(lab.locator(".caption b")).to_have_text(["5.00000", "0.00789", "0.00456", "0.00123"])


def test_cancelled_measuring_goes_on_and_ratings_give_the_functions_model(lab, restart, tmp_path):
    def cancel_at_once(route):
        lab.click("#pictures-meter button")
        route.continue_()
        cancelled.append(route)

    paths, cancelled = small_pictures(tmp_path / "art", 24), []
    liking = np.linspace(1, 5, 24) + np.random.default_rng(0).normal(0, 0.3, 24)  # simulated
    ratings = pd.DataFrame({"picture": [path.stem for path in paths], "liking": liking.round(1)})
    ratings.to_csv(tmp_path / "survey.csv", sep=";", decimal=",", index=False)
    lab.click("nav [href='#/pictures']")
    lab.route("**/pictures/measure", cancel_at_once, times=1)
    drop(lab, tmp_path / "art")
    while not cancelled:
        lab.wait_for_timeout(100)
    lab.wait_for_selector("#pictures-rest")
    stored = lab.request.get(lab.url.replace("#/", "api/")).json()["pictures"]
    done = sum(bool(each["row"]) for each in stored)
    expect(lab.locator("#pictures-summary")).to_have_text(f"{done} of 24 pictures measured")
    lab.click("#pictures-rest")
    drop(lab, tmp_path / "survey.csv")
    lab.wait_for_selector("#model .problem >> text=liking")
    enter(lab, "[name=target]", "liking")
    lab.wait_for_selector("#model >> text=Better than chance")
    assert_accessible(lab)
    lab.click("#pictures-download")
    table = pd.read_csv(downloaded(lab, "#tables [value=csv]")).filter(regex="^(?!class_)")
    fit = predict.fit([table, ratings], "liking", jobs=1)
    assert "palette_color_1" in fit.left_out
    restart()
    expect(lab.locator("#model .score b")).to_have_text(f"r = {fit.scores['r'].value:.2f}")
    lab.click(".effects button")
    assert lab.input_value("[name=measure]") in set(fit.effects["feature"])
    lab.route("**/pictures/measure", lambda route: route.abort())
    lab.click(".picture")
    lab.click("#picture [value=remove]")
    lab.wait_for_selector("#model >> text=There is no model of these pictures")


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


def test_finished_runs_are_kept_and_say_what_made_them(lab, link, restart):
    lab.click("nav [href='#/naming']")
    lab.fill("[name=seed]", "77")
    lab.click("#trials button >> nth=2")  # which keeps the typed seed
    lab.wait_for_selector("#naming-title >> text=A language of")
    recipe = "Komarova’s model · a ring of 40 hues · 20 agents · alike within 5 hues · seed 77"
    expect(lab.locator("#recipe")).to_have_text(recipe)
    vocabulary = downloaded(lab, "#naming-download").read_bytes()

    lab.select_option("[name=stimuli]", "pictures")
    lab.click("#population .primary")
    lab.wait_for_selector("#naming-problem >> text=no pictures yet")
    lab.request.post(link.replace("?", "api/naming/run?"), data={"agents": 2})  # another tab
    while len(lab.request.get(link.replace("?", "api/kept/runs?")).json()) < 2:
        lab.wait_for_timeout(200)
    restart()
    lab.wait_for_selector("#naming-title >> text=A language of")
    expect(lab.locator("#recipe")).to_have_text(recipe)
    assert downloaded(lab, "#naming-download").read_bytes() == vocabulary

    lab.click("#kept-runs .open >> text=Belpaeme")
    lab.wait_for_selector("#recipe >> text=330 survey colours")
    assert controls(lab, "population").items() >= {"model": "belpaeme", "agents": "2"}.items()
    lab.wait_for_selector("#named li")
    lab.click("[aria-label='Delete Belpaeme, seed 0']")
    lab.click("#deleting [value=yes]")
    expect(lab.locator("#recipe")).to_have_text(recipe)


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
    lab.wait_for_selector("#recipe >> text=seed 2")
    lab.request.post(f"{link.partition('?')[0]}api/naming/run", data={"agents": 2})
    lab.wait_for_selector("#naming-problem >> text=Another tab stopped this run")


@pytest.mark.parametrize("kind", ["palette", "composition"])
def test_eight_choices_end_on_a_favorite(lab, restart, kind):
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
        restart()
        lab.wait_for_selector("#question >> text=2 of 8")
    else:
        assert_accessible(lab)
    press(lab, "#back")
    for screen in range(1, 9):
        lab.wait_for_selector(f"#question >> text={screen} of 8")
        assert screen > 1 or lab.inner_html("#options") == first
        for name in ("workspace", "favorite") * (screen == 2):  # the keys work after a visit
            lab.click(f"header [href='#/{name}']")
            lab.wait_for_selector(f"#{name}")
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
        assert controls(lab, "check") == {"words": "playful"}
        lab.go_back()
        lab.click("#again")
        lab.click("#kept-favorites .open >> text=Playful")
        expect(lab.locator(".codes span")).to_have_text([code[1:] for code in favorite])
