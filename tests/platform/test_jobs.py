from datetime import timedelta

import pytest
from django.utils import timezone

from beholder.errors import Refused
from beholder.platform.jobs.queueing import cancel_job, enqueue, retry_job
from beholder.platform.jobs.running import claim, execute, run_queued
from beholder.platform.jobs.sweeper import MAX_CRASHES, recover_jobs
from beholder.platform.models import Job, Problem
from tests.factories import make_pool, run_together

pytestmark = pytest.mark.django_db


def count_to_three(run):
    """Each step's effect is a row."""
    for step in range(run.job.done, 3):
        with run.checkpoint():
            Problem.objects.create(job=run.job, name=str(step))
            if step == run.job.arguments.get("fail_at") and run.job.attempt == 1:
                raise Refused("No luck.")
            run.job.done += 1


@pytest.fixture
def queue_job(settings):
    settings.JOB_KINDS = settings.JOB_KINDS | {"count": ("bulk", "Count", f"{__name__}.count_to_three")}
    return lambda **arguments: enqueue(kind="count", subject=make_pool(0), arguments=arguments)


def outcome(job):
    job.refresh_from_db()
    return job.state, "".join(job.problems.order_by("pk").values_list("name", flat=True))


def lose_worker():
    Job.objects.update(lease_until=timezone.now() - timedelta(seconds=1))
    recover_jobs()


def test_a_failed_step_leaves_no_effect_and_a_retry_goes_on_from_it(queue_job):
    job = queue_job(fail_at=1)

    run_queued("bulk")
    assert (outcome(job), job.error) == (("failed", "0"), "No luck.")
    retry_job(job=job)
    run_queued("bulk")

    assert outcome(job) == ("done", "012")


def test_a_worker_that_lost_its_lease_writes_nothing_more(queue_job):
    job = queue_job()
    stalled = claim(job.pk)
    lose_worker()
    successor = claim(job.pk)

    execute(stalled)
    assert outcome(job) == ("running", "")
    execute(successor)

    assert outcome(job) == ("done", "012")


def test_a_cancelled_job_stops_at_its_next_checkpoint(queue_job):
    run = claim((job := queue_job()).pk)
    run.on_progress = lambda _: cancel_job(job=job)

    execute(run)

    assert outcome(job) == ("cancelled", "0")


def test_a_job_that_keeps_killing_its_worker_fails_with_the_reason(queue_job):
    job = queue_job()

    for _ in range(MAX_CRASHES):
        assert claim(job.pk)
        lose_worker()

    assert outcome(job) == ("failed", "")
    assert "memory" in job.error


@pytest.mark.django_db(transaction=True)
def test_many_wake_ups_run_a_job_once(queue_job):
    job = queue_job()

    run_together(run_queued, ["bulk"] * 6)

    assert (outcome(job), job.attempt) == (("done", "012"), 1)
