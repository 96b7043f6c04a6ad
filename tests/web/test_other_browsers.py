"""A rating study and a search from consent to export, in Firefox and in WebKit."""

import pytest
from other_browsers import firefox, webkit
from served_study import Server, edit_study, make_study

from chromind.study import export_study

PHASE = "document.getElementById('stage').dataset.phase"
PAGE = "(document.getElementById('pages').hidden ? '' : document.body.dataset.page)"
BUTTON = "#pages:not([hidden]) button.primary:enabled"


@pytest.fixture(scope="module")
def servers(tmp_path_factory):
    rating, design = (tmp_path_factory.mktemp(name) for name in ("rating", "design"))
    make_study(rating, "rating", pictures=2, practice=0, blocks=1, practice_folder=None)
    edit_study(rating, cross_ms=50, cue_ms=50, picture_ms=100, blank_ms=50)
    make_study(design, "design", space='"rectangles"', screens=2, repeats=1, cross_ms=50)
    with Server(rating) as first, Server(design) as second:
        yield first, second


def play(tab, server, phase, respond):
    """Go through the study, with a reload after the first answer. Gives the person's tables."""
    tab.goto(server.url)
    tab.click(".agree input")
    reloaded = False
    while tab.evaluate(PAGE) != "end":
        tab.wait_for(
            f"{PHASE} == '{phase}' || {PAGE} == 'end' || document.querySelector({BUTTON!r})"
        )
        if tab.evaluate(PHASE) == phase:
            tab.evaluate(
                "void new MutationObserver(() => window.moved = true).observe("
                "stage, {attributeFilter: ['data-phase']}, window.moved = false)"
            )
            respond()
            tab.wait_for("window.moved")
            if not reloaded:
                tab.wait_for(f"{PHASE} == '{phase}'")
                reloaded = not tab.goto(server.url)
        elif (page := tab.evaluate(PAGE)) != "end":
            tab.click(BUTTON)
            if page == "consent":
                tab.wait_for(f"{PAGE} != 'consent'")
    tables = export_study(server.folder).tables
    name = tables["participants"]["participant"].iloc[-1]
    assert name in tab.evaluate("document.body.innerText")
    return {key: t[t["participant"] == name] for key, t in tables.items() if "participant" in t}


@pytest.mark.parametrize(("launch", "called"), [(firefox, "Firefox/"), (webkit, "Version/")])
def test_from_consent_to_export(servers, tmp_path, launch, called):
    rating, design = servers
    with launch(tmp_path) as tab:
        rated = play(tab, rating, "scale", lambda: tab.press("4"))
        assert called in rated["participants"]["browser"].item()
        assert rated["trials"]["rating"].tolist() == [4, 4]
        assert rated["viewing"]["calibrated"].all()
        shown = rated["timing"].query("phase == 'picture'")
        assert (shown["duration_ms"] > 100 - shown["frame_ms"]).all()

        chosen = play(tab, design, "screen", lambda: tab.click(".area:nth-child(3)"))
        assert chosen["screens"].query("chosen == 1")["position"].tolist() == [3, 3]
        assert set(chosen["viewing"]["device"]) == {"mouse"}
        tab.wait_for("document.querySelector('.favorite').naturalWidth")
        tab.click("#withdraw")
        tab.click("#leaving .danger")
        tab.wait_for(f"{PAGE} == 'withdrawn'")
    assert export_study(design.folder).tables["participants"].empty
