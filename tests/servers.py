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

import psutil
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
    with Server("", command, stop=stop, answers=lambda: True, **options).running():
        yield


def has_ended(process):
    with suppress(psutil.NoSuchProcess):
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    return True


def kill_tree(process):
    """SIGKILL for a process and all below it, at as nearly one moment as can be."""
    process.suspend()
    family = [process, *process.children(recursive=True)]
    for member in family:
        with suppress(psutil.NoSuchProcess):
            member.kill()
    wait_for(lambda: all(map(has_ended, family)))


class Server:
    """A program that can be killed, and started again at the same address."""

    def __init__(self, url, command, *, stop, answers, **options):
        self.url, self.command, self.stop, self.answers, self.options = url, command, stop, answers, options

    def start(self):
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        self.process = psutil.Popen(list(map(str, self.command)), **quiet, **self.options)
        wait_for(self.answers, ignoring=[psycopg.OperationalError, redis.ConnectionError])

    def kill(self):
        kill_tree(self.process)
        self.process.wait()

    @contextmanager
    def running(self):
        try:
            self.start()
            yield self
        finally:
            with suppress(psutil.NoSuchProcess):
                self.process.send_signal(self.stop)
            self.process.wait()


@contextmanager
def postgresql():
    """The URL of a new server's first database."""
    with postgresql_process() as server:
        yield server.url


@contextmanager
def redis_server():
    with redis_process() as server:
        yield server.url


@contextmanager
def postgresql_process():
    """A server with the default, durable settings."""
    with TemporaryDirectory(prefix="beholder-postgresql-") as folder:
        owner = {"cwd": folder}
        if os.geteuid() == 0:
            owner["user"] = "nobody"
            shutil.chown(folder, "nobody")
        create = [program("initdb"), "--no-sync", "--auth=trust", "-U", "beholder", "-E", "UTF8", "--locale=C", folder]
        subprocess.run(create, check=True, stdout=subprocess.DEVNULL, **owner)
        port = free_port()
        url = f"postgresql://beholder@127.0.0.1:{port}/postgres"
        command = [program("postgres"), "-D", folder, "-p", port, "-h", "127.0.0.1", "-k", ""]
        server = Server(url, command, stop=signal.SIGINT, answers=lambda: not psycopg.connect(url).close(), **owner)
        with server.running():
            yield server


def redis_process():
    port = free_port()
    url = f"redis://127.0.0.1:{port}"
    command = [program("redis-server"), "--port", port, "--bind", "127.0.0.1", "--save", ""]
    return Server(url, command, stop=signal.SIGTERM, answers=redis.from_url(url).ping).running()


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
