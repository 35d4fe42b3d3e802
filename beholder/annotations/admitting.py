"""Whether a newcomer may start when the places, or the study's cap on visits, seem to be used up.

Someone who opens visits and never votes must not keep people out, and one idle tab must not let in a crowd that is paid
for votes nobody needs. So a newcomer takes over only from visits that are presumed absent. The caller holds the lock.
"""

from datetime import timedelta
from typing import Literal

from django.db.models import QuerySet

from beholder.annotations.leases import active_visits, count_by_image, lease_end, leased_trials, silent_visits
from beholder.annotations.models import Standing, Trial, Visit, Withdrawal
from beholder.annotations.places import Locked

Refusal = Literal["wait", "full"]

SILENCE = timedelta(seconds=90)
FLOOD = 10


def presumed_absent(study: Locked) -> QuerySet[Visit]:
    """Active visits that have long been without any vote, or in a flood of those, all that have none."""
    silent = silent_visits(active_visits(study.id))
    # Without a vote, a lease still ends where it did when the trials were dealt.
    stale = silent.filter(lease_until__lt=lease_end(study.lease_seconds) - SILENCE)
    count = stale.count()
    # People who are slow to start come mixed with others who vote.
    flooded = count >= FLOOD and count > 2 * (active_visits(study.id).count() - silent.count())
    return silent if flooded else stale


def over_the_cap(study: Locked) -> Refusal | None:
    if not study.max_visits:
        return None
    visits = Visit.objects.filter(study=study.id, length__gt=0, preview=False, carried=False, silent=False)
    started = visits.count() + Withdrawal.objects.filter(study=study.id).count()
    if started < study.max_visits or started - presumed_absent(study).count() < study.max_visits:
        return None
    return "wait" if started - silent_visits(active_visits(study.id)).count() < study.max_visits else "full"


def without_room(study: Locked, seen: set[int]) -> Refusal | None:
    """None if an absent visit holds a place for which nobody stands in yet. It passes on when that lease expires."""
    held = leased_trials(study.id).exclude(image__scene__in=seen)
    if not held.exists():
        return "full"
    absent = presumed_absent(study)
    if not (need := count_by_image(held.filter(visit__in=absent))):
        return "wait"
    present = active_visits(study.id).exclude(pk__in=absent)
    need -= count_by_image(Trial.objects.filter(visit__in=present, standing=Standing.UNPLACED))
    need -= count_by_image(Trial.objects.filter(study=study.id, standing=Standing.SURPLUS))
    return None if need else "wait"
