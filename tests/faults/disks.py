"""Running out of space: on a real volume where one could be mounted, and otherwise under a limit on file sizes."""

import os
from contextlib import contextmanager, suppress

import psutil
from django.db import connection

from beholder.platform.jobs.queueing import retry_job
from tests.faults import clients
from tests.faults.jobs import assert_imported, ended, held_import
from tests.faults.stack import Skipped, until


@contextmanager
def _full(stack, volume):
    """Gives what to call to take up any space that has come free."""
    if os.path.ismount(volume):

        def fill():
            with (volume / "ballast").open("ab", buffering=0) as ballast, suppress(OSError):
                while ballast.write(bytes(1 << 16)):
                    pass

        try:
            fill()
            yield fill
        finally:
            (volume / "ballast").unlink()
        return
    if not hasattr(psutil, "RLIMIT_FSIZE"):
        raise Skipped("needs root for a small volume, or Linux for a limit on file sizes")
    processes = [stack.serve.process, *stack.serve.process.children(recursive=True)]
    limits = {p: p.rlimit(psutil.RLIMIT_FSIZE) for p in [*processes, *map(psutil.Process, stack.workers.pids())]}
    try:
        for process, (_, hard) in limits.items():
            process.rlimit(psutil.RLIMIT_FSIZE, (0, hard))
        yield lambda: None
    finally:
        for process, limit in limits.items():
            with suppress(psutil.NoSuchProcess):
                process.rlimit(psutil.RLIMIT_FSIZE, limit)


def _how(volume):
    return "ok: a full tmpfs" if os.path.ismount(volume) else "ok: a limit on file sizes"


def fill_files(stack):
    """Uploads are refused, a job fails with the reason and can be retried, and voting goes on."""
    volume, refused = stack.home / "files", stack.crowd.unavailable
    if not (os.path.ismount(volume) or stack.database):
        raise Skipped("without root, the files cannot be starved apart from SQLite")
    with held_import(stack, 60) as job, _full(stack, volume):
        (stack.plans / str(job.pk)).unlink()
        assert clients.upload(stack, expect=507) is None
        assert ended(job).state == "failed"
        assert "disk" in job.error, job.error
        stack.crowd.flows()
    assert stack.crowd.unavailable == refused, "raters were turned away"
    retry_job(job=job)
    assert_imported(job, 60)
    return _how(volume)


def fill_database(stack):
    """Votes are refused, not lost, and everything goes on by itself once there is room."""
    crowd = stack.crowd
    with held_import(stack) as job:
        # SQLite would go on writing into the space that its log already has.
        connection.cursor().execute("PRAGMA wal_checkpoint(TRUNCATE)")
        with _full(stack, stack.home) as fill:
            refused = crowd.unavailable
            until(lambda: fill() or crowd.unavailable > refused)
            (stack.plans / str(job.pk)).unlink()
            until(lambda: fill() or crowd.unavailable > refused + (8 if stack.short else 100))
    crowd.flows()
    if ended(job).state == "failed":
        assert "disk" in job.error, job.error
        retry_job(job=job)
    assert_imported(job)
    return _how(stack.home)
