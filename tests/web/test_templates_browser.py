"""Questions, several scales, sliders and naming, in Chromium, against a real server."""

import pytest
from browser_play import consent, in_phase, on_page, play_on, press, then_next
from played_study import QUESTIONS, SCALES, study_with
from served_study import Server

from chromind.study import export_study

PLAIN = {"calibrate": False, "full_screen": False, "practice": 0, "blocks": 1}
QUICK = PLAIN | {"cross_ms": 50, "picture_ms": 50, "blank_ms": 50}
HIDE = """hidden => {
    Object.defineProperty(document, "hidden", {value: hidden, configurable: true});
    document.dispatchEvent(new Event("visibilitychange"));
}"""


def shown(tab, text):
    tab.wait_for_selector(f"#stage[data-phase=scale] .prompt.shown:has-text('{text}')")
    return tab.locator(".prompt.shown")


def test_questions_scales_repeats_and_checks_from_consent_to_export(tmp_path, page):
    design = {"cues": [], "per_person": 2, "repeats": 1, "checks": 1}
    study_with(tmp_path, "rating", QUESTIONS + SCALES, 4, **QUICK, **design)
    with Server(tmp_path) as server:
        consent(page, server.url)
        on_page(page, "questions")
        assert "<b>art</b>" in page.inner_text("form")
        page.get_by_label("How old are you?").fill("130")
        press(page, "Continue")
        assert page.locator("form .notice:visible").all_inner_texts() == [
            "Please give a number of 120 or less.",
            "Please answer this question.",
        ]
        page.get_by_label("How old are you?").fill("31")
        page.get_by_label("Some").check()
        page.get_by_label("Film").check()
        press(page, "Continue")
        press(page, "Start")
        for beauty, part in (("7", 0), ("1", 0.5), ("4", 1)):
            shown(page, "beautiful")
            page.keyboard.press(beauty)
            line = shown(page, "interesting").get_by_role("slider")
            assert page.get_by_role("button", name="Next").is_disabled()
            width = line.bounding_box()["width"]
            line.click(position={"x": 1 + part * (width - 2), "y": 20})
            page.keyboard.press("Enter") if part else press(page, "Next")
            page.wait_for_selector(".prompt.shown:has-text('interesting')", state="hidden")
            page.wait_for_selector(".prompt.shown:visible, body[data-page=questions] #page:visible")
            if page.is_visible(".prompt.shown:has-text('reading')"):
                asked = page.inner_text(".prompt.shown .question")[-2]
                then_next(page, lambda key=asked: page.keyboard.press(key))
        on_page(page, "questions")
        page.reload()
        press(page, "Continue")  # on the page that welcomes them back
        page.get_by_label("4").check()
        page.get_by_label("Anything else?").fill("=1+1, 很好\nthanks")
        press(page, "Continue")
        on_page(page, "end")
    tables = export_study(tmp_path).tables
    trials, [answers] = tables["trials"], tables["answers"].to_numpy().tolist()
    assert answers == ["p001", 31, "Some", False, True, 4, "=1+1, 很好\nthanks"]
    assert trials[["beauty", "interest"]].to_numpy().tolist() == [[7, 0], [1, 50], [4, 100]]
    assert trials["repeat"].tolist() == [False, False, True]
    assert trials["file"][2] == trials["file"][0] != trials["file"][1]
    assert (trials["interest_response_ms"] > 0).all()
    assert tables["screening"].loc[0, ["checks", "checks_failed"]].tolist() == [2, 0]


@pytest.mark.parametrize(("language", "thousands"), [("de", "1.750"), ("en", "1,750")])
def test_numbers_as_people_type_them(tmp_path, page, language, thousands):
    typed = {"comma": "1,75", "point": "1.75", "thousands": thousands, "arabic": "٣٠"}
    asked = "".join(f'[[questions]]\nname = "{n}"\ntext = "{n}"\nkind = "number"\n' for n in typed)
    path = study_with(tmp_path, "rating", asked, 2, **QUICK) / "study.toml"
    path.write_text(f'language = "{language}"\n{path.read_text("utf-8")}', "utf-8")
    with Server(tmp_path) as server:
        consent(page, server.url)
        for name, text in (typed | {"point": "1.7.5"}).items():
            page.get_by_label(name).press_sequentially(text)
        press(page, "Continue")
        assert page.inner_text("form .notice:visible") == "Please give a number."
        page.get_by_label("point").fill(typed["point"])
        press(page, "Continue")
        press(page, "Start")
    [answers] = export_study(tmp_path).tables["answers"].to_numpy().tolist()
    assert answers == ["p001", 1.75, 1.75, 1750, 30]


def test_questions_come_before_a_search_too(tmp_path, page):
    asked = '[[questions]]\nname = "age"\ntext = "Age?"\nkind = "number"'
    quick = {"calibrate": False, "screens": 1, "repeats": 1, "cross_ms": 50}
    study_with(tmp_path, "design", asked, space='"rectangles"', **quick)
    with Server(tmp_path) as server:
        consent(page, server.url)
        page.get_by_label("Age?").fill("40.5")
        press(page, "Continue")
        play_on(page, lambda: then_next(page, lambda: page.keyboard.press("1")), "screen")
    assert export_study(tmp_path).tables["answers"]["age"].tolist() == [40.5]


@pytest.mark.parametrize("words", [[], ["rot", "12"]])
def test_naming_by_typed_and_by_chosen_words(tmp_path, page, words):
    colors = {"source": None, "colors": ["#ff0000", "#0000ff"], "per_person": None}
    study_with(tmp_path, "naming", "", **QUICK, **colors, words=words)

    def name():
        red = "255, 0, 0" in page.get_attribute("#picture", "style")
        assert page.inner_text("#scale").split()[-1] == ("12" if words else "Next")
        if words:
            then_next(page, lambda: press(page, "rot" if red else "12"))
            return
        page.keyboard.press("Enter")  # an empty name is no answer
        page.keyboard.type(" rot " if red else "12")
        then_next(page, lambda: page.keyboard.press("Enter"))

    with Server(tmp_path) as server:
        consent(page, server.url)
        play_on(page, name, "scale")
    names = export_study(tmp_path).tables["names"]
    assert dict(zip(names["color"], names["term"], strict=True)) == {
        "#ff0000": "rot",
        "#0000ff": "12",
    }


def test_a_long_question_leaves_all_on_the_screen_and_pause_outlives_a_hidden_tab(tmp_path, page):
    question = '"' + "How much would you enjoy having this picture on a wall of your home? " * 3
    study_with(tmp_path, "rating", "", 2, **QUICK, cues=[], question=question + '"')
    with Server(tmp_path) as server:
        consent(page, server.url)
        press(page, "Start")
        for width, height in ((1280, 700), (360, 640), (740, 340)):
            in_phase(page, "scale")
            page.set_viewport_size({"width": width, "height": height})
            press(page, "Continue")
            in_phase(page, "scale")
            parts = ("#picture", ".question", ".points", ".ends", "#cross")
            picture, *prompt, cross = (page.locator(part).bounding_box() for part in parts)
            for box in (picture, *prompt):
                assert 0 <= box["x"] <= width - box["width"]
                assert 0 <= box["y"] <= height - box["height"]
            below = prompt[0]["y"] >= picture["y"] + picture["height"]
            assert below or prompt[0]["x"] >= picture["x"] + picture["width"]
            assert picture["width"] > 280
            assert cross["y"] + 13 == pytest.approx(picture["y"] + picture["height"] / 2, abs=1)
        page.evaluate("document.querySelector('.question').append(' And so on.'.repeat(200))")
        page.locator(".ends").scroll_into_view_if_needed()  # past all room, the prompt scrolls
        assert page.locator(".ends").bounding_box()["y"] < height
        page.evaluate(HIDE, True)
        page.evaluate(HIDE, False)
        in_phase(page, "scale")
        press(page, "Pause")
        on_page(page, "pause")
