"""The study server under load, and the durations that a browser achieves.

    python benchmarks/server.py [load | timing] [--people N] [--seconds S] [--templates A,B]

Needs Linux, the extra `test` and Chromium. There is no peer: the targets are fixed figures.
The participants are simulated, on this machine, so they share its cores with the server. Each
signs up, preloads and answers at the template's pace, while the monitor is open. A wait runs from
sending an answer to having the next screen. The defaults take five minutes for each part.
"""

import argparse
import asyncio
import itertools
import json
import os
import re
import resource
import secrets
import shutil
import sys
import tempfile
import time
from contextlib import asynccontextmanager, closing
from pathlib import Path
from urllib.parse import urlencode

import numpy as np
import uvloop
from timing import print_rows

from chromind.study.analysis.quality import within_a_frame
from chromind.study.export.tables import timing_table
from chromind.study.recorded import read_recorded

sys.path.insert(0, str(Path(__file__).parents[1] / "tests" / "support"))
from browser_play import calibrate, consent, on_page
from served_study import Server, answer_to, make_study

PEOPLE = {"kandinsky": 400, "design": 400, "rating": 1000}
# A trial's fixed seconds, and the median of those spent deciding (3.4: Thomas et al., 2021).
PACE_S = {"kandinsky": (2.75, 0), "design": (0.5, 3.4), "rating": (4.6, 1)}
# Long enough for a whole run, the whole study with its favourite, and a block after the practice.
LOAD_S = {"kandinsky": 65, "design": 125, "rating": 100}
TIMING_S = 150  # over 100 phases
FRAME_MS = 1000 / 60  # headless Chromium's, whatever a busy page takes it to be

# Answers from inside the page, so that nothing polls the browser while it is timed. It also reads
# the clock at each change of phase, which shows a late script that the frame's own time would hide.
AUTOMATON = """() => {
    setInterval(() => {
        if (stage.hidden) document.querySelector("#page button.primary")?.click();
        else if (stage.dataset.phase == "scale") document.querySelector(".points button").click();
        else if (stage.dataset.phase == "screen") {
            const area = document.querySelectorAll(".area")[Math.floor(8 * Math.random())];
            const {x, y} = area.getBoundingClientRect();
            stage.dispatchEvent(new PointerEvent("pointermove", {clientX: x + 9, clientY: y + 9}));
        }
    }, 300);
    window.changes = [];
    new MutationObserver(() => changes.push([stage.dataset.phase, performance.now()]))
        .observe(stage, {attributeFilter: ["data-phase"]});
}"""


@asynccontextmanager
async def connect(port, secret):
    """A function that asks the server over one connection, and gives the reply's body.

    It is written out because an HTTP library would need more of the two cores than the server.
    """
    reader, writer = await asyncio.open_connection("127.0.0.1", port, limit=2**20)
    headers = f"Host: 127.0.0.1\r\nAuthorization: Bearer {secret}\r\nContent-Type: application/json"

    async def call(method, path, body=None):
        text = json.dumps(body) if body else ""
        head = f"{method} {path} HTTP/1.1\r\n{headers}\r\nContent-Length: {len(text)}"
        writer.write(f"{head}\r\n\r\n{text}".encode())
        head = await reader.readuntil(b"\r\n\r\n")
        reply = await reader.readexactly(int(re.search(rb"content-length: (\d+)", head)[1]))
        assert head.startswith(b"HTTP/1.1 200"), reply
        return reply

    with closing(writer):
        yield call


async def monitor(server, until):
    """Ask for what the open monitor does."""
    shown = {}
    async with connect(server.port, server.admin_url.rpartition("=")[2]) as call:
        while time.monotonic() < until:
            watched = json.loads(await call("GET", "/admin/api/overview"))["watched"]
            for person, names in watched.items():
                for name in set(names) - set(shown.get(person, ())):
                    await call("GET", f"/admin/api/picture?{urlencode({'name': name})}")
            shown = watched
            await asyncio.sleep(1.5)


async def take_part(port, template, rng, until):
    """One participant's waits for the next screen, in ms."""
    fixed, deciding = PACE_S[template]
    await asyncio.sleep(rng.uniform(0, fixed + deciding))
    async with connect(port, secrets.token_hex(24)) as call:
        await call("POST", "/api/run", {"consent": True})
        step, waits = json.loads(await call("GET", "/api/run"))["step"], []
        while step:
            for stimulus in step.get("preload", ()):
                await call("GET", f"/api/stimuli/{stimulus}")
            if (pause := fixed + deciding * rng.lognormal(0, 0.4)) > until - time.monotonic():
                return waits
            await asyncio.sleep(pause)
            response = {
                "kandinsky": {"dwell_ms": (1400 * rng.dirichlet([0.4] * 8)).tolist()},
                "design": {"choice": int(rng.integers(8))},
                "rating": {"rating": int(rng.integers(1, 6))},
            }[template]
            start = time.perf_counter()
            reply = await call("POST", "/api/trials", answer_to(step, **response))
            waits.append(1000 * (time.perf_counter() - start))
            step = json.loads(reply)["step"]
        await call("GET", "/api/ending")
    return waits


async def crowd(server, template, people, seconds):
    until, seeds = time.monotonic() + seconds, np.random.default_rng(0).spawn(people)
    runs = [take_part(server.port, template, rng, until) for rng in seeds]
    *waits, _ = await asyncio.gather(*runs, monitor(server, until))
    return np.concatenate(waits)


def cpu_ms(process):
    ticks = Path(f"/proc/{process.pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return 1000 * sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK")


def load(folder, template, people, seconds):
    make_study(folder, template, most=people, per_address=people)
    with Server(folder) as server:
        cpu = -cpu_ms(server.process)
        waits = uvloop.run(crowd(server, template, people, seconds or LOAD_S[template]))
        cpu += cpu_ms(server.process)
        server.kill()  # so that only what reached the disk is counted
    stored = sum(len(visit.records) for visit in read_recorded(folder).visits)
    percentiles = np.percentile(waits, [50, 95, 99]).tolist()
    prompt, lost = f"{(waits <= 100).mean():.1%}", len(waits) - stored
    return template, people, len(waits), *percentiles, prompt, lost, cpu / len(waits)


def durations(folder, template, seconds):
    from playwright.sync_api import sync_playwright

    make_study(folder, template)
    with Server(folder) as server, sync_playwright() as playwright:
        tab = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        consent(tab, server.url)
        calibrate(tab)
        on_page(tab, "instruction")
        tab.evaluate(AUTOMATON)
        time.sleep(seconds or TIMING_S)
        changes = tab.evaluate("changes")
    timing = timing_table(read_recorded(folder)).dropna(subset="requested_ms")
    asked = dict(zip(timing["phase"], timing["requested_ms"], strict=True))
    # A page cuts short the blank before it, which is not stored either.
    clocked = [
        abs(end - start - asked[phase])
        for (phase, start), (following, end) in itertools.pairwise(changes)
        if phase in asked and (phase, following) != ("blank", "idle")
    ]
    stored = within_a_frame(timing.assign(frame_ms=FRAME_MS))
    shares = (f"{share:.1%}" for share in (stored.mean(), np.mean(np.array(clocked) <= FRAME_MS)))
    return template, len(timing), *shares, max(clocked)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", nargs="?", choices=["load", "timing"])
    parser.add_argument("--people", type=int)
    parser.add_argument("--seconds", type=float, help="for each template")
    parser.add_argument("--templates", default=",".join(PACE_S))
    given = parser.parse_args()
    templates = given.templates.split(",")
    resource.setrlimit(resource.RLIMIT_NOFILE, [resource.getrlimit(resource.RLIMIT_NOFILE)[1]] * 2)
    # Beside this file, because /tmp may be memory, where syncing costs nothing.
    with tempfile.TemporaryDirectory(dir=Path(__file__).parent, prefix=".") as scratch:
        if given.part != "timing":
            waits = ["Median (ms)", "95% (ms)", "99% (ms)", "Within 100 ms"]
            rows = [
                load(Path(scratch, "load", name), name, given.people or PEOPLE[name], given.seconds)
                for name in templates
            ]
            print_rows(
                ["Template", "People", "Trials", *waits, "Lost", "Server CPU a trial (ms)"], rows
            )
        if given.part != "load":
            timed = [name for name in templates if name != "design"]  # its screens await a click
            rows = [durations(Path(scratch, name), name, given.seconds) for name in timed]
            shares = ["Within a frame, as stored", "By the script's clock"]
            print_rows(["Template", "Timed phases", *shares, "Worst (ms)"], rows)


if __name__ == "__main__":
    main()
