"""A study's life: drafted, opened, paused and closed."""

from collections.abc import Sequence
from random import random
from typing import Any

from django.db import connection, transaction
from django.db.models import ProtectedError, QuerySet
from django.utils import timezone

from beholder.annotations import sql
from beholder.annotations.carrying import carry_votes
from beholder.annotations.leases import active_visits, end_leases
from beholder.annotations.models import Design, Quota, Study, StudyState, TrainingBasis
from beholder.annotations.models.studies import MAX_TRAINING
from beholder.annotations.pairs import LEAST_REPEATS, follow_design
from beholder.annotations.places import Locked, lock_study
from beholder.annotations.training import measured_ends, propose_training
from beholder.errors import Refused
from beholder.platform.models import Image, Job, Kind, Pool
from beholder.platform.projects import lock_project
from beholder.platform.validation import save_valid

MAX_CLASS_SCENES = 1000
DEFAULT_TRAINING = 10


def study_named(name: str) -> Study:
    try:
        return Study.objects.get(name=name)
    except Study.DoesNotExist:
        raise Refused(f"There is no study named “{name}”. `beholder study list` shows the studies.") from None


def images_to_rate(study: Study) -> QuerySet[Image]:
    """What a draft would rate if it opened now: its pool, less the scenes of its training images.

    In the paired design these are the derived images, each of which is shown beside its source.
    """
    if study.paired:
        # A border crop has a source too, but is no edit of it.
        return study.pool.included_images().filter(source__isnull=False).exclude(kind=Kind.ORIGINAL)
    return study.pool.included_images().exclude(scene__in=study.training_images.values("scene"))


def images_of(study: Study) -> QuerySet[Image]:
    """What a study rates, or would if it opened now."""
    return Image.objects.filter(pk__in=study.quotas.values("image")) if study.opened_at else images_to_rate(study)


def require_scale(study: Study, wanted: str) -> None:
    """Refuse something that only votes on a scale can give."""
    if study.paired:
        raise Refused(f"“{study}” has the paired design, whose choices give no {wanted}. See its verdict instead.")


def check_workable(study: Study) -> int:
    """Refuse a draft whose settings cannot work. Returns its number of scenes to rate."""
    _check_rules(study)
    scenes = images_to_rate(study).values("scene").distinct().count()
    needed = 1 if study.design == Design.CLASS else study.per_visit
    if study.paired and scenes < needed:
        raise Refused(
            f"Too few scenes: the pool “{study.pool}” has edited or revised images of {scenes}, and a visit needs "
            f"{needed}, since a rater sees one pair of a scene. Add such images, or lower the images per visit."
        )
    if scenes < needed:
        held_out = study.pool.included_images().values("scene").distinct().count() - scenes
        raise Refused(
            f"Too few scenes: the pool “{study.pool}” leaves {scenes} to rate"
            + (f" once {held_out} are held out for training" if held_out else "")
            + f", and a visit needs {needed}, since a rater sees no scene twice. Add photos"
            + (", use fewer training images" if held_out else "")
            + (", lower the images per visit or choose the class design." if needed > 1 else ".")
        )
    if study.design == Design.CLASS and scenes > MAX_CLASS_SCENES:
        raise Refused(
            f"In the class design everyone rates every scene, and {scenes:,} are over the limit of "
            f"{MAX_CLASS_SCENES:,}. Use a smaller pool or the crowd design."
        )
    return scenes


def _check_rules(study: Study) -> None:
    if study.precision and study.design != Design.CROWD:
        raise Refused("Only the crowd design can stop images at a precision.")
    if study.precision and study.least_votes > study.votes_per_image:
        raise Refused(f"The least number of votes, {study.least_votes}, is above the most, {study.votes_per_image}.")
    if "checks" in study.exclude_on and study.checks < study.checks_to_fail:
        raise Refused(f"Nobody can fail {study.checks_to_fail} attention checks when a visit has {study.checks}.")
    if "repeats" in study.exclude_on and study.repeats < 3:
        raise Refused("Excluding on repeated images needs at least 3 of them in a visit.")
    if study.paired and study.points != 2:
        raise Refused("The paired design has no scale. Leave the number of points as it was.")
    if study.paired and "repeats" in study.exclude_on and study.repeats < LEAST_REPEATS:
        raise Refused(f"Excluding on repeated pairs needs at least {LEAST_REPEATS} of them in a visit.")
    if pilot := study.carry_from:
        if pilot.paired != study.paired:
            raise Refused(f"Choices and ratings do not mix, so the votes of “{pilot}” cannot count here.")
        if (pilot.project_id, pilot.simulated) != (study.project_id, study.simulated) or not pilot.opened_at:
            raise Refused("Votes carry over only from an opened study of this project, and never from a simulated one.")
        if pilot.points != study.points:
            raise Refused(f"“{pilot}” has a scale of {pilot.points} points, so its votes cannot count here.")


@transaction.atomic
def create_study(*, name: str, pool: Pool, training: int | None = None, **settings: Any) -> Study:
    """Draft a study. `settings` are as for `change_draft`."""
    study = save_valid(Study(name=name, pool=pool, project=pool.project))
    if training is None:
        training = 0 if settings.get("design") in (Design.CLASS, Design.PAIRS) else DEFAULT_TRAINING
    return change_draft(study=study, training=training, **settings)


@transaction.atomic
def change_draft(
    *,
    study: Study,
    training: int | None = None,
    training_pool: Pool | None = None,
    training_images: Sequence[Image] | None = None,
    **fields: Any,
) -> Study:
    """Set a draft's `fields`, and its `training_images` or else a proposal of `training` from `training_pool`."""
    _lock_draft(study)
    was_paired = study.paired
    for field, value in fields.items():
        setattr(study, field, value)
    follow_design(study, was_paired=was_paired)
    if study.paired:
        study.training_images.clear()
    if any(pool and pool.project_id != study.project_id for pool in (study.pool, training_pool)):
        raise Refused("That pool belongs to another project.")
    save_valid(study)
    if training_images is not None:
        set_training(study=study, images=training_images)
    elif training is not None:
        if not 0 <= training <= MAX_TRAINING:
            raise Refused(f"The number of training images must be from 0 to {MAX_TRAINING}.")
        pool = training_pool or study.pool
        images, basis = propose_training(pool, training, seed=study.seed, simulated=study.simulated)
        set_training(study=study, images=images, basis=basis)
    check_workable(study)
    return study


@transaction.atomic
def change_settings(*, study: Study, **changes: Any) -> Study:
    """Change anything of a draft's, or what an opened study leaves free: its exits, its cap on visits and its pay."""
    _lock(study)
    if not study.opened_at or not changes.keys() <= set(Study.RUNNING):
        return change_draft(study=study, **changes)
    for field, value in changes.items():
        setattr(study, field, value)
    _check_exit(study)
    return save_valid(study)


@transaction.atomic
def copy_study(*, study: Study, name: str, **changes: Any) -> Study:
    """A draft with the same pool, protocol and training images."""
    settings = {field: getattr(study, field) for field in (*Study.PROTOCOL, *Study.RUNNING, "pool")}
    copy = save_valid(Study(name=name, project=study.project, **settings | changes))
    set_training(study=copy, images=list(study.training_images.all()), basis=TrainingBasis(study.training_basis))
    return copy


@transaction.atomic
def set_training(*, study: Study, images: Sequence[Image], basis: TrainingBasis = TrainingBasis.PICKED) -> None:
    _lock_draft(study)
    if study.paired and images:
        raise Refused("The paired design has no scale to learn, so it takes no training images.")
    if len(images) > MAX_TRAINING:
        raise Refused(f"The training stage takes at most {MAX_TRAINING} images.")
    if any(image.project_id != study.project_id for image in images):
        raise Refused("Training images must belong to the study's project.")
    if len({image.scene_id for image in images}) < len(images):
        raise Refused("Two training images show the same scene, and a rater sees no scene twice.")
    study.training_images.set(images)
    study.training_basis = basis
    study.save(update_fields=["training_basis"])


@transaction.atomic
def delete_study(*, study: Study) -> None:
    """Delete a draft or a simulated study: neither holds a person's vote."""
    _lock(study)
    if study.opened_at and not study.simulated:
        raise Refused("A study that was opened to raters cannot be deleted.")
    if Study.objects.filter(carry_from=study).exists() or Job.objects.about(study).filter(state="running").exists():
        raise Refused("This study is in use by another study or by a running job.")
    Job.objects.about(study).filter(state="queued").delete()
    for rows in (study.trials, study.visits, study.raters, study.quotas):
        rows.all().delete()
    try:
        study.delete()
    except ProtectedError as error:
        raise Refused(f"This study is still in use, by {next(iter(error.protected_objects))}.") from None


@transaction.atomic
def open_study(*, study: Study) -> None:
    """Admit raters. The first time, this freezes the pool's images and the protocol."""
    _lock(study)
    if study.state == StudyState.CLOSED:
        raise Refused("A closed study cannot be opened again. Draft a new one.")
    if study.state == StudyState.DRAFT:
        _freeze(study)
    study.state = StudyState.OPEN
    study.save()


@transaction.atomic
def pause_study(*, study: Study) -> None:
    """Admit nobody new. Raters who have started can finish."""
    _lock(study)
    if study.state not in (StudyState.OPEN, StudyState.PAUSED):
        raise Refused("Only an open study can be paused.")
    study.state = StudyState.PAUSED
    study.save()


@transaction.atomic
def close_study(*, study: Study) -> None:
    """End the study for good. Raters who have started can still get their code, but no further vote counts."""
    locked = _lock(study)
    if study.state == StudyState.DRAFT:
        raise Refused("A draft has not been opened, so it cannot be closed.")
    end_leases(locked, active_visits(study.pk))
    study.state = StudyState.CLOSED
    study.closed_at = study.closed_at or timezone.now()
    study.save()


def _lock(study: Study) -> Locked:
    locked = lock_study(study.pk)
    study.refresh_from_db()
    return locked


def _lock_draft(study: Study) -> None:
    _lock(study)
    if study.state != StudyState.DRAFT:
        raise Refused("A study's protocol is frozen once it opens. Draft a new study instead.")


def _check_exit(study: Study) -> None:
    if study.recruiting != "open" and not study.exit_completed and not study.simulated:
        raise Refused(f"Enter the completion code or link from {study.get_recruiting_display()}, or nobody gets paid.")


def job_changing(pool: Pool) -> Job | None:
    """The first job that is still to add to the pool. No study of the pool opens while there is one."""
    return (Job.objects.about(pool) | Job.objects.filter(pk__in=pool.replays.values("job"))).unfinished().first()


def _freeze(study: Study) -> None:
    _check_exit(study)
    # Scenes are merged under the project's lock.
    lock_project(study.project_id)
    if job := job_changing(study.pool):
        raise Refused(f"The pool is still changing: wait for “{job}” to finish, or cancel it.")
    check_workable(study)
    freeze_images(study, list(images_to_rate(study).order_by("pk").values_list("pk", "scene")))
    if study.carry_from:
        carry_votes(study, study.carry_from)


def freeze_images(study: Study, images: list[tuple[int, int]]) -> None:
    """Fix the (image, scene) pairs that a draft will rate. The caller holds the study's lock, and saves the study."""
    target = None if study.design == Design.CLASS else study.votes_per_image
    study.training_ends = measured_ends(study)
    Quota.objects.bulk_create(
        (
            Quota(study=study, image_id=image, scene_id=scene, target=target, shuffle=random())
            for image, scene in images
        ),
        batch_size=2000,
    )
    study.scene_count = len({scene for _, scene in images})
    study.opened_at = timezone.now()
    if connection.vendor == "postgresql":
        # Until its statistics know the new study, the planner sorts all of its rows for every lease.
        sql.execute("ANALYZE annotations_quota")
