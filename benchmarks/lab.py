"""Response times of `chromind lab`, beside the same work in Python.

python benchmarks/lab.py [palettes] [pages] [start] [compiling] [pictures]
"""

import io
import json
import os
import shutil
import statistics
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx
from playwright.sync_api import sync_playwright
from threadpoolctl import threadpool_limits
from timing import photograph, print_rows, seconds

import chromind
from chromind import Palette, naming
from chromind.palette import check_palette, design_palettes, vary_palette
from chromind.web.lab.features import SETTINGS

COLORS = ["#3d405b", "#81b29a", "#f2cc8f", "#e07a5f", "#f4f1de"]
WORDS = ["serene", "festive", "rugged", "nostalgic", "modern", "cheerful", "gloomy", "fresh", "shy"]
WARM_UP_S = 12


@contextmanager
def lab(wait_s=WARM_UP_S, **environment):
    """A client of a real server, the server's link and its process."""
    command = [sys.executable, "-m", "chromind", "lab", "--no-browser", "--json"]
    with (
        TemporaryDirectory() as workspace,
        subprocess.Popen(
            [*command, "--workspace", workspace],
            stdout=subprocess.PIPE,
            env=os.environ | environment,
        ) as server,
    ):
        try:
            link = json.loads(server.stdout.readline())["url"]
            with httpx.Client(base_url=link.partition("?")[0], timeout=300) as client:
                client.get(link)
                time.sleep(wait_s)
                yield client, link, server
        finally:
            server.terminate()


def post(client, path, **body):
    return client.post(f"api/{path}", json=body).raise_for_status()


def finish(client, path, **body):
    job, seen = post(client, path, **body).json()["job"], 0
    while (state := client.get(f"api/jobs/{job}?seen={seen}").json())["status"] == "running":
        seen += len(state["parts"])
    assert state["status"] == "done"


def upload(client, kind, content, name):
    return client.post(f"upload/{kind}", params={"name": name}, content=content).raise_for_status()


def read_and_check():
    palette = Palette(COLORS)
    return palette.emotions, palette.impressions, check_palette(palette, "serene")


def palettes():
    """Each request, and the call behind it."""
    with TemporaryDirectory() as folder:
        photo = photograph(Path(folder, "photo.jpg"), 4000, 3000).read_bytes()
    with lab() as (client, *_), threadpool_limits(1):
        cases = {
            "Read and check": (
                lambda: post(client, "palettes/read", colors=COLORS, words="serene"),
                read_and_check,
            ),
            "Design six palettes": (
                lambda: post(client, "palettes/design", words="serene"),
                lambda: design_palettes("serene", count=6),
            ),
            "The same, of 12 colours": (
                lambda: post(client, "palettes/design", words="serene", n=12),
                lambda: design_palettes("serene", 12, count=6),
            ),
            "Vary": (
                lambda: post(client, "palettes/vary", colors=COLORS),
                lambda: vary_palette(Palette(COLORS)),
            ),
            "Palette of a 12-megapixel JPEG": (
                lambda: upload(client, "palette", photo, "photo.jpg"),
                lambda: Palette.from_picture(io.BytesIO(photo)),
            ),
            "A naming run": (
                lambda: finish(client, "naming/run"),
                lambda: naming.simulate(naming.Belpaeme(), rng=0),
            ),
        }
        rows = [(name, *(1000 * seconds(way, 9) for way in ways)) for name, ways in cases.items()]
    print_rows(["Request", "Lab, ms", "Python, ms"], rows)


_UNTIL_DRAWN = """async ([selector, words]) => {
    const start = performance.now(), element = document.querySelector(selector);
    if (words) element.form.elements.words.value = words;
    element.click();
    do await new Promise(requestAnimationFrame);
    while (document.querySelector(":is(.stage, .page)[aria-busy=true]"));
    return performance.now() - start;
}"""


def pages():
    """From a click in Chromium to the frame that shows its result."""
    with lab() as (_, link, _), sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.goto(link)
        page.wait_for_selector(".hex")

        def clicks(name, selector, briefs=("",) * 7):
            times = [page.evaluate(_UNTIL_DRAWN, [selector, words]) for words in briefs]
            return name, statistics.median(times), max(times)

        rows = [
            clicks("Design", "#brief .primary", WORDS),
            clicks("Vary", "#vary"),
            clicks("Another of the offered palettes", "#offers [aria-pressed=false]"),
        ]
        page.click("nav [href='#/favorite']")
        page.check("[value=composition]")
        page.click("#search .primary")
        page.wait_for_selector("#options button")
        rows.append(clicks("The next screen of compositions", "#options button"))
    print_rows(["Click", "Median, ms", "Worst, ms"], rows)


def start():
    """The wait for the link, and for each page's first result once the lab has warmed up."""
    began = time.perf_counter()
    with lab(0) as (client, *_), TemporaryDirectory() as folder:
        rows = [("The link", time.perf_counter() - began)]
        time.sleep(WARM_UP_S)
        upload(client, "picture", chromind.draw_examples(folder, 1)[0].read_bytes(), "a.png")
        for name, work in {
            "Measure a picture": lambda: finish(client, "pictures/measure"),
            "A naming run": lambda: finish(client, "naming/run"),
            "A screen of compositions": lambda: post(client, "favorite", kind="composition"),
        }.items():
            rows.append((name, seconds(work, 1, warm_up=False)))
    print_rows(["First use", "Seconds"], rows)


def compiling():
    """Designing during the very first start, while every kernel compiles."""
    with TemporaryDirectory() as empty, lab(3, NUMBA_CACHE_DIR=empty) as (client, *_):
        took = seconds(lambda: post(client, "palettes/design", words="serene"), 30)
    print_rows(["While compiling", "ms"], [("Design six palettes", 1000 * took)])


def pictures():
    """Uploading, measuring and classing. Peak memory is read from Linux's /proc."""
    rows = []
    for count in (20, 200):
        with TemporaryDirectory() as folder, lab() as (client, _, server):
            paths, began = chromind.draw_examples(folder, count, rng=7), time.perf_counter()
            for path in paths:
                upload(client, "picture", path.read_bytes(), path.name)
            finish(client, "pictures/measure")
            client.get("api/pictures")
            took = time.perf_counter() - began
            status = Path(f"/proc/{server.pid}/status").read_text()
            peak_mb = int(status.partition("VmHWM:")[2].split()[0]) // 1024
            chromind.measure(paths[0], settings=SETTINGS)
            began = time.perf_counter()
            chromind.cluster(chromind.measure(folder, settings=SETTINGS).table, by_family=True)
            rows.append((count, took, time.perf_counter() - began, peak_mb))
    print_rows(["Pictures", "Lab, s", "Python, s", "Lab's peak, MB"], rows)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (palettes, pages, start, compiling, pictures)}
    for name in sys.argv[1:] or parts:
        parts[name]()
