"""How far a study has come. Read from the counters, so the cost does not grow with the votes."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from django.db.models import Count, Func, OuterRef, Q, QuerySet, Subquery

from beholder.annotations import sql
from beholder.annotations.models import Design, Standing, Study, Trial, Visit
from beholder.annotations.visits import NO_NEW_IMAGE

VOTE_BATCH = 20_000


@dataclass(frozen=True)
class Progress:
    images: int
    counted_votes: int
    target_votes: int | None
    leased: int
    surplus_votes: int
    images_short: int | None
    images_stopped: int
    fewest_votes: int
    most_votes: int
    complete: bool
    visits_active: int
    visits_finished: int
    visits_left: int
    visits_excluded: int


def counted_votes(study: Study) -> tuple[dict[int, int], int]:
    """The counted votes on each image, and the number of places that await a vote."""
    # One statement, so that a lease between two reads cannot show as a vote.
    rows = sql.rows(
        "SELECT image_id, taken, 0 FROM annotations_quota WHERE study_id = %s UNION ALL"
        " SELECT t.image_id, -1, 1 FROM annotations_visit v CROSS JOIN annotations_trial t"
        " WHERE v.study_id = %s AND v.lease_until IS NOT NULL AND t.visit_id = v.id"
        " AND t.standing = 'placed' AND t.score IS NULL",
        study.pk,
        study.pk,
    )
    votes: Counter[int] = Counter()
    for image, change, _ in rows:
        votes[image] += change
    return votes, sum(leased for _, _, leased in rows)


def histograms(study: Study, *standings: Standing) -> dict[int, list[int]]:
    """For each image, how many of the votes with these standings gave each answer."""
    counts = {image: [0] * study.points for image in study.quotas.values_list("image", flat=True)}
    votes = study.trials.filter(standing__in=standings, score__isnull=False)
    for image, score, count in votes.values_list("image", "score").annotate(Count("pk")):
        counts[image][(score or 0) - 1] = count
    return counts


def real_visits(study: Study) -> QuerySet[Visit]:
    """Visits that were dealt trials, without previews."""
    return study.visits.filter(preview=False, length__isnull=False)


def with_vote_counts(visits: QuerySet[Visit]) -> QuerySet[Visit]:
    votes = Trial.objects.filter(visit=OuterRef("pk"), score__isnull=False).exclude(standing__in=NO_NEW_IMAGE)
    count = votes.annotate(n=Func("pk", function="COUNT")).values("n")
    return visits.annotate(votes=Subquery(count), counted=Subquery(count.filter(standing=Standing.PLACED)))


def study_progress(study: Study) -> Progress:
    votes, leased = counted_votes(study)
    target = study.votes_per_image if study.design != Design.CLASS else None
    stopped = set(study.quotas.filter(stopped=True).values_list("image", flat=True)) if study.precision else set()
    short = None if target is None else sum(n < target and image not in stopped for image, n in votes.items())
    visits = real_visits(study).aggregate(
        visits_active=Count("lease_until"),
        visits_finished=Count("finished_at"),
        visits_left=Count("pk", filter=Q(lease_until=None, finished_at=None)),
        visits_excluded=Count("pk", filter=~Q(excluded_because="")),
    )
    return Progress(
        images=len(votes),
        counted_votes=sum(votes.values()),
        target_votes=target and sum(n if image in stopped else target for image, n in votes.items()),
        images_stopped=len(stopped),
        leased=leased,
        surplus_votes=study.trials.filter(standing=Standing.SURPLUS).count(),
        images_short=short,
        fewest_votes=min(votes.values(), default=0),
        most_votes=max(votes.values(), default=0),
        complete=bool(votes) and short == 0,
        **visits,
    )


def vote_batches(study: Study, *fields: str) -> Iterator[list[tuple[Any, ...]]]:
    """The id and `fields` of every vote, in short reads: one long transaction would slow the raters down."""
    votes = study.trials.filter(score__isnull=False).order_by("pk").values_list("pk", *fields)
    last = 0
    while batch := list(votes.filter(pk__gt=last)[:VOTE_BATCH]):
        yield batch
        last = batch[-1][0]
