"""A real installation in a folder, used from outside as a researcher would: by its commands and over HTTP."""

import csv
import os
import shutil
import signal
import subprocess
from contextlib import contextmanager

import httpx
import psutil
import psycopg

from tests.servers import free_port, has_ended, new_database, wait_for
from tests.support import BEHOLDER, run_beholder

PASSWORD = "a long enough password"


def read_csv(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def own_broker():
    """Test processes that run side by side each get one of Redis's numbered databases."""
    url = os.environ.get("TEST_BROKER_URL", "")
    return url and f"{url}/{int(os.environ.get('PYTEST_XDIST_WORKER', 'gw0')[2:]) + 1}"


class Installation:
    program = BEHOLDER

    def __init__(self, folder, *, database_server=None, broker=None, like=None, **settings):
        """By default on the servers that the test run was given, or else on the embedded default.

        Its database starts as a copy of `like`'s, which is quicker than migrating one.
        """
        database_server = os.environ.get("TEST_DATABASE_URL") if database_server is None else database_server
        self.folder, self.home, self.port, self.server = folder, folder / "home", free_port(), None
        self.url = f"http://127.0.0.1:{self.port}"
        self.env = os.environ | {
            "BEHOLDER_HOME": str(self.home),
            "DATABASE_URL": new_database(database_server) if database_server else "",
            "BROKER_URL": own_broker() if broker is None else broker,
            **settings,
        }
        if like and database_server:
            copy, original = (found.env["DATABASE_URL"].rpartition("/")[2] for found in (self, like))
            with psycopg.connect(database_server, autocommit=True) as connection:
                connection.execute(f"DROP DATABASE {copy}")
                connection.execute(f"CREATE DATABASE {copy} TEMPLATE {original}")
        elif like:
            self.home.mkdir(mode=0o700)
            for file in like.home.glob("beholder.sqlite3*"):
                shutil.copy(file, self.home)

    def run(self, *arguments, **options):
        return run_beholder(*arguments, env=self.env, program=self.program, **options)

    @property
    def output(self):
        return (self.folder / "serve.log").read_text()

    def start(self, *command):
        """Start `beholder serve`, or another command that serves, and wait until it says so."""
        with (self.folder / "serve.log").open("w") as log:
            arguments = [*self.program, *map(str, command or ["serve"]), "--port", str(self.port)]
            self.server = psutil.Popen(arguments, env=self.env, stdout=log, stderr=subprocess.STDOUT)
        wait_for(lambda: "is running at" in self.output or self.server.poll() is not None, seconds=300)
        assert self.server.poll() is None, self.output

    def processes(self):
        return [self.server, *self.server.children(recursive=True)]

    def stop(self, number=signal.SIGINT):
        """Signal the command alone, and wait for everything that it started to end."""
        processes = self.processes()
        self.server.send_signal(number)
        status, self.server = self.server.wait(30), None
        wait_for(lambda: all(map(has_ended, processes)), seconds=15)
        return status

    @contextmanager
    def serving(self, *command):
        try:
            self.start(*command)
            yield self
        finally:
            if self.server and self.server.poll() is None:
                self.stop()

    def add_researcher(self, username="researcher"):
        self.run("user", "add", username, input=f"{PASSWORD}\n{PASSWORD}\n", start_new_session=True)

    def api(self, username="researcher"):
        token = self.run("user", "token", username).stdout.strip()
        return httpx.Client(base_url=f"{self.url}/api/v1/", headers={"Authorization": f"Bearer {token}"}, timeout=60)

    def export(self, study):
        """The tables of `beholder export`, by file name."""
        self.run("export", study, folder := self.folder / f"export-{study}")
        return {path.name: read_csv(path) for path in folder.glob("*.csv")}


def finished_job(api, job):
    """Wait for a job to end, and return it."""
    return wait_for(lambda: (now := api.get(f"jobs/{job['id']}").json())["finished_at"] and now, seconds=180)
