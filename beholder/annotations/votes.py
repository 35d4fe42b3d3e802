"""Storing a vote."""

from typing import Annotated

from django.db import transaction
from django.utils import timezone
from pydantic import BaseModel, Field

from beholder.annotations import sql
from beholder.annotations.models import Standing, StudyState, Trial
from beholder.annotations.places import lock_study, place_surplus
from beholder.annotations.tickets import Ticket
from beholder.annotations.visits import read_sitting, resume
from beholder.errors import Refused

Measured = Annotated[float | None, Field(ge=0, lt=2**31 - 1)]


class Vote(BaseModel, strict=True):
    score: int = Field(
        description="From 1 to the number of points on the study's scale. In a pair, 1 is left and 2 right."
    )
    seq: int | None = Field(
        default=None,
        ge=0,
        lt=2**63,
        description="A vote whose `seq` is not above the stored one's is acknowledged and ignored.",
    )
    response_ms: Measured = Field(default=None, description="From the painting of the image to the answer.")
    shown_width: Measured = Field(default=None, description="In CSS pixels.")
    shown_height: Measured = None
    pixel_ratio: Measured = Field(default=None, description="Device pixels per CSS pixel.")


class UnknownTrial(Exception):
    """The trial is not this visit's."""


class VoteIsFinal(Refused):
    """The stored vote stays: the visit is done, the study is closed, or another browser cast it."""


_STORE = (
    "UPDATE annotations_trial SET score = %s, seq = COALESCE(%s, seq), response_ms = %s, shown_width = %s,"
    " shown_height = %s, pixel_ratio = %s, answered_at = COALESCE(answered_at, %s), updated_at = %s, seat = %s"
    " WHERE id = %s AND visit_id = %s AND COALESCE(seq < %s, TRUE) AND COALESCE(seat = %s, TRUE)"
)
_IF_ORDINARY = (
    " AND standing IN ('placed', 'training', 'check', 'repeat')"
    " AND EXISTS (SELECT 1 FROM annotations_visit WHERE id = %s AND key = %s AND lease_until IS NOT NULL)"
)


def cast_vote(*, ticket: Ticket, trial_id: int, vote: Vote) -> None:
    """When this returns, the vote is on disk, or was outranked by one that is."""
    if not 1 <= vote.score <= ticket.points:
        raise Refused(f"score must be from 1 to {ticket.points}.")
    # An active visit's vote on a trial that has its place moves no counter, so one statement stores it.
    if not sql.execute(_STORE + _IF_ORDINARY, *_values(ticket, trial_id, vote), ticket.visit_id, ticket.key):
        _cast_under_lock(ticket, trial_id, vote)


def _values(ticket: Ticket, trial_id: int, vote: Vote) -> tuple[object, ...]:
    now = sql.moment(timezone.now())
    whole = [
        None if value is None else round(value) for value in (vote.response_ms, vote.shown_width, vote.shown_height)
    ]
    stored = vote.score, vote.seq, *whole, vote.pixel_ratio, now, now, ticket.seat
    return *stored, trial_id, ticket.visit_id, vote.seq, ticket.seat


def _cast_under_lock(ticket: Ticket, trial_id: int, vote: Vote) -> None:
    """A repeated or late vote, one on a trial without a place, or one in a visit that may hold none."""
    study_id = read_sitting(ticket).study_id
    mine = Trial.objects.filter(pk=trial_id, visit=ticket.visit_id)
    if not (stored := mine.values_list("seq", "seat").first()):
        raise UnknownTrial
    seq, seat = stored
    if seat not in (None, ticket.seat):
        raise VoteIsFinal("This trial was answered in another browser.")
    if vote.seq is not None and seq is not None and vote.seq <= seq:
        return None
    with transaction.atomic():
        study = lock_study(study_id)
        visit, trial = read_sitting(ticket), mine.get()
        closed = study.state == StudyState.CLOSED
        if visit.finished or (closed and trial.score and trial.standing in _SCORABLE):
            if vote.score == trial.score:
                return None
            raise VoteIsFinal("This vote is final and cannot be changed.")
        if not sql.execute(_STORE, *_values(ticket, trial_id, vote)):
            return _cast_under_lock(ticket, trial_id, vote)  # Another vote got in first; the checks above say which.
        if trial.standing == Standing.UNPLACED and trial.image_id:
            mine.update(
                standing=Standing.CLOSED if closed else Standing.EXCLUDED if visit.excluded else Standing.SURPLUS
            )
            place_surplus(study_id, [trial.image_id])
        return resume(study, visit)


# Votes that count, or that could come to count when an exclusion is made or lifted.
_SCORABLE = (Standing.PLACED, Standing.SURPLUS, Standing.EXCLUDED)
