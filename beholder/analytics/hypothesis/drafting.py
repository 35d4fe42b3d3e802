"""Drafting the study of originals against their revisions and two controls."""

from itertools import count
from typing import Any

from django.db import transaction
from django.db.models import QuerySet

from beholder.annotations.models import Design, Study
from beholder.annotations.studies import create_study
from beholder.errors import Refused
from beholder.platform.jobs.queueing import enqueue
from beholder.platform.models import Image, Job, Kind, Pool, User
from beholder.platform.pools import add_to_pool, create_pool

VOTES = 20
PER_VISIT = 20


def revisions_in(pool: Pool) -> QuerySet[Image]:
    return pool.included_images().filter(kind=Kind.REVISED, rendering__isnull=False).order_by("pk")


@transaction.atomic
def draft_test(
    *, pool: Pool, name: str, votes_per_image: int = VOTES, per_visit: int | None = None
) -> tuple[Study, dict[str, Any]]:
    """A paired draft on a new pool of `pool`'s revised images, and the job that is to add their controls."""
    if not (revised := list(revisions_in(pool).only("pk", "scene"))):
        raise Refused(f"The pool “{pool}” includes no revised images. Revise some of its originals first.")
    names = (f"{name[:60]} pairs{'' if n == 1 else f' {n}'}" for n in count(1))
    free = next(name for name in names if not pool.project.pools.filter(name=name.strip()).exists())
    own = create_pool(project=pool.project, name=free)
    add_to_pool(pool=own, images=revised)
    if per_visit is None:
        per_visit = min(PER_VISIT, len({image.scene_id for image in revised}))
    study = create_study(name=name, pool=own, design=Design.PAIRS, votes_per_image=votes_per_image, per_visit=per_visit)
    return study, {"kind": "controls", "subject": own, "arguments": {"images": [image.pk for image in revised]}}


@transaction.atomic
def queue_test(*, by: User | None = None, **settings: Any) -> tuple[Study, Job]:
    """`settings` are as for `draft_test`. The study cannot open until the job has ended."""
    study, job = draft_test(**settings)
    return study, enqueue(**job, by=by)
