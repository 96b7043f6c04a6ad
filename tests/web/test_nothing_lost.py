import re
import resource
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import httpx
import pytest
from served_study import ADMIN, Server, Visitor, answer_to, edit_study, make_study
from simulated_trackers import wait_until

from chromind import draw_examples
from chromind.errors import ChromindError
from chromind.study import Session, load_study, withdraw_participant
from chromind.study.recorded import read_recorded
from chromind.study.storage.store import Store


def first(_):
    return {"choice": 0}


def assert_as_if_undisturbed(folder):
    """Each stored screen is the one that a search in one piece, from the same seed, asks for."""
    for visit in read_recorded(folder).visits:
        session = Session(load_study(folder), visit.person.seed)
        for record in visit.records:
            assert session.tell(choice=record["choice"])["designs"] == record["designs"]


def test_a_repeated_submission_counts_once(served, design):
    with served(design) as client, ThreadPoolExecutor(6) as pool:
        person = Visitor(client)
        step = person.state()["step"]
        replies = list(pool.map(person.send, [answer_to(step, choice=3)] * 6))
        replies.append(person.send(answer_to(step, choice=4)))
        assert all(reply.json()["step"] == person.state()["step"] for reply in replies)
    [visit] = read_recorded(design).visits
    assert [record["choice"] for record in visit.records] == [3]


def test_kill_9_and_a_full_disk_lose_nothing(design):
    edit_study(design, screens=30, repeats=1)
    with Server(design) as server, httpx.Client(base_url=server.url, timeout=60) as client:
        assert server.url.startswith("http://127.0.0.1:")
        people, acknowledged = [Visitor(client) for _ in range(3)], {}

        def play(person):
            with pytest.raises(httpx.TransportError):
                while True:
                    acknowledged[person] = person.play(first, 1)

        with ThreadPoolExecutor(3) as pool:
            playing = pool.map(play, people)
            wait_until(lambda: sum(s["progress"] for s in [*acknowledged.values()]) > 0.3, 100)
            server.kill()
            list(playing)
        server.start()
        for person, told in acknowledged.items():
            now = person.state()
            # One more may have reached the disk before its reply could leave.
            assert (
                now["step"] == told["step"] or now["step"]["number"] == told["step"]["number"] + 1
            )

        # No file of the server's may grow or be rewritten.
        person, unlimited = people[0], resource.RLIM_INFINITY
        before = person.play(first, 1)
        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (0, unlimited))
        for _ in range(2):
            assert person.send(answer_to(before["step"], choice=5)).status_code == 507
        assert Visitor(client).signed_up.status_code == 507
        assert person.state()["step"] == before["step"]
        overview = server.admin_url.replace("/admin", "/admin/api/overview")
        assert "study.sqlite" in client.get(overview).json()["problem"]
        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (unlimited, unlimited))
        assert all(person.play(first)["progress"] == 1 for person in people)
        assert client.get(overview).json()["problem"] is None
    assert [len(visit.records) for visit in read_recorded(design).visits] == [30] * 3
    assert_as_if_undisturbed(design)


def test_a_genetic_search_goes_on_after_every_restart(served, tmp_path):
    make_study(tmp_path, "kandinsky", conditions=["B2"], screens=3, evidence=["choice"])
    with served(tmp_path) as client:
        person = Visitor(client)
    for _ in range(9):
        with served(tmp_path) as person.client:
            state = person.play(first, 1)
    assert state["progress"] == 1
    assert_as_if_undisturbed(tmp_path)


def test_the_completion_address_comes_only_after_the_last_trial(served, design):
    with served(edit_study(design, completion_url='"https://panel.example/?cc=CODE"')) as client:
        person = Visitor(client)
        assert "CODE" not in client.get("/").text + str(person.play(first, 5))
        assert person.call("GET", "ending").status_code == 409
        assert person.play(first)["completion_url"].endswith("CODE")


def test_a_changed_design_is_refused_with_the_remedy(served, rating, cli):
    with served(rating):
        pass
    with served(edit_study(rating, cross_ms=500)) as client:  # nobody has come yet
        Visitor(client).play(lambda _: {"rating": 2})
        with pytest.raises(ChromindError, match="already being served"), served(rating):
            pass
    with served(edit_study(rating, title='"New"', most=5)):
        pass
    edit_study(rating, points=7)
    refusal = cli("study", "serve", rating, "--port", 0).err
    assert "scale.points was 5, not 7" in refusal
    assert "copy of the folder" in refusal
    assert cli("study", "export", rating).status == 0
    assert '"points": 5' in (rating / "export" / "settings.json").read_text()
    edit_study(rating, points=5)
    changed = draw_examples(rating / "pictures", 1, 99)[0]
    assert f"{changed.name} has changed" in cli("study", "serve", rating, "--port", 0).err


def test_a_later_format_is_refused(served, design, cli):
    with served(design), closing(sqlite3.connect(design / "study.sqlite")) as database:
        assert database.execute("PRAGMA user_version").fetchone() == (2,)
        database.execute("PRAGMA user_version = 3")
    assert "Upgrade Chromind" in cli("study", "export", design).err


def test_withdrawal_leaves_no_trace(served, rating, cli):
    with served(rating) as client:
        people = [Visitor(client, prolific_id=f"someone{n}") for n in range(4)]
        for person in people:
            person.play(lambda _: {"rating": 2})
        assert cli("study", "export", rating, "--json").json["rows"]["trials"] == 24
        assert people[0].call("DELETE", "run").status_code == 200
        assert client.delete("/admin/api/participants/p002", headers=ADMIN).status_code == 200
        assert cli("study", "withdraw", rating, "someone3", "--json").json["withdrawn"] == "p004"
        assert people[3].call("GET", "run").status_code == 401
        assert cli("study", "export", rating, "--json").json["withdrawn"] == 3
        everything = b"".join(path.read_bytes() for path in rating.rglob("*") if path.is_file())
        assert [n for n in range(4) if f"someone{n}".encode() in everything] == [2]
        assert [path.name for path in (rating / "export/bids").glob("sub-*")] == ["sub-p003"]
        assert Visitor(client).state()["participant"] == "p005"


@pytest.mark.parametrize("moment", ["upcoming", "add_trial"])
def test_a_withdrawal_during_a_trial_is_no_fault_of_the_disk(served, design, monkeypatch, moment):
    usual = getattr(Store, moment)

    def after_withdrawal(*arguments):
        withdraw_participant(design, "p001")
        return usual(*arguments)

    with served(design) as client:
        person = Visitor(client)
        step = person.state()["step"]
        monkeypatch.setattr(Store, moment, after_withdrawal)
        assert person.send(answer_to(step, choice=0)).status_code == 401
        assert client.get("/admin/api/overview", headers=ADMIN).json()["problem"] is None


def test_a_page_from_before_a_change_cannot_sign_up(served, design):
    def edition(client):
        return re.search(r'"edition": "(\w+)"', client.get("/").text)[1]

    with served(design) as client:
        old = edition(client)
    with served(edit_study(design, consent='"Other terms"')) as client:
        assert "reload" in Visitor(client, edition=old).signed_up.json()["detail"]
        assert Visitor(client, edition=edition(client)).signed_up.status_code == 200


def test_a_pointer_that_never_moves_finishes_nothing_and_has_no_favourite(served, design, cli):
    with served(edit_study(design, evidence=["pointer"])) as client:
        idle = Visitor(client).play(lambda _: {"dwell_ms": [0] * 8}, 8)
        assert (idle["progress"], idle["nothing_seen"]) == (0, True)
        assert Visitor(client).play(lambda _: {"dwell_ms": [900] + [0] * 7})["progress"] == 1
    favorites = cli("study", "report", design, "--json").json["favorites"]
    assert [one["participant"] for one in favorites] == ["p002"]
