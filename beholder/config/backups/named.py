"""The files that rows depend on. A backup copies unlisted ones too; it just cannot tell when one is lost."""

from collections.abc import Iterator

from beholder.analytics.hypothesis.models import Analysis
from beholder.analytics.models import OutsideRatings, Report
from beholder.analytics.releases.models import Release, ReleaseImport
from beholder.analytics.reports import BODY
from beholder.platform.models import Image, Job, JobState
from beholder.platform.storage import image_key
from beholder.revision.models import HEATMAPS, Rendering, Revision


def named_files() -> set[str]:
    return set(filter(None, _keys()))


def _keys() -> Iterator[str]:
    for digest, upload in Image.objects.values_list("digest", "upload_digest"):
        yield from (image_key(form, digest) for form in ("master", "stimulus", "thumbnail"))
        yield upload and image_key("upload", upload)
    for revision in Revision.objects.only("digest"):
        yield from (revision.fields_key, *map(revision.heatmap_key, HEATMAPS))
    for rendering in Rendering.objects.filter(previewed=True).select_related("revision").only("revision__digest"):
        yield rendering.preview_key
    for folder, files in Report.objects.exclude(built_at=None).values_list("folder", "files"):
        yield from (f"{folder}/{path}" for path in (*files, BODY))
    for uploads in OutsideRatings.objects.values_list("uploads", flat=True):
        yield from uploads.values()
    for analysis in Analysis.objects.only("files"):
        yield from map(analysis.file_key, analysis.files)
    yield from Release.objects.values_list("snapshot", flat=True)
    yield from ReleaseImport.objects.filter(job__in=Job.objects.unfinished()).values_list("upload", flat=True)
    for result in Job.objects.filter(result__has_key="file").values_list("result", flat=True):
        yield result["file"]
    waiting = Job.objects.exclude(state=JobState.DONE).filter(arguments__has_key="uploads")
    for arguments in waiting.values_list("arguments", flat=True):
        yield from (key for key, _ in arguments["uploads"])
