"""Asking for reports and outside ratings, and reading them back. Web processes import this."""

import json
import re
import uuid
from dataclasses import asdict
from pathlib import PurePosixPath
from typing import Any

from django.core.files.storage import default_storage
from django.core.files.uploadedfile import UploadedFile
from django.db import transaction
from django.http import Http404, HttpResponse
from django.urls import reverse
from django.utils.http import content_disposition_header

from beholder.analytics.exports import file_stem
from beholder.analytics.models import OutsideRatings, Report
from beholder.annotations.models import Standing, Study
from beholder.annotations.studies import require_scale
from beholder.errors import Refused
from beholder.platform.jobs.queueing import enqueue
from beholder.platform.models import Pool, User
from beholder.platform.storage import load
from beholder.reporting.options import Options

ARCHIVE = "report.zip"
BODY = "body.html"
MAX_SEED = 2**31 - 1
MAX_TABLE_BYTES = 200 * 10**6

_TYPES = {".svg": "image/svg+xml", ".png": "image/png", ".csv": "text/csv; charset=utf-8", ".json": "application/json"}


def create_report(
    *,
    study: Study,
    options: Options,
    depth: bool = False,
    compare_study: Study | None = None,
    compare_ratings: OutsideRatings | None = None,
) -> Report:
    """The row alone, for a command that runs the job itself."""
    if compare_study and compare_ratings:
        raise Refused("A report has one comparison column. Choose either a study or outside ratings.")
    if (other := compare_study or compare_ratings) and other.project_id != study.project_id:
        raise Refused(f"“{other}” belongs to another project.")
    if compare_study == study:
        raise Refused("Choose another study to compare with.")
    if compare_ratings and compare_ratings.images is None:
        raise Refused(f"The import of “{compare_ratings}” has not succeeded yet.")
    for rated in filter(None, (study, compare_study)):
        require_scale(rated, "report")
        if not rated.trials.filter(standing=Standing.PLACED, score__isnull=False).exists():
            raise Refused(f"“{rated}” has no counted votes yet, so there is nothing to report on.")
    choices = {"depth": depth, "compare_study": compare_study, "compare_ratings": compare_ratings, **asdict(options)}
    waiting = study.reports.filter(job__state="queued", **choices).first()
    return waiting or Report.objects.create(project_id=study.project_id, study=study, **choices)


@transaction.atomic
def queue_report(*, study: Study, options: Options, by: User | None = None, **choices: Any) -> Report:
    """The same report that is still waiting will read the same votes as a new one, so it is returned instead."""
    report = create_report(study=study, options=options, **choices)
    if not report.job:
        report.job = enqueue(kind=report.job_kind, subject=report, by=by)
        report.save(update_fields=["job"])
    return report


def report_keys(report: Report) -> list[str]:
    return [f"{report.folder}/{path}" for path in (*report.files, BODY)] if report.built_at else []


def delete_report(*, report: Report) -> None:
    _delete(report, report_keys(report))


def _delete(row: Report | OutsideRatings, keys: list[str]) -> None:
    if row.job and row.job.unfinished:
        raise Refused("Its job is still under way. Cancel that first.")
    with transaction.atomic():
        job = row.job
        row.delete()
        if job:
            job.delete()
    for key in keys:
        default_storage.delete(key)


def file_url(report: Report, path: str) -> str:
    return reverse("report-file", args=[report.pk, path])


def report_file(report: Report, path: str) -> bytes:
    if path not in report.files:
        raise Http404("The report has no such file." if report.built_at else "The report is not built yet.")
    return load(f"{report.folder}/{path}")


def summary_of(report: Report) -> dict[str, Any]:
    return dict(json.loads(report_file(report, "report.json")))


def body_of(report: Report) -> str:
    """HTML in which users' text is already escaped."""
    return load(f"{report.folder}/{BODY}").decode()


def send_report_file(report: Report, path: str) -> HttpResponse:
    """Always a download: an image tag shows a figure all the same, and no document runs on this site's origin."""
    file = PurePosixPath(path)
    name = f"{file_stem(report.study)}-{file.name}"
    headers = {"Content-Disposition": str(content_disposition_header(True, name))}
    # A figure's styles are inline.
    headers["Content-Security-Policy"] = "default-src 'none'; img-src data:; style-src 'unsafe-inline'; sandbox"
    return HttpResponse(report_file(report, path), _TYPES.get(file.suffix, "application/octet-stream"), headers=headers)


def import_ratings(
    *,
    pool: Pool,
    name: str,
    ratings: "UploadedFile[bytes]",
    manifest: "UploadedFile[bytes] | None" = None,
    scale: int | None = None,
    fold: bool = False,
    by: User | None = None,
) -> OutsideRatings:
    """Keep the tables as they were uploaded, and queue the job that matches them with the pool's images."""
    files = {role: file for role, file in {"ratings": ratings, "manifest": manifest}.items() if file}
    if any((file.size or 0) > MAX_TABLE_BYTES for file in files.values()):
        raise Refused(f"A table may have at most {MAX_TABLE_BYTES // 10**6} MB. Save counts in place of single votes.")
    uploads = {role: default_storage.save(_upload_key(file.name), file) for role, file in files.items()}
    with transaction.atomic():
        row = OutsideRatings.objects.create(
            project_id=pool.project_id, pool=pool, name=name, uploads=uploads, scale=scale, fold=fold
        )
        row.job = enqueue(kind="import-ratings", subject=row, by=by)
        row.save(update_fields=["job"])
    return row


def _upload_key(name: str | None) -> str:
    safe = re.sub(r"[^A-Za-z0-9._-]", "_", name or "")[-80:].strip(".")
    return f"outside-ratings/{uuid.uuid4().hex}/{safe or 'table.csv'}"


def delete_ratings(*, ratings: OutsideRatings) -> None:
    if ratings.reports.exists():
        raise Refused(f"A report compares with “{ratings}”. Delete that report first.")
    _delete(ratings, list(ratings.uploads.values()))
