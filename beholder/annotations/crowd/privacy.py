"""Withdrawal, and the outside IDs that a study holds."""

import re
from datetime import timedelta

from django.core.signing import BadSignature, Signer
from django.db import transaction
from django.db.models import Min, Q
from django.utils import timezone
from django.utils.crypto import salted_hmac

from beholder.annotations.crowd.payouts import unlisted_visits
from beholder.annotations.crowd.services import OUTSIDE_ID
from beholder.annotations.models import BarredId, Rater, Standing, Study, StudyState, Trial, Visit, Withdrawal
from beholder.annotations.places import free_places, lock_study
from beholder.annotations.tickets import Ticket
from beholder.errors import Refused

MAX_BARRED = 10_000

_signer = Signer(salt="withdrawal", sep=".")


def withdrawal_path(ticket: Ticket) -> str | None:
    """Knowing someone's outside ID must not be enough to erase their votes, so later seats get no link."""
    return None if ticket.seat else f"/withdraw/{_signer.sign(f'{ticket.visit_id}.{ticket.key}')}/"


def rater_of_link(signed: str) -> Rater | None:
    """None once the rater is erased."""
    try:
        visit_id, key = _signer.unsign(signed).split(".")
    except BadSignature:
        raise Refused(
            "This link is incomplete, so nothing was erased. Check it, or write to the researchers."
        ) from None
    return Rater.objects.filter(visits=int(visit_id), visits__key=key).first()


def id_digest(study_id: int, outside_id: str) -> str:
    return salted_hmac("withdrawn", f"{study_id} {outside_id.lower()}", algorithm="sha256").hexdigest()


@transaction.atomic
def withdraw(*, rater: Rater) -> list[Withdrawal]:
    """Erase a rater and their votes, also where a pilot's votes were carried over. Their places are offered again."""
    while rater.copy_of:
        rater = rater.copy_of
    return _erase(rater)


def _erase(rater: Rater) -> list[Withdrawal]:
    lock_study(rater.study_id)
    # An arrival holds its rater while it adds a visit.
    if not Rater.objects.select_for_update().filter(pk=rater.pk):
        return []
    records = [record for copy in rater.copies.all() for record in _erase(copy)]
    visits = Visit.objects.filter(rater=rater)
    if not (since := visits.aggregate(since=Min("created_at"))["since"]):
        return records
    trials = Trial.objects.filter(visit__in=visits)
    votes = trials.filter(score__isnull=False).count()
    trials.filter(standing=Standing.SURPLUS).delete()
    free_places(rater.study_id, trials, Standing.EXCLUDED)
    for rows in (trials, visits):
        rows.delete()
    digest = rater.outside_id and id_digest(rater.study_id, rater.outside_id)
    rater.delete()
    return [
        *records,
        Withdrawal.objects.create(study_id=rater.study_id, votes=votes, held_since=since, id_digest=digest),
    ]


@transaction.atomic
def set_barred(*, study: Study, ids: str) -> None:
    """Replace the outside IDs that the study turns away. Any spaces, commas or semicolons separate them."""
    barred = set(re.split(r"[\s,;]+", ids.lower())) - {""}
    if len(barred) > MAX_BARRED:
        raise Refused(f"At most {MAX_BARRED:,} IDs can be barred.")
    if wrong := [text for text in barred if not OUTSIDE_ID.fullmatch(text)]:
        raise Refused(f"“{min(wrong)[:100]}” is not an ID.")
    study.barred.all().delete()
    BarredId.objects.bulk_create([BarredId(study=study, outside_id=text) for text in barred], batch_size=1000)


@transaction.atomic
def purge_outside_ids(*, study: Study) -> None:
    """Erase the IDs for good, keeping the votes. Nobody can be paid or found by their ID afterwards."""
    if lock_study(study.pk).state != StudyState.CLOSED:
        raise Refused("Close the study first: the IDs are what keeps one person from counting as two.")
    if unpaid := sum(map(len, unlisted_visits(study).values())):
        raise Refused(f"{unpaid:,} visits are in no payment file yet. Make the files, or mark those visits not to pay.")
    lately = timezone.now() - timedelta(seconds=study.lease_seconds)
    unfinished = study.visits.filter(finished_at=None, length__gt=0, preview=False)
    if unfinished.filter(Q(created_at__gt=lately) | Q(trials__updated_at__gt=lately)).exists():
        raise Refused("Some raters are still finishing, and need their IDs to be paid. Try again in a few minutes.")
    study.raters.update(outside_id="", seats=[])
    study.withdrawals.update(id_digest="")
    study.visits.update(submission_id="")
    study.barred.all().delete()
    Rater.objects.filter(copy_of__study=study, study__state=StudyState.CLOSED).exclude(visits__carried=False).update(
        outside_id=""
    )
