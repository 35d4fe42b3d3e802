"""Proposing training images: ones that show raters both ends of the scale."""

from itertools import chain
from math import dist
from random import Random
from statistics import fmean, pstdev

from django.db.models import Avg, Count, F

from beholder.annotations.dealing import one_a_scene
from beholder.annotations.models import Design, Standing, Study, TrainingBasis, Trial
from beholder.errors import Refused
from beholder.platform.models import Image, Kind, Pool

MIN_VOTES = 5
SAMPLE = 500

Candidate = tuple[int, int]
"""An image and its scene."""


def propose_training(pool: Pool, count: int, *, seed: int, simulated: bool) -> tuple[list[Image], TrainingBasis]:
    """`count` images of different scenes: by earlier scores, else by observers' edits, else a varied sample."""
    if not count:
        return [], TrainingBasis.PICKED
    random = Random(seed)
    images = list(pool.included_images().order_by("pk").values_list("pk", "scene", "kind", "look"))
    random.shuffle(images)
    scene_of = {image: scene for image, scene, _, _ in images}
    if (scenes := len(set(scene_of.values()))) < count:
        raise Refused(
            f"Too few scenes: the pool “{pool}” has {scenes}, and training alone needs {count}. "
            "Add photos, or use fewer training images."
        )

    means = _mean_votes(pool.project_id, simulated=simulated)
    ranked = [(image, scene_of[image]) for image in sorted(means.keys() & scene_of.keys(), key=means.__getitem__)]
    # The two ends of a handful of scored images say little about the ends of the scale.
    half = len(ranked) // 2 if len(ranked) >= 2 * count else 0
    beautified, *ugly = (
        [(image, scene) for image, scene, kind, _ in images if kind == wanted]
        for wanted in (Kind.BEAUTIFIED, Kind.UGLIFIED, Kind.AUTO_UGLIFIED)
    )
    if chosen := _both_ends(ranked[:half], ranked[::-1][:half], count):
        basis = TrainingBasis.SCORES
    elif chosen := _both_ends(list(chain(*ugly)), beautified, count):
        basis = TrainingBasis.EDITS
    else:
        looks = {scene: (image, look) for image, scene, _, look in images}
        chosen, basis = _varied(dict(list(looks.values())[:SAMPLE]), count), TrainingBasis.UNVERIFIED
    return list(Image.objects.filter(pk__in=chosen)), basis


def measured_ends(study: Study) -> dict[str, int]:
    """The training images whose earlier votes lie in the scale's lowest (-1) or highest (1) quarter."""
    if not (images := list(study.training_images.values_list("pk", flat=True))):
        return {}
    means = _mean_votes(study.project_id, simulated=study.simulated, image__in=images)
    return {str(image): 1 if mean > 0.5 else -1 for image, mean in means.items() if abs(mean - 0.5) >= 0.25}


def _mean_votes(project_id: int, *, simulated: bool, **only: object) -> dict[int, float]:
    """Each image's mean counted vote in the project's studies, from 0 to 1. Simulated votes inform no real study."""
    studies = Study.objects.filter(project=project_id, simulated__in={False, simulated}).exclude(design=Design.PAIRS)
    votes = Trial.objects.filter(
        study__in=studies, standing=Standing.PLACED, score__isnull=False, visit__carried=False, **only
    )
    share = (F("score") - 1.0) / (F("study__points") - 1.0)
    rows = votes.values("image").annotate(n=Count("pk"), mean=Avg(share)).filter(n__gte=MIN_VOTES)
    return dict(rows.values_list("image", "mean"))


def _both_ends(low: list[Candidate], high: list[Candidate], count: int) -> list[int]:
    """Half of `count` from the front of each list, or nothing if they do not reach."""
    seen: set[int] = set()
    chosen = [image for turn in range(count) for image in one_a_scene((low, high)[turn % 2], 1, seen)]
    return chosen if len(chosen) == count else []


def _varied(looks: dict[int, list[float]], count: int) -> list[int]:
    """Images far apart in lightness, colour and contrast: each next one is the farthest from those before it."""
    features = [((r + g + b) / 3, r - g, (r + g) / 2 - b, contrast) for r, g, b, contrast in looks.values()]
    scales = [(fmean(column), pstdev(column) or 1) for column in zip(*features, strict=True)]
    points = {
        image: [(value - mean) / sd for value, (mean, sd) in zip(feature, scales, strict=True)]
        for image, feature in zip(looks, features, strict=True)
    }
    distance = {image: dist(point, (0, 0, 0, 0)) for image, point in points.items()}
    chosen: list[int] = []
    while len(chosen) < count:
        chosen.append(last := max(distance, key=distance.__getitem__))
        del distance[last]
        distance = {image: min(d, dist(points[image], points[last])) for image, d in distance.items()}
    return chosen
