"""Asking for a pool's checks and crops. Web processes import this, so it loads no image library."""

from typing import Any

from django.db.models import QuerySet

from beholder.analytics.curation.models import CuratedPool
from beholder.errors import Refused
from beholder.platform.jobs.queueing import enqueue
from beholder.platform.models import Job, JobState, Pool, PoolEntry, User
from beholder.platform.validation import save_valid

_FEW = 10


def settings_of(pool: Pool) -> CuratedPool:
    """For reading: it is unsaved while the pool has the defaults and has never been checked."""
    return CuratedPool.objects.filter(pool=pool).first() or CuratedPool(pool=pool, project_id=pool.project_id)


def checking_subject(pool: Pool) -> CuratedPool:
    return CuratedPool.objects.get_or_create(pool=pool, project_id=pool.project_id)[0]


def set_size_range(*, pool: Pool, **sizes: int) -> CuratedPool:
    curated = checking_subject(pool)
    for name, pixels in sizes.items():
        setattr(curated, name, pixels)
    if curated.min_width > curated.max_width or curated.min_height > curated.max_height:
        raise Refused("The least width or height is above the greatest.")
    return save_valid(curated)


def queue_inspection(*, pool: Pool, by: User | None = None) -> Job:
    return _queue_once("inspect", pool, {}, by)


def queue_screening(*, pool: Pool, crops: bool = False, by: User | None = None) -> Job:
    return _queue_once("screen", pool, {"crops": crops}, by)


def _queue_once(kind: str, pool: Pool, arguments: dict[str, Any], by: User | None) -> Job:
    subject = checking_subject(pool)
    waiting = Job.objects.about(subject).filter(kind=kind, state=JobState.QUEUED)
    same = (job for job in waiting if job.arguments == arguments)
    return next(same, None) or enqueue(kind=kind, subject=subject, arguments=arguments, by=by)


def croppable(entries: QuerySet[PoolEntry]) -> QuerySet[PoolEntry]:
    return entries.filter(excluded_because="", image__border__isnull=False)


def crop_arguments(entries: QuerySet[PoolEntry]) -> dict[str, Any]:
    if not (images := list(croppable(entries).order_by("image").values_list("image", flat=True))):
        raise Refused("None of those images is included and has a border. Look for borders first.")
    return {"images": images}


def queue_crops(*, pool: Pool, entries: QuerySet[PoolEntry], by: User | None = None) -> Job:
    """Accept the crops offered for these entries. A few do not wait behind a long import."""
    arguments = crop_arguments(entries)
    kind = "crop-few" if len(arguments["images"]) <= _FEW else "crop"
    return enqueue(kind=kind, subject=pool, arguments=arguments, by=by)
