"""What it costs a real `beholder serve` on loopback to refuse requests that are past a limit.

python -m benchmarks.refusals [--postgresql] [--guess-seconds 5]

For each request: the status, the web process's CPU time, how much of the body could be sent before the answer, and
how far the process's memory and written bytes rose. Then votes are counted with and without a flood of wrong passwords.
"""

import argparse
import http.client
import json
import select
import socket
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import chain, repeat
from pathlib import Path

import httpx
import numpy as np

from benchmarks.load import run_load, whole_visits
from benchmarks.votes import filled_installation

MB = 10**6
MOST_SENT = 300 * MB
CSRF = "a" * 32
JSON = {"Content-Type": "application/json"}
FORM = {"Content-Type": "application/x-www-form-urlencoded", "Cookie": f"csrftoken={CSRF}"}
FILES = FORM | {"Content-Type": "multipart/form-data; boundary=x"}
FILE_HEAD = b'--x\r\nContent-Disposition: form-data; name="files"; filename="a.zip"\r\n\r\n'


def endless(head=FILE_HEAD, part=bytes(65536)):
    return chain([head], repeat(part, MOST_SENT // len(part)))


def cases(token, visit):
    member, rater = ({"Authorization": f"Bearer {secret}"} for secret in (token, visit))
    gigabytes, chunked = {"Content-Length": 10**9}, {"Transfer-Encoding": "chunked"}
    chunk = b"10000\r\n" + bytes(65536) + b"\r\n"
    imports, studies, visits = "/api/v1/pools/1/imports", "/api/v1/studies", "/api/v1/studies/s/visits"
    study = {"name": "t", "pool": 1}
    return {
        "An ordinary sign-in page (baseline)": ("GET /login/", {}, b""),
        "1 GB to the sign-in page": ("POST /login/", FILES | gigabytes, endless()),
        "1 GB of photos from a stranger": (f"POST {imports}", FILES | gigabytes, endless()),
        "1 GB of photos, forged token": (f"POST {imports}", FILES | gigabytes | rater, endless()),
        "1 GB release from a stranger": ("POST /projects/1/releases/", FILES | gigabytes, endless()),
        "9 GB of photos from a curator": (f"POST {imports}", FILES | member | {"Content-Length": 9 * 10**9}, endless()),
        "1 GB of JSON to an upload": (f"POST {imports}", JSON | member | gigabytes, endless()),
        "Endless chunks": (f"POST {visits}", JSON | chunked, endless(chunk, chunk)),
        "Endless chunks with a small length": (
            f"POST {studies}",
            JSON | member | {"Content-Length": 300_000} | chunked,
            endless(chunk, chunk),
        ),
        "Content-Length: -1": ("POST /login/", FORM | {"Content-Length": -1}, b""),
        "Endless header": ("GET /login/", None, endless(b"X: ", b"a" * 65536)),
        "60,000 form fields": ("POST /login/", FORM, b"a=1&" * 60_000),
        "1 MB vote": ("PUT /api/v1/visit/trials/1", JSON | rater, bytes(MB)),
        "Arrival nested 60,000 deep": (f"POST {visits}", JSON, b"[" * 60_000),
        "Arrival with 6,000 bad answers": (f"POST {visits}", JSON, {"answers": dict.fromkeys(range(6000), 0)}),
        "JSON nested 2,000,000 deep": (f"POST {studies}", JSON | member, b"[" * 2 * MB),
        "200,000 unknown fields": (f"POST {studies}", JSON | member, dict.fromkeys(range(200_000), 0)),
        "A list of 800,000 bad ids": ("POST /api/v1/pools/1/changes", JSON | member, {"images": [0] * 800_000}),
        "A list of 800,000 references": (f"POST {studies}", JSON | member, study | {"training_images": [1] * 800_000}),
        "2 MB of consent text": (f"POST {studies}", JSON | member, study | {"consent_text": "a" * 2 * MB}),
    }


def exchange(port, line, headers, body):
    """Send until the server answers. Returns the status, the answer and the bytes sent."""
    if isinstance(body, dict):
        body = json.dumps(body, separators=(",", ":")).encode()
    if isinstance(body, bytes):
        headers = {"Content-Length": len(body)} | headers
        body = [body[start : start + 65536] for start in range(0, len(body), 65536)]
    head = "" if headers is None else "".join(f"{name}: {value}\r\n" for name, value in headers.items()) + "\r\n"
    sent = 0
    with socket.create_connection(("127.0.0.1", port), timeout=30) as client:
        client.sendall(f"{line} HTTP/1.1\r\nHost: localhost\r\n{head}".encode())
        with suppress(ConnectionError):
            for part in body:
                if select.select([client], [client], [], 30)[0]:
                    break
                client.sendall(part)
                sent += len(part)
        try:
            (response := http.client.HTTPResponse(client)).begin()
            return response.status, response.read(), sent
        except OSError as error:
            return type(error).__name__, b"", sent


def peak_bytes(process):
    return 1024 * int(Path(f"/proc/{process.pid}/status").read_text().split("VmHWM:")[1].split()[0])


def measure_refusals(installation):
    token = installation.run("user", "token", "researcher").stdout.strip()
    visit = httpx.post(f"{installation.url}/api/v1/studies/s/visits", json={"consent": True}).json()["token"]
    listening = (
        p for p in installation.processes() if any(c.laddr.port == installation.port for c in p.net_connections())
    )
    web = max(listening, key=lambda process: process.memory_info().rss)
    httpx.get(f"{installation.url}/login/")
    print(f"{'':38} status  CPU ms  MB sent  MB of memory  MB written  answer bytes")
    for name, request in cases(token, visit).items():
        Path(f"/proc/{web.pid}/clear_refs").write_text("5")
        before = np.array([sum(web.cpu_times()[:2]), peak_bytes(web), web.io_counters().write_chars])
        status, answer, sent = exchange(installation.port, *request)
        cpu, memory, written = [sum(web.cpu_times()[:2]), peak_bytes(web), web.io_counters().write_chars] - before
        print(
            f"{name:38} {status:>6} {1000 * cpu:7.0f} {sent / MB:8.1f} {memory / MB:13.1f} {written / MB:11.1f}"
            f" {len(answer):13,}",
            flush=True,
        )


def measure_guessing(installation, seconds):
    stop = threading.Event()

    def guess(number):
        statuses = Counter()
        while not stop.wait(0.05):
            body = f"csrfmiddlewaretoken={CSRF}&username=u{number}-{time.monotonic()}&password=wrong".encode()
            statuses[exchange(installation.port, "POST /login/", FORM, body)[0]] += 1
        return statuses

    print(f"\n{'':38} votes a second  p99 ms  answers to the guesses")
    for name, guessers in (("Voting alone", 0), ("Beside 8 clients guessing passwords", 8)):
        stop.clear()
        with ThreadPoolExecutor(8) as pool:
            answers = pool.map(guess, range(guessers))
            try:
                votes = run_load(installation.port, whole_visits("s"), seconds=seconds)
            finally:
                stop.set()
        print(
            f"{name:38} {len(votes) / seconds:14,.0f} {1000 * np.percentile(votes, 99):7.0f} ",
            dict(sum(answers, Counter())),
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--postgresql", action="store_true")
    parser.add_argument("--guess-seconds", type=float, default=5)
    options = parser.parse_args()
    with (
        filled_installation(118, 0, sqlite=not options.postgresql) as installation,
        installation.serving("serve", "--web-processes", 1, "--no-workers"),
    ):
        measure_refusals(installation)
        measure_guessing(installation, options.guess_seconds)


if __name__ == "__main__":
    main()
