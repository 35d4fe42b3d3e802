"""An installation whose every process is ours to kill."""

import multiprocessing
import os
import secrets
import shutil
import subprocess
import tempfile
import threading
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from random import Random

import httpx
import psutil
from django.conf import settings

from beholder.config.installation import open_installation
from tests.faults import tripwire
from tests.servers import free_port, kill_tree, postgresql_process, program, redis_process, wait_for
from tests.support import BEHOLDER

PATIENCE_SECONDS = 300
VOLUME_MB = 100


class Skipped(Exception):
    """This machine cannot make the fault."""


def until(condition, **options):
    return wait_for(condition, seconds=PATIENCE_SECONDS, **options)


class Serve:
    """`beholder serve`."""

    def __init__(self, home, log):
        self.home, self.log, self.port, self.process = home, log, free_port(), None
        self.url = f"http://127.0.0.1:{self.port}"

    def start(self, *, workers=False):
        command = [*BEHOLDER, "serve", "--port", str(self.port), "--workers" if workers else "--no-workers"]
        with self.log.open("a") as log:
            env = os.environ | {"BEHOLDER_HOME": str(self.home)}
            self.process = psutil.Popen([*command, "--web-processes", "1"], env=env, stdout=log, stderr=log)
        until(lambda: self.process.poll() is not None or self.answers(), ignoring=[httpx.TransportError])
        assert self.process.poll() is None, "beholder serve did not start"

    def answers(self):
        with httpx.Client(verify=False, trust_env=False) as client:
            return client.get(f"{self.url}/healthz").status_code == 200

    def holding(self, kind, wanted):
        """Its processes that have such a socket, with children after their parents."""
        found = []
        for process in self.process.children(recursive=True):
            with suppress(psutil.NoSuchProcess, psutil.AccessDenied):
                found += [process] * any(wanted(line.laddr) for line in process.net_connections(kind))
        return found

    def web(self):
        return until(lambda: self.holding("tcp", lambda address: address and address.port == self.port))[-1]

    def renderer(self):
        return until(lambda: self.holding("unix", lambda address: address.endswith("/renderer")))[0]

    def kill(self):
        if self.process and self.process.poll() is None:
            kill_tree(self.process)
            self.process.wait()


class Workers:
    """Celery workers, started again when they die. They are forked, which spares each its seconds of imports."""

    def __init__(self, plans, log):
        self.context, self.arguments = multiprocessing.get_context("forkserver"), (plans, log)
        self.context.set_forkserver_preload(["tests.faults.preloaded"])
        self.processes, self.lock, self.over = {}, threading.RLock(), threading.Event()
        threading.Thread(target=self._keep, daemon=True).start()

    def _keep(self):
        while not self.over.wait(0.1):
            with self.lock:
                for name in [name for name, process in self.processes.items() if not process.is_alive()]:
                    self.start(name)

    def start(self, *names):
        """A name is a queue's, with any suffix after a space."""
        with self.lock:
            for name in names:
                self.processes[name] = self.context.Process(
                    target=tripwire.work, args=(name.split()[0], *self.arguments)
                )
                self.processes[name].start()

    def kill(self, *names):
        with self.lock:
            for process in [self.processes.pop(name) for name in names or list(self.processes)]:
                process.kill()
                process.join()

    def pids(self):
        with self.lock:
            return [process.pid for process in self.processes.values()]


class Stack:
    def __init__(self, name, options, folder):
        self.name, self.options, self.folder, self.short = name, options, folder, options.short
        self.home, self.plans = folder / "home", folder / "plans"
        self.log = (options.logs or folder) / f"{name}.log"
        self.random, self.kills = Random(options.seed), 0
        self.database = self.broker = self.crowd = None
        self.serve, self.workers = Serve(self.home, self.log), Workers(self.plans, self.log)
        self.queues = ["quick", "bulk"]

    def start(self):
        self.workers.start(*self.queues)
        self.serve.start()

    def rounds(self, full):
        return range(1 if self.short else full)

    def kill(self, victim):
        victim.kill()
        self.kills += 1


def _mount(path, closing):
    """Make `path` a small volume of its own, where this user may."""
    path.mkdir(mode=0o700)
    mount = ["mount", "-t", "tmpfs", "-o", f"size={VOLUME_MB}m", "beholder-faults", path]
    if os.geteuid() == 0 and shutil.which("mount") and not subprocess.run(mount, capture_output=True).returncode:
        closing.callback(subprocess.run, ["umount", "--lazy", path], check=True)


@contextmanager
def open_stack(name, options):
    with ExitStack() as closing:
        stack = Stack(name, options, Path(closing.enter_context(tempfile.TemporaryDirectory(prefix="faults-"))))
        if name == "postgresql":
            if missing := [server for server in ("postgres", "redis-server") if not program(server)]:
                raise Skipped(f"{' and '.join(missing)} not installed")
            stack.database = closing.enter_context(postgresql_process())
            stack.broker = closing.enter_context(redis_process())
        for path in (stack.home, stack.home / "files"):
            _mount(path, closing)
        for path in (stack.plans, stack.log.parent):
            path.mkdir(parents=True, exist_ok=True)
        stack.log.write_text("")
        # Nothing of an installation that the caller's environment names may be reached from here.
        for variable in ("EMAIL_URL", "BEHOLDER_URL", "BEHOLDER_HOSTS", "BEHOLDER_RENDERER"):
            os.environ.pop(variable, None)
        os.environ |= {
            "BEHOLDER_HOME": str(stack.home),
            "BEHOLDER_SECRET_KEY": secrets.token_urlsafe(48),
            "BEHOLDER_JOB_LEASE_SECONDS": "2" if stack.short else "8",
            "BEHOLDER_DEVICE": "cpu",
            "DATABASE_URL": stack.database.url if stack.database else "",
            "BROKER_URL": stack.broker.url if stack.broker else "",
            "PYTHONWARNINGS": "ignore:You're running the worker with superuser",
            "STORAGE_URL": str(stack.home / "files"),
            "TMPDIR": str(stack.folder),
        }
        open_installation()
        # For the jobs that this process runs inside a transaction, which their heartbeat would wait for.
        settings.JOB_LEASE_SECONDS = 3600
        for stop in (stack.serve.kill, stack.workers.kill, stack.workers.over.set):
            closing.callback(stop)
        yield stack
