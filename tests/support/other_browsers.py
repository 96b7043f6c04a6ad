"""Firefox and WebKit as Debian builds them, driven by the few WebDriver commands that we need."""

import json
import os
import shutil
import signal
import socket
import subprocess
from contextlib import contextmanager

import httpx
import pytest
from simulated_trackers import wait_until

# Firefox can look up no name, and so reaches nothing but the test's own server.
_FIREFOX = {"marionette.port": 0, "network.dns.disabled": True, "network.proxy.type": 0}


class Tab:
    """`send(name, route, parameters)` takes a command's name in Marionette and its HTTP route."""

    def __init__(self, send):
        self.send = send

    def goto(self, url):
        self.send("Navigate", "url", {"url": url})

    def evaluate(self, expression):
        script = {"script": f"return {expression}", "args": []}
        return self.send("ExecuteScript", "execute/sync", script)

    def wait_for(self, expression):
        wait_until(lambda: self.evaluate(f"Boolean({expression})"), 90)

    def click(self, selector):
        found = f"document.querySelector({json.dumps(selector)})"
        self.wait_for(found)
        [element] = self.evaluate(found).values()
        self.send("ElementClick", f"element/{element}/click", {"id": element})

    def press(self, key):
        strokes = [{"type": kind, "value": key} for kind in ("keyDown", "keyUp")]
        actions = [{"type": "key", "id": "keyboard", "actions": strokes}]
        self.send("PerformActions", "actions", {"actions": actions})


@contextmanager
def _started(command, home, *also_needed):
    for program in (command[0], *also_needed):
        if not shutil.which(program):
            pytest.skip(f"no {program} on PATH: see CONTRIBUTING.md")
    env = {"PATH": os.environ["PATH"], "HOME": str(home), "TMPDIR": str(home)}
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    process = subprocess.Popen(command, env=env, start_new_session=True, **quiet)
    try:
        yield
    finally:
        os.killpg(process.pid, signal.SIGTERM)
        process.wait()


@contextmanager
def firefox(home):
    lines = (f"user_pref({json.dumps(k)}, {json.dumps(v)});\n" for k, v in _FIREFOX.items())
    (home / "user.js").write_text("".join(lines))
    port = home / "MarionetteActivePort"
    with _started(["firefox-esr", "--headless", "--marionette", "--profile", home], home):
        wait_until(lambda: port.exists() and port.read_text(), 120)
        with (
            socket.create_connection(("127.0.0.1", int(port.read_text())), 120) as line,
            line.makefile("rb") as replies,
        ):

            def receive():
                length = b"".join(iter(lambda: replies.read(1) or b":", b":"))
                return json.loads(replies.read(int(length)))

            def send(name, _, parameters):
                message = json.dumps([0, 0, f"WebDriver:{name}", parameters]).encode()
                line.sendall(b"%d:%s" % (len(message), message))
                *_, error, result = receive()
                assert not error, error
                return result and result.get("value")

            receive()
            send("NewSession", "", {})
            yield Tab(send)


@contextmanager
def webkit(home):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    screen = ["xvfb-run", "--auto-servernum", "--server-args=-screen 0 1024x768x24"]
    patient = httpx.HTTPTransport(retries=8)  # until the driver listens
    with (
        _started([*screen, "WebKitWebDriver", f"--port={port}"], home, "WebKitWebDriver"),
        httpx.Client(base_url=f"http://127.0.0.1:{port}", transport=patient, timeout=120) as driver,
    ):

        def post(path, parameters):
            reply = driver.post(path, json=parameters)
            assert reply.is_success, reply.text
            return reply.json()["value"]

        session = "/session/" + post("/session", {"capabilities": {}})["sessionId"]
        yield Tab(lambda _, route, parameters: post(f"{session}/{route}", parameters))
