"""Taking a visit's votes out of the scores, and putting them back."""

from django.db import transaction

from beholder.annotations.leases import end_leases
from beholder.annotations.models import Rater, Standing, Visit
from beholder.annotations.places import free_places, lock_study, place_surplus
from beholder.errors import Refused


@transaction.atomic
def exclude_visit(*, visit: Visit, reason: str) -> None:
    """The votes are kept, and their places go to surplus votes or to new raters. The rater can still finish."""
    if not 0 < len(reason := reason.strip()) <= 200:
        raise Refused("Give a reason for the exclusion, in at most 200 characters.")
    study = lock_study(visit.study_id)
    this = Visit.objects.filter(pk=visit.pk)
    this.update(excluded_because=reason)
    visit.trials.filter(standing=Standing.SURPLUS).update(standing=Standing.EXCLUDED)
    # Unanswered trials first: one that is answered meanwhile is then caught by the next step.
    end_leases(study, this)
    free_places(study.id, visit.trials.all(), Standing.EXCLUDED)
    visit.refresh_from_db()


@transaction.atomic
def include_visit(*, visit: Visit) -> None:
    """Lift an exclusion. A vote whose place has been filled since stays surplus."""
    lock_study(visit.study_id)
    Visit.objects.filter(pk=visit.pk).update(excluded_because="")
    votes = visit.trials.filter(standing=Standing.EXCLUDED)
    images = list(votes.values_list("image", flat=True))
    votes.update(standing=Standing.SURPLUS)
    place_surplus(visit.study_id, images)
    visit.refresh_from_db()


@transaction.atomic
def decide_on_rater(*, rater: Rater, reason: str) -> None:
    """A person's decision on all of a rater's visits: exclude them for `reason`, or with none keep them."""
    lock_study(rater.study_id)
    Rater.objects.filter(pk=rater.pk).update(reviewed=True)
    for visit in rater.visits.all():
        if reason.strip():
            exclude_visit(visit=visit, reason=reason)
        elif visit.excluded_because:
            include_visit(visit=visit)


@transaction.atomic
def exclude_by_rule(*, study_id: int, rater_id: int, reason: str) -> None:
    """Exclude a rater on whom no person has decided."""
    lock_study(study_id)
    for visit in Visit.objects.filter(rater=rater_id, rater__reviewed=False, excluded_because=""):
        exclude_visit(visit=visit, reason=f"By rule: {reason}"[:200])
