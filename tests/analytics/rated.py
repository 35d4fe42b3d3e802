"""A small study whose images' scores are known."""

from beholder.annotations.models import Trial
from beholder.platform.models import Image
from tests.factories import Person, make_pool, make_study, other_project


def rated_study(wanted, *, kinds=(), raters=3, **settings):
    """Each scene is given the answer at its place in `wanted` by everybody."""
    pool = make_pool(len(wanted) + settings.get("training", 0), kinds=kinds, project=other_project())
    Image.objects.filter(entries__pool=pool).update(licence="CC-BY-4.0", author="=A1+1", source_url="https://a.example")
    study = make_study(pool=pool, per_visit=len(wanted), votes_per_image=raters, **settings)
    people = [Person(study).finish() for _ in range(raters * (1 + len(kinds)))]
    scenes = study.quotas.order_by("scene").values_list("scene", flat=True).distinct()
    for scene, answer in zip(scenes, wanted, strict=True):
        Trial.objects.filter(study=study, image__scene=scene).update(score=answer)
    return study, people
