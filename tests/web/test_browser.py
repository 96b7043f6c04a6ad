"""Each template from consent to export, in Chromium, against a real server."""

import pytest
from browser_play import calibrate, consent, in_phase, on_page, play_on, press, then_next
from served_study import Server, edit_study, make_study

from chromind.study import analyze_study, export_study

QUICK = {"cross_ms": 100, "cue_ms": 100, "picture_ms": 200, "blank_ms": 100}
HIDE = """hidden => {
    Object.defineProperty(document, "hidden", {value: hidden, configurable: true});
    document.dispatchEvent(new Event("visibilitychange"));
}"""


def test_rating_through_reloads_outages_and_a_killed_server(rating, page):
    edit_study(rating, **QUICK, debriefing='""', cues=["<b>Genuine</b>", "Fake"], rest_s=1)
    edit_study(rating, title='"<i>T</i>"', consent='"# Head\\n<script>throw 1</script>"')
    edit_study(rating, completion_url='"https://panel.example/done?cc=X"')
    saved_at_redirect, seen = [], []

    def redirected(route):
        saved_at_redirect.append(len(export_study(rating).tables["trials"]))
        route.fulfill(body="")

    def rate(key):
        in_phase(page, "scale")
        seen.append(page.text_content("#cue"))
        then_next(page, lambda: page.keyboard.press(key))

    def go_on(to="scale"):
        while (
            page.wait_for_selector(
                f"#pages:not([hidden]) button.primary:enabled, #stage[data-phase={to}]"
            ).get_attribute("id")
            != "stage"
        ):
            page.click("#page button.primary")

    page.route("https://panel.example/**", redirected)
    with Server(rating) as server:
        page.goto(server.url)
        assert page.inner_text("h1") == "<i>T</i>"
        assert page.inner_text(".prose p") == "<script>throw 1</script>"
        consent(page, f"{server.url}?PROLIFIC_PID=abc&STUDY_ID=s&SESSION_ID=t")
        calibrate(page)
        go_on()
        assert page.evaluate("document.fullscreenElement !== null")
        assert page.locator("#picture").bounding_box()["width"] == pytest.approx(385, abs=1)
        rate("1")
        go_on()
        cue = page.text_content("#cue")
        page.reload()
        go_on()
        assert page.text_content("#cue") == cue

        # The trial is stored, but its reply never arrives.
        page.route("**/api/trials", lambda route: (route.fetch(), route.abort()), times=1)
        rate("2")
        go_on()
        # The trial never arrives, and the page is reloaded.
        page.route("**/api/trials", lambda route: route.abort())
        rate("3")
        page.wait_for_selector("#trouble:not([hidden])")
        page.unroute("**/api/trials")
        page.reload()
        go_on()

        server.kill()
        rate("4")
        page.wait_for_selector("#trouble:not([hidden])")
        server.start()
        on_page(page, "rest")
        go_on()
        rate("5")
        go_on()
        seen.append(page.text_content("#cue"))
        page.get_by_role("button", name="2").click()
        page.wait_for_url("https://panel.example/done?cc=X")
    tables = export_study(rating).tables
    trials, timing = tables["trials"], tables["timing"].dropna()
    assert saved_at_redirect == [6]
    assert trials["rating"].tolist() == [1, 2, 3, 4, 5, 2]
    assert trials["context"].tolist() == seen
    assert trials["onset_s"].is_monotonic_increasing
    assert tables["viewing"]["device"].tolist() == ["key"] * 5 + ["mouse"]
    assert tables["viewing"]["interruptions"][1] > 0
    assert tables["prolific"].iloc[0].tolist() == ["p001", "abc", "s", "t"]
    assert set(timing["phase"]) >= {"cross", "cue", "picture"}
    # A busy machine makes a phase longer, but only by frames that are counted.
    shown = timing[timing["phase"] == "picture"]
    assert (shown["duration_ms"] > 200 - shown["frame_ms"]).all()
    assert (shown["duration_ms"] < 200 + shown["frame_ms"] * (2 + shown["dropped_frames"])).all()


def test_design_by_touch_ends_on_the_favourite_and_shows_in_the_monitor(tmp_path, browser, page):
    (tmp_path / "study.toml").write_text(
        '[design]\nspace = "palettes"\npalettes = ["red", "blue", "gold", "teal", "pink"]\n'
        "[search]\nscreens = 4\nper_screen = 5\n[timing]\ncross_ms = 50\nmask_ms = 0"
    )
    phone = browser.new_page(viewport={"width": 390, "height": 760}, has_touch=True, is_mobile=True)
    gold = phone.locator('.area:has(img[src*="ffd700"])').first
    with Server(tmp_path) as server:
        consent(phone, f"{server.url}?PROLIFIC_PID=<img src=x>")
        calibrate(phone, 6, 30)
        play_on(phone, lambda: then_next(phone, gold.tap), "screen")
        assert "ffd700" in phone.get_attribute(".favorite", "src")
        viewing = export_study(tmp_path).tables["viewing"]
        assert set(viewing["device"]) == {"touch"}
        assert 0.5 < viewing["scale"][0] < 1
        assert viewing["ring_deg"][0] == pytest.approx(8 * viewing["scale"][0], rel=0.01)
        assert analyze_study(tmp_path).favorites["gene_palette"].tolist() == ["#ffd700"]

        page.goto(server.admin_url)
        assert "<img src=x>" in page.inner_text("#rows tr")
        page.wait_for_function("() => [...document.images].filter(i => i.naturalWidth).length == 5")
        assert "token" not in page.url
        press(phone, "Withdraw from the study")
        press(phone, "Delete my data")
        on_page(phone, "withdrawn")
        page.wait_for_selector("#nobody:not([hidden])")
    phone.close()
    assert export_study(tmp_path).tables["screens"].empty


def test_kandinsky_by_pointer_with_hidden_tab_resize_and_zoom(tmp_path, page, cli):
    make_study(tmp_path, "kandinsky", conditions=["A1"], targets=["square"], screens=3)
    edit_study(tmp_path, cross_ms=100, evidence=["gaze", "choice"], full_screen=False)

    def look_at_blue():
        blue = page.locator('.area:has(img[src*="0000ff"])').first
        style = "area => getComputedStyle(area.firstChild).filter"
        assert "blur" in blue.evaluate(style)
        blue.hover()
        assert blue.evaluate(style) == "none"
        then_next(page, lambda: blue.click(delay=150))

    with Server(tmp_path) as server:
        consent(page, server.url)
        calibrate(page, 3.5)
        on_page(page, "instruction")
        page.reload()
        assert "You are p001" in page.inner_text("#page p")
        press(page, "Continue")
        assert "square" in page.inner_text(".lead")
        press(page, "Start")
        in_phase(page, "screen")
        top, right = (page.locator(".area img").nth(n).bounding_box() for n in (0, 2))
        assert top["width"] * 2 / 3 == pytest.approx(32 * 3.5, abs=0.1)
        assert right["x"] - top["x"] == pytest.approx(80.1 * 3.5, abs=0.5)  # 8 degrees at 57 cm
        designs = page.inner_html("#screen").count("0000ff")

        zoom = {"width": 1200, "height": 780, "deviceScaleFactor": 1.25, "mobile": False}
        chromium = page.context.new_cdp_session(page)
        for disturb in (
            lambda: (page.evaluate(HIDE, True), page.evaluate(HIDE, False)),
            lambda: page.set_viewport_size({"width": 1200, "height": 780}),
            lambda: chromium.send("Emulation.setDeviceMetricsOverride", zoom),
        ):
            in_phase(page, "screen")
            disturb()
            on_page(page, "pause")
            reason = page.inner_text("#page p")
            press(page, "Continue")
            if "zoom" in reason:
                page.get_by_role("slider").fill("2.8")
                press(page, "It matches")
        in_phase(page, "screen")
        assert page.inner_html("#screen").count("0000ff") == designs
        play_on(page, look_at_blue, "screen")
    tables = export_study(tmp_path).tables
    assert {"hidden", "visible", "zoomed"} <= set(tables["events"]["event"])
    assert tables["viewing"]["interruptions"].tolist() == [4, 0, 0]
    assert set(tables["viewing"]["px_per_mm"]) == {2.8}
    assert tables["timing"]["phase"].tolist() == ["cross", "screen", "mask"] * 3
    shown = tables["screens"].query("role == 'shown'")
    assert ((shown["dwell_ms"] >= 100) == (shown["chosen"] == 1)).all()
    result = cli("study", "report", tmp_path, "--json").json
    assert result["evidence"] == {"pointer+choice": 3}
    assert result["favorites"][0]["gene_color"] == "blue"


# On each ring: a key uncovers design 2 for a stalled frame, and then the pointer comes too late.
STALL = """new MutationObserver(() => {
    if (stage.dataset.phase != "screen") return;
    queueMicrotask(() => setTimeout(() => {
        dispatchEvent(new KeyboardEvent("keydown", {key: "Alt", code: "AltLeft"}));
        window.labels ??= [document.querySelector(".keyed") !== null];
        dispatchEvent(new KeyboardEvent("keydown", {key: "2", code: "Digit2"}));
        labels.push(document.querySelector(".keyed") !== null);
        for (const end = performance.now() + 150; performance.now() < end;);
        const late = new PointerEvent("pointermove", {clientX: 1, clientY: 1});
        stage.dispatchEvent(Object.defineProperty(late, "timeStamp", {value: 1e9}));
    }));
}).observe(stage, {attributeFilter: ["data-phase"]})"""


def test_timed_rings_in_a_stalling_browser_and_the_next_person_at_the_computer(tmp_path, page):
    make_study(tmp_path, "kandinsky", conditions=["A2"], targets=["circle"], screens=2)
    edit_study(tmp_path, cross_ms=50, screen_ms=600, mask_ms=50, view='"hidden"', calibrate=False)
    edit_study(tmp_path, completion_url='"https://panel.example/done"')
    page.route("https://panel.example/**", lambda route: route.fulfill(body=""))
    with Server(tmp_path) as server:
        consent(page, server.url)
        page.evaluate(STALL)
        play_on(page)
        assert page.evaluate("labels")[:2] == [False, True]
        page.goto(server.url)
        press(page, "Let someone else take part")
        press(page, "No, thank you")
        on_page(page, "declined")
    tables = export_study(tmp_path).tables
    assert tables["participants"]["finished"].tolist() == [True]
    rings = tables["timing"].query("phase == 'screen'")
    seen = tables["screens"].query("dwell_ms > 0")
    assert seen[["evidence", "position"]].to_numpy().tolist() == [["pointer", 2]] * 2
    assert (seen["dwell_ms"].to_numpy() <= rings["duration_ms"] + 0.1).all()
    assert (rings["dropped_frames"] > 0).all()
