"""Asking for analyses in the network, and reading them and verdicts back. Web processes import this."""

from collections.abc import Sequence
from dataclasses import asdict
from mimetypes import guess_type
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from django.core.files.uploadedfile import UploadedFile
from django.db import transaction
from django.http import Http404, HttpResponse
from django.utils.http import content_disposition_header

from beholder.analytics.hypothesis.boxing import boxes_by_image
from beholder.analytics.hypothesis.models import Analysis, Verdict
from beholder.analytics.results import stored_scores
from beholder.annotations.models import Study
from beholder.errors import Refused
from beholder.neural.analyses_options import LEAST_RATED, ConceptOptions, ForegroundOptions
from beholder.platform.jobs.queueing import enqueue, retry_job
from beholder.platform.models import JobState, Kind, Pool, User
from beholder.platform.projects import lock_project
from beholder.platform.storage import load
from beholder.tables.boxes import read_boxes

MAX_BOXES_BYTES = 5 * 10**6


def stored_verdict(study: Study, *, with_excluded: bool = False) -> list[dict[str, Any]]:
    if not (verdict := Verdict.objects.filter(study=study).first()):
        return []
    return list((with_excluded and verdict.rows_with_excluded) or verdict.rows)


def queue_concepts(*, study: Study, options: ConceptOptions, by: User | None = None) -> Analysis:
    """τ and κ on the study's originals, ranked by their mean votes as they stand now."""
    scores = stored_scores(study).filter(image__kind=Kind.ORIGINAL, n__gt=0).order_by("image")
    if len(means := list(scores.values_list("image", "mean"))) < LEAST_RATED:
        raise Refused(f"τ needs at least {LEAST_RATED} scored originals, and “{study}” has {len(means)} so far.")
    return _queue("concepts", study, options, [list(row) for row in means], by)


def queue_foreground(
    *, pool: Pool, boxes: "UploadedFile[Any]", options: ForegroundOptions, by: User | None = None
) -> Analysis:
    """Small against large r, on the pool's images that the table names."""
    if (boxes.size or 0) > MAX_BOXES_BYTES:
        raise Refused(f"The table of boxes is larger than {MAX_BOXES_BYTES // 10**6} MB.")
    with TemporaryDirectory() as folder:
        (path := Path(folder, "boxes.csv")).write_bytes(boxes.read())
        try:
            table = read_boxes(path)
        except Refused as refusal:
            raise Refused(str(refusal).replace(str(path), boxes.name or path.name)) from None
    images = list(pool.included_images().order_by("pk").values_list("name", "pk", "width", "height"))
    found = boxes_by_image(table, [name for name, *_ in images], lambda row: images[row][2:])
    return _queue("foreground", pool, options, [[images[row][1], some] for row, some in sorted(found.items())], by)


@transaction.atomic
def _queue(
    kind: str, of: Study | Pool, options: ConceptOptions | ForegroundOptions, inputs: Sequence[object], by: User | None
) -> Analysis:
    """The same request gets the same analysis, which goes on if it had stopped."""
    lock_project(of.project_id)
    same = (one for one in of.analyses.filter(options=asdict(options)) if one.inputs == inputs)
    analysis = next(same, None) or of.analyses.create(project_id=of.project_id, options=asdict(options), inputs=inputs)
    if not analysis.job:
        analysis.job = enqueue(kind=kind, subject=analysis, by=by)
        analysis.save(update_fields=["job"])
    elif analysis.job.state in (JobState.FAILED, JobState.CANCELLED):
        retry_job(job=analysis.job)
    return analysis


def send_analysis_file(analysis: Analysis, name: str) -> HttpResponse:
    """Always a download: an image tag shows a figure all the same, and no document runs on this site's origin."""
    if name not in analysis.files:
        raise Http404("The analysis has no such file.")
    simulated = "simulated-" if analysis.study and analysis.study.simulated else ""
    disposition = str(content_disposition_header(True, f"{simulated}analysis-{analysis.pk}-{name}"))
    return HttpResponse(
        load(analysis.file_key(name)), guess_type(name)[0], headers={"Content-Disposition": disposition}
    )
