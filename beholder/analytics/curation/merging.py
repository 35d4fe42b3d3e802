"""Sets of near-duplicates, and making each of them one scene."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from django.db import transaction
from django.db.models import Count, Exists, OuterRef, QuerySet
from django.db.models.functions import Coalesce

from beholder.analytics.curation.models import Duplicate
from beholder.annotations.models import Quota, Study
from beholder.errors import Refused
from beholder.parallel import in_batches
from beholder.platform.changes import EXCLUSION, SCENE, apply_change, begin_change, list_values
from beholder.platform.models import Action, Change, Image, Pool, User

COPY = "duplicate"


def open_duplicates(pool: Pool) -> QuerySet[Duplicate]:
    """The included members of the sets that still span several scenes."""
    included = pool.duplicates.filter(Exists(pool.entries.filter(image=OuterRef("image"), excluded_because="")))
    spanning = included.values("group").annotate(scenes=Count("image__scene", distinct=True)).filter(scenes__gt=1)
    return included.filter(group__in=spanning.values("group"))


def open_sets(pool: Pool) -> list[list[int]]:
    """The images of each such set, the largest first."""
    sets = defaultdict(list)
    # A frame does not count towards a picture's size.
    width, height = (Coalesce(f"image__border__{side}", f"image__{side}") for side in ("width", "height"))
    members = open_duplicates(pool).order_by("group", (width * height).desc(), "image")
    for group, image in members.values_list("group", "image"):
        sets[group].append(image)
    return list(sets.values())


def frozen_scenes(project_id: int) -> dict[int, str]:
    """The scenes whose images an opened study shows, each with the name of such a study."""
    rated = Quota.objects.filter(study__project=project_id).values_list("image__scene", "study__name")
    opened = Study.objects.filter(project=project_id, opened_at__isnull=False, training_images__isnull=False)
    return dict([*opened.values_list("training_images__scene", "name"), *rated])


@transaction.atomic
def merge_scenes(*, pool: Pool, sets: Sequence[Sequence[int]], by: User | None = None) -> Change | None:
    """Give each set of images one scene, along with everything else in their scenes.

    An image that a study has shown never moves, so the study's votes, exports and reports keep the scenes it rated.
    """
    change = begin_change(pool, Action.MERGE, "moved into the scenes of their duplicates", by)
    scene_of, frozen = _scenes(pool, (image for images in sets for image in images)), frozen_scenes(pool.project_id)
    into: dict[int, int] = {}

    def final(scene: int) -> int:
        while scene in into:
            scene = into[scene]
        return scene

    for images in sets:
        if len(set(images)) < 2:
            raise Refused("Choose at least two images to merge.")
        kept, *moved = sorted({final(scene_of[image]) for image in images}, key=lambda one: (one not in frozen, one))
        if moved and moved[0] in frozen:
            names = Image.objects.filter(pk__in=images[:3]).order_by("pk").values_list("name", flat=True)
            raise Refused(
                f"Nothing was merged: {', '.join(names)} are shown as separate scenes by a study that has opened "
                f"(“{frozen[moved[0]]}”), and its results must keep them so. Exclude the copies instead."
            )
        into |= dict.fromkeys(moved, kept)
    for scenes in in_batches(into, 900):
        members = list(Image.objects.filter(scene__in=scenes).values_list("pk", "scene"))
        list_values(change, SCENE, ((image, scene, final(scene)) for image, scene in members))
    return apply_change(change)


@transaction.atomic
def exclude_copies(*, pool: Pool, sets: Sequence[Sequence[int]], by: User | None = None) -> Change | None:
    """Keep the first image of each set, and exclude the others."""
    change = begin_change(pool, Action.EXCLUDE, COPY, by)
    _scenes(pool, (image for images in sets for image in images))
    included = set(pool.included_images().values_list("pk", flat=True))
    kept = {image for images in sets for image in images[:1]}
    if gone := kept - included:
        raise Refused(f"Image {min(gone)} is not included in this pool, so it cannot be the one to keep.")
    copies = ({image for images in sets for image in images} & included) - kept
    list_values(change, EXCLUSION, ((image, "", COPY) for image in copies))
    return apply_change(change)


def _scenes(pool: Pool, images: Iterable[int]) -> dict[int, int]:
    scenes: dict[int, int] = {}
    for some in in_batches(wanted := set(images), 900):
        scenes.update(pool.entries.filter(image__in=some).values_list("image", "image__scene"))
    if missing := wanted - scenes.keys():
        raise Refused(f"Image {min(missing)} is not in this pool.")
    return scenes
