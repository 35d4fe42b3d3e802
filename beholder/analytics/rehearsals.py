"""Drafting a rehearsal: a simulated copy of a study."""

from itertools import count
from typing import Any

from django.db import transaction

from beholder.annotations.models import Study, StudyState
from beholder.annotations.studies import check_workable, copy_study, freeze_images, images_to_rate
from beholder.errors import Refused

DEFAULT_CARELESS = 0.1
DEFAULT_VANISHING = 0.15


@transaction.atomic
def open_rehearsal(study: Study) -> Study:
    """An open, simulated study with the same images and protocol. The study itself is not touched."""
    names = (f"{study.name[:44]}-rehearsal{'' if n == 1 else f'-{n}'}" for n in count(1))
    name = next(name for name in names if not Study.objects.filter(name=name).exists())
    copy = copy_study(study=study, name=name, simulated=True)
    if study.opened_at:
        images = list(study.quotas.order_by("image").values_list("image", "scene"))
    else:
        check_workable(copy)
        images = list(images_to_rate(copy).order_by("pk").values_list("pk", "scene"))
    freeze_images(copy, images)
    copy.state = StudyState.OPEN
    copy.save()
    return copy


def rehearsal_arguments(
    careless: float = DEFAULT_CARELESS, vanishing: float = DEFAULT_VANISHING, seed: int = 0
) -> dict[str, Any]:
    """For a job of the kind `rehearse`. The shares are of all visits, and the rest are honest."""
    if not (careless >= 0 and vanishing >= 0 and careless + vanishing <= 0.9):
        raise Refused("The careless and vanishing shares must be 0 or more, and together at most 0.9.")
    return {"mix": {"careless": careless, "vanishing": vanishing}, "seed": seed}
