"""Claiming a job and running it."""

import logging
import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from django.conf import settings
from django.db import DatabaseError, InterfaceError, OperationalError, connection, transaction
from django.db.models import F, Model, QuerySet
from django.utils import timezone
from django.utils.module_loading import import_string

from beholder.errors import Refused
from beholder.platform.jobs.queueing import create_job
from beholder.platform.models import Job, JobState
from beholder.platform.storage import is_full_disk

logger = logging.getLogger(__name__)

LOCAL_ARGUMENTS = ("path", "paths", "folder")
"""A command's job with one of these names files on its own machine, or in its own container."""

stopping = threading.Event()
"""Set when this process is shutting down: its job goes back to the queue at the next checkpoint."""


class Interrupted(Exception):
    """The job was cancelled, went to another worker, or is being put back."""


@dataclass
class Run:
    """One attempt at a job. A job's function takes this, and writes to the database only within `checkpoint`."""

    job: Job
    on_progress: Callable[[Job], None] | None = None

    def mine(self) -> QuerySet[Job]:
        return Job.objects.filter(pk=self.job.pk, attempt=self.job.attempt, state=JobState.RUNNING)

    def renew(self) -> bool:
        return bool(self.mine().update(lease_until=_lease_end()))

    @contextmanager
    def checkpoint(self) -> Iterator[None]:
        """Commit the block's writes together with the job's `done`, `total` and `result`, or none of them."""
        job = self.job
        with transaction.atomic():
            if stopping.is_set() or not self.renew():
                raise Interrupted
            yield
            self.mine().update(done=job.done, total=job.total, result=job.result)
            # A resumed job may redo steps; only new ground shows that it is not crashing at one place.
            if job.crashes and job.done > job.done_at_start:
                self.mine().update(crashes=0)
        if self.on_progress:
            self.on_progress(job)

    def report(self, done: int, total: int) -> None:
        """Show progress that has no effects to commit."""
        with self.checkpoint():
            self.job.done, self.job.total = done, total

    def finish(self) -> None:
        """Mark the job done. Returning does that too; call this first to discard inputs that a retry would need."""
        if self.job.state != JobState.DONE and not self.end(JobState.DONE):
            raise Interrupted
        self.job.state = JobState.DONE

    def end(self, state: JobState, error: str = "") -> bool:
        return bool(self.mine().update(state=state, error=error, lease_until=None, finished_at=timezone.now()))


def claim(job_id: int) -> Run | None:
    """Take a queued job, unless another worker was quicker."""
    with transaction.atomic():
        claimed = Job.objects.filter(pk=job_id, state=JobState.QUEUED).update(
            state=JobState.RUNNING,
            attempt=F("attempt") + 1,
            lease_until=_lease_end(),
            started_at=timezone.now(),
            done_at_start=F("done"),
        )
        return Run(Job.objects.get(pk=job_id)) if claimed else None


def run_queued(queue: str) -> None:
    """Run the queue's jobs, oldest first, until there are none."""
    waiting = Job.objects.filter(state=JobState.QUEUED, queue=queue).order_by("pk").values_list("pk", flat=True)
    while not stopping.is_set() and (job_id := waiting.first()):
        if run := claim(job_id):
            execute(run)


def run_here(
    *,
    kind: str,
    subject: Model,
    arguments: dict[str, Any] | None = None,
    on_progress: Callable[[Job], None] | None = None,
) -> Job:
    """Run a new job in this process, as commands do: they must work with no server running."""
    if arguments and arguments.keys() & set(LOCAL_ARGUMENTS):
        arguments = arguments | {"host": socket.gethostname()}
    with transaction.atomic():
        run = claim(create_job(kind=kind, subject=subject, arguments=arguments).pk)
    assert run, "no worker can see a job before its transaction commits"
    run.on_progress = on_progress
    try:
        execute(run)
    except KeyboardInterrupt:
        run.end(JobState.CANCELLED)
        raise
    run.job.refresh_from_db()
    if run.job.state != JobState.DONE:
        raise Refused(run.job.error or f"{run.job} is {run.job.state}.")
    return run.job


def execute(run: Run) -> None:
    try:
        if (host := run.job.arguments.get("host")) and host != socket.gethostname():
            raise Refused(f"Its command stopped, and its files are on another machine, {host}. Run the command again.")
        with repeating(run.renew):
            import_string(settings.JOB_KINDS[run.job.kind][2])(run)
        run.finish()
    except Interrupted:
        run.mine().update(state=JobState.QUEUED, lease_until=None)
    except Refused as refusal:
        run.end(JobState.FAILED, str(refusal))
    except (OperationalError, InterfaceError):
        # The database is away or full, so a failure could not be recorded. The lease expires and the job resumes.
        raise
    except Exception as error:
        logger.exception("%s failed", run.job)
        run.end(JobState.FAILED, _reason(error))


def _reason(error: Exception) -> str:
    if is_full_disk(error):
        return f"The disk has no room ({error.strerror}). Free some space, then retry the job."
    return getattr(error, "strerror", None) or f"{type(error).__name__}: {error}"


@contextmanager
def repeating(beat: Callable[[], object]) -> Iterator[None]:
    """Call `beat` from a thread, several times a lease, while the block runs."""
    over = threading.Event()

    def repeat() -> None:
        while not over.wait(settings.JOB_LEASE_SECONDS / 4):
            try:
                beat()
            except (DatabaseError, InterfaceError) as error:
                logger.warning("A sign of life could not be recorded: %s", error)
                connection.close()
        connection.close()

    thread = threading.Thread(target=repeat, daemon=True)
    thread.start()
    try:
        yield
    finally:
        over.set()
        thread.join()


def _lease_end() -> datetime:
    return timezone.now() + timedelta(seconds=settings.JOB_LEASE_SECONDS)
