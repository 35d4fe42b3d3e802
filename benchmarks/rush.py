"""A crowd's rush: 1,000 raters arrive within 10 s and then vote every 2 s, images included.

python -m benchmarks.rush PHOTOS [--sqlite] [--raters 1000] [--seconds 60]

Each rater does what the rating page does, over two connections: loads the page with its scripts and styles, consents,
keeps the next five images loaded, and asks for more trials before they run out. A vote's time counts from the moment it
was due, so it includes any delay in this client, which shares the cores with the server and its database.
"""

import argparse
import asyncio
import json
import random
import re
import resource
import sys
import time
from collections import defaultdict
from pathlib import Path
from urllib.parse import urljoin

import httpx
import numpy as np
import uvloop

from benchmarks.load import Connection
from benchmarks.votes import empty_installation

ARRIVE_SECONDS, VOTE_SECONDS, AHEAD, LOW_WATER = 10, 2, 5, 5
NEXT = '{"finish": false, "ahead": true, "history": true}'


def page_files(url):
    """The rating page, and all that a browser loads with it."""
    found = ["/rate/s/"]
    for path in found:
        text = httpx.get(url + path).raise_for_status().text
        linked = re.findall(r'(?:(?:src|href)="(?=/static/)|^import .*? from ")([^"]+)"', text, re.MULTILINE)
        found += {urljoin(path, link) for link in linked} - set(found)
    return found


async def rush(port, files, raters, seconds):
    times, loaded = defaultdict(list), []
    start = time.perf_counter()

    async def timed(name, request, since=None):
        since = since or time.perf_counter()
        content = await request
        times[name].append(time.perf_counter() - since)
        return content

    async def rater():
        await asyncio.sleep(random.uniform(0, ARRIVE_SECONDS))
        api, pictures = await Connection.to(port), await Connection.to(port)
        for path in files:
            await timed("Page and its files", pictures.send("GET", path))
        visit = await timed("Consent", api.send("POST", "/api/v1/studies/s/visits", '{"consent": true}'))
        token, trials, voted, fetched, due = json.loads(visit)["token"], {}, 0, 0, None
        while True:
            if len(trials) - voted <= LOW_WATER:
                step = json.loads(await timed("Next trials", api.send("POST", "/api/v1/visit/next", NEXT, token)))
                trials |= {trial["id"]: trial["image_url"] for trial in step["trials"]}
            for url in list(trials.values())[fetched : voted + AHEAD]:
                loaded.append(len(await timed("Image", pictures.send("GET", url))))
                fetched += 1
            due = (due or time.perf_counter()) + VOTE_SECONDS
            if due > start + seconds:
                return
            await asyncio.sleep(due - time.perf_counter())
            vote = json.dumps({"score": random.randint(1, 5), "seq": voted, "response_ms": 1800})
            await timed("Vote", api.send("PUT", f"/api/v1/visit/trials/{list(trials)[voted]}", vote, token), due)
            if due < start + ARRIVE_SECONDS + VOTE_SECONDS:
                times["  of those, while raters arrive"].append(times["Vote"][-1])
            voted += 1

    outcomes = await asyncio.gather(*(rater() for _ in range(raters)), return_exceptions=True)
    return times, loaded, [error for error in outcomes if error]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("photos", type=Path, help="a folder of at least 100")
    parser.add_argument("--sqlite", action="store_true")
    parser.add_argument("--raters", type=int, default=1000)
    parser.add_argument("--seconds", type=float, default=60)
    options = parser.parse_args()
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    with empty_installation(sqlite=options.sqlite) as installation:
        installation.run("import", "pool", options.photos)
        protocol = "--training", 0, "--per-visit", 100, "--votes", options.raters
        installation.run("study", "create", "s", "--pool", "pool", *protocol)
        installation.run("study", "open", "s")
        with installation.serving():
            # Let the workers finish starting.
            time.sleep(5)
            files = page_files(installation.url)
            times, loaded, errors = uvloop.run(rush(installation.port, files, options.raters, options.seconds))
        stored = len(installation.export("s")["votes.csv"])

    print(f"{'SQLite' if options.sqlite else 'PostgreSQL':34} requests   p50 ms   p99 ms   max ms")
    for name, found in times.items():
        print(f"{name:34} {len(found):8,}", *(f"{ms:8.1f}" for ms in 1000 * np.percentile(found, [50, 99, 100])))
    print(f"Images of {np.mean(loaded) / 1e3:.0f} kB on average; {stored:,} votes stored; {len(errors)} errors")
    if errors or stored != len(times["Vote"]):
        sys.exit(f"Failed: {errors[:3]}")


if __name__ == "__main__":
    main()
