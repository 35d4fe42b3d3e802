"""What a visit does next."""

from dataclasses import dataclass
from random import randint, shuffle
from typing import Literal, NamedTuple

from django.db import transaction
from django.utils import timezone

from beholder.annotations import dealing, sql
from beholder.annotations.admitting import Refusal, over_the_cap, without_room
from beholder.annotations.crowd.extras import Planned, extra_count, with_extras
from beholder.annotations.leases import expire_leases, lease_end
from beholder.annotations.models import Design, Outcome, Rater, Standing, StudyState, Trial, Visit
from beholder.annotations.pairs import LEFT, RIGHT
from beholder.annotations.places import Locked, Terms, lock_study, place_trials, read_terms, take_places
from beholder.annotations.tickets import Ticket, UnknownVisit
from beholder.parallel import in_batches

Stage = Literal["training", "rating", "wait", "done", "full"]

BATCH = 20
LOW_WATER = 5

NO_NEW_IMAGE = (Standing.TRAINING, Standing.CHECK, Standing.REPEAT)


class Dealt(NamedTuple):
    id: int
    image_id: int
    standing: str
    expected: int | None
    score: int | None
    seat: int | None
    side: int | None


_DEALT = ", ".join(Dealt._fields)


@dataclass
class Sitting:
    """A visit as it stands, with its trials in order."""

    id: int
    key: str
    study_id: int
    rater_id: int
    preview: bool
    length: int | None
    active: bool
    excluded: bool
    outcome: str
    code: str
    trials: list[Dealt]

    @property
    def finished(self) -> bool:
        return bool(self.outcome)

    @property
    def images(self) -> list[int]:
        return [trial.image_id for trial in self.trials if trial.standing not in NO_NEW_IMAGE]

    def of_stage(self, stage: Stage) -> list[Dealt]:
        return [trial for trial in self.trials if (trial.standing == "training") == (stage == "training")]

    def unanswered(self, stage: Stage) -> list[Dealt]:
        return [trial for trial in self.of_stage(stage) if trial.score is None]

    def total(self, stage: Stage, study: Terms) -> int:
        if stage == "training" or not self.length or len(self.images) >= self.length:
            return len(self.of_stage(stage))
        return self.length + extra_count(self.length, checks=study.checks, repeats=study.repeats)

    def wants_trials(self, *, ahead: bool) -> bool:
        if self.length is None:
            return True
        return len(self.images) < self.length and len(self.unanswered("rating")) <= (LOW_WATER if ahead else 0)

    def may_hold_places(self, study: Terms) -> bool:
        return not (self.preview or self.excluded or self.finished or study.state == StudyState.CLOSED)


def read_sitting(ticket: Ticket) -> Sitting:
    # One statement, so that the visit and its trials are from one moment.
    found = sql.rows(
        "SELECT v.id, v.key, v.study_id, v.rater_id, v.preview, v.length, v.lease_until IS NOT NULL,"
        " v.excluded_because <> '', v.outcome, v.code,"
        " t.id, t.image_id, t.standing, t.expected, t.score, t.seat, t.side"
        " FROM annotations_visit v LEFT JOIN annotations_trial t ON t.visit_id = v.id"
        " WHERE v.id = %s AND v.key = %s ORDER BY t.id",
        ticket.visit_id,
        ticket.key,
    )
    if not found:
        raise UnknownVisit
    return Sitting(*found[0][:10], trials=[Dealt(*row[10:]) for row in found if row[10]])  # type: ignore[misc]


def next_stage(ticket: Ticket, *, finish: bool = True, ahead: bool = False) -> tuple[Stage, Sitting, Terms]:
    """Lease what the visit needs, and say where it stands.

    With `finish` false, a visit that has answered everything stays open to corrections. With `ahead`, more trials are
    leased before the last ones are answered.
    """
    visit = read_sitting(ticket)
    study: Terms
    if not visit.finished and visit.wants_trials(ahead=ahead):
        with transaction.atomic():
            study = locked = lock_study(visit.study_id)
            # Another tab may have leased while this one waited for the lock.
            visit = read_sitting(ticket)
            if visit.wants_trials(ahead=ahead) and (refusal := _lease(locked, visit)):
                return refusal, visit, study
    else:
        study = read_terms(visit.study_id)
    if not visit.finished:
        if visit.unanswered("training"):
            return "training", visit, study
        if visit.unanswered("rating") or not finish:
            return "rating", visit, study
        if ticket.seat:
            _finish_in_seat(study, visit, ticket.seat)
        else:
            _finish(study, visit)
    return "done", visit, study


def _finish(study: Terms, visit: Sitting) -> None:
    failed = sum(trial.score != trial.expected for trial in visit.trials if trial.expected)
    visit.outcome = (Outcome.FAILED_CHECKS if failed >= study.checks_to_fail else Outcome.COMPLETED).value
    sql.execute(
        "UPDATE annotations_visit SET finished_at = %s, outcome = %s, lease_until = NULL, silent = FALSE"
        " WHERE id = %s AND finished_at IS NULL",
        sql.moment(timezone.now()),
        visit.outcome,
        visit.id,
    )


@transaction.atomic
def _finish_in_seat(study: Terms, visit: Sitting, seat: int) -> None:
    """Someone who came back under a new submission, and finished there, is to be paid for that one."""
    _finish(study, visit)
    seats = Rater.objects.get(pk=visit.rater_id).seats
    if seat < len(seats) and (submission := seats[seat]["submission"]):
        Visit.objects.filter(pk=visit.id, payment=None).update(submission_id=submission)


def resume(study: Locked, visit: Sitting) -> None:
    """Make a visit active again when it votes after its lease expired. Its trials get places where there is room."""
    if visit.may_hold_places(study) and not visit.active:
        unfinished = Visit.objects.filter(pk=visit.id, finished_at=None)
        unfinished.update(lease_until=lease_end(study.lease_seconds), silent=False)
        unplaced = Trial.objects.filter(visit=visit.id, standing=Standing.UNPLACED)
        place_trials(study.id, unplaced.order_by("pk"))


def _lease(study: Locked, visit: Sitting) -> Refusal | None:
    """Add trials to the visit, or say why it cannot start."""
    starting, earlier = visit.length is None, visit.images
    if starting and (refusal := _turn_away(study, visit)):
        return refusal
    seen = _scenes_seen(visit.rater_id)
    newcomer = not seen
    if study.design == Design.CLASS:
        placed = dealing.counterbalanced(study.id, visit.rater_id, seen)
        length = count = len(placed)
    else:
        # A rater's other visit may have used up scenes since this one started.
        length = min(visit.length or study.per_visit, len(earlier) + study.scene_count - len(seen))
        count = min(length - len(earlier), BATCH - len(visit.unanswered("rating")))
        placed = _images_with_room(study, count, seen) if visit.may_hold_places(study) else []
    if starting and not placed and (refusal := without_room(study, seen)):
        return refusal
    take_places(study.id, placed)
    images = [(image, Standing.PLACED) for image in placed]
    if len(placed) < count:
        images += [(image, Standing.UNPLACED) for image in dealing.padding(study.id, count - len(placed), seen)]
    deal(study, visit, images, length=length, with_training=newcomer)
    return None


def deal(study: Terms, visit: Sitting, images: list[tuple[int, Standing]], *, length: int, with_training: bool) -> None:
    """Add trials of `images`, in random order, to a visit that is to have `length` images in all."""
    shuffle(images)
    trials: list[Planned] = [(image, Standing.TRAINING, None) for image in _training(study.id)] if with_training else []
    options = {"checks": study.checks, "repeats": study.repeats, "points": study.points}
    trials += with_extras(images, earlier=visit.images, length=length, key=visit.key, **options)
    sides = _sides(visit, trials) if study.design == Design.PAIRS else [None] * len(trials)
    rows = [
        (study.id, visit.id, image, kind.value, asked, side)
        for (image, kind, asked), side in zip(trials, sides, strict=True)
    ]
    for batch in in_batches(rows, 150):
        added = sql.rows(
            "INSERT INTO annotations_trial (study_id, visit_id, image_id, standing, expected, side)"
            f" VALUES {sql.marks(batch, '(%s, %s, %s, %s, %s, %s)')} RETURNING {_DEALT}",
            *(value for row in batch for value in row),
        )
        visit.trials += sorted(Dealt(*row) for row in added)
    visit.length = length
    until = sql.moment(lease_end(study.lease_seconds)) if visit.may_hold_places(study) else None
    sql.execute("UPDATE annotations_visit SET length = %s, lease_until = %s WHERE id = %s", length, until, visit.id)


def _sides(visit: Sitting, trials: list[Planned]) -> list[int | None]:
    """At random, and never from the visit's key, which the rater knows. A repeat swaps its first showing's sides."""
    shown: dict[int | None, int] = {trial.image_id: trial.side for trial in visit.trials if trial.side}
    sides: list[int | None] = []
    for image, _, _ in trials:
        shown[image] = LEFT + RIGHT - shown[image] if image in shown else randint(LEFT, RIGHT)
        sides.append(shown[image] if image else None)
    return sides


def _turn_away(study: Locked, visit: Sitting) -> Refusal | None:
    """Why a visit may not start, whatever room the images have."""
    if study.state != StudyState.OPEN or visit.excluded:
        return "wait" if study.state == StudyState.PAUSED else "full"
    return over_the_cap(study)


def _images_with_room(study: Locked, count: int, seen: set[int]) -> list[int]:
    images = dealing.images_with_room(study.id, count, seen)
    if len(images) < count:
        expire_leases(study)
        images += dealing.images_with_room(study.id, count - len(images), seen)
    return images


def _scenes_seen(rater_id: int) -> set[int]:
    """The scenes that a rater was dealt to rate, in all their visits."""
    dealt = sql.rows(
        "SELECT q.scene_id FROM annotations_visit v JOIN annotations_trial t ON t.visit_id = v.id"
        " JOIN annotations_quota q ON q.study_id = t.study_id AND q.image_id = t.image_id WHERE v.rater_id = %s",
        rater_id,
    )
    return {scene for (scene,) in dealt}


def _training(study_id: int) -> list[int]:
    statement = "SELECT image_id FROM annotations_study_training_images WHERE study_id = %s ORDER BY random()"
    return [image for (image,) in sql.rows(statement, study_id)]
