"""The job that screens a pool's originals for people, animals and man-made things."""

from dataclasses import asdict

from beholder.analytics.curation.models import CuratedPool, Screening
from beholder.analytics.curation.pixels import each_image
from beholder.neural.extra import require_extra
from beholder.platform.jobs.running import Run
from beholder.platform.models import Image, Kind


def screen_pool(run: Run) -> None:
    require_extra("transformers")
    from beholder.neural.screening import MODEL, PROMPT_VERSION, default_screener, views

    job, pool, crops = run.job, CuratedPool.objects.get(pk=run.job.subject_id).pool, run.job.arguments["crops"]
    method = {"model": MODEL, "prompt_version": PROMPT_VERSION, "crops": crops}
    originals = Image.objects.filter(entries__pool=pool, kind=Kind.ORIGINAL).order_by("pk")
    # Crops raise every margin a little, so verdicts with and without them cannot be ranked together.
    current = Screening.objects.filter(**method).values("image")
    total, waiting = originals.count(), list(originals.exclude(pk__in=current).values_list("pk", flat=True))
    job.result = {"screened": total - len(waiting), **method}
    run.report(total - len(waiting), total)
    for results in each_image(run, waiting, "stimulus", lambda _, pixels: views(pixels, crops=crops), batch=16):
        verdicts = default_screener().screen([shown for _, shown in results])
        rows = [
            Screening(image_id=image.pk, **method, **asdict(verdict))
            for (image, _), verdict in zip(results, verdicts, strict=True)
        ]
        with run.checkpoint():
            fields = [*method, "margin", "category", "subject"]
            Screening.objects.bulk_create(rows, update_conflicts=True, unique_fields=["image"], update_fields=fields)
            job.done += len(rows)
            job.result["screened"] += len(rows)
