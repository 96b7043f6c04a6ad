import re

import pytest
from served_study import ADMIN, TOKEN, Visitor, answer_to, edit_study

from chromind.errors import ChromindError
from chromind.web.serving import listen


def test_all_of_admin_needs_the_token(served, design):
    with served(design) as client:
        person = Visitor(client)
        routes = [("GET", path) for path in ("", "/", "/api/overview", "/export.zip", "/report")]
        routes += [("GET", "/api/picture?name=0"), ("GET", "/anything"), ("GET", "/backup.sqlite")]
        routes += [("DELETE", "/api/participants/p001"), ("POST", "/api/participants/p001/key")]
        for method, path in routes:
            assert client.request(method, f"/admin{path}").status_code == 401
            own_key = {"Authorization": f"Bearer {person.key}"}
            assert client.request(method, f"/admin{path}", headers=own_key).status_code == 403
        assert client.get("/admin?token=é").status_code == 403
        assert person.state()["participant"] == "p001"
        opened = client.get(f"/admin?token={TOKEN}")
        assert re.search("HttpOnly.*Path=/admin.*strict", opened.headers["set-cookie"])
        assert client.get("/admin/api/overview").json()["participants"][0]["name"] == "p001"


def test_a_participant_reaches_only_their_own_run(served, design):
    with served(design) as client:
        first, second = Visitor(client, prolific_id="abc"), Visitor(client)
        first.play(lambda _: {"choice": 0}, 2)
        assert second.state()["step"]["number"] == 1
        claimant = Visitor(client, prolific_id="ABC")
        assert claimant.signed_up.status_code == 409
        for method, path in (("GET", "run"), ("DELETE", "run"), ("GET", "stimuli/0")):
            assert claimant.call(method, path).status_code == 401
            assert client.request(method, f"/api/{path}").status_code == 401
        claimant.key = client.post("/admin/api/participants/p001/key", headers=ADMIN).json()["key"]
        assert claimant.state()["step"]["number"] == 3
        assert first.call("GET", "run").status_code == 401


def test_host_origin_and_body(served, design):
    with served(design, public_url="https://Lab.example:443/") as client:
        for host, status in (("other.example", 400), ("lab.example", 200), ("localhost:1", 200)):
            assert client.get("/", headers={"Host": host}).status_code == status
        for origin in ("https://other.example", "null", "", "http://127.0.0.1:8001"):
            assert client.post("/api/run", headers={"Origin": origin}).status_code == 403
        for origin in ("https://lab.example", "http://127.0.0.1:8000"):
            assert client.get("/api/clock", headers={"Origin": origin}).status_code == 200
        headers = {"Content-Type": "application/json", "Authorization": "Bearer " + "k" * 40}
        for body in (b" " * 70_000, iter([b" " * 10_000] * 7)):  # with and without a length
            assert client.post("/api/run", content=body, headers=headers).status_code == 413
        assert "frame-ancestors 'none'" in client.get("/").headers["content-security-policy"]


@pytest.mark.parametrize("limit", ["most", "per_address"])
def test_sign_ups_are_limited_but_runs_go_on(served, design, limit):
    with served(edit_study(design, **{limit: 2})) as client:
        people = [Visitor(client) for _ in range(3)]
        assert [person.signed_up.status_code for person in people] == [200, 200, 429]
        assert people[0].call("POST", "run", {"consent": True}).status_code == 200
        assert people[0].play(lambda _: {"choice": 1})["progress"] == 1


def test_consent_and_a_prolific_id_can_be_required(served, design):
    with served(edit_study(design, require_prolific_id=True)) as client:
        assert Visitor(client).signed_up.status_code == 403
        assert Visitor(client, prolific_id="a", consent=False).signed_up.status_code == 422
        assert Visitor(client, prolific_id="a").signed_up.status_code == 200


def test_only_the_stimuli_are_served(served, rating):
    with served(rating) as client:
        person = Visitor(client)
        picture = person.call("GET", "stimuli/5")
        assert picture.content.startswith(b"\x89PNG")
        assert ".png" not in str(person.state())  # a name could give a picture away
        for path in ("stimuli/6", "stimuli/-1", "stimuli/..%2Fstudy.toml", "stimuli/study.sqlite"):
            assert person.call("GET", path).status_code == 404
        for path in ("/study.sqlite", "/study.toml", "/static/%2e%2e/guards.py", "/openapi.json"):
            assert client.get(path).status_code == 404


@pytest.mark.parametrize(
    "wrong",
    [{"choice": 8}, {"choice": True}, {}, {"choice": 0, "dwell_ms": [1] * 8}, {"rating": 1}],
)
def test_a_bad_answer_stores_nothing(served, design, wrong):
    with served(design) as client:
        person = Visitor(client)
        before = person.state()
        assert person.send(answer_to(before["step"], **wrong)).status_code == 422
        assert person.send(answer_to({"number": 2}, choice=0)).status_code == 409
        assert person.state() == before


def test_loopback_is_the_default_and_a_busy_port_is_named():
    with listen(port=0) as taken:
        host, port = taken.getsockname()
        assert host == "127.0.0.1"
        with pytest.raises(ChromindError, match=f"{port}: address already in use"):
            listen(port=port)


def test_only_designs_of_the_study_are_drawn(served, design):
    with served(design) as client:
        person = Visitor(client)
        [name, *_] = client.get("/admin/api/overview", headers=ADMIN).json()["watched"]["p001"]
        assert person.call("GET", f"stimuli/{name}").text == person.state()["step"]["designs"][0]
        for other in ("0", "null", "[]", "{}", '"a"', "[" * 5000, re.sub(": .*", ": []}", name)):
            assert person.call("GET", f"stimuli/{other}").status_code == 404


def test_a_browser_is_refused_with_a_page(served, design):
    with served(design) as client:
        client.headers["Accept"] = "text/html"
        for path, status, said in (
            ("/admin", 401, "This needs the token"),
            (f"/admin/report?token={TOKEN}", 409, "Nobody has answered"),
            ("/nowhere", 404, "There is no such page"),
        ):
            reply = client.get(path)
            assert (reply.status_code, f"<p>{said}" in reply.text) == (status, True)
