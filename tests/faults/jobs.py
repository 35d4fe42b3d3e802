"""Jobs to have under way while something else is harmed."""

import time
from contextlib import contextmanager
from itertools import count

from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import transaction

from beholder.platform.importing.requests import DEFAULT_FIT, keep_uploads
from beholder.platform.jobs.queueing import create_job
from beholder.platform.models import Image, Job
from tests.faults.kinds import photos, pool_of
from tests.faults.stack import PATIENCE_SECONDS, until
from tests.servers import wait_for

PHOTOS = 20
seeds = count(3 * 10**6, 1000)


def plan(stack, job, *moments):
    """The job's plan for tripwire.py. Write it before the job is committed."""
    path = stack.plans / str(job.pk)
    if moments:
        path.write_text(" ".join(moments))
    return path


def ended(job, seconds=PATIENCE_SECONDS):
    waiting = Job.objects.unfinished().filter(pk=job.pk)
    wait_for(lambda: not waiting.exists() or time.sleep(0.1), seconds=seconds)
    job.refresh_from_db()
    return job


def done(job, **patience):
    assert ended(job, **patience).state == "done", f"{job.kind} {job.state}: {job.error}"
    return job


def quiet_import(how_many=PHOTOS):
    """Queued without a message, so that it runs only if the sweeper and a worker find each other."""
    uploads = keep_uploads([SimpleUploadedFile(*photo) for photo in photos(how_many, next(seeds))])
    return create_job(kind="import", subject=pool_of(0), arguments={"fit": DEFAULT_FIT, "uploads": uploads})


@contextmanager
def held_import(stack, how_many=PHOTOS):
    """An import that stands part of the way through while the block runs."""
    with transaction.atomic():
        path = plan(stack, job := quiet_import(how_many), "waiting")
    try:
        until(path.with_suffix(".reached").exists)
        yield job
    finally:
        path.unlink(missing_ok=True)


def assert_imported(job, how_many=PHOTOS):
    assert done(job).result == {"added": how_many, "already_there": 0, "refused": 0}, job.result
    assert Image.objects.filter(project=job.project_id).count() == how_many
