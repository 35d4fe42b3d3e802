"""Asking for exports, and finding them again."""

from django.core.files.storage import default_storage

from beholder.annotations.models import Study
from beholder.errors import Refused
from beholder.platform.jobs.queueing import enqueue
from beholder.platform.models import Job, User
from beholder.platform.models.jobs import JobQuerySet


def export_kind(study: Study, *, images: bool) -> str:
    """The kind of job that exports the study. Tables alone are quick, so they do not wait behind bulk work."""
    if not study.opened_at:
        raise Refused(f"“{study}” is a draft, so it has nothing to export.")
    return "export" if images else "export-tables"


def exports_of(study: Study) -> JobQuerySet:
    return Job.objects.about(study).filter(kind__in=["export", "export-tables"]).exclude(arguments__has_key="folder")


def queue_export(*, study: Study, images: bool, by: User) -> Job:
    """One that is still waiting will hold the same votes as a new one, so it is returned instead."""
    kind = export_kind(study, images=images)
    return exports_of(study).filter(kind=kind, state="queued").first() or enqueue(kind=kind, subject=study, by=by)


def delete_export(*, job: Job) -> None:
    if job.unfinished:
        raise Refused("That export is still being made. Cancel it first.")
    file = job.result.get("file")
    job.delete()
    if file:
        default_storage.delete(file)
