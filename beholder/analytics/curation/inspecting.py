"""The job that looks for borders and near-duplicates among a pool's originals."""

from beholder.analytics.curation.models import Border, CuratedPool, Duplicate, Fingerprint
from beholder.analytics.curation.pixels import each_image
from beholder.imaging import borders, duplicates
from beholder.imaging.pixels import Pixels
from beholder.parallel import in_batches
from beholder.platform.jobs.running import Run
from beholder.platform.models import Image, Kind, Pool
from beholder.platform.projects import lock_project

VERSION = f"{borders.VERSION}.{duplicates.VERSION}"


def inspect_pool(run: Run) -> None:
    """What is stored is the job's only memory, so it resumes anywhere, and a second run reads only new photos."""
    job, pool = run.job, CuratedPool.objects.get(pk=run.job.subject_id).pool
    originals = Image.objects.filter(entries__pool=pool, kind=Kind.ORIGINAL).order_by("pk")
    images = list(originals.values_list("pk", flat=True))
    waiting = list(originals.exclude(fingerprint__version=VERSION).values_list("pk", flat=True))
    run.report(len(images) - len(waiting), len(images) + 1)
    for results in each_image(run, waiting, "stimulus", _inspect, batch=32):
        with run.checkpoint():
            lock_project(pool.project_id)
            for model in (Fingerprint, Border):
                model.objects.filter(image__in=[image for image, _ in results]).delete()
            Fingerprint.objects.bulk_create(fingerprint for _, (fingerprint, _) in results)
            Border.objects.bulk_create(border for _, (_, border) in results if border)
            job.done += len(results)
    groups = _groups(run, images)
    with run.checkpoint():
        _store_groups(pool, groups)
        framed = Border.objects.filter(image__entries__pool=pool).count()
        job.done, job.result = len(images) + 1, {"checked": len(images), "borders": framed, "sets": len(groups)}


def _inspect(image: Image, pixels: Pixels) -> tuple[Fingerprint, Border | None]:
    border = None
    if box := borders.find_crop(pixels):
        left, top, right, bottom = box
        border = Border(image_id=image.pk, left=left, top=top, width=right - left, height=bottom - top)
        pixels = pixels[top:bottom, left:right]
    return Fingerprint(image_id=image.pk, version=VERSION, grey=duplicates.fingerprint(pixels)), border


def _groups(run: Run, images: list[int]) -> list[list[int]]:
    stored = {
        image: bytes(grey)
        for some in in_batches(images, 900)
        for image, grey in Fingerprint.objects.filter(image__in=some).order_by("pk").values_list("image", "grey")
    }
    ids = list(stored)
    groups = duplicates.duplicate_groups(
        list(stored.values()), on_progress=lambda: run.report(len(images), len(images) + 1)
    )
    return [[ids[position] for position in group] for group in groups]


def _store_groups(pool: Pool, groups: list[list[int]]) -> None:
    lock_project(pool.project_id)
    pool.duplicates.all().delete()
    members = (Duplicate(pool=pool, image_id=image, group=group[0]) for group in groups for image in group)
    Duplicate.objects.bulk_create(members, batch_size=2000)
