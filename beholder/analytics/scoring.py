"""The job that brings a study's stored scores up to date."""

from datetime import timedelta

import numpy as np
from django.db.models import Count
from django.utils import timezone

from beholder.analytics.models import Score, Scoring
from beholder.annotations.leases import active_visits
from beholder.annotations.models import Standing, Study
from beholder.parallel import in_batches
from beholder.platform.jobs.running import Run
from beholder.scoring.scores import METHOD_VERSION, score_counts


def score_study(run: Run) -> None:
    began = timezone.now()
    study = Study.objects.get(pk=run.job.subject_id)
    # An active visit votes without raising the revision. Any other change raises it, after it was read above.
    settled = not active_visits(study.pk).exists()
    with run.checkpoint():
        scoring = Scoring.objects.get_or_create(study=study)[0]
    counts = _histograms(study)
    stored = dict(study.scores.values_list("image", "counts")) if scoring.method_version == METHOD_VERSION else {}
    changed = [image for image, histogram in counts.items() if stored.get(image) != histogram]
    run.job.done, run.job.total = 0, len(changed)
    for images in in_batches(changed, 500):
        columns = score_counts(np.array([counts[image] for image in images]), seed=scoring.seed)
        rows = zip(images, *(columns[name].tolist() for name in Score.COLUMNS), strict=True)
        scores = [
            Score(
                study=study,
                image_id=image,
                counts=counts[image],
                **dict(zip(Score.COLUMNS, map(_or_none, values), strict=True)),
            )
            for image, *values in rows
        ]
        with run.checkpoint():
            Score.objects.bulk_create(
                scores,
                update_conflicts=True,
                unique_fields=["study", "image"],
                update_fields=["counts", *Score.COLUMNS],
            )
            run.job.done += len(images)
    now = timezone.now()
    with run.checkpoint():
        Scoring.objects.filter(study=study).update(
            revision=study.revision if settled else None,
            method_version=METHOD_VERSION,
            scored_at=began,
            # While people vote, scoring takes at most a twentieth of a core.
            not_before=now + (timedelta(0) if settled else min(20 * (now - began), timedelta(minutes=2))),
        )


def _histograms(study: Study) -> dict[int, list[int]]:
    counts = {image: [0] * study.points for image in study.quotas.values_list("image", flat=True)}
    votes = study.trials.filter(standing=Standing.PLACED, score__isnull=False)
    for image, score, count in votes.values_list("image", "score").annotate(Count("pk")):
        counts[image][(score or 0) - 1] = count
    return counts


def _or_none(value: object) -> object:
    return value if value == value else None
