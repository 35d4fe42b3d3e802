"""The report's job: measure what is missing, then build and store its files."""

import io
import zipfile

from django.utils import timezone

from beholder.analytics.databases import images_and_sources, outside_database, stored_features, study_database
from beholder.analytics.measuring import measure_images
from beholder.analytics.models import Report
from beholder.analytics.reports import ARCHIVE, BODY, file_url
from beholder.platform.jobs.running import Run
from beholder.platform.models import Image
from beholder.platform.storage import load, store
from beholder.reporting.analysis import analyse
from beholder.reporting.bundle import build_files
from beholder.reporting.database import Omission
from beholder.reporting.options import Options
from beholder.reporting.page import Page

# In units of progress, which count images.
BUILDING_COST = 200


def build_report(run: Run) -> None:
    report = Report.objects.get(pk=run.job.subject_id)
    if report.built_at:
        return
    with run.checkpoint():
        Report.objects.filter(pk=report.pk).update(job=run.job)
    studies = list(filter(None, [report.study, report.compare_study]))
    outside = [outside_database(report.compare_ratings)] if report.compare_ratings else []
    wanted = [*map(images_and_sources, studies), *(images for _, images in outside)]
    measure_images(run, [image for images in wanted for image in images], depth=report.depth, steps_after=BUILDING_COST)

    # Votes are read after the measuring, which can take minutes.
    found = [*map(study_database, studies), *outside]
    for database, images in found:
        database.features = stored_features(images, depth=report.depth)
    (database, images), *others = found
    ours = set(database.images)
    for name, cause in run.job.problems.values_list("name", "cause"):
        (others[0][0] if others and name not in ours else database).omissions.append(Omission(name, cause))
    analysis = analyse(database, others[0][0] if others else None, Options(report.score, report.revised, report.seed))
    shown = Image.objects.in_bulk({images[row["row"]] for row in analysis.tables["extremes"]})

    def thumbnail(row: int) -> io.BytesIO:
        return io.BytesIO(load(shown[images[row]].key("thumbnail")))

    def advance(done: int, total: int) -> None:
        whole = run.job.total or 0
        run.report(whole - BUILDING_COST + BUILDING_COST * done // total, whole)

    files = build_files(analysis, thumbnail, advance)
    files[ARCHIVE] = _zipped(files)
    body = Page(analysis, lambda path: file_url(report, path), lambda row: shown[images[row]].thumbnail_url).body()
    # An attempt that lost its lease may still be writing, so each has its own folder.
    folder = f"report/{report.pk}-{run.job.pk}-{run.job.attempt}"
    for path, content in (files | {BODY: body.encode()}).items():
        store(f"{folder}/{path}", content)
    with run.checkpoint():
        Report.objects.filter(pk=report.pk).update(
            folder=folder, files=list(files), votes=int(database.counts.sum()), built_at=timezone.now()
        )
        run.job.result["report"] = report.pk


def _zipped(files: dict[str, bytes]) -> bytes:
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", compresslevel=1) as archive:
        for path, content in files.items():
            archive.writestr(path, content, zipfile.ZIP_STORED if path.endswith(".png") else zipfile.ZIP_DEFLATED)
    return file.getvalue()
