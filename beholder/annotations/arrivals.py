"""Starting a visit, or finding the one that a rater comes back to."""

import secrets
from dataclasses import replace
from random import shuffle
from typing import Any, Literal

from django.db import IntegrityError, transaction
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.crypto import constant_time_compare
from pydantic import BaseModel, Field

from beholder.annotations.crowd.plates import PLATES, plates_passed
from beholder.annotations.crowd.privacy import id_digest
from beholder.annotations.crowd.questions import check_answers
from beholder.annotations.crowd.services import read_outside_id
from beholder.annotations.crowd.wording import PHRASES
from beholder.annotations.dealing import one_a_scene
from beholder.annotations.models import ColourCheck, Design, Outcome, Rater, Standing, Study, StudyState, Visit
from beholder.annotations.models.crowd import visits_allowed
from beholder.annotations.models.visits import with_outside_id
from beholder.annotations.places import read_terms
from beholder.annotations.studies import check_workable, images_to_rate
from beholder.annotations.tickets import Ticket, UnknownVisit
from beholder.annotations.visits import deal, read_sitting
from beholder.errors import Refused

# No letters that are read as digits, and no vowels, so that codes spell nothing.
CODE_ALPHABET = "BCDFGHJKMNPQRTVWXY346789"
MAX_SEATS = 200


class Arrival(BaseModel, strict=True):
    consent: bool = Field(description="Must be true.")
    outside_id: str = Field(default="", description="The person's ID, if a recruiting service sent them.")
    submission_id: str = ""
    nonce: str = Field(default="", pattern=r"^\w{0,64}$", description="Random. Repeat it to retry as the same browser.")
    answers: dict[str, str] = Field(default={}, description="To the study's questions, by question.")
    plates: list[int | None] | None = Field(
        default=None, min_length=PLATES, max_length=PLATES, description="The digit seen on each colour-vision plate."
    )
    observer: bool = Field(default=False, description="This browser was used to edit the project's images.")


class NotAdmitting(Refused):
    """The study takes no new visit from this person, for now or for good."""

    def __init__(self, reason: Literal["paused", "closed", "taken_part", "barred"]) -> None:
        self.reason = reason
        super().__init__("This study is closed." if reason == "closed" else PHRASES[reason])


def start_visit(*, study: Study, arrival: Arrival | None = None, returning: Ticket | None = None) -> Ticket:
    """Record a rater's consent. The same rater is known by an earlier visit's ticket, or else by their outside ID."""
    arrival = arrival or Arrival(consent=True)
    if not arrival.consent:
        raise Refused("A visit cannot start without consent.")
    try:
        return _start(study, arrival, returning)
    except IntegrityError:
        # The same ID arrived twice at once, and its rater exists by now.
        return _start(study, arrival, returning)


@transaction.atomic
def _start(study: Study, arrival: Arrival, returning: Ticket | None) -> Ticket:
    recruited = study.recruiting != "open" and not study.simulated
    submission = read_outside_id(arrival.submission_id) if recruited and arrival.submission_id else ""
    rater, outside_id, seat = None, "", 0
    if returning:
        own = {"visits": returning.visit_id, "visits__key": returning.key, "visits__preview": False}
        if not (rater := _held_raters(study).filter(**own).first()):
            raise UnknownVisit
        seat = returning.seat
    elif recruited:
        outside_id = read_outside_id(arrival.outside_id)
        if rater := with_outside_id(_held_raters(study), outside_id).first():
            seat = _take_seat(rater, arrival.nonce, submission)
    if not rater:
        _check_admitting(study)
        seats = [{"nonce": arrival.nonce, "submission": submission}] if recruited else []
        rater = Rater(study_id=study.pk, outside_id=outside_id, seats=seats)
        return _new_visit(study, _examine(study, rater, arrival), submission_id=submission)

    visits = list(rater.visits.filter(carried=False).order_by("-pk"))
    if visit := _visit_to_resume(study, visits, submission, with_ticket=bool(returning)):
        return Ticket(visit.pk, visit.key, study.points, seat)
    _check_admitting(study)
    if not visits:
        _examine(study, rater, arrival)
    # A further visit belongs to the same submission, and a rater who is excluded stays so.
    inherited = {"submission_id": submission or (visits[0].submission_id if visits else "")}
    inherited["excluded_because"] = visits[0].excluded_because if visits else ""
    return replace(_new_visit(study, rater, **inherited), seat=seat)


def _held_raters(study: Study) -> QuerySet[Rater]:
    return Rater.objects.select_for_update(of=["self"], no_key=True).filter(study=study.pk)


def _take_seat(rater: Rater, nonce: str, submission: str) -> int:
    for number, seat in enumerate(rater.seats):
        if nonce and constant_time_compare(nonce, seat["nonce"]):
            return number
    if len(rater.seats) >= MAX_SEATS:
        raise Refused("This participant ID has been opened in too many browsers. Go back to one that you used.")
    # A rater who is carried over from a pilot has no seat here yet, and their ID alone must not be the first.
    rater.seats = [*(rater.seats or [{"nonce": ""}]), {"nonce": nonce, "submission": submission}]
    rater.save(update_fields=["seats"])
    return len(rater.seats) - 1


def _visit_to_resume(study: Study, visits: list[Visit], submission: str, *, with_ticket: bool) -> Visit | None:
    """Of a known rater's visits, latest first, the one to go on with. None if they start another."""
    spent = len(visits) >= visits_allowed(study.recruiting, study.visits_per_rater)
    same = [visit for visit in visits if visit.submission_id == submission or not submission]
    if same and not (with_ticket and same[0].finished_at):
        return same[0]
    if spent or any(visit.outcome == Outcome.FAILED_CHECKS for visit in visits):
        if visits[0].finished_at:
            raise NotAdmitting("taken_part")
        return visits[0]
    return None


def _check_admitting(study: Study) -> None:
    if study.state != StudyState.OPEN:
        raise NotAdmitting("paused" if study.state == StudyState.PAUSED else "closed")


def _examine(study: Study, rater: Rater, arrival: Arrival) -> Rater:
    """Save a rater who is about to make their first visit, unless the study turns them away."""
    if study.bar_observers and arrival.observer:
        raise NotAdmitting("barred")
    if rater.outside_id:
        if study.barred.filter(outside_id=rater.outside_id.lower()).exists():
            raise NotAdmitting("barred")
        if study.withdrawals.filter(id_digest=id_digest(study.pk, rater.outside_id)).exists():
            raise NotAdmitting("taken_part")
    if study.colour_check != ColourCheck.OFF and not study.simulated:
        if arrival.plates is None:
            raise Refused("plates: this study checks colour vision first.")
        rater.colour_vision = plates_passed(study.seed, arrival.plates)
    rater.answers |= check_answers(study.questions, arrival.answers)
    rater.save()
    return rater


def _new_visit(study: Study, rater: Rater, **fields: Any) -> Ticket:
    now = timezone.now()
    if study.colour_check == ColourCheck.REQUIRE and rater.colour_vision is False:
        fields |= {"outcome": Outcome.FAILED_CHECKS, "finished_at": now, "length": 0}
    visit = Visit.objects.create(
        study_id=study.pk,
        rater_id=rater.pk,
        key=secrets.token_hex(12),
        code="".join(secrets.choice(CODE_ALPHABET) for _ in range(8)),
        consent_version=study.consent_version,
        created_at=now,
        **fields,
    )
    return Ticket(visit.pk, visit.key, study.points)


@transaction.atomic
def start_preview(*, study: Study) -> Ticket:
    """A visit that shows a researcher what raters get. It holds no places, and its votes never count."""
    if study.state == StudyState.DRAFT:
        check_workable(study)
        candidates = list(images_to_rate(study).values_list("pk", "scene"))
    else:
        candidates = list(study.quotas.values_list("image", "scene"))
    shuffle(candidates)
    chosen = one_a_scene(candidates, len(candidates) if study.design == Design.CLASS else study.per_visit, set())
    ticket = _new_visit(study, Rater.objects.create(study=study), preview=True)
    images = [(image, Standing.PREVIEW) for image in chosen]
    deal(read_terms(study.pk), read_sitting(ticket), images, length=len(images), with_training=True)
    return ticket
