"""An assignment's log of actions, which is also its draft: the last action holds the steps in force."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any, Literal

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone
from pydantic import BaseModel, Field

from beholder.annotations.editing.drafts import check_steps, offered_palettes
from beholder.annotations.models import Action, Assignment
from beholder.errors import Refused

MAX_ACTIONS = 10_000
_YEAR_3000_MS = 32_503_680_000_000


class Deed(BaseModel, strict=True):
    key: str = Field(pattern="^[A-Za-z0-9_-]{1,40}$", description="Unique to the action. A repeat is ignored.")
    at_ms: int = Field(ge=0, le=_YEAR_3000_MS, description="Milliseconds since 1970, by the observer's clock.")
    steps: list[dict[str, Any]] = Field(fail_fast=True, description="All the steps in force after the action.")


class Move(Deed):
    verb: Literal["open", "set", "undo", "redo", "reset"]
    control: str = Field(default="", pattern="^[a-z_.]{0,40}$")


class Ended(Refused):
    """The assignment takes no further result."""


def lock_assignment(assignment_id: int) -> Assignment:
    return Assignment.objects.select_for_update(no_key=True).get(pk=assignment_id)


@transaction.atomic
def log_moves(*, assignment: Assignment, moves: Sequence[Move]) -> None:
    """Moves that arrive after the end, as from a second tab, are kept and marked late."""
    palettes = offered_palettes(assignment.campaign_id)
    for move in moves:
        check_steps(move.steps, palettes)
    current = lock_assignment(assignment.pk)
    if current.actions.count() + len(moves) > MAX_ACTIONS:
        raise Refused(f"This picture has reached the limit of {MAX_ACTIONS:,} actions. Save it or skip it.")
    actions = [_action(current, move, move.verb, move.control) for move in moves]
    Action.objects.bulk_create(actions, ignore_conflicts=True)


def _action(assignment: Assignment, deed: Deed, verb: str, control: str = "") -> Action:
    return Action(
        assignment=assignment,
        key=deed.key,
        verb=verb,
        control=control,
        steps=deed.steps,
        at=datetime.fromtimestamp(deed.at_ms / 1000, UTC),
        late=assignment.status != Assignment.Status.OPEN,
    )


def is_repeat(assignment: Assignment, deed: Deed, verb: Action.Verb) -> bool:
    """Whether the assignment has already ended in this very way. Raises `Ended` if it ended in another."""
    if assignment.status == Assignment.Status.OPEN:
        return False
    last = assignment.actions.filter(verb=verb, late=False).last()
    if last and (verb == Action.Verb.SKIP or last.steps == deed.steps):
        return True
    if assignment.status == Assignment.Status.WITHDRAWN:
        raise Ended("This picture has been passed to someone else.")
    raise Ended(f"This picture was already {'saved' if assignment.result_id else 'skipped'}, perhaps in another tab.")


def end_assignment(assignment: Assignment, deed: Deed, verb: Action.Verb) -> None:
    """The caller holds the assignment's lock, and has found it open."""
    if assignment.actions.filter(key=deed.key).exists():
        raise Refused("key: an earlier action has that key.")
    _action(assignment, deed, verb).save()
    assignment.status = Assignment.Status.SAVED if verb == Action.Verb.SAVE else Assignment.Status.SKIPPED
    assignment.finished_at = timezone.now()
    assignment.save()


@transaction.atomic
def skip_assignment(*, assignment: Assignment, deed: Deed) -> None:
    check_steps(deed.steps, offered_palettes(assignment.campaign_id))
    if not is_repeat(current := lock_assignment(assignment.pk), deed, Action.Verb.SKIP):
        end_assignment(current, deed, Action.Verb.SKIP)


def history(assignment: Assignment) -> QuerySet[Action]:
    """What led to the assignment's present state, in order."""
    return assignment.actions.filter(late=False).order_by("pk")
