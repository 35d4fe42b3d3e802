"""From a folder of photos to a release, through the REST API alone.

    pip install httpx
    export BEHOLDER_TOKEN=...        # from the Account page, or `beholder user token NAME`
    python examples/api_walk.py http://127.0.0.1:8000 PHOTOS OUTPUT

PHOTOS needs 10 or more. Scripts stand in for the observer and the raters, and the server takes them for people. So the
example makes a project of its own, names everything "scripted" and keeps its release private: its scores mean nothing.
"""

import argparse
import os
import secrets
import sys
import time
from pathlib import Path
from random import Random

import httpx

VOTES = 3
WORKER_SECONDS = 10
EDITS = {"beautify": [{"op": "contrast", "amount": 0.3}], "uglify": [{"op": "phase_noise", "amount": 0.7}]}


class Api:
    """One caller: a researcher, an observer or a rater."""

    def __init__(self, client, token=None):
        self.client, self.headers = client, {"Authorization": f"Bearer {token}"} if token else {}

    def send(self, method, path, **options):
        while (response := self.client.request(method, path, headers=self.headers, **options)).status_code == 429:
            time.sleep(float(response.headers.get("Retry-After", 0.2)))
        if response.is_error:
            sys.exit(f"{method} {path}: {response.status_code} {response.text}")
        return response

    def get(self, path):
        return self.send("GET", path).json()

    def post(self, path, /, **body):
        response = self.send("POST", path, json=body)
        return response.json() if response.content else None

    def rows(self, path):
        """Every row of a list."""
        while path:
            page = self.get(path)
            yield from page["results"]
            path = page["next"]

    def wait(self, job):
        """The result of the job with this id."""
        while not (now := self.get(f"jobs/{job}"))["finished_at"]:
            time.sleep(0.1)
        if now["state"] != "done":
            sys.exit(f"Job {job} ({now['kind']}) is {now['state']}: {now['error']}")
        for problem in self.rows(f"jobs/{job}/problems"):
            print(f"  passed over {problem['name']}: {problem['cause']}")
        return now["result"]

    def download(self, path, file):
        with self.client.stream("GET", path, headers=self.headers) as response, file.open("wb") as output:
            output.writelines(response.raise_for_status().iter_bytes())


def import_photos(api, project, photos):
    pool = api.post("pools", project=project, name="photos")["id"]
    files = sorted(path for path in photos.iterdir() if path.is_file())
    added = 0
    for start in range(0, len(files), 50):
        batch = [("files", (path.name, path.read_bytes())) for path in files[start : start + 50]]
        added += api.wait(api.send("POST", f"pools/{pool}/imports", files=batch).json()["id"])["added"]
    print(f"import: {added} photos")
    return pool


def curate(api, pool):
    """Keep the largest of each set of near-duplicates. Every change is logged, and can be undone."""
    api.wait(api.post(f"pools/{pool}/inspect")["id"])
    if sets := api.get(f"pools/{pool}/duplicates")["sets"]:
        api.post(f"pools/{pool}/duplicates", sets=sets, exclude_copies=True)
    counts = api.get(f"pools/{pool}")
    print(f"curate: {counts['included']} included, {counts['excluded']} excluded")


def run_campaign(api, pool):
    campaign = api.post("campaigns", name="scripted", pool=pool, observers=1, beautify=1, uglify=2, seed=1)["id"]
    for observer in api.rows(f"campaigns/{campaign}/observers"):
        # A person would be sent observer["link"].
        editor = Api(api.client, observer["token"])
        while task := editor.get("editor/current")["assignment"]:
            action = {"key": secrets.token_hex(8), "at_ms": int(1000 * time.time())}
            editor.post(f"editor/assignments/{task['id']}/save", steps=EDITS[task["goal"]], **action)
    print(f"campaign: {api.get(f'campaigns/{campaign}')['progress']['saved']} edits")
    return campaign


def replay(api, pool, campaign):
    started = api.post("replays", pool=pool, campaign=campaign, count=2, seed=1)
    api.wait(started["job"])
    made = api.get(f"replays/{started['id']}")["made"]
    print(f"replay: {made} auto-uglified")


def revise(api, pool):
    """One step shows the mechanism. Leave out `settings` for a real revision."""
    job = api.post(f"pools/{pool}/revisions", count=1, settings={"steps": 1, "r_max": 4})["id"]
    # The worker of a server that has just started may take a moment to report.
    give_up = time.monotonic() + WORKER_SECONDS
    while cause := api.get(f"jobs/{job}")["result"].get("waiting"):
        if time.monotonic() > give_up:
            api.post(f"jobs/{job}/cancel")
            return print(f"revise: skipped. {cause}")
        time.sleep(0.2)
    return print(f"revise: {api.wait(job)['revised']} revised")


def collect_votes(api, study):
    """Open the study, and let raters come until it is full. People would be sent its `rater_link`."""
    api.post(f"studies/{study}/open")
    random, tastes, stage = Random(1), {}, None
    while stage != "full":
        rater = Api(api.client, Api(api.client).post(f"studies/{study}/visits", consent=True)["token"])
        while (stage := (step := rater.post("visit/next"))["stage"]) not in ("done", "full"):
            if stage == "wait":
                time.sleep(1)
            for trial in step["trials"]:
                picture = rater.send("GET", api.client.base_url.join(trial["image_url"])).content
                taste = tastes.setdefault(hash(picture), Random(picture).uniform(1, 5))
                score = min(max(round(random.gauss(taste, 0.5)), 1), 5)
                rater.send("PUT", f"visit/trials/{trial['id']}", json={"score": score, "response_ms": 1800})
    api.post(f"studies/{study}/close")
    while not api.get(f"studies/{study}/distribution")["current"]:
        time.sleep(0.1)
    scores = list(api.rows(f"studies/{study}/scores"))
    return f"{sum(score['n'] for score in scores)} votes on {len(scores)} images"


def run_pilot(api, pool, name):
    api.post("studies", name=name, pool=pool, votes_per_image=VOTES, per_visit=4, training=1)
    print(f"pilot: {collect_votes(api, name)}")


def balance(api, pilot, final):
    """Aim at three equal bins of beauty. Applying the plan drafts the final study, on a pool of its own."""
    plan = api.post(f"studies/{pilot}/balance-plans", shares=[1, 1, 1], votes_per_image=VOTES)
    api.wait(plan["job"])
    plan = api.post(f"balance-plans/{plan['id']}/apply", name=final)
    if plan["replay"]:
        api.wait(api.get(f"replays/{plan['replay']}")["job"])
    if plan["revising"]:
        api.wait(plan["revising"])
    print(f"balance: keep {plan['proposal']['keep']}, add {sum(plan['proposal']['add'].values())}")


def report(api, study, file):
    started = api.post(f"studies/{study}/reports")
    api.wait(started["job"]["id"])
    api.download(f"reports/{started['id']}/files/report.html", file)
    print(f"report: {file}")


def release(api, study, file):
    """A public release needs every photo's licence: see `pools/{id}/credits`."""
    started = api.post(f"studies/{study}/releases", title="Scripted votes, for trying the API", private=True)
    api.wait(started["job"])
    api.download(f"releases/{started['id']}/download", file)
    print(f"release: {file}")


def walk(api, photos, output):
    name = f"scripted-{secrets.token_hex(3)}"
    pilot, final = f"{name}-pilot", f"{name}-final"
    output.mkdir(parents=True, exist_ok=True)
    pool = import_photos(api, api.post("projects", name=name)["id"], photos)
    curate(api, pool)
    replay(api, pool, run_campaign(api, pool))
    revise(api, pool)
    run_pilot(api, pool, pilot)
    balance(api, pilot, final)
    print(f"rate: {collect_votes(api, final)}")
    report(api, final, output / f"{name}.html")
    release(api, final, output / f"{name}.zip")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("server")
    parser.add_argument("photos", type=Path)
    parser.add_argument("output", type=Path)
    given = parser.parse_args()
    if not (token := os.environ.get("BEHOLDER_TOKEN")):
        parser.error("Set BEHOLDER_TOKEN to an API token.")
    with httpx.Client(base_url=f"{given.server.rstrip('/')}/api/v1/", timeout=60) as client:
        walk(Api(client, token), given.photos, given.output)
