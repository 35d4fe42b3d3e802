"""Creating, cancelling and retrying jobs."""

from functools import partial
from typing import Any

from django.conf import settings
from django.db import transaction
from django.db.models import Model
from django.utils import timezone

from beholder.errors import Refused
from beholder.platform.jobs.broker import wake
from beholder.platform.models import Job, JobState, User, Worker
from beholder.platform.models.jobs import subject_key


def create_job(*, kind: str, subject: Model, arguments: dict[str, Any] | None = None, by: User | None = None) -> Job:
    return Job.objects.create(
        project_id=subject.serializable_value("project"),
        kind=kind,
        queue=settings.JOB_KINDS[kind][0],
        subject=subject_key(subject),
        arguments=arguments or {},
        created_by=by,
    )


def enqueue(*, kind: str, subject: Model, arguments: dict[str, Any] | None = None, by: User | None = None) -> Job:
    """Queue a job of `settings.JOB_KINDS`, to work on `subject`, a row of some project."""
    job = create_job(kind=kind, subject=subject, arguments=arguments, by=by)
    transaction.on_commit(partial(wake, job.queue))
    return job


def cancel_job(*, job: Job) -> None:
    """A running job stops at its next checkpoint, and keeps what it has done."""
    if not Job.objects.unfinished().filter(pk=job.pk).update(state=JobState.CANCELLED, finished_at=timezone.now()):
        raise Refused("That job has already ended.")
    job.refresh_from_db()


def retry_job(*, job: Job) -> None:
    """Go on from the job's last checkpoint."""
    stopped = Job.objects.filter(pk=job.pk, state__in=[JobState.FAILED, JobState.CANCELLED])
    if not stopped.update(state=JobState.QUEUED, error="", crashes=0, finished_at=None):
        raise Refused("Only a failed or cancelled job can be retried.")
    transaction.on_commit(partial(wake, job.queue))
    job.refresh_from_db()


def has_worker(queue: str) -> bool:
    return Worker.objects.alive().filter(queue=queue).exists()
