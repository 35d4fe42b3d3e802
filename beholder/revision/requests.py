"""Asking for revisions, and for other strengths of them."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import asdict

from django.db import transaction

from beholder.errors import Refused
from beholder.neural.settings import METHOD_VERSION, PRESETS, Settings, require_strength
from beholder.platform.jobs.queueing import enqueue, retry_job
from beholder.platform.models import Job, JobState, Kind, Pool, User
from beholder.platform.projects import lock_project
from beholder.revision.models import Rendering, Revision
from beholder.revision.waiting import explain_waits

MAX_IMAGES = 100_000


def settings_digest(settings: Settings) -> str:
    """The same for all settings that give the same fields."""
    chosen = asdict(settings) | {"strength": None, "mask": settings.mask or PRESETS[settings.preset].mask}
    return _digest([METHOD_VERSION, chosen])


@transaction.atomic
def queue_revisions(
    *,
    pool: Pool,
    settings: Settings,
    images: Sequence[int] | None = None,
    count: int | None = None,
    by: User | None = None,
) -> Job:
    """Revise the images with these ids, or else the pool's first `count` included originals, or all of them.

    The same request gets the same job, which goes on if it had stopped.
    """
    _require_visible_strength(settings.strength)
    ids = _choose(pool, images, count)
    request = _digest([settings_digest(settings), float(settings.strength), ids])
    lock_project(pool.project_id)
    same = Job.objects.about(pool).filter(kind="revise", arguments__request=request)
    job = same.exclude(state=JobState.DONE, problems__isnull=False).order_by("pk").last()
    if not job:
        arguments = {"request": request, "settings": asdict(settings), "images": ids}
        job = enqueue(kind="revise", subject=pool, arguments=arguments, by=by)
    elif job.state in (JobState.FAILED, JobState.CANCELLED):
        retry_job(job=job)
    explain_waits()
    job.refresh_from_db()
    return job


@transaction.atomic
def queue_rendering(
    *, revision: Revision, strength: float, pool: Pool | None = None, by: User | None = None
) -> Rendering:
    """Preview a revision at another strength or, given a pool, save that as an image of the pool."""
    _require_visible_strength(strength)
    if pool and not pool.included_images().filter(pk=revision.source_id).exists():
        raise Refused(f"The pool “{pool}” does not include {revision.source}. Choose one that does.")
    lock_project(revision.project_id)
    rendering = revision.renderings.get_or_create(strength=strength, defaults={"project_id": revision.project_id})[0]
    arguments = {"pool": pool and pool.pk}
    there = pool.entries.filter(image=rendering.image_id or 0).exists() if pool else rendering.ready
    coming = rendering.job and rendering.job.unfinished and (not pool or rendering.job.arguments == arguments)
    if not there and not coming:
        rendering.job = enqueue(kind="render-revision", subject=rendering, arguments=arguments, by=by)
        rendering.save(update_fields=["job"])
    return rendering


def _choose(pool: Pool, images: Sequence[int] | None, count: int | None) -> list[int]:
    included = pool.included_images().order_by("pk")
    if images is None:
        if count is not None and not 1 <= count <= MAX_IMAGES:
            raise Refused(f"The count must be from 1 to {MAX_IMAGES:,}.")
        ids = list(included.filter(kind=Kind.ORIGINAL).values_list("pk", flat=True)[: count or MAX_IMAGES + 1])
    elif count is not None:
        raise Refused("Give either images or a count, not both.")
    else:
        ids = sorted(set(images))
        if strangers := set(ids).difference(included.values_list("pk", flat=True)):
            raise Refused(f"Image {min(strangers)} is not in the pool “{pool}”, or is excluded from it.")
    if not ids:
        raise Refused("There is nothing to revise. Import photos into the pool, or name some of its images.")
    if len(ids) > MAX_IMAGES:
        raise Refused(f"One job revises at most {MAX_IMAGES:,} images. Name fewer.")
    return ids


def _require_visible_strength(strength: float) -> None:
    require_strength(strength)
    if not strength:
        raise Refused("Strength 0 gives the image back unchanged. Choose a higher one.")


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()
