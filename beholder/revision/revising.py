"""The job that revises images."""

import hashlib
import os
import time
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path
from typing import TYPE_CHECKING

from beholder.errors import Refused
from beholder.imaging.encode import encode_stimulus
from beholder.imaging.pixels import Pixels
from beholder.neural.extra import require_extra
from beholder.neural.heatmaps import heatmap_size, heatmaps
from beholder.neural.settings import BATCH_PIXELS, Settings
from beholder.parallel import map_in_threads
from beholder.platform.images import StoredPixels, load_master, store_pixels
from beholder.platform.jobs.running import Run
from beholder.platform.models import Image, Pool, Problem
from beholder.platform.projects import lock_project
from beholder.platform.storage import store
from beholder.revision.models import Rendering, Revision
from beholder.revision.rendering import admit, render
from beholder.revision.requests import settings_digest

if TYPE_CHECKING:
    from beholder.neural.reviser import Revised, Reviser

OUTCOMES = ("revised", "already_there", "passed_over")
LOOK_AHEAD = 256
REPORT_SECONDS = 0.3
EXCLUDED = "it has been excluded from the pool since the revision was asked for"
UNCHANGED = "revising it changed no pixel, so raters would get the same picture under two kinds"


@dataclass
class Item:
    """An image on its way through. It ends with a `cause`, or with a `revision` and perhaps newly `stored` pixels."""

    image: Image
    revision: Revision | None
    saved: bool
    """Whether the revision has an image of the wanted strength."""
    photo: Pixels | None = None
    stored: StoredPixels | None = None
    cause: str = ""


def revise_images(run: Run) -> None:
    """Progress counts steps. The outcomes in `result` add up to the images finished, which is where it resumes."""
    job = run.job
    settings, ids = Settings.from_dict(job.arguments["settings"]), job.arguments["images"]
    job.result = {name: job.result.get(name, 0) for name in OUTCOMES}
    run.report(sum(job.result.values()) * settings.steps, len(ids) * settings.steps)
    while (finished := sum(job.result.values())) < len(ids):
        items = _next_batch(ids[finished : finished + LOOK_AHEAD], settings, job.subject_id)
        items = list(map_in_threads(partial(_prepare, strength=settings.strength), items))
        if fresh := [item for item in items if item.photo is not None]:
            _optimise(run, fresh, settings)
        with run.checkpoint():
            lock_project(job.project_id)
            for item in items:
                if not (outcome := _commit(run, item, settings)):
                    break
                job.result[outcome] += 1
            job.done = sum(job.result.values()) * settings.steps


def _next_batch(ids: list[int], settings: Settings, pool_id: int) -> list[Item]:
    images, included = Image.objects.in_bulk(ids), _included(ids, pool_id)
    revisions = Revision.objects.filter(source__in=ids, settings_digest=settings_digest(settings))
    known = {revision.source_id: revision for revision in revisions.select_related("source")}
    renderings = Rendering.objects.filter(revision__in=revisions, strength=settings.strength, image__isnull=False)
    saved = set(renderings.values_list("revision__source", flat=True))
    items, pixels, fresh = [], 0, 0
    for pk in ids:
        items.append(Item(images[pk], known.get(pk), pk in saved, cause="" if pk in included else EXCLUDED))
        if pk not in included:
            continue
        pixels += 0 if pk in saved else images[pk].width * images[pk].height
        fresh += pk not in known
        if pixels >= BATCH_PIXELS or (fresh and fresh >= reviser_for(settings.network).batch):
            break
    return items


def _included(ids: list[int], pool_id: int) -> set[int]:
    return set(Pool(pk=pool_id).included_images().filter(pk__in=ids).values_list("pk", flat=True))


def _prepare(item: Item, *, strength: float) -> Item:
    if item.cause:
        return item
    try:
        if not item.revision:
            item.photo = load_master(item.image)
        elif not item.saved:
            item.stored = store_pixels(render(item.revision, strength))
    except FileNotFoundError:
        item.cause = "its stored file is missing"
    except Refused as refusal:
        item.cause = str(refusal)
    return item


def _optimise(run: Run, items: list[Item], settings: Settings) -> None:
    start, due = run.job.done, 0.0

    def report(done: int, _: int) -> None:
        nonlocal due
        # A GPU takes hundreds of steps a second, and each report is a write to disk.
        if time.monotonic() >= due:
            run.report(start + done, run.job.total or 0)
            due = time.monotonic() + REPORT_SECONDS

    def keep(pair: tuple[Item, "Revised"]) -> None:
        item, (pixels, found) = pair
        image, content = item.image, found.to_bytes()
        item.revision = Revision(
            project_id=image.project_id,
            source=image,
            settings_digest=settings_digest(settings),
            digest=hashlib.sha256(content + image.digest.encode()).hexdigest(),
            report=found.report(),
        )
        store(item.revision.fields_key, content)
        for name, heatmap in heatmaps(found.fields, heatmap_size(image.width, image.height)).items():
            store(item.revision.heatmap_key(name), encode_stimulus(heatmap))
        item.stored = store_pixels(pixels)

    photos = [item.photo for item in items if item.photo is not None]
    results = reviser_for(settings.network).revise(photos, settings, progress=report)
    list(map_in_threads(keep, zip(items, results, strict=True)))


def _commit(run: Run, item: Item, settings: Settings) -> str | None:
    """The item's outcome, or None if another job has just revised it, whose fields are then the ones to render."""
    if not _included([item.image.pk], run.job.subject_id):
        item.cause = EXCLUDED
    elif item.stored and item.stored.digest == item.image.digest:
        item.cause = UNCHANGED
    if item.cause or not item.revision:
        Problem.objects.create(job=run.job, name=item.image.name, cause=item.cause)
        return "passed_over"
    if not item.revision.pk:
        if item.image.revisions.filter(settings_digest=item.revision.settings_digest).exists():
            return None
        item.revision.save()
    return "revised" if admit(item.revision, settings.strength, item.stored, run.job.subject_id) else "already_there"


def reviser_for(network: str) -> "Reviser":
    """The network on this worker's device, which its environment may choose."""
    return _load(network, *(os.environ.get(f"BEHOLDER_{name}", "") for name in ("DEVICE", "WEIGHTS", "BATCH")))


@lru_cache(maxsize=1)
def _load(network: str, device: str, weights: str, batch: str) -> "Reviser":
    require_extra()
    from beholder.neural.reviser import Reviser

    if batch and not batch.isdecimal():
        raise Refused(f"BEHOLDER_BATCH must be a whole number, not {batch!r}.")
    try:
        folder = Path(weights).expanduser() if weights else None
        return Reviser(network, device=device or None, weights=folder, batch=int(batch) if batch else None)
    except Refused as refusal:
        raise Refused(f"{refusal} A worker takes its options from BEHOLDER_WEIGHTS and BEHOLDER_DEVICE.") from None
