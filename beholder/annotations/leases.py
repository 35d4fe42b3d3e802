"""How long a visit keeps its places.

A visit is active while `lease_until` is set. Only votes extend it, so nobody keeps places by asking for them again.
"""

from collections import Counter
from datetime import datetime, timedelta

from django.db import transaction
from django.db.models import Count, Exists, Max, OuterRef, QuerySet
from django.utils import timezone

from beholder.annotations.models import Standing, Trial, Visit
from beholder.annotations.places import Locked, free_places, lock_study


def lease_end(lease_seconds: int) -> datetime:
    return timezone.now() + timedelta(seconds=lease_seconds)


def active_visits(study_id: int) -> QuerySet[Visit]:
    return Visit.objects.filter(study=study_id, lease_until__isnull=False)


def leased_trials(study_id: int) -> QuerySet[Trial]:
    """Trials that hold a place and await their vote. Only active visits have any, which keeps the query small."""
    return Trial.objects.filter(visit__in=active_visits(study_id), standing=Standing.PLACED, score=None)


def count_by_image(trials: QuerySet[Trial]) -> Counter[int]:
    return Counter(dict(trials.values_list("image").annotate(Count("pk"))))


def silent_visits(visits: QuerySet[Visit]) -> QuerySet[Visit]:
    return visits.filter(~Exists(Trial.objects.filter(visit=OuterRef("pk"), score__isnull=False)))


def end_leases(study: Locked, visits: QuerySet[Visit]) -> None:
    """Offer the visits' unanswered trials to others."""
    free_places(study.id, Trial.objects.filter(visit__in=visits, score=None), Standing.UNPLACED)
    silent_visits(visits).update(silent=True)
    visits.update(lease_until=None)


def expire_leases(study: Locked) -> None:
    """End the leases of idle visits. A vote does not write to its visit, so idleness is read from the trials."""
    now = timezone.now()
    due = list(
        Visit.objects.filter(study=study.id, lease_until__lt=now).select_for_update().values_list("pk", flat=True)[:500]
    )
    if not due:
        return
    last_votes = Trial.objects.filter(visit__in=due).values_list("visit").annotate(Max("updated_at"))
    for visit, last_vote in last_votes:
        if last_vote and (until := last_vote + timedelta(seconds=study.lease_seconds)) > now:
            Visit.objects.filter(pk=visit).update(lease_until=until)
            due.remove(visit)
    end_leases(study, Visit.objects.filter(pk__in=due))


def expire_all_leases() -> None:
    due = Visit.objects.filter(lease_until__isnull=False, lease_until__lt=timezone.now())
    for study_id in set(due.values_list("study", flat=True)):
        with transaction.atomic():
            expire_leases(lock_study(study_id))
