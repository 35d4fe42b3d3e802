"""Taking and freeing the places on a study's images.

Two things hold whenever the study's lock is free: `Quota.taken` equals the image's `PLACED` trials, and no image has
both room and a surplus vote. Every function that moves a place needs its caller to hold that lock.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator
from random import random
from typing import NamedTuple, NewType

from django.db.models import F, Q, QuerySet

from beholder.annotations import sql
from beholder.annotations.models import Quota, Standing, Trial
from beholder.parallel import in_batches


class Terms(NamedTuple):
    """The columns of a study that a rater's requests need."""

    id: int
    state: str
    design: str
    points: int
    per_visit: int
    scene_count: int
    lease_seconds: int
    checks: int
    checks_to_fail: int
    repeats: int
    max_visits: int | None
    recruiting: str
    visits_per_rater: int | None
    exit_completed: str
    exit_failed_checks: str
    exit_full: str


Locked = NewType("Locked", Terms)
"""A study whose lock the current transaction holds, as it stood when the lock was taken."""

_TERMS = ", ".join(Terms._fields)


def read_terms(study_id: int) -> Terms:
    return Terms(*sql.rows(f"SELECT {_TERMS} FROM annotations_study WHERE id = %s", study_id)[0])


def lock_study(study_id: int) -> Locked:
    """Hold the study until the transaction ends. Raising its revision also tells the sweeper that scores may be due."""
    (row,) = sql.rows(
        f"UPDATE annotations_study SET revision = revision + 1 WHERE id = %s RETURNING {_TERMS}", study_id
    )
    return Locked(Terms(*row))


def take_places(study_id: int, image_ids: Collection[int]) -> None:
    """Take one place on each image. The database refuses to go past a target."""
    for batch in in_batches(image_ids, 200):
        sql.execute(
            f"UPDATE annotations_quota SET taken = taken + 1, shuffle = CASE image_id {' WHEN %s THEN %s' * len(batch)}"
            f" END WHERE study_id = %s AND image_id IN ({sql.marks(batch)})",
            *(value for image_id in batch for value in (image_id, random())),
            study_id,
            *batch,
        )


def place_trials(study_id: int, trials: QuerySet[Trial]) -> None:
    """Give each trial a place, in the order given, as far as its image has room."""
    wanting = list(trials.values_list("pk", "image"))
    quotas = Quota.objects.filter(Q(target=None) | Q(taken__lt=F("target")), study=study_id)
    for batch in in_batches(wanting, 500):
        room = {
            image: len(batch) if target is None else target - taken
            for image, target, taken in quotas.filter(image__in={image for _, image in batch}).values_list(
                "image", "target", "taken"
            )
        }
        placed = {}
        for trial, image in batch:
            if room.get(image):
                room[image] -= 1
                placed[trial] = image
        Trial.objects.filter(pk__in=placed).update(standing=Standing.PLACED)
        for count, images in _by_count(placed.values()):
            Quota.objects.filter(study=study_id, image__in=images).update(taken=F("taken") + count)


def place_surplus(study_id: int, image_ids: Iterable[int]) -> None:
    """Count the oldest surplus votes on these images, as far as there is room."""
    surplus = Trial.objects.filter(study=study_id, standing=Standing.SURPLUS).order_by("answered_at", "pk")
    for batch in in_batches(set(image_ids), 500):
        place_trials(study_id, surplus.filter(image__in=batch))


def free_places(study_id: int, trials: QuerySet[Trial], standing: Standing) -> None:
    """Move the placed ones among `trials` to `standing`, and pass their places to surplus votes."""
    # Votes do not take the study's lock. The row locks decide whether one came before this or comes after.
    held = list(trials.filter(standing=Standing.PLACED).select_for_update(of=["self"]).values_list("pk", "image"))
    for batch in in_batches(held, 500):
        Trial.objects.filter(pk__in=[trial for trial, _ in batch]).update(standing=standing)
        for count, images in _by_count(image for _, image in batch):
            Quota.objects.filter(study=study_id, image__in=images).update(taken=F("taken") - count)
    place_surplus(study_id, (image for _, image in held))


def _by_count(image_ids: Iterable[int]) -> Iterator[tuple[int, list[int]]]:
    groups = defaultdict(list)
    for image, count in Counter(image_ids).items():
        groups[count].append(image)
    yield from groups.items()
