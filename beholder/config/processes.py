"""What runs in each child process of `beholder serve`."""

import gc
import multiprocessing
import os
import socket
import sys
import threading
from contextlib import suppress
from pathlib import Path
from typing import Any

from beholder.config.installation import load_django


def exit_with_parent() -> None:
    """An orphan would keep the port or take jobs from the next server. Nothing is lost by an abrupt exit."""

    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def yield_to_votes() -> None:
    """Where cores are short, the web processes go first."""
    if os.name == "posix":
        os.nice(5)


def load_application(target: str) -> Any:
    from django.utils.module_loading import import_string

    exit_with_parent()
    # Django and DRF load these wherever they are installed. No page uses them, and they would take 20 MB.
    unused = ["jinja2", "markdown", "pygments", "requests", "django.contrib.postgres"]
    sys.modules.update(dict.fromkeys(unused))  # type: ignore[arg-type]
    application = import_string(target)
    # What is loaded by now lives for good, so the collector need not walk it again.
    gc.freeze()
    # A vote changes threads a few times, and each time may wait this long for a page that is being computed.
    sys.setswitchinterval(0.001)
    return application


def run_web(*, host: str, port: int, processes: int, logs: dict[str, Any]) -> None:
    from granian import Granian
    from granian.constants import Interfaces
    from granian.log import LogLevels

    exit_with_parent()
    # glibc would give each thread a heap of its own, which keeps what its largest page once needed.
    os.environ.setdefault("MALLOC_ARENA_MAX", "1")
    if sys.platform != "win32":
        import resource

        # Each rater's browser keeps connections open, and the usual limit is 1,024 files.
        with suppress(ValueError, OSError):
            _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
            resource.setrlimit(resource.RLIMIT_NOFILE, (most if most > 0 else 10_240, most))
    Granian(
        "beholder.config.asgi.application",
        address=host,
        port=port,
        interface=Interfaces.ASGINL,
        workers=processes,
        backlog=4096,
        websockets=False,
        # A crowd's arrival is mostly requests for the rating page's scripts, and these never reach Python.
        static_path_route=["/static/beholder"],
        static_path_mount=[Path(__file__).resolve().parents[1] / "static" / "beholder"],
        static_path_expires=60,
        log_level=LogLevels.error,
        log_dictconfig=logs,
        respawn_failed_workers=True,
        workers_kill_timeout=3,
    ).serve(target_loader=load_application)


def run_worker(queue: str) -> None:
    """A Celery worker for one queue."""
    exit_with_parent()
    yield_to_votes()
    load_django()
    from beholder.platform.jobs.worker import app

    name = f"{queue}-{os.getpid()}@{socket.gethostname()}"
    quiet = ["--without-gossip", "--without-mingle", "--without-heartbeat"]
    app.start(["--quiet", "worker", "--pool=solo", f"--queues={queue}", f"--hostname={name}", *quiet])
