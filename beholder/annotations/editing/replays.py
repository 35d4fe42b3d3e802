"""Asking for a replay."""

from collections.abc import Callable
from random import Random

from django.db import transaction
from django.db.models import QuerySet

from beholder.annotations.editing.campaigns import originals
from beholder.annotations.models import Assignment, Campaign, Goal, Replay
from beholder.errors import Refused
from beholder.imaging.edits.builtin import UGLIFY
from beholder.platform.jobs.queueing import enqueue, retry_job
from beholder.platform.jobs.running import claim, execute
from beholder.platform.jobs.sweeper import recover_jobs
from beholder.platform.models import Job, JobState, Pool, User
from beholder.platform.projects import lock_project
from beholder.platform.validation import save_valid


def accepted_edits(project_id: int, campaign: Campaign | None = None) -> QuerySet[Assignment]:
    """Saved edits that were not rejected. Simulated ones count only where their campaign is named."""
    edits = Assignment.objects.filter(project=project_id, status=Assignment.Status.SAVED).order_by("pk")
    return edits.filter(campaign=campaign) if campaign else edits.filter(campaign__simulated=False)


def _holds_work_of(pool: Pool, campaign: Campaign) -> bool:
    return campaign.pool_id == pool.pk or pool.entries.filter(image__edit__campaign=campaign).exists()


@transaction.atomic
def plan_replay(
    *,
    pool: Pool,
    count: int,
    seed: int | None = None,
    campaign: Campaign | None = None,
    built_in: bool = False,
    reuse_originals: bool = False,
) -> Replay:
    """Freeze the draw. A job of the kind `replay` carries it out."""
    lock_project(pool.project_id)
    if campaign and campaign.project_id != pool.project_id:
        raise Refused("The campaign and the pool must be in the same project.")
    if campaign and campaign.simulated and not _holds_work_of(pool, campaign):
        raise Refused(
            f"“{campaign}” is simulated, so its recipes are replayed only in its own pool, “{campaign.pool}”, and in "
            "those that a balance plan made of it. Use observers' recipes, or the built-in ones."
        )
    if campaign and built_in:
        raise Refused("Replay either a campaign's recipes or the built-in ones, not both.")
    if Job.objects.unfinished().filter(pk__in=pool.replays.values("job")).exists():
        raise Refused("A replay of this pool is still running. Wait for it, or cancel it.")
    recorded = accepted_edits(pool.project_id, campaign).filter(goal=Goal.UGLIFY).values_list("pk", flat=True)
    if not (recipes := list(UGLIFY if built_in else recorded)):
        raise Refused("No observer has saved an uglify recipe yet. Run a campaign, or use the built-in recipes.")
    sources = list(originals(pool, reuse=reuse_originals).values_list("pk", flat=True))
    if count < 1:
        raise Refused("Ask for at least one image.")
    if count > len(sources):
        which = "originals" if reuse_originals else "originals not yet edited or dealt"
        remedy = "Ask for fewer or add photos" + ("." if reuse_originals else ", or allow originals to be reused.")
        raise Refused(f"The maximum is {len(sources):,}: “{pool}” has that many {which}. {remedy}")
    replay = Replay(project=pool.project, pool=pool, campaign=campaign, count=count, sources=sources, recipes=recipes)
    replay.built_in, replay.reuse_originals = built_in, reuse_originals
    replay.seed = replay.seed if seed is None else seed
    Random(replay.seed).shuffle(sources)
    return save_valid(replay)


def queue_replay(*, replay: Replay, by: User | None = None) -> Replay:
    replay.job = enqueue(kind="replay", subject=replay, by=by)
    replay.save(update_fields=["job"])
    return replay


def resume_here(*, replay: Replay, on_progress: Callable[[Job], None] | None = None) -> None:
    """Finish a stopped replay in this process, as a command must where no server runs."""
    if not (job := Job.objects.about(replay).last()):
        raise Refused(f"{replay} never started. Ask for it again.")
    with transaction.atomic():
        recover_jobs()
        job.refresh_from_db()
        if job.state in (JobState.FAILED, JobState.CANCELLED):
            retry_job(job=job)
        run = claim(job.pk)
    if run:
        run.on_progress = on_progress
        execute(run)
    job.refresh_from_db()
    if job.state != JobState.DONE:
        raise Refused(job.error or f"{job} is {job.state}. If it was killed just now, try again in a few seconds.")
