"""The import job."""

import hashlib
import io
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial

from django.core.files.storage import default_storage

from beholder.errors import Refused
from beholder.imaging.decode import read_image
from beholder.parallel import in_batches, map_in_threads
from beholder.platform.images import StoredPixels, add_original, store_pixels
from beholder.platform.importing.sources import Source, list_sources
from beholder.platform.jobs.running import Run
from beholder.platform.models import Image, Kind, Pool, PoolEntry, Problem
from beholder.platform.projects import lock_project
from beholder.platform.storage import image_key, store

METHOD_VERSION = 1


@dataclass
class Item:
    """A file on its way in. It ends with a `cause`, a `known` image or newly `stored` pixels."""

    name: str
    content: bytes = b""
    upload_digest: str = ""
    cause: str = ""
    known: Image | None = None
    stored: StoredPixels | None = None


def import_files(run: Run) -> None:
    """A resumed import starts from the top, since a folder may have changed; what is in already is only hashed."""
    job = run.job
    pool = Pool.objects.get(pk=job.subject_id)
    fit = (job.arguments["fit"][0], job.arguments["fit"][1])
    with ExitStack() as archives:
        sources = list(list_sources(job.arguments, archives))
        if not sources:
            raise Refused("There are no files to import.")
        with run.checkpoint():
            job.problems.all().delete()
            job.done, job.total = 0, len(sources)
            job.result = {"added": job.result.get("added", 0), "already_there": 0, "refused": 0}
        for items in in_batches(map_in_threads(partial(_decode, fit=fit), _read(sources, pool, fit)), 8):
            with run.checkpoint():
                lock_project(pool.project_id)
                job.result["added"] += sum(_admit(item, pool, fit) for item in items if not item.cause)
                problems = [Problem(job=job, name=item.name, cause=item.cause) for item in items if item.cause]
                job.result["refused"] += len(Problem.objects.bulk_create(problems))
                job.done += len(items)
                job.result["already_there"] = max(0, job.done - job.result["added"] - job.result["refused"])
    run.finish()
    for key, _ in job.arguments.get("uploads", []):
        default_storage.delete(key)


def _read(sources: list[Source], pool: Pool, fit: tuple[int, int]) -> Iterator[Item]:
    for source in sources:
        try:
            content = source.read()
        except Refused as refusal:
            yield Item(source.name, cause=str(refusal))
            continue
        digest = hashlib.sha256(content).hexdigest()
        known = Image.objects.filter(project=pool.project_id, upload_digest=digest)[:1]
        if not known:
            yield Item(source.name, content, digest)
        elif (earlier := known[0].provenance["fit"]) == list(fit):
            yield Item(source.name, known=known[0])
        else:
            cause = f"the project has it as {known[0].name}, fitted within {earlier[0]} × {earlier[1]}"
            yield Item(source.name, cause=f"{cause}; import it at that size, or into another project")


def _decode(item: Item, *, fit: tuple[int, int]) -> Item:
    if item.upload_digest:
        try:
            item.stored = store_pixels(read_image(io.BytesIO(item.content), fit=fit))
            store(image_key("upload", item.upload_digest), item.content)
        except Refused as refusal:
            item.cause = str(refusal)
        item.content = b""
    return item


def _admit(item: Item, pool: Pool, fit: tuple[int, int]) -> bool:
    """Put the item's image into the pool, and say whether it is new there."""
    image = item.known
    if item.stored:
        # A copy that differs only in its metadata is the same photo, and must not become a second scene.
        same = Image.objects.filter(project=pool.project_id, digest=item.stored.digest, kind=Kind.ORIGINAL)[:1]
        image = next(iter(same), None) or add_original(
            project_id=pool.project_id,
            stored=item.stored,
            name=item.name,
            upload_digest=item.upload_digest,
            provenance={"method": "import", "version": METHOD_VERSION, "file": item.name, "fit": list(fit)},
        )
    return PoolEntry.objects.get_or_create(pool=pool, image=image)[1]
