"""The job that replaces framed images with their crops."""

from beholder.analytics.curation.checks import croppable
from beholder.analytics.curation.pixels import each_image
from beholder.imaging import borders
from beholder.imaging.pixels import Pixels
from beholder.platform.changes import EXCLUSION, begin_change, list_values
from beholder.platform.images import StoredPixels, add_derived, store_pixels
from beholder.platform.jobs.running import Run
from beholder.platform.models import Action, Change, Image, Kind, Pool, PoolEntry
from beholder.platform.projects import lock_project

REPLACED = "framed; replaced by its crop"
WITHDRAWN = "crop undone"


def crop_borders(run: Run) -> None:
    job, pool = run.job, Pool.objects.get(pk=run.job.subject_id)
    asked = job.arguments["images"]
    left = set(croppable(pool.entries.all()).values_list("image", flat=True))
    waiting = [image for image in asked if image in left and image > job.result.get("last", 0)]
    job.result.setdefault("cropped", 0)
    run.report(len(asked) - len(waiting), len(asked))
    for results in each_image(run, waiting, "master", _cut, batch=8):
        with run.checkpoint():
            lock_project(pool.project_id)
            for image, stored in results:
                _replace(run, pool, image, stored)
                job.done, job.result["last"] = job.done + 1, image.pk


def _cut(image: Image, pixels: Pixels) -> StoredPixels:
    box = image.border
    return store_pixels(pixels[box.top : box.top + box.height, box.left : box.left + box.width].copy())


def _replace(run: Run, pool: Pool, framed: Image, stored: StoredPixels) -> None:
    # A curator may have excluded it while it was being cut.
    if not pool.entries.filter(image=framed, excluded_because="").update(excluded_because=REPLACED):
        return
    box = {name: getattr(framed.border, name) for name in ("left", "top", "width", "height")}
    crop = framed.derived.filter(kind=Kind.ORIGINAL, digest=stored.digest).first() or add_derived(
        source=framed,
        stored=stored,
        kind=Kind.ORIGINAL,
        label="cropped",
        provenance={"method": "border-crop", "version": borders.VERSION, **box},
    )
    entry, _ = PoolEntry.objects.get_or_create(pool=pool, image=crop, defaults={EXCLUSION: WITHDRAWN})
    pool.entries.filter(pk=entry.pk).update(excluded_because="")
    if copy := pool.duplicates.filter(image=framed).first():
        pool.duplicates.get_or_create(image=crop, defaults={"group": copy.group})
    # The whole job is one line of the log, unless someone undoes that line while it runs.
    change = Change.objects.filter(pk=run.job.result.get("change", 0), undone_by=None).first()
    change = change or begin_change(pool, Action.CROP, "", run.job.created_by)
    list_values(change, EXCLUSION, [(framed.pk, "", REPLACED), (crop.pk, entry.excluded_because, "")])
    change.images += 2
    change.save(update_fields=["images"])
    run.job.result |= {"change": change.pk, "cropped": run.job.result["cropped"] + 1}
