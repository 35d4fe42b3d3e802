"""`beholder serve`: the web server, the renderer, the workers and the sweeper, started and stopped together."""

import http.client
import logging
import multiprocessing
import os
import signal
import socket
import threading
import time
from collections.abc import Callable
from contextlib import closing, suppress
from functools import partial
from importlib.util import find_spec
from ipaddress import ip_address
from multiprocessing.process import BaseProcess
from pathlib import Path
from tempfile import TemporaryDirectory

from django.conf import settings
from django.db import connection
from filelock import FileLock, Timeout

from beholder.annotations.editing.renderer import ADDRESS_VARIABLE
from beholder.config.processes import run_web, run_worker
from beholder.config.renderer import run_renderer
from beholder.errors import Refused
from beholder.parallel import CORES
from beholder.platform.addresses import remember_address
from beholder.platform.jobs.sweeper import sweep_forever

logger = logging.getLogger(__name__)

STOP_SECONDS = 5


def serve(*, host: str, port: int, web_processes: int | None, workers: bool, on_ready: Callable[[], None]) -> None:
    """Run until SIGINT or SIGTERM. `on_ready` is called once pages are being served."""
    try:
        lock = FileLock(settings.HOME / "tmp" / "serve.lock").acquire(timeout=2)
    except Timeout:
        raise Refused(f"Another `beholder serve` is already running on {settings.HOME}.") from None
    # The folder is its owner's alone, and its path is short enough for a socket, which the home's may not be.
    with lock, TemporaryDirectory(prefix="beholder-") as folder:
        host = _claim_address(host, port)
        # SQLite takes one writer at a time, so further processes would only queue for it.
        processes = web_processes or (1 if connection.vendor == "sqlite" else min(CORES, 4))
        parts = {"web": partial(run_web, host=host, port=port, processes=processes, logs=settings.LOGGING)}
        address = f"{folder}/renderer" if os.name == "posix" else rf"\\.\pipe\{Path(folder).name}"
        os.environ[ADDRESS_VARIABLE] = address
        parts["renderer"] = partial(run_renderer, address)
        if workers:
            queues = ["quick", "bulk", *(["neural"] if find_spec("torch") else [])]
            parts |= {f"{queue} worker": partial(run_worker, queue) for queue in queues}
        _supervise(parts, ready=partial(_answers, host, port), on_ready=on_ready)


def _claim_address(host: str, port: int) -> str:
    """Check that the port is free, and record the address that links should use. Returns the numeric host."""
    try:
        family, _, _, _, address = min(socket.getaddrinfo(host, port, type=socket.SOCK_STREAM))
        # granian binds with SO_REUSEPORT, and so would quietly share a port with another installation.
        socket.create_server(address[:2], family=family).close()
    except OSError as error:
        raise Refused(f"Cannot listen on {host}:{port} ({error.strerror}). Choose another --port or --host.") from None
    number = ip_address(address[0])
    if not number.is_loopback and not settings.PUBLIC_URL:
        # On a classroom's network the machine goes by names and numbers that it cannot know itself.
        os.environ.setdefault("BEHOLDER_HOSTS", "*")
    name = socket.gethostname() if number.is_unspecified else f"[{host}]" if ":" in host else host
    remember_address(f"http://{name}:{port}")
    return str(number)


def _answers(host: str, port: int) -> bool:
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    with suppress(OSError, http.client.HTTPException), closing(http.client.HTTPConnection(host, port, 2)) as web:
        web.request("GET", "/healthz", headers={"Host": "localhost"})
        return web.getresponse().status == 200
    return False


def _supervise(parts: dict[str, partial[None]], *, ready: Callable[[], bool], on_ready: Callable[[], None]) -> None:
    def start(name: str) -> BaseProcess:
        child = multiprocessing.get_context("spawn").Process(target=parts[name], name=name)
        child.start()
        return child

    stop = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stop.set())
    children = {name: start(name) for name in parts}
    threading.Thread(target=sweep_forever, args=(stop,), daemon=True).start()
    try:
        while not stop.wait(0.05) and not ready():
            if not children["web"].is_alive():
                raise Refused("The web server did not start; its message is above.")
        if not stop.is_set():
            on_ready()
        while not stop.wait(1):
            for name, child in children.items():
                if not child.is_alive() and not stop.is_set():
                    logger.warning("The %s process ended with status %s; starting it again.", name, child.exitcode)
                    children[name] = start(name)
    finally:
        deadline = time.monotonic() + STOP_SECONDS
        for child in children.values():
            child.terminate()
        for child in children.values():
            child.join(max(0, deadline - time.monotonic()))
            child.kill()
            child.join()
