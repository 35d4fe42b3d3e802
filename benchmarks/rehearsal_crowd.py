"""Simulated raters over HTTP: honest, careless and vanishing ones.

The rater's API tells nothing about an image, and fetching a million would time the network. So a rater fetches one
image a visit, and "sees" the others by reading from the database which image a trial shows. Its beauty is made up.
"""

import asyncio
import json
import sqlite3
import sys
import time
from collections import Counter
from contextlib import closing
from random import Random

from benchmarks.load import Connection

CLIENTS = 32
CARELESS, VANISHING = 0.04, 0.08
# Only careless votes are quicker than this, which is how the checks know them.
FAST_MS = 400
# The mean and SD of each kind's beauty, in points. Originals lean toward beauty, as in the paper.
KINDS = {"original": (3.8, 0.8), "beautified": (4.0, 0.7), "uglified": (1.4, 0.6), "auto-uglified": (1.8, 0.9)}
ROUNDS = 40


class Crowd:
    def __init__(self, installation, study, *, per_visit):
        self.port, self.study, self.per_visit = installation.port, study, per_visit
        self.database = f"file:{installation.home / 'beholder.sqlite3'}?mode=ro"
        self.random, self.manners, self.acknowledged, self.rounds = Random(study), Counter(), 0, 0
        with closing(sqlite3.connect(self.database, uri=True, timeout=60)) as database:
            images = database.execute("SELECT id, name, kind FROM platform_image").fetchall()
        self.beauty = {pk: Random(pk).gauss(*KINDS[kind]) for pk, _, kind in images}
        self.beauty_of_name = {name: self.beauty[pk] for pk, name, _ in images}

    def fill(self, api):
        """Send raters until the study is full, and again whenever screening has freed places. Returns its progress."""

        def read(part):
            return api.get(f"studies/{self.study}/{part}").raise_for_status().json()

        while self.rounds < ROUNDS:
            self.rounds += 1
            asyncio.run(self._until_full())
            deadline = time.monotonic() + 900
            while (progress := read("progress"))["complete"] or progress["visits_active"]:
                # Scores are current only once the rules have been applied to every finished visit.
                if read("distribution")["current"] and (progress := read("progress"))["complete"]:
                    return progress
                if time.monotonic() > deadline:
                    raise TimeoutError(f"The scores of {self.study} never became current.")
                time.sleep(1)
        raise RuntimeError(f"{self.study} is still short after {ROUNDS} rounds: {progress}")

    async def _until_full(self):
        async def client():
            connection = await Connection.to(self.port)
            with closing(connection.writer):
                while await self._visit(connection, database):
                    pass

        with closing(sqlite3.connect(self.database, uri=True, timeout=60)) as database:
            clients = asyncio.gather(*(client() for _ in range(CLIENTS)))
            before = self.acknowledged
            while not (await asyncio.wait([clients], timeout=120))[0]:
                if self.acknowledged == before:
                    raise TimeoutError(f"{self.study} has taken no vote for two minutes.")
                print(
                    f"  {self.acknowledged:,} votes, {(self.acknowledged - before) / 120:,.0f} a second",
                    file=sys.stderr,
                )
                before = self.acknowledged
            clients.result()

    async def _visit(self, connection, database):
        """One rater. False if the study had no room for them."""
        random, send = self.random, connection.send
        draw, bias = random.random(), random.gauss(0, 0.3)
        manner = "careless" if draw < CARELESS else "vanishing" if draw < CARELESS + VANISHING else "honest"
        stamina, started = random.randrange(self.per_visit) if manner == "vanishing" else -1, False
        token = json.loads(await send("POST", f"/api/v1/studies/{self.study}/visits", '{"consent": true}'))["token"]
        while (step := json.loads(await send("POST", "/api/v1/visit/next", "{}", token)))["stage"] != "done":
            if step["stage"] == "full":
                return False
            if step["stage"] == "wait":
                await asyncio.sleep(random.uniform(1, 3))
                continue
            if not started:
                started = True
                self.manners[manner] += 1
                assert (await send("GET", step["trials"][0]["image_url"])).startswith(b"\xff\xd8")
            ids = ",".join(str(trial["id"]) for trial in step["trials"])
            shown = database.execute(f"SELECT id, image_id FROM annotations_trial WHERE id IN ({ids})").fetchall()
            for trial, image in shown:
                if (stamina := stamina - 1) == -1:
                    return True
                if manner == "careless":
                    score, ms = 1 + int(5 * random.random()), 120 + int(250 * random.random())
                else:
                    score = min(max(round(random.gauss(self.beauty[image] + bias, 0.9)), 1), 5)
                    ms = 900 + int(3000 * random.random())
                vote = f'{{"score":{score},"response_ms":{ms},"shown_width":1200,"shown_height":800,"pixel_ratio":1}}'
                await send("PUT", f"/api/v1/visit/trials/{trial}", vote, token)
                self.acknowledged += 1
        return True
