"""Asking for measurements, and reading them. Web processes import this, so it loads no metric."""

from django.db.models import QuerySet

from beholder.analytics.models import MeasuredPool
from beholder.annotations.models import Study
from beholder.errors import Refused
from beholder.platform.jobs.queueing import enqueue
from beholder.platform.models import Image, Job, Pool, User


def images_of(owner: Study | Pool) -> QuerySet[Image]:
    """All of a pool's images, excluded ones too, or the images that a study rates."""
    if isinstance(owner, Pool):
        return Image.objects.filter(entries__pool=owner)
    return Image.objects.filter(pk__in=owner.quotas.values("image"))


def measuring_subject(owner: Study | Pool) -> Study | MeasuredPool:
    if isinstance(owner, Pool):
        return MeasuredPool.objects.get_or_create(pool=owner, project_id=owner.project_id)[0]
    if not owner.opened_at:
        raise Refused(f"“{owner}” is a draft, so its images are not settled. Measure its pool instead.")
    return owner


def queue_measuring(*, owner: Study | Pool, depth: bool = False, by: User | None = None) -> Job:
    """One that is still waiting will measure the same images as a new one, so it is returned instead."""
    kind, subject = "measure-depth" if depth else "measure", measuring_subject(owner)
    waiting = Job.objects.about(subject).filter(kind=kind, state="queued").first()
    return waiting or enqueue(kind=kind, subject=subject, by=by)
