"""Simulated eyes and a recorder, over real sockets, with Chromium as the participant."""

import time

import httpx
import numpy as np
import pytest
from browser_play import calibrate, consent, in_phase, on_page, play_on, press, then_next
from own_network import in_own_network
from served_study import Server, Visitor, edit_study, make_study
from simulated_trackers import LslGazeOutlet, OpenGazeServer, wait_until

from chromind.study import analyze_study, export_study

# Tells the eye of the check's dot, or else of the green design, as a fraction of the screen.
WATCH = """new MutationObserver(() => {
    const target = document.querySelector('#dot:not([hidden]), .area img[src*="00ff00"]');
    const box = (target ?? document.getElementById("cross"))?.getBoundingClientRect();
    if (!box?.width) return;
    look((box.x + box.width / 2) / innerWidth, (box.y + box.height / 2) / innerHeight);
}).observe(document, {subtree: true, attributeFilter: ["src", "style", "hidden"]})"""


class Eye:
    def __init__(self, page):
        self.at, self.error, self.rng = (0.5, 0.5), 0, np.random.default_rng(0)
        page.expose_function("look", lambda *at: setattr(self, "at", at))
        page.add_init_script(WATCH)

    def __call__(self, _):
        return tuple(self.at + self.rng.normal(self.error, 0.0005, 2))


def gaze_study(folder, **values):
    make_study(folder, "kandinsky", conditions=["B1"], targets=["circle"], screens=6)
    return edit_study(folder, cross_ms=300, screen_ms=700, mask_ms=50, **values)


def assert_green_is_found(folder):
    analysis = analyze_study(folder)
    assert analysis.evidence["gaze"] == 6
    assert analysis.favorites["gene_color"].tolist() == ["green"]
    tables = export_study(folder).tables
    assert tables["gaze"]["time_ms"].min() >= 0
    assert tables["events"].query("event == 'accuracy_passed'")["error_deg"].max() < 1.5
    return tables


def test_open_gaze_with_a_failed_check_and_a_drop_out(tmp_path, page):
    eye = Eye(page)
    with OpenGazeServer(eye, 60) as tracker:
        gaze_study(tmp_path, kind=f'"opengaze"\nport = {tracker.port}')
        with Server(tmp_path) as server, httpx.Client(base_url=server.url, timeout=60) as client:
            consent(page, server.url)
            calibrate(page, 3, 70)
            eye.error = 0.1
            press(page, "Start the check")
            page.get_by_text("The check did not pass").wait_for()
            assert Visitor(client).call("GET", "run").status_code == 423
            eye.error = 0
            while "What to do" not in page.inner_text("h1"):
                press(page, "Start the check")
                page.wait_for_selector("#dot:not([hidden])")
                page.wait_for_selector("#pages:not([hidden]) button.primary:enabled")
            press(page, "Start")
            in_phase(page, "screen")
            tracker.silent = True
            on_page(page, "pause")
            assert page.is_disabled("#page button.primary")
            tracker.silent = False
            play_on(page)
    screens = assert_green_is_found(tmp_path)["screens"]
    lost = screens[screens["evidence"] == "none"]
    assert len(lost) >= 8
    assert lost["dwell_ms"].isna().all()


@in_own_network
def test_a_simulated_eye_over_lab_streaming_layer(tmp_path, page):
    pytest.importorskip("pylsl")
    gaze_study(tmp_path, kind='"lsl"', method='"bayesian"')
    with LslGazeOutlet(Eye(page), 60, delay_ms=80), Server(tmp_path) as server:
        consent(page, server.url)
        calibrate(page)
        play_on(page)
    assert_green_is_found(tmp_path)


@in_own_network
def test_markers_bear_the_onset_however_late_they_come(rating, page):
    pylsl = pytest.importorskip("pylsl")
    edit_study(rating, send=True, cross_ms=50, cue_ms=50, picture_ms=100, blank_ms=0, blocks=1)
    # Each marker is held up on its way, so that the last ones come seconds late.
    page.add_init_script("""
        const send = fetch;
        window.fetch = async (url, options) => {
            if (url.endsWith("markers")) await new Promise((go) => setTimeout(go, 200));
            return send(url, options);
        };
        window.onsets = [];
        const frame = () => performance.timeOrigin + document.timeline.currentTime;
        const note = ([{target}]) => target.dataset.phase == "picture" && onsets.push(frame());
        new MutationObserver(note)
            .observe(document, {subtree: true, attributeFilter: ["data-phase"]});
    """)
    codes, stamps = [], []

    def recorded():
        samples, times = inlet.pull_chunk(0.05)
        codes.extend(int(code) for [code] in samples)
        stamps.extend(times)
        return codes.count(204) == 6

    with Server(rating) as server:
        inlet = pylsl.StreamInlet(pylsl.resolve_byprop("type", "Markers", timeout=60)[0])
        inlet.info(60)
        inlet.open_stream(60)
        consent(page, server.url)
        calibrate(page)
        play_on(page, lambda: then_next(page, lambda: page.keyboard.press("3")), "scale")
        wait_until(recorded, 60)
    assert codes == [code for trial in range(1, 7) for code in (201, 202, trial, 203, 204)]
    onsets = np.array(stamps[2::5])
    tables = export_study(rating).tables
    trials = tables["trials"]
    assert trials["marker"].tolist() == codes[2::5]
    assert np.ptp(onsets - trials["onset_s"]) < 0.005
    # Against the browser's own date, to within what the export says of the clocks.
    ahead = max(time.time() - pylsl.local_clock() for _ in range(20))
    errors_ms = 1000 * (onsets + ahead) - page.evaluate("onsets")
    assert np.abs(errors_ms).max() < tables["viewing"]["clock_error_ms"].max() + 25
