"""Asking for releases and their import, and finding them again. Web processes import this."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

from django.core.files.storage import default_storage
from django.core.files.uploadedfile import UploadedFile
from django.db import transaction
from django.db.models import Exists, Func, OuterRef, Q, QuerySet, Subquery

from beholder.analytics.balancing.plans import require_scores
from beholder.analytics.releases.models import Release, ReleasedRater, ReleaseImport
from beholder.annotations.models import Rater, Standing, Study
from beholder.errors import Refused
from beholder.platform.importing.requests import keep_uploads
from beholder.platform.jobs.queueing import enqueue
from beholder.platform.licences import PUBLISHABLE, may_publish, normalise_licence
from beholder.platform.models import Image, Job, Project, User
from beholder.platform.validation import save_valid
from beholder.publishing.reading import MAX_BYTES

_NAMED = 10


def unpublishable(study: Study) -> QuerySet[Image]:
    shown = Q(pk__in=study.quotas.values("image")) | Q(pk__in=study.training_images.values("pk"))
    return Image.objects.filter(shown).exclude(licence__in=PUBLISHABLE).order_by("pk")


def require_licences(images: Iterable[tuple[str, str]]) -> None:
    """`images` are pairs of a name and a licence."""
    if barred := [f"{name} ({why})" for name, licence in images if (why := may_publish(licence))]:
        more = f" and {len(barred) - _NAMED:,} more, listed on the Releases tab" * (len(barred) > _NAMED)
        raise Refused(
            f"These images may not be published: {', '.join(barred[:_NAMED])}{more}. "
            "Set their licences, or make a private release."
        )


def next_version(study: Study) -> str:
    majors = [int(version.partition(".")[0]) for version in study.releases.values_list("version", flat=True)]
    return f"{max(majors, default=0) + 1}.0.0"


def create_release(*, study: Study, splits: Sequence[float] = (), **fields: Any) -> Release:
    """The row alone, for a command that runs the job itself. `fields` are those of `Release`."""
    require_scores(study, "be released")
    if not study.trials.filter(standing=Standing.PLACED, score__isnull=False).exists():
        raise Refused(f"“{study}” has no counted votes yet, so there is nothing to release.")
    if splits and not (len(splits) == 3 and splits[0] > 0 and all(0 <= share < math.inf for share in splits)):
        raise Refused("Splits are three shares, for train, validation and test, such as 80 10 10.")
    defaults = {"version": next_version(study), "title": study.name, "creator": study.project.name}
    given = {name: value for name, value in fields.items() if value != ""}
    release = Release(project_id=study.project_id, study=study, splits=list(splits), **defaults | given)
    release.licence = normalise_licence(release.licence)
    if not release.private:
        require_licences(unpublishable(study).values_list("name", "licence"))
    return save_valid(release)


@transaction.atomic
def queue_release(*, by: User | None = None, **request: Any) -> Release:
    return queue_archive(release=create_release(**request), by=by)


@transaction.atomic
def queue_archive(*, release: Release, by: User | None = None) -> Release:
    """Build the ZIP for download, unless it is there or on its way."""
    if not release.downloadable and not (release.job and release.job.unfinished):
        release.job = enqueue(kind="release", subject=release, by=by)
        release.save(update_fields=["job"])
    return release


def delete_release(*, release: Release) -> None:
    """Erase the snapshot, the key and the ZIP. Copies that were passed on are out of reach."""
    with transaction.atomic():
        jobs = Job.objects.about(release)
        if jobs.unfinished().exists():
            raise Refused("That release is still being built. Cancel its job first.")
        keys = [release.snapshot, *(job.result.get("file") for job in jobs)]
        jobs.delete()
        release.delete()
    for key in filter(None, keys):
        default_storage.delete(key)


def with_withdrawals(releases: QuerySet[Release]) -> QuerySet[Release]:
    """Adds `withdrawn_raters`: how many of those whose votes it holds have withdrawn since."""
    gone = ReleasedRater.objects.filter(~Exists(Rater.objects.filter(pk=OuterRef("rater"))), release=OuterRef("pk"))
    return releases.annotate(withdrawn_raters=Subquery(gone.annotate(n=Func("pk", function="COUNT")).values("n")))


def releases_holding(rater: Rater) -> QuerySet[Release]:
    """Also through votes that were carried between a pilot and later studies."""
    while rater.copy_of:
        rater = rater.copy_of
    selves = newest = [rater.pk]
    while newest := list(Rater.objects.filter(copy_of__in=newest).values_list("pk", flat=True)):
        selves = selves + newest
    return Release.objects.filter(raters__rater__in=selves).distinct().order_by("pk")


def create_import(*, project: Project, name: str = "") -> ReleaseImport:
    if project.pools.filter(name=name.strip()).exists():
        raise Refused(f"The project has a pool named “{name}”, and a release goes into a new one.")
    return save_valid(ReleaseImport(project=project, name=name.strip()))


def queue_import(*, project: Project, file: "UploadedFile[bytes]", name: str = "", by: User) -> ReleaseImport:
    if (file.size or 0) > MAX_BYTES:
        raise Refused(f"A release may have at most {MAX_BYTES // 10**9} GB.")
    # The file first, so that a kill or a full disk leaves no import that has no job.
    uploads = keep_uploads([file])
    try:
        with transaction.atomic():
            row = create_import(project=project, name=name)
            row.upload = uploads[0][0]
            row.job = enqueue(kind="import-release", subject=row, arguments={"uploads": uploads}, by=by)
            row.save(update_fields=["upload", "job"])
    except Refused:
        default_storage.delete(uploads[0][0])
        raise
    return row
