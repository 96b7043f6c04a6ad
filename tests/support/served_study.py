"""Studies to test with, a real server process for them, and participants that need no browser."""

import json
import re
import secrets
import subprocess
import sys
import time

from chromind import draw_examples
from chromind.study import init_study

TOKEN = "atokenforthetests"
ADMIN = {"Authorization": f"Bearer {TOKEN}"}
VIEW = {"width_px": 1280, "height_px": 900, "px_per_mm": 4, "distance_cm": 57, "scale": 1}
VIEW |= {"pixel_ratio": 1, "frame_ms": 16.67, "calibrated": True, "full_screen": True}


def make_study(folder, template, /, pictures=0, **values):
    if pictures:
        draw_examples(folder / "pictures", pictures)
        draw_examples(folder / "practice", 2, 1)
    init_study(folder, template)
    return edit_study(folder, **values)


def edit_study(folder, /, **values):
    """Set keys of a template, commented out or not. A string is TOML as typed; None removes."""
    path = folder / "study.toml"
    text = path.read_text(encoding="utf-8")
    for key, value in values.items():
        typed = value if isinstance(value, str) else json.dumps(value)
        line = "" if value is None else f"{key} = {typed}"
        old = rf'(?m)^(# )?{key} = ("""[\s\S]*?"""|.*)'
        text, found = re.subn(old, lambda _, line=line: line, text, count=1)
        assert found, key
    path.write_text(text, encoding="utf-8")
    return folder


class Server:
    """`chromind study serve` on a free port of 127.0.0.1, which it keeps across restarts."""

    def __init__(self, folder):
        self.folder, self.port = folder, 0

    def start(self):
        command = ["-m", "chromind", "study", "serve", self.folder, "--port", self.port, "--json"]
        self.process = subprocess.Popen(
            [sys.executable, *map(str, command)], stdout=subprocess.PIPE
        )
        with self.process.stdout as out:
            links = json.loads(out.readline())
        self.url, self.admin_url = links["url"], links["admin_url"]
        self.port = int(self.url.rstrip("/").rpartition(":")[2])
        return self

    def kill(self):
        self.process.kill()
        self.process.wait()

    __enter__ = start

    def __exit__(self, *_):
        self.process.terminate()
        self.process.wait()


def answer_to(step, **response):
    """What a browser sends for a step, given a `rating`, a `choice` or `dwell_ms`."""
    name = "picture" if "rating" in response else "screen"
    phase = {"name": name, "onset_ms": 1000 * time.time(), "duration_ms": 2000, "dropped_frames": 0}
    usual = {"number": step["number"], "phases": [phase], "view": VIEW, "clock_error_ms": 1}
    return usual | {"response_ms": 700} | response


class Visitor:
    """A participant who speaks to the server through an HTTP client."""

    def __init__(self, client, **identity):
        self.client, self.key = client, secrets.token_hex(24)
        self.signed_up = self.call("POST", "run", {"consent": True} | identity)

    def call(self, method, path, body=None):
        headers = {"Authorization": f"Bearer {self.key}"}
        return self.client.request(method, f"/api/{path}", json=body, headers=headers)

    def state(self):
        return self.call("GET", "run").raise_for_status().json()

    def send(self, answer):
        return self.call("POST", "trials", answer)

    def play(self, respond, trials=10_000):
        """Answer up to so many trials with `respond(step)`, and give the state then."""
        state = self.state()
        while state["step"] and (trials := trials - 1) >= 0:
            reply = self.send(answer_to(state["step"], **respond(state["step"])))
            assert reply.status_code == 200, reply.text
            state = reply.json()
        return state
