"""The demonstration's neural revisions. They are only queued here, so the first page does not wait for them."""

import atexit
import multiprocessing
import os
import shlex
import subprocess
import threading
from importlib.util import find_spec

import typer
from django.conf import settings
from django.db import connection

from beholder.config.processes import run_worker
from beholder.config.server import STOP_SECONDS
from beholder.neural.settings import Settings
from beholder.platform.jobs.queueing import has_worker
from beholder.platform.models import Kind, Pool
from beholder.platform.pools import add_to_pool
from beholder.revision.requests import queue_revisions
from beholder.revision.waiting import QUEUE, set_cause

REVISIONS = 3


def add_revision(pool: Pool) -> None:
    """`make demo` names a command that installs the neural extra in `BEHOLDER_INSTALL_NEURAL`."""
    set_cause("")
    # In a pool of their own, since no study of a pool opens while a job is still to add to it.
    to_revise = Pool.objects.get_or_create(project=pool.project, name=f"{pool}-revised")[0]
    add_to_pool(pool=to_revise, images=pool.included_images().filter(kind=Kind.ORIGINAL).order_by("pk")[:REVISIONS])
    queue_revisions(pool=to_revise, settings=Settings(), count=REVISIONS)
    if command := os.environ.get("BEHOLDER_INSTALL_NEURAL"):
        # Where torch is there already, the server starts the worker itself.
        LateWorker(shlex.split(command), work=not find_spec("torch")).start()


class LateWorker(threading.Thread):
    """Once the server is up, installs the neural extra and keeps a worker running, until this process ends."""

    def __init__(self, command: list[str], *, work: bool) -> None:
        super().__init__(daemon=True)
        self.command, self.work, self.over = command, work, threading.Event()
        atexit.register(self.stop)

    def stop(self) -> None:
        self.over.set()
        self.join(2 * STOP_SECONDS)
        set_cause("")

    def run(self) -> None:
        while not has_worker("quick"):
            if self.over.wait(1):
                return
        connection.close()
        if not self.over.wait(1) and self.install() and self.work:
            self.keep_working()

    def install(self) -> bool:
        set_cause("The neural extra is being installed, which can take minutes. Revisions start when it is ready.")
        typer.echo("Installing the neural extra in the background; `make demo NEURAL=0` leaves it out.", err=True)
        path = settings.HOME / "neural-install.log"
        with path.open("wb") as log:
            try:
                process = subprocess.Popen(self.command, stdin=subprocess.DEVNULL, stdout=log, stderr=log)
            except OSError as error:
                return self.fail(str(error))
        while process.poll() is None:
            if self.over.wait(0.2):
                process.terminate()
                process.wait()
        # Ctrl-C reaches the installer at once, and this thread only when the server has stopped.
        if process.returncode < 0 and self.over.wait(STOP_SECONDS):
            return False
        if process.returncode:
            return self.fail(f"see {path.name} in BEHOLDER_HOME")
        set_cause("The neural extra is installed, and its worker is starting.")
        return True

    def fail(self, detail: str) -> bool:
        cause = f"The neural extra could not be installed ({detail}), so revisions wait. Run make demo to try again."
        set_cause(cause)
        typer.echo(cause, err=True)
        return False

    def keep_working(self) -> None:
        while not self.over.is_set():
            worker = multiprocessing.get_context("spawn").Process(target=run_worker, args=(QUEUE,))
            worker.start()
            while not self.over.wait(1) and worker.is_alive():
                pass
            worker.terminate()
            worker.join(STOP_SECONDS)
            worker.kill()
            worker.join()
            self.over.wait(STOP_SECONDS)
