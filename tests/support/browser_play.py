"""Going through a study's pages in a browser, as a participant does."""


def on_page(tab, name):
    tab.wait_for_selector(f"body[data-page={name}] #pages:not([hidden])")


def in_phase(tab, name):
    tab.wait_for_selector(f"#stage[data-phase={name}]")


def press(tab, label):
    tab.get_by_role("button", name=label, exact=True).click()


def consent(tab, url):
    tab.set_default_timeout(60_000)
    tab.goto(url)
    tab.get_by_role("checkbox").check()
    press(tab, "Begin")


def calibrate(tab, px_per_mm=3.5, distance_cm=57):
    tab.get_by_role("slider").fill(str(px_per_mm))
    press(tab, "It matches")
    tab.get_by_role("spinbutton").fill(str(distance_cm))
    press(tab, "Continue")


def play_on(tab, respond=None, phase=None):
    """Press on through every page to the end, calling `respond()` in each `phase`."""
    waiting = "#pages:not([hidden]) :is(button.primary:enabled, .notice.good)"
    while True:
        tab.wait_for_selector(f"{waiting}, #stage[data-phase={phase}]")
        if tab.get_attribute("#stage", "data-phase") == phase:
            respond()
        elif tab.get_attribute("body", "data-page") == "end":
            return
        else:
            tab.click("#page button.primary")


def then_next(tab, act):
    """Respond, and wait until the phase that took the response is over."""
    tab.evaluate("""() => {
        window.moved = false;
        const watcher = new MutationObserver(() => window.moved = true);
        watcher.observe(stage, {attributeFilter: ["data-phase"]});
    }""")
    act()
    tab.wait_for_function("() => window.moved")
