"""Votes over HTTP from 32 clients, on a small study and on one of the paper's size, beside an empty DRF view.

python -m benchmarks.votes [--sqlite] [--images 10426] [--seconds 8] [--rounds 3]

Each installation is a real `beholder serve`, with its workers and live scoring. The rate counts votes only, while
the clients also make the three other requests of every 14-vote visit. Then the large study's pages are timed.
"""

import argparse
import shutil
import signal
import socket
import statistics
import subprocess
import sys
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory, gettempdir

import httpx
import numpy as np

from benchmarks.load import run_load, whole_visits
from tests.installation import PASSWORD, Installation
from tests.servers import free_port, postgresql, redis_server, running, wait_for

PAGES = [
    *("/", "/projects/1/", "/pools/1/", "/pools/1/?page=150", "/images/1/", "/studies/s/", "/studies/s/results/"),
    *(
        "/studies/s/results/?page=400",
        "/studies/s/raters/",
        "/studies/s/export/",
        "/studies/s/plan/",
        "/studies/s/balance/",
        "/admin/annotations/trial/",
    ),
    *(f"/api/v1/studies/s/{part}" for part in ("progress", "scores", "distribution", "votes", "raters")),
    *("/api/v1/pools", "/api/v1/pools/1/images"),
]


@contextmanager
def empty_installation(*, sqlite, bytes_needed=0):
    if shutil.disk_usage(gettempdir()).free < 3e9 + bytes_needed:
        sys.exit("Not enough free disk space.")
    with ExitStack() as stack:
        servers = {"database_server": "", "broker": ""}
        if not sqlite:
            servers = {
                "database_server": stack.enter_context(postgresql()),
                "broker": stack.enter_context(redis_server()),
            }
        yield Installation(Path(stack.enter_context(TemporaryDirectory())), **servers)


@contextmanager
def filled_installation(images, stored, *, sqlite):
    """An installation, not yet serving, with an open study named `s`."""
    with empty_installation(sqlite=sqlite, bytes_needed=1500 * images * stored) as installation:
        fill = [sys.executable, "-m", "benchmarks.filling", "s", str(images), str(stored), "10000"]
        subprocess.run(fill, env=installation.env, check=True)
        installation.add_researcher()
        yield installation


def signed_in(installation):
    client = httpx.Client(base_url=installation.url, timeout=120)
    form = {"username": "researcher", "password": PASSWORD}
    client.post("/login/", data=form | {"csrfmiddlewaretoken": client.get("/login/").cookies["csrftoken"]})
    return client


def page_ms(client, path, repeats=5):
    return 1000 * statistics.median(client.get(path).raise_for_status().elapsed.total_seconds() for _ in range(repeats))


async def empty_requests(connection, timed):
    while True:
        await timed(connection.send("PUT", "/api/v1/empty", '{"score": 3}'))


@contextmanager
def empty_view():
    with running([sys.executable, "-m", "benchmarks.empty_view", port := free_port()], signal.SIGTERM):
        wait_for(lambda: socket.create_connection(("127.0.0.1", port)), ignoring=[OSError]).close()
        yield port


def web_megabytes(installation):
    listening = [
        p for p in installation.processes() if any(c.laddr.port == installation.port for c in p.net_connections("tcp"))
    ]
    return max(process.memory_info().rss for process in listening) / 1e6


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--sqlite", action="store_true")
    parser.add_argument("--images", type=int, default=10_426)
    parser.add_argument("--seconds", type=float, default=8)
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    stored_name = f"{options.images:,} images, {100 * options.images:,} votes stored"
    rates, latencies = {}, {}

    def measure(name, port, client):
        # The workers load their libraries during the first seconds.
        run_load(port, client, seconds=2 if client is empty_requests else 5)
        found = run_load(port, client, seconds=options.seconds)
        rates.setdefault(name, []).append(len(found) / options.seconds)
        latencies.setdefault(name, []).extend(found)

    with (
        filled_installation(118, 0, sqlite=options.sqlite) as small,
        filled_installation(options.images, 100, sqlite=options.sqlite) as large,
    ):
        # In turn, and one at a time, so that a noisy minute or one's background work falls on no case alone.
        for _ in range(options.rounds):
            with empty_view() as port:
                measure("Empty DRF view", port, empty_requests)
            for name, installation in (("118 images, new", small), (stored_name, large)):
                with installation.serving():
                    measure(name, installation.port, whole_visits("s"))

        print(f"{'SQLite' if options.sqlite else 'PostgreSQL':44} per second (range)      of baseline  p50 ms  p99 ms")
        for name, found in rates.items():
            rate, (p50, p99) = statistics.median(found), 1000 * np.percentile(latencies[name], [50, 99])
            share = rate / statistics.median(rates["Empty DRF view"])
            print(f"{name:44} {rate:7,.0f} ({min(found):6,.0f}–{max(found):6,.0f}) {share:11.2f} {p50:8.1f} {p99:7.1f}")

        with large.serving():
            run_load(large.port, whole_visits("s"), seconds=3)
            client = signed_in(large)
            for path in PAGES:
                print(f"{path:44} {page_ms(client, path):7.0f} ms")
            print(f"{'Largest web process':44} {web_megabytes(large):7.0f} MB")


if __name__ == "__main__":
    main()
