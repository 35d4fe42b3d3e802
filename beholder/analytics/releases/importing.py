"""The job that verifies a release, and makes a pool of its images and outside ratings of its votes."""

import hashlib
import io
import os
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any, NamedTuple
from urllib.parse import unquote_to_bytes

from django.conf import settings
from django.core.files.storage import default_storage

from beholder.analytics.models import OutsideRatings
from beholder.analytics.releases.models import ReleaseImport
from beholder.errors import Refused
from beholder.imaging.decode import read_image
from beholder.parallel import in_batches, map_in_threads
from beholder.platform.images import StoredPixels, add_original, store_pixels
from beholder.platform.jobs.running import Run
from beholder.platform.licences import normalise_licence
from beholder.platform.models import Image, Kind, Scene
from beholder.platform.pools import add_to_pool, create_pool
from beholder.platform.projects import lock_project
from beholder.platform.storage import image_key, load, store
from beholder.publishing.reading import Files, open_release
from beholder.publishing.verifying import MAX_VOTES, Verified, read_rows, verify_release
from beholder.tables.writing import write_csv

METHOD_VERSION = 1


class Entry(NamedTuple):
    name: str
    path: str
    scene: int
    kind: str
    source: str | None
    credit: dict[str, str]


def import_release(run: Run) -> None:
    row = ReleaseImport.objects.select_related("project").get(pk=run.job.subject_id)
    with ExitStack() as stack:
        path = run.job.arguments.get("path")
        source = (
            Path(os.fsdecode(unquote_to_bytes(path))) if path else stack.enter_context(default_storage.open(row.upload))
        )
        files = stack.enter_context(open_release(source))
        verified = verify_release(files)
        entries = _entries(files)
        if not row.pool:
            _begin(run, row, verified)
        elif row.checksum != verified.checksum:
            raise Refused("The release has changed since its import began. Import it afresh.")
        _add_images(run, row, files, entries, verified)
        _add_votes(run, row, files, entries, verified)
    run.finish()
    if row.upload:
        default_storage.delete(row.upload)


def _entries(files: Files) -> list[Entry]:
    """The rated images."""
    try:
        credits = {name: rest for name, *rest in read_rows(files, "credits", ["image", *Image.CREDIT])}
        entries = [
            Entry(str(name), path, int(scene), Kind(kind), source, _credit(credits[name]))
            for name, path, scene, kind, source, stage in read_rows(
                files, "images", ["image", "path", "scene", "kind", "source", "stage"]
            )
            if stage == "rating"
        ]
    except (LookupError, TypeError, ValueError) as error:
        raise Refused(f"The release's tables of images and credits are malformed ({error}).") from None
    return entries


def _credit(cells: list[Any]) -> dict[str, str]:
    credit = {
        name: str(cell or "")[: getattr(Image._meta.get_field(name), "max_length", None)]
        for name, cell in zip(Image.CREDIT, cells, strict=True)
    }
    return credit | {"licence": normalise_licence(credit["licence"])}


def _begin(run: Run, row: ReleaseImport, verified: Verified) -> None:
    with run.checkpoint():
        lock_project(row.project_id)
        earlier = row.project.release_imports.filter(checksum=verified.checksum, job__state="done").first()
        if earlier:
            raise Refused(f"The project has this release already, as the pool “{earlier.pool}”.")
        name = row.name or "{name:.60}-{version:.30}".format(**verified.manifest)
        row.pool, row.checksum, row.job = create_pool(project=row.project, name=name), verified.checksum, run.job
        row.save()


def _store(item: tuple[Entry, bytes]) -> tuple[Entry, StoredPixels]:
    """The file itself is the stimulus, under a digest of its own: encoding it again would change what was rated."""
    entry, content = item
    try:
        if not content.startswith(b"\xff\xd8"):
            raise Refused("it is not a JPEG")
        decoded = store_pixels(read_image(io.BytesIO(content)))
    except Refused as refusal:
        raise Refused(f"{entry.path}: {refusal}") from None
    digest = hashlib.sha256(content).hexdigest()
    store(image_key("stimulus", digest), content)
    for form in ("master", "thumbnail"):
        store(image_key(form, digest), load(image_key(form, decoded.digest)))
    return entry, replace(decoded, digest=digest)


def _add_images(run: Run, row: ReleaseImport, files: Files, entries: list[Entry], verified: Verified) -> None:
    """An image's source was made before it, so it comes earlier in the release."""
    assert row.pool
    there = Image.objects.filter(entries__pool=row.pool, provenance__method="release")
    made = {name: (pk, scene) for name, pk, scene in there.values_list("provenance__file", "pk", "scene")}
    scenes = {entry.scene: made[entry.name][1] for entry in entries if entry.name in made}
    run.report(len(made), len(entries))
    waiting: Iterator[tuple[Entry, bytes]] = ((e, files.read(e.path)) for e in entries if e.name not in made)
    for batch in in_batches(map_in_threads(_store, waiting), 16):
        with run.checkpoint():
            lock_project(row.project_id)
            for entry, stored in batch:
                provenance = {"method": "release", "version": METHOD_VERSION, "file": entry.name}
                fields = {"provenance": provenance | {"release": verified.checksum}, **entry.credit}
                image = add_original(project_id=row.project_id, stored=stored, name=entry.name, **fields)
                own, image.kind = image.scene_id, entry.kind
                image.scene_id = scenes.setdefault(entry.scene, own)
                image.source_id = made[entry.source][0] if entry.source in made else None
                image.save(update_fields=["kind", "scene", "source"])
                if image.scene_id != own:
                    Scene.objects.filter(pk=own).delete()
                add_to_pool(pool=row.pool, images=[image])
                made[entry.name] = image.pk, image.scene_id
            run.job.done = len(made)


def _add_votes(run: Run, row: ReleaseImport, files: Files, entries: list[Entry], verified: Verified) -> None:
    assert row.pool
    study, folder = verified.manifest["study"], f"outside-ratings/release-{row.pk}"
    columns = ["rater", "image", "score", *["simulated"] * bool(study["simulated"])]
    tables = {
        "ratings": (columns, read_rows(files, "votes", columns, most=MAX_VOTES)),
        "manifest": (["image", "kind", "scene", "source"], ((e.name, e.kind, e.scene, e.source) for e in entries)),
    }
    for role, (header, rows) in tables.items():
        with io.TextIOWrapper(TemporaryFile(dir=settings.HOME / "tmp"), encoding="utf-8", newline="") as file:
            write_csv(file, header, rows)
            file.flush()
            store(f"{folder}/{role}.csv", file.buffer)
    with run.checkpoint():
        if "ratings" not in run.job.result:
            ratings = OutsideRatings.objects.create(
                project_id=row.project_id,
                pool=row.pool,
                name=f"{row.pool.name:.85}{' (simulated)' * bool(study['simulated'])}",
                uploads={role: f"{folder}/{role}.csv" for role in tables},
                scale=study["protocol"]["points"],
                images=sum(n > 0 for (n,) in read_rows(files, "scores", ["n"])),
            )
            run.job.result = {"ratings": ratings.pk, "images": len(entries), "votes": study["counted_votes"]}
