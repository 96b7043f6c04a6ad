"""Whose run a tab shows, and what a participant is told of it. Chromium, against a real server."""

import httpx
import pytest
from browser_play import consent, in_phase, on_page, play_on, press, then_next
from served_study import Server, Visitor, edit_study, make_study

from chromind.study.analysis.quality import data_quality
from chromind.study.recorded import read_recorded

QUICK = {"cross_ms": 0, "cue_ms": 20, "picture_ms": 20, "blank_ms": 0}
PLAIN = {"calibrate": False, "full_screen": False}
DONE = "https://panel.example/done"


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    make_study(folder, "rating", pictures=2, practice=0, blocks=1, practice_folder=None)
    with Server(edit_study(folder, **QUICK, **PLAIN, debriefing='""')) as server:
        yield server


@pytest.fixture
def server(running):
    """One server for all. Each test gets the study's file as it was."""
    file = running.folder / "study.toml"
    before = file.read_bytes()
    with httpx.Client(base_url=running.url, timeout=60) as running.client:
        yield running
    file.write_bytes(before)


@pytest.fixture
def computer(browser):
    """Makes browsers, whose tabs share their storage. A script that throws fails the test."""
    contexts, errors = [], []

    def new(**options):
        contexts.append(context := browser.new_context(**options))
        context.set_default_timeout(30_000)
        context.on("weberror", lambda error: errors.append(error.error))
        context.route(f"{DONE}*", lambda route: route.fulfill(body=""))
        return context

    yield new
    for context in contexts:
        context.close()
    assert not errors


def opened(context, url):
    tab = context.new_page()
    tab.goto(url)
    return tab


def agree(tab):
    tab.bring_to_front()
    tab.get_by_role("checkbox").check()
    press(tab, "Begin")


def begun(context, server, query=""):
    """A tab on the instructions, and its participant's name."""
    consent(tab := context.new_page(), server.url + query)
    on_page(tab, "instruction")
    return tab, max(ratings(server))


def ratings(server):
    visits = read_recorded(server.folder).visits
    return {visit.person.name: [one["rating"] for one in visit.records] for visit in visits}


def finish(tab, key):
    tab.bring_to_front()  # a tab behind another draws one frame a second
    play_on(tab, lambda: then_next(tab, lambda: tab.keyboard.press(key)), "scale")


def withdraw(tab):
    press(tab, "Withdraw from the study")
    press(tab, "Delete my data")


def new_link(server, name):
    address = server.admin_url.replace("/admin", f"/admin/api/participants/{name}/key")
    return server.url + server.client.post(address).json()["link"]


def test_a_tab_stays_with_its_own_run(server, computer):
    shared = computer()
    first, a = begun(shared, server)
    first.reload()
    press(first, "Continue")
    second = opened(shared, server.url)
    press(second, "I am someone else")
    agree(second)
    finish(second, "5")
    b = max(ratings(server))
    first.reload()
    assert f"You are {a}" in first.inner_text("#page p:has-text('You are')")
    finish(first, "1")
    assert (ratings(server)[a], ratings(server)[b]) == ([1, 1], [5, 5])
    withdraw(first)
    on_page(first, "withdrawn")
    assert (a in ratings(server), ratings(server)[b]) == (False, [5, 5])
    second.reload()
    assert b in second.inner_text("#page .muted")


@pytest.mark.parametrize("query", ["", "?PROLIFIC_PID=twice"])
def test_beginning_in_two_tabs_makes_one_run(server, computer, query):
    shared, before = computer(), len(ratings(server))
    first, second = (opened(shared, server.url + query) for _ in range(2))
    on_page(second, "consent")
    agree(first)
    on_page(first, "instruction")
    agree(second)
    first.reload()
    for tab in (first, second):
        on_page(tab, "instruction" if query else "back")
    assert len(ratings(server)) == before + 1


def test_a_new_link_and_the_browser_that_it_replaces(server, computer):
    old, name = begun(computer(), server, "?PROLIFIC_PID=mover&STUDY_ID=s")
    dead, link = new_link(server, name), new_link(server, name)
    assert "?PROLIFIC_PID=mover&STUDY_ID=s#key=" in link
    withdraw(old)
    on_page(old, "refused")
    assert old.inner_text("h1") == "Nothing has been deleted"
    assert name in ratings(server)
    for pasted, page in ((link, "instruction"), (dead, "refused"), (link, "instruction")):
        old.goto(pasted)  # only the fragment differs, so the browser loads nothing by itself
        on_page(old, page)
    assert max(ratings(server)) == name


def test_a_link_takes_no_other_persons_place_without_asking(server, computer):
    visitor = Visitor(server.client).state()["participant"]
    tab, own = begun(computer(), server)
    link = new_link(server, visitor)
    for chosen in (own, visitor):
        tab.goto(link)
        press(tab, f"Go on as {chosen}")
        on_page(tab, "instruction")
        tab.reload()
        assert chosen in tab.inner_text("#page p:has-text('You are')")
    withdraw(tab)  # from "Welcome back"
    on_page(tab, "withdrawn")
    assert ratings(server).keys() & {own, visitor} == {own}


def test_a_withdrawal_outlasts_a_cut_the_redirect_and_a_lost_reply(server, computer):
    edit_study(server.folder, completion_url=f'"{DONE}"')
    shared = computer()
    tab, name = begun(shared, server, "?PROLIFIC_PID=leaver")
    tab.evaluate(  # hold back the redirect's timer, to fire it at the worst moment
        """() => { const usual = setTimeout;
        setTimeout = (f, ms) => ms == 3000 ? (window.redirect = f, 0) : usual(f, ms); }"""
    )
    finish(tab, "3")
    tab.route("**/api/run", lambda route: route.abort())
    withdraw(tab)
    tab.wait_for_selector("#trouble:not([hidden])")
    tab.evaluate("redirect()")
    assert tab.inner_text("h1") == "Deleting your data…"
    assert name in ratings(server)
    tab.route("**/api/run", lambda route: (route.fetch(), route.abort()), times=1)
    with tab.expect_event("requestfailed", lambda _: name not in ratings(server)):
        pass
    tab.unroute("**/api/run")
    on_page(tab, "withdrawn")
    assert "return your submission" in tab.inner_text("#page")
    again = opened(computer(), f"{server.url}?PROLIFIC_PID=LEAVER")
    on_page(again, "refused")
    assert "cannot join again" in again.inner_text("#page")


def test_refusals_come_before_consent_and_edits_need_no_restart(server, computer):
    tab = computer().new_page()
    Visitor(server.client, prolific_id="taken")
    for edit, query, said in (
        ({}, "?PROLIFIC_PID=abc%E2%80%8B", "link are damaged"),
        ({}, "?PROLIFIC_PID=taken", "another browser"),
        ({"most": 1}, "", "is full"),
        ({"require_prolific_id": True}, "", "its link on Prolific"),
    ):
        edit_study(server.folder, **edit)
        tab.goto(server.url + query)
        on_page(tab, "refused")
        assert said in tab.inner_text("#page")

    terms = "See https://lab.example/a?b=1, (www.lab.example) or write to a.b@lab.example."
    edit_study(server.folder, most=100, consent=f'"{terms}"', completion_url=f'"{DONE}"')
    tab.goto(f"{server.url}?PROLIFIC_PID=reader")
    assert tab.inner_text(".prose") == terms
    assert [link.get_attribute("href") for link in tab.locator(".prose a").all()] == [
        "https://lab.example/a?b=1",
        "https://www.lab.example",
        "mailto:a.b@lab.example",
    ]
    agree(tab)
    finish(tab, "2")
    tab.wait_for_url(DONE)
    assert read_recorded(server.folder).visits[-1].details["consent"] == terms


def test_the_monitor_is_left_by_signing_out_or_by_a_participants_consent(server, computer):
    shared = computer()
    for leave in (lambda tab: press(tab, "Sign out"), lambda _: begun(shared, server)):
        monitor = opened(shared, server.admin_url)
        monitor.wait_for_selector("#counts .card")
        leave(monitor)
        monitor.wait_for_selector("p:has-text('This needs the token')")
        assert shared.request.get(f"{server.url}admin/export.zip").status == 401


def test_pause_after_a_hidden_tab_and_continue_in_a_cut(server, computer):
    tab, _ = begun(shared := computer(), server)
    press(tab, "Start")
    in_phase(tab, "scale")
    tab.evaluate("""() => [true, false].forEach(value => {
        Object.defineProperty(document, "hidden", {value, configurable: true});
        document.dispatchEvent(new Event("visibilitychange"));
    })""")
    press(tab, "Pause")
    shared.set_offline(True)
    press(tab, "Continue")
    assert "connection is lost" in tab.inner_text("#trouble:not([hidden])")
    shared.set_offline(False)
    in_phase(tab, "scale")


def test_a_browser_that_lacks_something_works_or_is_told(server, computer):
    old, slow, sparse = computer(), computer(), computer()
    old.add_init_script("delete HTMLDialogElement.prototype.showModal")
    assert "too old" in opened(old, server.url).inner_text("#page p:visible")
    slow.add_init_script("requestAnimationFrame = f => setTimeout(() => f(performance.now()), 110)")
    press(tab := begun(slow, server)[0], "Start")
    on_page(tab, "obstacle")
    assert "too slow" in tab.inner_text("h1")
    finish(tab, "1")
    late = data_quality(read_recorded(server.folder)).people.iloc[-1]
    assert late["on_time"] == 0
    sparse.add_init_script("""delete AbortSignal.timeout;
        for (const store of ["localStorage", "sessionStorage"])
            Object.defineProperty(window, store, {get() { throw new Error("blocked"); }})""")
    tab, name = begun(sparse, server)
    finish(tab, "4")
    assert ratings(server)[name] == [4, 4]
    withdraw(tab)
    on_page(tab, "withdrawn")


def test_the_card_fits_a_phone_on_its_side_and_six_metres_are_refused(server, computer):
    edit_study(server.folder, calibrate=True)
    phone = computer(viewport={"width": 740, "height": 340}, has_touch=True, is_mobile=True)
    consent(tab := phone.new_page(), server.url)
    on_page(tab, "card")
    for part in (".bank-card", ".sizer", ".actions"):
        box = tab.locator(f"#page {part}").bounding_box()
        assert 0 <= box["x"] <= 740 - box["width"]
        assert 0 <= box["y"] <= 340 - box["height"]
    press(tab, "It matches")
    tab.get_by_role("spinbutton").fill("600")
    press(tab, "Continue")
    assert "15 to 120" in tab.get_by_role("spinbutton").evaluate("field => field.validationMessage")
    tab.get_by_role("spinbutton").fill("60")
    press(tab, "Continue")
    on_page(tab, "instruction")
