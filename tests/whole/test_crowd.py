import ssl
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from random import Random

import httpx

from beholder.imaging.encode import encode_master
from tests.factories import noise

# httpx would otherwise load the certificates again for every client.
UNUSED_TLS = ssl.create_default_context()


def visit(url, study, choose, *, leave_after=None, sends=1, on_vote=lambda score: None):
    """One visit over HTTP, with nothing but the documented calls. Returns its last stage."""
    with httpx.Client(base_url=f"{url}/api/v1/", timeout=60, verify=UNUSED_TLS) as client:
        token = client.post(f"studies/{study}/visits", json={"consent": True}).raise_for_status().json()["token"]
        client.headers["Authorization"] = f"Bearer {token}"
        answered = 0
        while (step := client.post("visit/next", json={}).raise_for_status().json())["stage"] not in ("done", "full"):
            if step["stage"] == "wait":
                time.sleep(0.2)
            for trial in step["trials"]:
                if answered == leave_after:
                    return "left"
                vote = {"score": choose(), "response_ms": 1800}
                for _ in range(sends):
                    client.put(f"visit/trials/{trial['id']}", json=vote).raise_for_status()
                on_vote(vote["score"])
                answered += 1
        return step["stage"]


def test_a_crowd_with_leavers_and_double_senders_fills_every_image_exactly(installation):
    (folder := installation.folder / "photos").mkdir()
    for number in range(60):
        (folder / f"{number}.png").write_bytes(encode_master(noise(number)))
    installation.run("import", "all", folder)
    installation.run("study", "create", "crowd", "--pool", "all", "--training", 0, "--votes", 30, "--lease-seconds", 2)
    installation.run("study", "open", "crowd")
    acknowledged = []

    def client(number):
        random, stage = Random(number), None
        for _ in range(500):
            leave_after = random.randrange(14) if random.random() < 0.2 else None
            options = {"leave_after": leave_after, "sends": 1 + (number % 4 == 0), "on_vote": acknowledged.append}
            if (stage := visit(installation.url, "crowd", lambda: random.randint(1, 5), **options)) == "full":
                break
        return stage

    with installation.serving(), ThreadPoolExecutor(32) as threads:
        assert list(threads.map(client, range(32))) == ["full"] * 32

    tables = installation.export("crowd")
    assert [row["n"] for row in tables["scores.csv"]] == ["30"] * 60
    assert set(Counter(vote["image"] for vote in tables["votes.csv"]).values()) == {30}
    stored = tables["votes.csv"] + tables["votes_other.csv"]
    assert Counter(int(vote["score"]) for vote in stored) == Counter(acknowledged)
    assert len({(vote["rater"], vote["image"]) for vote in stored}) == len(stored)
