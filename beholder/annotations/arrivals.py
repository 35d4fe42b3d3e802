"""Starting a visit."""

import secrets
from random import shuffle

from django.db import transaction
from django.utils import timezone

from beholder.annotations.dealing import one_a_scene
from beholder.annotations.models import Design, Rater, Standing, Study, StudyState, Trial, Visit
from beholder.annotations.studies import check_workable, images_to_rate
from beholder.annotations.tickets import Ticket, UnknownVisit
from beholder.errors import Refused

# No letters that are read as digits, and no vowels, so that codes spell nothing.
CODE_ALPHABET = "BCDFGHJKMNPQRTVWXY346789"


class NotAdmitting(Refused):
    """The study takes no new visits, for now or for good."""


def start_visit(*, study: Study, returning: Ticket | None = None) -> Ticket:
    """Record a rater's consent. With an earlier visit's ticket it is the same rater, who resumes or rates more."""
    rater_id = None
    if returning:
        earlier = Visit.objects.filter(pk=returning.visit_id, key=returning.key, study=study, preview=False).first()
        if not earlier:
            raise UnknownVisit
        rater_id = earlier.rater_id
        if unfinished := Visit.objects.filter(rater=rater_id, finished_at=None).first():
            return Ticket(unfinished.pk, unfinished.key, study.points)
        if not study.allow_more:
            raise NotAdmitting("You have already taken part in this study.")
    if study.state == StudyState.PAUSED:
        raise NotAdmitting("This study is paused. Please try again later.")
    if study.state != StudyState.OPEN:
        raise NotAdmitting("This study is not open.")
    with transaction.atomic():
        return _create_visit(study, rater_id)


@transaction.atomic
def start_preview(*, study: Study) -> Ticket:
    """A visit that shows a researcher what raters get. It holds no places, and its votes never count."""
    if study.state == StudyState.DRAFT:
        check_workable(study)
        candidates = list(images_to_rate(study).values_list("pk", "scene"))
    else:
        candidates = list(study.quotas.values_list("image", "scene"))
    training = list(study.training_images.values_list("pk", flat=True))
    shuffle(candidates)
    shuffle(training)
    images = one_a_scene(candidates, study.per_visit if study.design == Design.CROWD else len(candidates), set())
    ticket = _create_visit(study, None, preview=True, length=len(images))
    Trial.objects.bulk_create(
        Trial(study=study, visit_id=ticket.visit_id, image_id=image, standing=standing)
        for standing, stage in ((Standing.TRAINING, training), (Standing.PREVIEW, images))
        for image in stage
    )
    return ticket


def _create_visit(study: Study, rater_id: int | None, *, preview: bool = False, length: int | None = None) -> Ticket:
    code = study.exit_code or "".join(secrets.choice(CODE_ALPHABET) for _ in range(8))
    visit = Visit.objects.create(
        study_id=study.pk,
        rater_id=rater_id or Rater.objects.create(study_id=study.pk).pk,
        key=secrets.token_hex(12),
        preview=preview,
        length=length,
        code="PREVIEW" if preview else code,
        created_at=timezone.now(),
    )
    return Ticket(visit.pk, visit.key, study.points)
