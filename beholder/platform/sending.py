"""Stored files as HTTP responses. Callers check access first."""

from collections.abc import Iterator
from contextlib import closing
from pathlib import PurePosixPath

from django.http import Http404, HttpResponse, HttpResponseBase, StreamingHttpResponse
from django.utils.http import content_disposition_header

from beholder.platform.models import Image, Job, JobState
from beholder.platform.storage import DurableStorage, load, storage

PART_BYTES = 1 << 20


def send_jpeg(key: str) -> HttpResponseBase:
    headers = {"Cache-Control": "private, max-age=86400, immutable"}
    if isinstance(storage(), DurableStorage):
        return HttpResponse(load(key), "image/jpeg", headers=headers)
    # The wait for a bucket comes after the view has returned, and holds none of Django's threads.
    # It is read whole, because a browser would keep and show half a picture.
    return StreamingHttpResponse(map(load, [key]), "image/jpeg", headers=headers)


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


def _attachment(key: str, name: str) -> StreamingHttpResponse:
    headers = {"Content-Disposition": content_disposition_header(True, name), "Content-Length": storage().size(key)}
    # Never a type that a browser would run, whatever the file was called.
    return StreamingHttpResponse(_parts(key), "application/octet-stream", headers=headers)


def _parts(key: str) -> Iterator[bytes]:
    with closing(storage().stream(key)) as file:
        while part := file.read(PART_BYTES):
            yield part
