"""Raters who vote over HTTP as the rating page does, and who remember what they were told."""

import http.client
import json
import threading
import time
from random import Random, choice

from tests.factories import make_pool, make_study, other_project
from tests.faults.stack import PATIENCE_SECONDS, until

RATERS = 4
PAUSE_SECONDS = 0.1
RETRIED = (429, 503, 507)


class Crowd:
    """Small studies fill up one after another, so that raters are often racing for the last places."""

    def __init__(self, stack):
        self.ports = [stack.serve.port]
        self.pool = make_pool(6, kinds=["uglified"], project=other_project())
        targets = [2, 10_000] if stack.short else [5, 10, 20, 20, 40, 40, 80, 10_000]
        self.studies = [make_study(pool=self.pool, per_visit=5, votes_per_image=n, lease_seconds=2) for n in targets]
        self.votes, self.full, self.wrongs = {}, set(), []
        self.acknowledged = self.retries = self.unavailable = 0
        self.over = threading.Event()
        randoms = [Random(f"{stack.options.seed} {number}") for number in range(RATERS)]
        self.threads = [threading.Thread(target=self._rate, args=(random,), daemon=True) for random in randoms]

    def __enter__(self):
        for thread in self.threads:
            thread.start()
        return self

    def __exit__(self, *_):
        self.over.set()

    def stop(self):
        """Each rater first gets the answer to the request that they have sent."""
        self.over.set()
        for thread in self.threads:
            thread.join()

    def flows(self, votes=8):
        wanted = self.acknowledged + votes
        until(lambda: self.acknowledged >= wanted or self.over.is_set())

    def send(self, method, path, body=None, token=None, *, expect):
        """Send until there is an answer."""
        headers = {"Content-Type": "application/json"} | ({"Authorization": f"Bearer {token}"} if token else {})
        deadline = time.monotonic() + PATIENCE_SECONDS
        while time.monotonic() < deadline:
            line = http.client.HTTPConnection("127.0.0.1", choice(self.ports), timeout=30)
            try:
                line.request(method, path, None if body is None else json.dumps(body), headers)
                status, content = (response := line.getresponse()).status, response.read()
            except (OSError, http.client.HTTPException):
                pass
            else:
                if status == expect:
                    return content
                assert status in (500, *RETRIED), f"{method} {path} gave {status}: {content[:200]}"
                self.unavailable += status != 429
                if status == 500:
                    self.wrongs.append(f"{method} {path} gave 500")
            finally:
                line.close()
            self.retries += 1
            time.sleep(0.25)
        raise TimeoutError(f"{method} {path} got no answer")

    def visit(self, study):
        arrival = self.send("POST", f"/api/v1/studies/{study}/visits", {"consent": True}, expect=201)
        return json.loads(arrival)["token"]

    def next(self, token, **options):
        return json.loads(self.send("POST", "/api/v1/visit/next", options, token, expect=200))

    def vote(self, token, trial, score, seq):
        self.send("PUT", f"/api/v1/visit/trials/{trial}", {"score": score, "seq": seq}, token, expect=204)
        if seq > self.votes.get(trial, (0, 0))[1]:
            self.votes[trial] = score, seq
        self.acknowledged += 1

    def _rate(self, random):
        while not self.over.is_set():
            try:
                study = next(study for study in self.studies if study not in self.full)
                if self._sit(study, random) == "wait":
                    self._sit(self.studies[-1], random)
            except Exception as error:
                self.wrongs.append(f"{type(error).__name__}: {error}")

    def _sit(self, study, random):
        token = self.visit(study)
        while trials := (step := self.next(token))["trials"]:
            picture = self.send("GET", trials[0]["image_url"], expect=200)
            assert (picture[:2], picture[-2:]) == (b"\xff\xd8", b"\xff\xd9"), "a stimulus came in part"
            for trial in (trial["id"] for trial in trials):
                assert trial not in self.votes, f"trial {trial} was offered again after its vote was acknowledged"
                # Some leave, and some dawdle until their places have gone to others.
                if random.random() < 0.04 or self.over.wait(3 if random.random() < 0.01 else PAUSE_SECONDS):
                    return "left"
                self.vote(token, trial, first := random.randint(1, 5), 1)
                if random.random() < 0.2:
                    self.vote(token, trial, first % 5 + 1, 2)
                    self.vote(token, trial, first, 1)
        if step["stage"] == "full":
            self.full.add(study)
        return step["stage"]
