"""Storing a vote."""

from collections.abc import Collection, Sequence
from typing import Annotated, NamedTuple

from django.db import connection, transaction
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


class Ballot(NamedTuple):
    ticket: Ticket
    trial_id: int
    vote: Vote

    @property
    def on_the_scale(self) -> bool:
        return 1 <= self.vote.score <= self.ticket.points

    def row(self) -> tuple[object, ...]:
        ticket, vote = self.ticket, self.vote
        measured = vote.response_ms, vote.shown_width, vote.shown_height
        whole = [None if value is None else round(value) for value in measured]
        return self.trial_id, ticket.visit_id, ticket.key, ticket.seat, vote.score, vote.seq, *whole, vote.pixel_ratio


MAX_BATCH = 90
"""Keeps a statement within SQLite's least limit of 999 parameters."""

_STORE = (
    "WITH ballot (trial, visit, secret, browser, answer, turn, ms, width, height, ratio) AS (VALUES {rows})"
    " UPDATE annotations_trial AS t SET score = answer, seq = COALESCE(CAST(turn AS BIGINT), seq), seat = browser,"
    " response_ms = CAST(ms AS INTEGER), shown_width = CAST(width AS INTEGER), shown_height = CAST(height AS INTEGER),"
    " pixel_ratio = CAST(ratio AS DOUBLE PRECISION), answered_at = COALESCE(answered_at, %s), updated_at = %s"
    " FROM ballot WHERE id = trial AND visit_id = visit AND COALESCE(seq < CAST(turn AS BIGINT), TRUE)"
    " AND COALESCE(seat = browser, TRUE) {only} RETURNING id"
)
_IF_ORDINARY = (
    "AND standing IN ('placed', 'training', 'check', 'repeat')"
    " AND (SELECT v.key = secret AND v.lease_until IS NOT NULL FROM annotations_visit v WHERE v.id = visit)"
)
# A batch that waited for one trial while holding another could deadlock with whoever is freeing both.
_IF_FREE = " AND (SELECT TRUE FROM annotations_trial held WHERE held.id = trial FOR NO KEY UPDATE SKIP LOCKED)"


def cast_vote(*, ticket: Ticket, trial_id: int, vote: Vote) -> None:
    """When this returns, the vote is on disk, or was outranked by one that is."""
    ballot = Ballot(ticket, trial_id, vote)
    if not ballot.on_the_scale:
        raise Refused(f"score must be from 1 to {ticket.points}.")
    if not _store([ballot], only=_IF_ORDINARY):
        _cast_under_lock(ticket, trial_id, vote)


def store_ordinary(ballots: Sequence[Ballot]) -> list[bool]:
    """Store, in one statement, the votes that move no counter: those of active visits on trials that have a place.

    Says which it stored. The others, among them a second vote on one trial, are for `cast_vote`.
    """
    first = {ballot.trial_id: ballot for ballot in reversed(ballots)}
    locks_rows = connection.features.has_select_for_update_skip_locked
    stored = _store(first.values(), only=_IF_ORDINARY + _IF_FREE * locks_rows)
    return [ballot.trial_id in stored and first[ballot.trial_id] is ballot for ballot in ballots]


def _store(ballots: Collection[Ballot], only: str = "") -> set[int]:
    now = sql.moment(timezone.now())
    statement = _STORE.format(rows=sql.marks(ballots, f"({sql.marks(range(10))})"), only=only)
    return {trial for (trial,) in sql.rows(statement, *(cell for ballot in ballots for cell in ballot.row()), now, now)}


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
        if not _store([Ballot(ticket, trial_id, vote)]):
            return _cast_under_lock(ticket, trial_id, vote)  # Another vote got in first; the checks above say which.
        if trial.standing == Standing.UNPLACED and trial.image_id:
            mine.update(
                standing=Standing.CLOSED if closed else Standing.EXCLUDED if visit.excluded else Standing.SURPLUS
            )
            place_surplus(study_id, [trial.image_id])
        return resume(study, visit)


# Votes that count, or that could come to count when an exclusion is made or lifted.
_SCORABLE = (Standing.PLACED, Standing.SURPLUS, Standing.EXCLUDED)
