import gzip
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime

import pytest
from manual import commands, titled

from chromind import ChromindError, Palette
from chromind.palette import search_pictures, train_from_searches
from chromind.palette.sources import fetching

SERVICES = ["openverse", "commons"]
API = "/v1/images/"


@pytest.mark.parametrize("service", SERVICES)
@pytest.mark.parametrize(("total", "asked"), [(70, 55), (23, 60), (500, 240)])
def test_pages_are_followed_in_rank_order_and_no_further(server, service, total, asked):
    server.total = total
    found = search_pictures("red", asked, service=service)
    assert [int(each.url.rpartition("/")[2]) for each in found] == [*range(min(total, asked))]
    assert len(server.requests) == -(-len(found) // {"openverse": 20, "commons": 50}[service])


def test_each_picture_keeps_its_credit(server):
    assert search_pictures("red")[0].license == "CC BY-SA 2.0"
    credit = search_pictures("red", service="commons")[0]
    assert (credit.title, credit.creator, credit.license) == ("0.png", "A & B", "CC BY 4.0")


@pytest.mark.parametrize("service", SERVICES)
def test_a_repeated_search_is_answered_from_the_cache(server, service):
    palette = Palette.from_search("teal", service=service)
    assert palette.hex == ("#008080",) and len(palette.credits) == 6
    server.requests.clear()
    assert Palette.from_search("teal", service=service) == palette
    assert not server.requests


def test_a_damaged_cache_is_replaced(server, tmp_path):
    Palette.from_search("teal")
    for path in [*(tmp_path / "cache").rglob("*.pkl")] or pytest.fail("nothing was cached"):
        path.write_bytes(b"?")
    assert len(Palette.from_search("teal").credits) == 6


@pytest.mark.parametrize("service", SERVICES)
def test_no_results(server, service):
    with pytest.raises(ChromindError, match="No pictures were found"):
        Palette.from_search("nothing", service=service)


def test_a_query_stays_a_query(server):
    search_pictures("a&page=9 #é")
    assert server.requests[0][1]["q"] == "a&page=9 #é"


def test_the_services_alone_are_told_the_contact(server, monkeypatch):
    monkeypatch.setenv("CHROMIND_CONTACT", "lab@example.org")
    Palette.from_search("red", service="commons")
    assert "(lab@example.org)" in server.last_headers["User-Agent"]
    assert server.last_headers["Accept-Encoding"] == "gzip"
    Palette.from_url(f"{server.url}/thumb/red/0")
    assert "example.org" not in str(server.last_headers)
    monkeypatch.setenv("CHROMIND_CONTACT", "läb@example.org")
    with pytest.raises(ChromindError, match="plain ASCII"):
        search_pictures("blue")


def test_retry_after_in_seconds_as_a_date_or_absent(server):
    soon = format_datetime(datetime.now(UTC) + timedelta(seconds=60), usegmt=True)
    server.scripted[API] = [(429, b"", {"Retry-After": v}) for v in ("7", soon)] + [(503,)]
    assert len(search_pictures("red")) == 6
    assert server.waits == [7, pytest.approx(45, abs=15), 4]


def test_a_long_rate_limit_stops_the_work_and_keeps_what_was_fetched(server):
    server.scripted["/thumb/red/3"] = [(429, b"", {"Retry-After": "3600"})]
    with pytest.raises(ChromindError, match=r"429 .* in 60 minutes"):
        Palette.from_search("red")
    assert not server.waits
    server.requests.clear()
    assert len(Palette.from_search("red").credits) == 6
    assert len(server.requests) == 3


@pytest.mark.parametrize(
    ("body", "message"),
    [
        (b"<html>", "did not answer as"),
        ({"query": {"pages": [3]}}, "did not answer as"),
        ({"error": {"code": "ratelimited", "info": "Slow down."}}, "Slow down"),
    ],
)
def test_odd_answers_are_named(server, body, message):
    server.scripted["/w/api.php"] = [(200, body)]
    with pytest.raises(ChromindError, match=message):
        search_pictures("red", service="commons")


def test_dead_pictures_are_skipped_and_told(server, cli, tmp_path):
    server.scripted = {"/thumb/red/0": [(404,)], "/thumb/red/1": [(200, b"not a picture")]}
    outcome = cli("palette", "search", "red", "--report", tmp_path / "page.html")
    assert outcome.status == 1 and outcome.err.count("Skipped") == 2
    assert outcome.out.count("CC BY-SA 2.0") == 4
    assert "&lt;b&gt;2&lt;/b&gt;" in (tmp_path / "page.html").read_text(encoding="utf-8")


def test_a_result_cannot_lead_away_from_the_service(server):
    same_server_by_another_name = f"http://localhost:{server.server_port}/thumb/blue/0"
    server.scripted["/thumb/red/0"] = [(302, b"", {"Location": same_server_by_another_name})]
    assert Palette.from_search("red").hex == ("#ff0000",)
    assert not any("blue" in path for path, _ in server.requests)


def test_a_url_is_read_through_redirects(server, cli):
    server.scripted["/old"] = [(301, b"", {"Location": "/thumb/navy/0"})]
    assert cli("palette", "read", f"{server.url}/old", "--json").json["colors"][0]["name"] == "navy"


@pytest.mark.parametrize(
    ("answers", "message"),
    [
        ([(404,)], "404 Not Found"),
        ([(200, b"<html>")], "not a picture"),
        ([(200, b"", {"Content-Length": "5000"})], "it is over"),
        ([(200, [b"x" * 600] * 3)], "it is over"),
        ([(200, gzip.compress(b"x" * 5000), {"Content-Encoding": "gzip"})], "it is over"),
        ([(302, b"", {"Location": "/x"})] * 9, "redirects more than"),
        ([(429,)] * 9, "429"),
    ],
)
def test_bad_urls_are_refused_without_showing_their_keys(server, monkeypatch, answers, message):
    monkeypatch.setattr(fetching, "MAX_BYTES", 1000)
    server.scripted["/x"] = [*answers]
    with pytest.raises(ChromindError, match=message) as raised:
        Palette.from_url(f"{server.url}/x?key=hidden")
    assert "hidden" not in str(raised.value)


@pytest.mark.parametrize(
    ("limit", "body"), [("TIMEOUT_S", [3.0]), ("DEADLINE_S", [b"x", 0.05] * 20)]
)
def test_silence_and_trickles_time_out(server, monkeypatch, limit, body):
    monkeypatch.setattr(fetching, limit, 0.1)
    server.scripted["/x"] = [(200, body)]
    with pytest.raises(ChromindError, match="too long"):
        Palette.from_url(f"{server.url}/x")


def test_training_from_searches(server, wordnet):
    told = []
    training = train_from_searches(["Red", "blue", "nothing"], on_error=told.append)
    assert training.accuracy == 1 and len(training.credits) == 12
    assert Palette("crimson", model=training.model).emotions[0].word == "red"
    assert "'nothing'" in str(told[0])


def test_the_manuals_search_runs(server, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    outcome = cli(*commands(*titled("palette-training.md"))[0])
    assert outcome.status == 0 and "#808000" in outcome.out
