"""Reading a study's stored scores, and keeping them fresh."""

from collections import Counter
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from django.db import transaction
from django.db.models import Avg, BooleanField, Count, Exists, ExpressionWrapper, F, OuterRef, Q, QuerySet
from django.db.models.functions import Floor
from django.utils import timezone

from beholder.analytics.models import FEW_VOTES, Scoring
from beholder.annotations.models import Study, Visit
from beholder.annotations.studies import require_scale
from beholder.platform.jobs.queueing import enqueue
from beholder.platform.models import Job, Kind

MEASURES = {"mu": "μ", "mean": "mean vote", "quality": "quality"}
RETRY_AFTER = timedelta(seconds=30)


def is_current(study: Study) -> bool:
    """Whether the stored scores reflect every counted vote."""
    return Scoring.objects.filter(study=study, revision=F("study__revision")).exists()


def queue_due_scoring() -> None:
    stale = Study.objects.filter(opened_at__isnull=False).exclude(scoring__revision=F("revision"))
    voting = Exists(Visit.objects.filter(study=OuterRef("pk"), lease_until__isnull=False))
    rested = Q(scoring=None) | Q(scoring__not_before__lte=timezone.now())
    # The rest is for the raters' sake, so it ends when the last of them leaves.
    for study in stale.annotate(rested=ExpressionWrapper(rested, BooleanField())).filter(rested | ~voting):
        jobs = Job.objects.about(study).filter(kind="score")
        if not study.rested and jobs.filter(state__in=["failed", "cancelled"]).exists():
            continue
        # A rehearsal scores its study as it goes.
        under_way = Job.objects.about(study).filter(kind__in=["score", "rehearse"]).unfinished()
        if not under_way.exists():
            with transaction.atomic():
                Scoring.objects.update_or_create(study=study, defaults={"not_before": timezone.now() + RETRY_AFTER})
                # Every server has a sweeper. That row's lock lets one at a time look again.
                if not under_way.exists():
                    jobs.delete()
                    enqueue(kind="score", subject=study)


def stored_scores(study: Study, *, with_excluded: bool = False) -> QuerySet[Any]:
    require_scale(study, "scores")
    if with_excluded and study.scores_with_excluded.exists():
        return study.scores_with_excluded.all()
    return study.scores.all()


def leading_measure(study: Study) -> str:
    """`mu`, or `mean` while images have too few votes for it."""
    votes = study.scores.filter(n__gt=0).aggregate(votes=Avg("n"))["votes"] or 0
    return "mean" if votes < FEW_VOTES else "mu"


@dataclass(frozen=True)
class Distribution:
    measure: str
    edges: list[float]
    images: dict[str, list[int]]
    """For each kind of image, how many fall in each bin."""


def distribution(study: Study, measure: str, *, bins_per_point: int = 4, with_excluded: bool = False) -> Distribution:
    """Images by `measure`, over the scale's whole range."""
    bins = study.points * bins_per_point
    scores = stored_scores(study, with_excluded=with_excluded).filter(n__gt=0, **{f"{measure}__isnull": False})
    scored = scores.annotate(bin=Floor((F(measure) - 0.5) * bins_per_point))
    found: Counter[tuple[str, int]] = Counter()
    for kind, number, images in scored.values_list("image__kind", "bin").annotate(Count("pk")):
        found[kind, min(max(int(number), 0), bins - 1)] += images
    kinds = {kind for kind, _ in found}
    return Distribution(
        measure,
        [0.5 + number / bins_per_point for number in range(bins + 1)],
        {kind: [found[kind, number] for number in range(bins)] for kind in Kind.values if kind in kinds},
    )
