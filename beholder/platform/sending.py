"""Stored files as HTTP responses. Callers check access first."""

from pathlib import PurePosixPath

from django.core.files.storage import default_storage
from django.http import FileResponse, Http404, HttpResponse, HttpResponseBase

from beholder.platform.models import Image, Job, JobState
from beholder.platform.storage import load


def send_jpeg(key: str) -> HttpResponse:
    return HttpResponse(load(key), "image/jpeg", headers={"Cache-Control": "private, max-age=86400, immutable"})


def send_image(image: Image, form: str) -> HttpResponseBase:
    if form == "master":
        return _attachment(image.key(form), f"{PurePosixPath(image.name).stem}.png")
    if form == "upload":
        if not image.upload_digest:
            raise Http404("Only originals have an uploaded file.")
        suffix = "".join(filter(str.isalnum, PurePosixPath(image.provenance["file"]).suffix))
        return _attachment(image.key(form), f"{PurePosixPath(image.name).stem}.{suffix}")
    return send_jpeg(image.key(form))


def send_job_file(job: Job) -> HttpResponseBase:
    if job.state != JobState.DONE or "file" not in job.result:
        raise Http404("This job has no file to download.")
    return _attachment(job.result["file"], PurePosixPath(job.result["file"]).name)


def _attachment(key: str, name: str) -> FileResponse:
    # Never a type that a browser would run, whatever the file was called.
    response = FileResponse(
        default_storage.open(key), as_attachment=True, filename=name, content_type="application/octet-stream"
    )
    response.block_size = 1 << 20
    return response
