"""Asking for exports, and finding them again."""

from collections.abc import Sequence
from typing import Any

from django.core.files.storage import default_storage

from beholder.analytics.balancing.plans import require_scores
from beholder.annotations.models import Study
from beholder.errors import Refused
from beholder.platform.jobs.queueing import enqueue
from beholder.platform.models import Job, User
from beholder.platform.models.jobs import JobQuerySet
from beholder.scoring.balance_target import TOLERANCE, check_seed, make_target


def file_stem(study: Study) -> str:
    """How the names of a study's downloads begin."""
    return study.name + "-simulated" * (study.simulated and "simulated" not in study.name)


def export_kind(study: Study, *, images: bool) -> str:
    """The kind of job that exports the study. Tables alone are quick, so they do not wait behind bulk work."""
    if not study.opened_at:
        raise Refused(f"“{study}” is a draft, so it has nothing to export.")
    return "export" if images else "export-tables"


def subset_arguments(
    study: Study, *, shares: Sequence[float] | None = None, tolerance: float = TOLERANCE, seed: int = 0
) -> dict[str, Any]:
    """The arguments of a job that exports the largest balanced subset."""
    require_scores(study, "be balanced")
    check_seed(seed)
    target = make_target(shares, tolerance)
    return {"balanced": {"shares": list(target.shares), "tolerance": target.tolerance, "seed": seed}}


def exports_of(study: Study) -> JobQuerySet:
    return Job.objects.about(study).filter(kind__in=["export", "export-tables"]).exclude(arguments__has_key="folder")


def queue_export(*, study: Study, images: bool, by: User, balanced: bool = False, **subset: Any) -> Job:
    """One that is still waiting will hold the same votes as a new one, so it is returned instead."""
    kind = export_kind(study, images=images)
    arguments = subset_arguments(study, **subset) if balanced else {}
    waiting = (job for job in exports_of(study).filter(kind=kind, state="queued") if job.arguments == arguments)
    return next(waiting, None) or enqueue(kind=kind, subject=study, arguments=arguments, by=by)


def delete_export(*, job: Job) -> None:
    if job.unfinished:
        raise Refused("That export is still being made. Cancel it first.")
    file = job.result.get("file")
    job.delete()
    if file:
        default_storage.delete(file)
