"""Counting a pilot's votes in the final study."""

import secrets

from django.db.models import Model

from beholder.annotations.models import Outcome, Rater, Standing, Study, Trial, Visit
from beholder.annotations.places import lock_study, place_surplus
from beholder.parallel import in_batches

_VOTE = ("side", "score", "response_ms", "shown_width", "shown_height", "pixel_ratio", "answered_at", "updated_at")


def carry_votes(study: Study, pilot: Study) -> None:
    """Copy the pilot's counted votes on the study's images, with their raters. The caller holds the study's lock.

    The oldest take the places, and any beyond an image's target are surplus. A rater keeps their outside ID, so one
    who comes again sees no scene twice.
    """
    # No rater may withdraw from the pilot while they are being copied.
    lock_study(pilot.pk)
    votes = pilot.trials.filter(standing=Standing.PLACED, score__isnull=False, image__in=study.quotas.values("image"))
    old_visits = list(pilot.visits.filter(pk__in=votes.values("visit")).select_related("rater").order_by("pk"))
    raters = {
        visit.rater_id: Rater(
            study=study, copy_of=visit.rater, **_same(visit.rater, "outside_id", "answers", "colour_vision")
        )
        for visit in old_visits
    }
    Rater.objects.bulk_create(raters.values(), batch_size=1000)
    visits = {
        visit.pk: Visit(
            study=study,
            rater=raters[visit.rater_id],
            carried=True,
            key=secrets.token_hex(12),
            outcome=visit.outcome or Outcome.COMPLETED,
            finished_at=visit.finished_at or visit.created_at,
            **_same(visit, "length", "consent_version", "created_at"),
        )
        for visit in old_visits
    }
    Visit.objects.bulk_create(visits.values(), batch_size=1000)
    rows = votes.order_by("pk").values("visit", "image_id", *_VOTE)
    for batch in in_batches(rows.iterator(), 1000):
        Trial.objects.bulk_create(
            Trial(study=study, visit=visit, standing=Standing.SURPLUS, **row)
            for row in batch
            if (visit := visits.get(row.pop("visit")))
        )
    place_surplus(study.pk, study.quotas.values_list("image", flat=True))


def _same(row: Model, *fields: str) -> dict[str, object]:
    return {field: getattr(row, field) for field in fields}
