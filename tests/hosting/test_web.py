import json
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import httpx
import pytest

from beholder.annotations.models import Trial
from beholder.annotations.tickets import Ticket
from beholder.annotations.votes import Ballot, Vote, store_ordinary
from tests.factories import Person, make_study, photos


@pytest.mark.django_db
def test_a_batch_stores_only_ordinary_votes_and_says_which():
    study = make_study(6, per_visit=6, votes_per_image=3)
    one, other, idle = Person(study).next(), Person(study).next(), Person(study).next().idle()
    one.vote(one.trials[2], 1, seq=5)
    forged = Ticket(one.ticket.visit_id, "another key", 5)
    ballots = {
        "full": Ballot(one.ticket, one.trials[0], Vote(score=2, seq=2**62, response_ms=9.6, pixel_ratio=1.5)),
        "bare": Ballot(other.ticket, other.trials[0], Vote(score=3)),
        "second on one trial": Ballot(other.ticket, other.trials[0], Vote(score=4)),
        "another's trial": Ballot(other.ticket, one.trials[1], Vote(score=4)),
        "outranked": Ballot(one.ticket, one.trials[2], Vote(score=4, seq=5)),
        "wrong key": Ballot(forged, one.trials[3], Vote(score=4)),
        "late": Ballot(idle.ticket, idle.trials[0], Vote(score=4)),
    }

    assert store_ordinary(list(ballots.values())) == [name in ("full", "bare") for name in ballots]
    answered = Trial.objects.filter(score__isnull=False).order_by("pk")
    assert list(answered.values_list("pk", "score", "seq", "response_ms", "pixel_ratio")) == [
        (one.trials[0], 2, 2**62, 10, 1.5),
        (one.trials[2], 1, 5, None, None),
        (other.trials[0], 3, None, None, None),
    ]


def test_raters_are_served_while_other_clients_stall(installation):
    installation.run("import", "pool", *photos(installation.folder / "photos", 8))
    installation.run("study", "create", "s", "--pool", "pool", "--training", 0, "--per-visit", 8)
    installation.run("study", "open", "s")
    with (
        installation.serving("serve", "--no-workers"),
        httpx.Client(base_url=installation.url) as web,
        ExitStack() as held,
    ):
        token = web.post("/api/v1/studies/s/visits", json={"consent": True}).json()["token"]
        web.headers["Authorization"] = f"Bearer {token}"
        trials = web.post("/api/v1/visit/next").json()["trials"]

        def stall(request, length):
            line = held.enter_context(socket.create_connection(("127.0.0.1", installation.port)))
            head = f"{request} HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {token}\r\nContent-Length: {length}"
            line.sendall(f"{head}\r\n\r\n".encode() + b'{"score": 1}'[: length and 12])

        for _ in range(50):
            stall(f"PUT /api/v1/visit/trials/{trials[0]['id']}", 40)
            stall("POST /api/v1/visit/next", 10**6)
            stall(f"GET {trials[0]['image_url']}", 0)

        def rate(trial):
            assert web.get(trial["image_url"]).content.startswith(b"\xff\xd8")
            return web.put(f"/api/v1/visit/trials/{trial['id']}", json={"score": 1 + trial["id"] % 5}).status_code

        with ThreadPoolExecutor(8) as threads:
            assert set(threads.map(rate, trials)) == {204}
        assert web.put(f"/api/v1/visit/trials/{trials[0]['id']}", json={"score": 6}).status_code == 400
        assert web.get("/login/").status_code == 200
        checks = web.get("/readyz").json()["checks"]
        assert [name for name, passed in checks.items() if not passed] == ["quick worker", "bulk worker"]
        # Requests that are cut off do nothing, however whole their first part looks.
        held.close()
        step = web.post("/api/v1/visit/next", content=json.dumps({"finish": False, "history": True})).json()

    assert step["stage"] == "rating"
    assert [trial["score"] for trial in step["history"]] == [1 + trial["id"] % 5 for trial in trials]
    assert "Traceback" not in installation.output
