"""Choosing the images for a visit. The caller holds the study's lock, and `seen` grows by the chosen scenes."""

from collections import defaultdict
from collections.abc import Iterable
from random import shuffle

from beholder.annotations import sql
from beholder.annotations.leases import active_visits, count_by_image, leased_trials
from beholder.annotations.models import Quota, Rater, Standing, Trial


def one_a_scene(candidates: Iterable[tuple[int, int]], count: int, seen: set[int]) -> list[int]:
    """The first `count` images, of (image, scene) pairs, whose scenes are all new."""
    chosen: list[int] = []
    for image, scene in candidates:
        if len(chosen) == count:
            break
        if scene not in seen:
            seen.add(scene)
            chosen.append(image)
    return chosen


def images_with_room(study_id: int, count: int, seen: set[int]) -> list[int]:
    """At random among the images that have the fewest votes, so that a study stopped early is evenly covered."""
    chosen: list[int] = []
    limit = 2 * count
    while True:
        candidates = sql.rows(
            "SELECT image_id, scene_id FROM annotations_quota WHERE study_id = %s AND taken < target"
            " AND NOT stopped ORDER BY taken, shuffle LIMIT %s",
            study_id,
            limit,
        )
        chosen += one_a_scene(candidates, count - len(chosen), seen)
        if len(chosen) == count or len(candidates) < limit:
            return chosen
        limit *= 4


def padding(study_id: int, count: int, seen: set[int]) -> list[int]:
    """Images to fill a short visit: first those that others hold, where a vote may yet be needed."""
    need = count_by_image(leased_trials(study_id))
    for covering in (
        Trial.objects.filter(study=study_id, standing=Standing.SURPLUS),
        Trial.objects.filter(visit__in=active_visits(study_id), standing=Standing.UNPLACED),
    ):
        need.subtract(count_by_image(covering))
    quotas = list(Quota.objects.filter(study=study_id).values_list("image", "scene"))
    shuffle(quotas)
    return one_a_scene(sorted(quotas, key=lambda quota: -need[quota[0]]), count, seen)


def counterbalanced(study_id: int, rater_id: int, seen: set[int]) -> list[int]:
    """One version of every scene, for the class design.

    Versions rotate over raters and over scenes, as in a Latin square, so each rater sees a mix of kinds. The version
    with the fewest votes goes first, which makes up for raters who left.
    """
    turn = Rater.objects.filter(study=study_id, pk__lt=rater_id, visits__length__isnull=False).distinct().count()
    scenes = defaultdict(list)
    quotas = Quota.objects.filter(study=study_id).order_by("scene", "image__kind", "image")
    for scene, image, taken in quotas.values_list("scene", "image", "taken"):
        scenes[scene].append((image, taken))
    turns: dict[int, int] = defaultdict(lambda: turn)
    picks = []
    for scene, versions in scenes.items():
        start = turns[len(versions)] % len(versions)
        turns[len(versions)] += 1
        picks.append((min(versions[start:] + versions[:start], key=lambda version: version[1])[0], scene))
    shuffle(picks)
    return one_a_scene(picks, len(picks), seen)
