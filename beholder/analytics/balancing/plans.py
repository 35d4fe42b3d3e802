"""Asking for a plan, and applying it. Web processes import this."""

from collections.abc import Sequence
from random import Random
from typing import Any

from django.db import transaction
from django.db.models import QuerySet

from beholder.analytics.balancing.models import BalancePlan
from beholder.annotations.editing.campaigns import originals
from beholder.annotations.editing.replays import accepted_edits, plan_replay, queue_replay
from beholder.annotations.models import Goal, Study
from beholder.annotations.studies import check_workable, copy_study
from beholder.errors import Refused
from beholder.neural.settings import Settings
from beholder.platform.jobs.queueing import enqueue
from beholder.platform.models import Image, Job, Kind, Pool, PoolEntry, User
from beholder.platform.pools import create_pool
from beholder.platform.projects import lock_project
from beholder.platform.validation import save_valid
from beholder.revision.requests import queue_revisions
from beholder.scoring.balance_target import make_target

DROPPED = "dropped for balance"


def require_scores(study: Study, purpose: str) -> None:
    if study.paired:
        raise Refused(f"“{study}” has the pairs design, which gives choices and no scores, so it cannot {purpose}.")
    if not study.opened_at:
        raise Refused(f"“{study}” is a draft and has no votes, so it cannot {purpose} yet.")


def create_plan(*, study: Study, shares: Sequence[float] | None = None, **choices: Any) -> BalancePlan:
    """The row alone, for a command that runs the job itself. `choices` are `size`, `votes_per_image` and `seed`."""
    require_scores(study, "be balanced")
    target = make_target(shares)
    return save_valid(BalancePlan(project_id=study.project_id, study=study, shares=list(target.shares), **choices))


@transaction.atomic
def queue_plan(*, by: User | None = None, **request: Any) -> BalancePlan:
    plan = create_plan(**request)
    plan.job = enqueue(kind="plan-balance", subject=plan, by=by)
    plan.save(update_fields=["job"])
    return plan


def sources(pool: Pool) -> dict[str, QuerySet[Image]]:
    """The originals from which an image of each kind could still be made."""
    revised = Image.objects.filter(project=pool.project_id, kind=Kind.REVISED, source__isnull=False).values("source")
    return {
        Kind.AUTO_UGLIFIED.value: originals(pool, reuse=False),
        Kind.REVISED.value: originals(pool, reuse=True).exclude(pk__in=revised),
    }


def recipes_for(pilot: Study) -> dict[str, Any]:
    """The pilot's own source of recipes, so that new images score like its. Failing that, observers' if any."""
    if earlier := pilot.pool.replays.order_by("pk").last():
        return {"campaign": earlier.campaign, "built_in": earlier.built_in}
    return {"campaign": None, "built_in": not accepted_edits(pilot.project_id).filter(goal=Goal.UGLIFY).exists()}


@transaction.atomic
def apply_plan(*, plan: BalancePlan, name: str, carry_votes: bool = False, by: User | None = None) -> BalancePlan:
    """Make a pool and draft a study, both called `name`, and queue the new images. The pilot's pool stays as it is."""
    lock_project(plan.project_id)
    plan.refresh_from_db()
    pilot = plan.study
    if not plan.proposal:
        raise Refused("That plan has no proposal yet. Wait for its job.")
    if plan.pool:
        raise Refused(f"That plan has been applied, and made the pool “{plan.pool}”. Ask for a new one.")
    if carry_votes and pilot.simulated:
        raise Refused("Simulated votes cannot carry over into a real study.")
    plan.pool = pool = create_pool(project=pilot.project, name=name)
    included = set(pilot.pool.included_images().values_list("pk", flat=True))
    entries = (
        PoolEntry(pool=pool, image_id=image, excluded_because=reason)
        for images, reason in ((plan.kept, ""), (plan.dropped, DROPPED))
        for image in images
        if image in included
    )
    PoolEntry.objects.bulk_create(entries, batch_size=2000)
    # A pilot's few votes an image may be below the least at which an image can stop.
    votes = {"votes_per_image": plan.votes_per_image, "least_votes": min(pilot.least_votes, plan.votes_per_image)}
    votes["least_votes"] = max(votes["least_votes"], 2)
    plan.final = copy_study(study=pilot, name=name, pool=pool, carry_from=pilot if carry_votes else None, **votes)
    check_workable(plan.final)

    # Curation since the proposal may have left fewer sources than it counted on.
    left = {kind: list(images.values_list("pk", flat=True)) for kind, images in sources(pool).items()}
    add = {kind: min(plan.proposal["add"].get(kind, 0), len(images)) for kind, images in left.items()}
    if count := add[Kind.AUTO_UGLIFIED]:
        plan.replay = queue_replay(
            replay=plan_replay(pool=pool, count=count, seed=plan.seed, **recipes_for(pilot)), by=by
        )
    if count := add[Kind.REVISED]:
        images = Random(plan.seed).sample(left[Kind.REVISED], count)
        earlier = Job.objects.about(pilot.pool).filter(kind="revise").order_by("pk").last()
        settings = Settings.from_dict(earlier.arguments["settings"] if earlier else {})
        plan.revising = queue_revisions(pool=pool, settings=settings, images=images, by=by)
    plan.save()
    return plan
