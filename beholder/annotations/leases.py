"""How long a visit keeps its places. A visit is active while `lease_until` is set."""

from datetime import datetime, timedelta

from django.db import transaction
from django.db.models import Max, QuerySet
from django.utils import timezone

from beholder.annotations import sql
from beholder.annotations.models import Standing, Trial, Visit
from beholder.annotations.places import Locked, free_places, lock_study


def lease_end(lease_seconds: int) -> datetime:
    return timezone.now() + timedelta(seconds=lease_seconds)


def active_visits(study_id: int) -> QuerySet[Visit]:
    return Visit.objects.filter(study=study_id, lease_until__isnull=False)


def leased_trials(study_id: int) -> QuerySet[Trial]:
    """Trials that hold a place and await their vote. Only active visits have any, which keeps the query small."""
    return Trial.objects.filter(visit__in=active_visits(study_id), standing=Standing.PLACED, score=None)


def renew_lease(visit_id: int, lease_seconds: int) -> bool:
    """Extend an active visit's lease. False means that it has none, and needs the study's lock to get one."""
    statement = "UPDATE annotations_visit SET lease_until = %s WHERE id = %s AND lease_until IS NOT NULL"
    return bool(sql.execute(statement, sql.moment(lease_end(lease_seconds)), visit_id))


def end_leases(study: Locked, visits: QuerySet[Visit]) -> None:
    """Offer the visits' unanswered trials to others."""
    free_places(study.id, Trial.objects.filter(visit__in=visits, score=None), Standing.UNPLACED)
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
