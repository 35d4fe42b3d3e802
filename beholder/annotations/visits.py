"""What a visit does next."""

from dataclasses import dataclass
from random import shuffle
from typing import Literal, NamedTuple

from django.db import transaction
from django.utils import timezone

from beholder.annotations import dealing, sql
from beholder.annotations.leases import expire_leases, lease_end, leased_trials, renew_lease
from beholder.annotations.models import Design, Standing, StudyState, Trial
from beholder.annotations.places import Locked, lock_study, place_trials, take_places
from beholder.annotations.tickets import Ticket, UnknownVisit
from beholder.parallel import in_batches

Stage = Literal["training", "rating", "wait", "done", "full"]

BATCH = 20
LOW_WATER = 5


class Dealt(NamedTuple):
    id: int
    standing: str
    score: int | None


@dataclass
class Sitting:
    """A visit as it stands, with its trials in order."""

    id: int
    study_id: int
    rater_id: int
    preview: bool
    length: int | None
    active: bool
    finished: bool
    excluded: bool
    code: str
    study_state: str
    lease_seconds: int
    exit_url: str
    allow_more: bool
    scene_count: int
    trials: list[Dealt]

    def of_stage(self, stage: Stage) -> list[Dealt]:
        return [trial for trial in self.trials if (trial.standing == Standing.TRAINING) == (stage == "training")]

    def unanswered(self, stage: Stage) -> list[Dealt]:
        return [trial for trial in self.of_stage(stage) if trial.score is None]

    def wants_trials(self, *, ahead: bool) -> bool:
        if self.length is None:
            return True
        owed = self.length - len(self.of_stage("rating"))
        return owed > 0 and len(self.unanswered("rating")) <= (LOW_WATER if ahead else 0)

    @property
    def may_hold_places(self) -> bool:
        return not (self.preview or self.excluded or self.finished or self.study_state == StudyState.CLOSED)


def read_sitting(ticket: Ticket) -> Sitting:
    # One statement, so that the visit and its trials are from one moment.
    found = sql.rows(
        "SELECT t.id, t.standing, t.score, v.id, v.study_id, v.rater_id, v.preview, v.length,"
        " v.lease_until IS NOT NULL, v.finished_at IS NOT NULL, v.excluded_because <> '', v.code,"
        " s.state, s.lease_seconds, s.exit_url, s.allow_more, s.scene_count"
        " FROM annotations_visit v JOIN annotations_study s ON s.id = v.study_id"
        " LEFT JOIN annotations_trial t ON t.visit_id = v.id WHERE v.id = %s AND v.key = %s ORDER BY t.id",
        ticket.visit_id,
        ticket.key,
    )
    if not found:
        raise UnknownVisit
    return Sitting(*found[0][3:], trials=[Dealt(*row[:3]) for row in found if row[0]])  # type: ignore[misc]


def next_stage(ticket: Ticket, *, finish: bool = True, ahead: bool = False) -> tuple[Stage, Sitting]:
    """Lease what the visit needs, and say where it stands.

    With `finish` false, a visit that has answered everything stays open to corrections. With `ahead`, more trials are
    leased before the last ones are answered.
    """
    visit = read_sitting(ticket)
    if visit.finished:
        return "done", visit
    waiting = visit.unanswered("training") or visit.unanswered("rating")
    if visit.wants_trials(ahead=ahead) or (
        waiting and visit.may_hold_places and not renew_lease(visit.id, visit.lease_seconds)
    ):
        with transaction.atomic():
            study = lock_study(visit.study_id)
            # Another tab may have leased while this one waited for the lock.
            visit = read_sitting(ticket)
            if visit.length is not None:
                resume(study, visit)
            if visit.wants_trials(ahead=ahead) and (refusal := _lease(study, visit)):
                return refusal, visit
    if visit.unanswered("training"):
        return "training", visit
    if visit.unanswered("rating") or not finish:
        return "rating", visit
    sql.execute(
        "UPDATE annotations_visit SET finished_at = %s, lease_until = NULL WHERE id = %s AND finished_at IS NULL",
        sql.moment(timezone.now()),
        visit.id,
    )
    return "done", visit


def resume(study: Locked, visit: Sitting) -> None:
    """Make a visit active again after its lease expired. Its trials stay the same, with places where there is room."""
    if visit.may_hold_places and not visit.active:
        statement = "UPDATE annotations_visit SET lease_until = %s WHERE id = %s AND finished_at IS NULL"
        sql.execute(statement, sql.moment(lease_end(study.lease_seconds)), visit.id)
        place_trials(study.id, Trial.objects.filter(visit=visit.id, standing=Standing.UNPLACED).order_by("pk"))


def _lease(study: Locked, visit: Sitting) -> Literal["wait", "full"] | None:
    """Add trials to the visit, or say why it cannot start."""
    starting = visit.length is None
    if starting and (study.state != StudyState.OPEN or visit.excluded):
        return "wait" if study.state == StudyState.PAUSED else "full"
    seen, trained = _scenes_seen(visit.rater_id)
    unseen = study.scene_count - len(seen)
    if study.design == Design.CLASS:
        placed = dealing.counterbalanced(study.id, visit.rater_id, seen)
        length = count = len(placed)
    else:
        held = len(visit.of_stage("rating"))
        # A rater's other visit may have used up scenes since this one started.
        length = min(visit.length or study.per_visit, held + unseen)
        count = min(length - held, BATCH - len(visit.unanswered("rating")))
        placed = _images_with_room(study, count, seen) if visit.may_hold_places else []
    if starting and not placed:
        return "wait" if leased_trials(study.id).exclude(image__scene__in=seen).exists() else "full"
    take_places(study.id, placed)
    trials = [(image, Standing.PLACED) for image in placed]
    if len(placed) < count:
        trials += [(image, Standing.UNPLACED) for image in dealing.padding(study.id, count - len(placed), seen)]
    shuffle(trials)
    if not trained:
        trials[:0] = [(image, Standing.TRAINING) for image in _training_images(study.id)]
    _add_trials(visit, trials)
    visit.length = length
    until = sql.moment(lease_end(study.lease_seconds)) if visit.may_hold_places else None
    sql.execute("UPDATE annotations_visit SET length = %s, lease_until = %s WHERE id = %s", length, until, visit.id)
    return None


def _images_with_room(study: Locked, count: int, seen: set[int]) -> list[int]:
    images = dealing.images_with_room(study.id, count, seen)
    if len(images) < count:
        expire_leases(study)
        images += dealing.images_with_room(study.id, count - len(images), seen)
    return images


def _scenes_seen(rater_id: int) -> tuple[set[int], bool]:
    """The scenes that a rater was dealt to rate in all their visits, and whether they were dealt anything."""
    dealt = sql.rows(
        "SELECT q.scene_id FROM annotations_visit v JOIN annotations_trial t ON t.visit_id = v.id"
        " JOIN annotations_quota q ON q.study_id = t.study_id AND q.image_id = t.image_id WHERE v.rater_id = %s",
        rater_id,
    )
    return {scene for (scene,) in dealt}, bool(dealt)


def _training_images(study_id: int) -> list[int]:
    statement = "SELECT image_id FROM annotations_study_training_images WHERE study_id = %s ORDER BY random()"
    return [image for (image,) in sql.rows(statement, study_id)]


def _add_trials(visit: Sitting, trials: list[tuple[int, Standing]]) -> None:
    for batch in in_batches(trials, 200):
        added = sql.rows(
            "INSERT INTO annotations_trial (study_id, visit_id, image_id, standing)"
            f" VALUES {sql.marks(batch, '(%s, %s, %s, %s)')} RETURNING id, standing, score",
            *(value for image, standing in batch for value in (visit.study_id, visit.id, image, standing.value)),
        )
        visit.trials += sorted(Dealt(*row) for row in added)
