"""Saying why revisions wait."""

from pathlib import Path

from django.conf import settings
from django.db.models import Q

from beholder.platform.jobs.queueing import has_worker
from beholder.platform.models import Job, JobState

QUEUE = "neural"
NO_WORKER = (
    "No worker is running for neural revisions, so they wait. They need the neural extra: in Beholder's folder, run "
    "pip install '.[neural]', then start beholder serve again, or run beholder worker neural."
)


def why_waiting() -> str:
    """Empty while a worker takes revisions."""
    if has_worker(QUEUE):
        return ""
    try:
        return _note().read_text(encoding="utf-8") or NO_WORKER
    except FileNotFoundError:
        return NO_WORKER


def set_cause(cause: str) -> None:
    """For whatever is setting up a worker: a better cause than the usual one, or an empty one to withdraw it."""
    _note().write_text(cause, encoding="utf-8")


def explain_waits() -> None:
    """Keep `waiting` in each queued job's result true, which is where the API and every job's page look."""
    concerned = Q(state=JobState.QUEUED) | Q(state=JobState.CANCELLED, result__has_key="waiting")
    if jobs := list(Job.objects.filter(concerned, queue=QUEUE).values_list("pk", "attempt", "state", "result")):
        cause = why_waiting()
        for pk, attempt, state, result in jobs:
            waiting = {"waiting": cause} if cause and state == JobState.QUEUED else {}
            if result.pop("waiting", None) != waiting.get("waiting"):
                Job.objects.filter(pk=pk, attempt=attempt, state=state).update(result=result | waiting)


def _note() -> Path:
    return Path(settings.HOME, "tmp", "neural-worker.txt")
