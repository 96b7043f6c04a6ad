"""The study server under 200 participants, and the durations that a browser achieves.

    python benchmarks/server.py [load | timing] [--seconds S] [--templates design,rating]

Needs Linux, the extra `test` and Chromium. There is no peer: the targets are fixed figures.
The participants are simulated, on this machine, so they share its cores with the server.
"""

import argparse
import http.client
import json
import os
import secrets
import shutil
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from timing import print_rows

from chromind.study.quality import within_a_frame
from chromind.study.recorded import read_recorded
from chromind.study.tidy import timing_table

sys.path.insert(0, str(Path(__file__).parents[1] / "tests" / "support"))
from browser_play import calibrate, consent, press
from served_study import Server, answer_to, make_study

PEOPLE = 200
# A trial's fixed seconds, and the median of those spent deciding (3.4: Thomas et al., 2021).
PACE_S = {"kandinsky": (2.75, 0), "design": (0.5, 3.4), "rating": (4.6, 1)}
LOAD_S = {"kandinsky": 20, "design": 50, "rating": 20}

# Answers from inside the page, so that nothing polls the browser while it is timed.
AUTOMATON = """setInterval(() => {
    if (stage.hidden) document.querySelector("#page button.primary")?.click();
    else if (stage.dataset.phase == "scale") document.querySelector(".points button").click();
}, 300)"""


def take_part(port, template, rng, until):
    """One participant's waits for the next screen, in ms."""
    fixed, deciding = PACE_S[template]
    time.sleep(rng.uniform(0, fixed + deciding))
    line = http.client.HTTPConnection("127.0.0.1", port, timeout=60)
    headers = {"Authorization": f"Bearer {secrets.token_hex(24)}"}

    def call(method, path, body=None):
        text = json.dumps(body).encode() if body else None
        line.request(method, f"/api/{path}", text, headers | {"Content-Type": "application/json"})
        reply = line.getresponse()
        assert reply.status == 200, reply.read()
        return reply.read()

    call("POST", "run", {"consent": True})
    step, waits = json.loads(call("GET", "run"))["step"], []
    while step:
        for stimulus in step.get("preload", ()):
            call("GET", f"stimuli/{stimulus}")
        if (pause := fixed + deciding * rng.lognormal(0, 0.4)) > until - time.monotonic():
            return waits
        time.sleep(pause)
        response = {
            "kandinsky": {"dwell_ms": (1400 * rng.dirichlet([0.4] * 8)).tolist()},
            "design": {"choice": int(rng.integers(8))},
            "rating": {"rating": int(rng.integers(1, 6))},
        }[template]
        start = time.perf_counter()
        step = json.loads(call("POST", "trials", answer_to(step, **response)))["step"]
        waits.append(1000 * (time.perf_counter() - start))
    call("GET", "ending")
    return waits


def cpu_ms(process):
    ticks = Path(f"/proc/{process.pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return 1000 * sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK")


def load(folder, template, seconds):
    make_study(folder, template)
    with Server(folder) as server, ThreadPoolExecutor(PEOPLE) as pool:
        until, cpu = time.monotonic() + (seconds or LOAD_S[template]), -cpu_ms(server.process)
        people = np.random.default_rng(0).spawn(PEOPLE)
        waits = np.concatenate(
            list(pool.map(lambda rng: take_part(server.port, template, rng, until), people))
        )
        cpu += cpu_ms(server.process)
        server.kill()  # so that only what reached the disk is counted
    stored = sum(len(visit.records) for visit in read_recorded(folder).visits)
    percentiles = np.percentile(waits, [50, 95, 99]).tolist()
    prompt, lost = f"{(waits <= 100).mean():.1%}", len(waits) - stored
    return template, len(waits), *percentiles, prompt, lost, cpu / len(waits)


def durations(folder, template, seconds):
    from playwright.sync_api import sync_playwright

    make_study(folder, template)
    with Server(folder) as server, sync_playwright() as playwright:
        tab = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        consent(tab, server.url)
        calibrate(tab)
        press(tab, "Start")
        tab.evaluate(AUTOMATON)
        time.sleep(seconds or 25)
    timing = timing_table(read_recorded(folder)).dropna(subset="requested_ms")
    worst = float((timing["duration_ms"] - timing["requested_ms"]).abs().max())
    return template, len(timing), f"{within_a_frame(timing).mean():.1%}", worst


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", nargs="?", choices=["load", "timing"])
    parser.add_argument("--seconds", type=float, help="for each template")
    parser.add_argument("--templates", default=",".join(PACE_S))
    given = parser.parse_args()
    templates = given.templates.split(",")
    # Beside this file, because /tmp may be memory, where syncing costs nothing.
    with tempfile.TemporaryDirectory(dir=Path(__file__).parent, prefix=".") as scratch:
        if given.part != "timing":
            waits = ["Median (ms)", "95% (ms)", "99% (ms)", "Within 100 ms"]
            rows = [load(Path(scratch, "load", name), name, given.seconds) for name in templates]
            print_rows(["Template", "Trials", *waits, "Lost", "Server CPU a trial (ms)"], rows)
        if given.part != "load":
            timed = [name for name in templates if name != "design"]  # its screens await a click
            rows = [durations(Path(scratch, name), name, given.seconds) for name in timed]
            print_rows(["Template", "Timed phases", "Within a frame", "Worst (ms)"], rows)


if __name__ == "__main__":
    main()
