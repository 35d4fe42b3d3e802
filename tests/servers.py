"""Throwaway PostgreSQL and Redis servers on loopback.

`python -m tests.servers COMMAND...` runs a command with TEST_DATABASE_URL and TEST_BROKER_URL naming them.
"""

import os
import shutil
import signal
import socket
import subprocess
import sys
import time
import uuid
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import psycopg
import redis


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def wait_for(condition, *, seconds=90, ignoring=()):
    """The condition's first true value."""
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        with suppress(*ignoring):
            if value := condition():
                return value
        time.sleep(0.05)
    raise TimeoutError(f"Still false after {seconds} s: {condition}")


def program(name):
    """Debian keeps PostgreSQL's server programs off the PATH."""
    return shutil.which(name) or max(map(str, Path("/usr/lib/postgresql").glob(f"*/bin/{name}")), default=None)


@contextmanager
def running(command, stop, **options):
    process = subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, **options)
    try:
        yield
    finally:
        process.send_signal(stop)
        process.wait()


@contextmanager
def postgresql():
    """A server with the default, durable settings. Gives the URL of its first database."""
    with TemporaryDirectory(prefix="beholder-postgresql-") as folder:
        owner = {"cwd": folder}
        if os.geteuid() == 0:
            owner["user"] = "nobody"
            shutil.chown(folder, "nobody")
        create = [program("initdb"), "--no-sync", "--auth=trust", "-U", "beholder", "-E", "UTF8", "--locale=C", folder]
        subprocess.run(create, check=True, stdout=subprocess.DEVNULL, **owner)
        port = free_port()
        url = f"postgresql://beholder@127.0.0.1:{port}/postgres"
        with running(
            [program("postgres"), "-D", folder, "-p", port, "-h", "127.0.0.1", "-k", ""], signal.SIGINT, **owner
        ):
            wait_for(lambda: psycopg.connect(url), ignoring=[psycopg.OperationalError]).close()
            yield url


@contextmanager
def redis_server():
    port = free_port()
    url = f"redis://127.0.0.1:{port}"
    with running([program("redis-server"), "--port", port, "--bind", "127.0.0.1", "--save", ""], signal.SIGTERM):
        wait_for(redis.from_url(url).ping, ignoring=[redis.ConnectionError])
        yield url


def new_database(url):
    """The URL of an empty database on the same server."""
    name = f"beholder_{uuid.uuid4().hex}"
    with psycopg.connect(url, autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name}")
    return f"{url.rpartition('/')[0]}/{name}"


def main():
    if missing := [name for name in ("postgres", "redis-server") if not program(name)]:
        print(f"Not installed: {', '.join(missing)}. The tests on PostgreSQL and Redis did not run.", file=sys.stderr)
        return 1 if os.environ.get("CI") else 0
    with postgresql() as database, redis_server() as broker:
        return subprocess.call(
            sys.argv[1:], env=os.environ | {"TEST_DATABASE_URL": database, "TEST_BROKER_URL": broker}
        )


if __name__ == "__main__":
    sys.exit(main())
