import io
import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

import pytest
from PIL import Image


def png(color):
    buffer = io.BytesIO()
    Image.new("RGB", (8, 8), color).save(buffer, "PNG")
    return buffer.getvalue()


class Services(BaseHTTPRequestHandler):
    """Openverse and Commons as documented. A query is a colour, and finds pictures of it."""

    def do_GET(self):
        url = urlsplit(self.path)
        query = dict(parse_qsl(url.query))
        self.server.requests.append((url.path, query))
        self.server.last_headers = self.headers
        if self.server.scripted.get(url.path):
            self.answer(*self.server.scripted[url.path].pop(0))
        elif not self.headers["User-Agent"].startswith("Chromind/"):
            self.answer(403)
        elif url.path == "/v1/images/":
            self.openverse(query)
        elif url.path == "/w/api.php":
            self.commons(query)
        elif url.path.startswith("/thumb/"):
            self.answer(200, png(url.path.split("/")[2]))
        else:
            self.answer(404)

    def answer(self, status, body=b"", headers=()):
        self.send_response(status)
        for name, value in dict(headers).items():
            self.send_header(name, value)
        self.end_headers()
        if isinstance(body, dict):
            body = json.dumps(body).encode()
        for chunk in [body] if isinstance(body, bytes) else body:
            if isinstance(chunk, float):
                threading.Event().wait(chunk)
            else:
                self.wfile.write(chunk)

    def found(self, color):
        total = 0 if color == "nothing" else self.server.total
        return [f"{self.server.url}/thumb/{color}/{index}" for index in range(total)]

    def openverse(self, query):
        page, size = int(query["page"]), int(query["page_size"])
        if size > 20 or page * size > 240:
            return self.answer(401, {"detail": "pagination depth may not exceed 240"})
        urls = self.found(query["q"])
        results = [
            {
                "title": f"<b>{url.rpartition('/')[2]}</b>",
                "creator": None,
                "license": "by-sa",
                "license_version": "2.0",
                "license_url": "https://creativecommons.org/licenses/by-sa/2.0/",
                "foreign_landing_url": f"{url}/about",
                "thumbnail": url,
            }
            for url in urls[(page - 1) * size : page * size]
        ]
        counts = {"result_count": len(urls), "page_count": -(-len(urls) // size), "page": page}
        return self.answer(200, counts | {"results": results})

    def commons(self, query):
        assert query["formatversion"] == "2" and query["gsrnamespace"] == "6"
        if query["iiurlwidth"] not in ("120", "250", "330", "500"):
            return self.answer(429)
        urls = self.found(query["gsrsearch"].split()[0])
        start = int(query.get("gsroffset", 0))
        end = start + int(query["gsrlimit"])
        metadata = {
            "Artist": {"value": '<a href="//x">A &amp; B</a>'},
            "LicenseShortName": {"value": "CC BY 4.0"},
        }
        pages = [
            {
                "title": f"File:{index}.png",
                "index": index + 1,
                "imageinfo": [{"thumburl": url, "descriptionurl": url, "extmetadata": metadata}],
            }
            for index, url in list(enumerate(urls))[start:end]
        ]
        answer = {"batchcomplete": True} | ({"query": {"pages": pages[::-1]}} if pages else {})
        if end < len(urls):
            answer["continue"] = {"gsroffset": end, "continue": "gsroffset||"}
        return self.answer(200, answer)

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch, tmp_path):
    """Both services on this machine. `scripted[path]` lists answers to give first."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Services) as running:
        running.url = f"http://127.0.0.1:{running.server_port}"
        running.requests, running.scripted, running.total, running.waits = [], {}, 6, []
        running.handle_error = lambda *_: None  # a client that hangs up is part of some tests
        monkeypatch.setenv("CHROMIND_OPENVERSE_URL", f"{running.url}/v1/images/")
        monkeypatch.setenv("CHROMIND_COMMONS_URL", f"{running.url}/w/api.php")
        monkeypatch.setenv("CHROMIND_CACHE", str(tmp_path / "cache"))
        monkeypatch.setattr(time, "sleep", running.waits.append)
        threading.Thread(target=running.serve_forever, args=[0.01], daemon=True).start()
        yield running
        running.shutdown()


@pytest.fixture
def wordnet():
    from chromind.palette.emotion.wordnet import installed_wordnet

    return installed_wordnet() or pytest.skip("no WordNet: install wordnet-base or set WNSEARCHDIR")
