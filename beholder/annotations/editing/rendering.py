"""The editor's pixel work. It loads OpenCV, so web processes reach it through `renderer.ask`."""

import io
from functools import lru_cache
from typing import Any

from django.db import transaction
from PIL import Image

from beholder.annotations.editing.drafts import Palettes, Steps, offered_palettes, recipe_of
from beholder.annotations.editing.log import Deed, end_assignment, is_repeat, lock_assignment
from beholder.annotations.models import Action, Assignment, Goal
from beholder.errors import Refused
from beholder.imaging.decode import read_image
from beholder.imaging.edits.live import Renderer
from beholder.imaging.edits.outcome import why_useless
from beholder.imaging.edits.palettes import palette_from_image
from beholder.imaging.edits.recipe import VERSION, Recipe
from beholder.imaging.encode import encode_stimulus
from beholder.imaging.pixels import Pixels
from beholder.platform.changes import set_exclusions
from beholder.platform.images import add_derived, store_pixels
from beholder.platform.models import Kind
from beholder.platform.pools import add_to_pool
from beholder.platform.projects import lock_project
from beholder.platform.storage import image_key, load

METHOD_VERSION = 1
QUICK_QUALITY = 70
SOURCE_EXCLUDED = "Its original was excluded before this edit was saved"
# About 25 MB of steps and spectra for each of 40 observers. It fills only as far as they use it.
CACHE_BYTES = 2**30


def _master(digest: str) -> Pixels:
    return read_image(io.BytesIO(load(image_key("master", digest))))


@lru_cache(maxsize=256)
def _colours(digest: str) -> tuple[str, ...]:
    return palette_from_image(_master(digest)).colours or ()


# The seed is in the key so that two observers with one original do not replace each other's steps.
_renderer: Renderer[tuple[str, int]] = Renderer(lambda key: _master(key[0]), max_bytes=CACHE_BYTES)


def preview(*, digest: str, seed: int, steps: Steps, palettes: Palettes, quick: bool) -> bytes:
    """The very JPEG that raters would see if these steps were saved, or with `quick` a much lighter one."""
    recipe = recipe_of(steps, seed=seed, palettes=palettes, colours=_colours)
    pixels = _renderer.render((digest, seed), recipe)
    if not quick:
        return encode_stimulus(pixels)
    # Chroma keeps its full resolution, or coloured noise would fade while its slider moves.
    Image.fromarray(pixels).save(file := io.BytesIO(), "JPEG", quality=QUICK_QUALITY, subsampling=0)
    return file.getvalue()


def save(*, assignment_id: int, deed: Deed) -> None:
    assignment = Assignment.objects.select_related("source", "observer", "campaign__pool").get(pk=assignment_id)
    source, campaign = assignment.source, assignment.campaign
    recipe = recipe_of(deed.steps, seed=assignment.seed, palettes=offered_palettes(campaign.pk), colours=_colours)
    key = source.digest, assignment.seed
    pixels = _renderer.render(key, recipe)
    if why_useless(before := _renderer.render(key, Recipe(version=VERSION, steps=())), pixels) == "unchanged" or (
        before.shape == pixels.shape and (before == pixels).all()
    ):
        raise Refused("The picture still looks like the original. Change it more, or skip it.")
    stored = store_pixels(pixels)
    provenance: dict[str, Any] = {
        "method": "edit",
        "version": METHOD_VERSION,
        "campaign": campaign.name,
        "observer": assignment.observer.name,
        "simulated": campaign.simulated,
        "recipe": recipe.to_data(),
    }
    with transaction.atomic():
        lock_project(assignment.project_id)
        if is_repeat(assignment := lock_assignment(assignment_id), deed, Action.Verb.SAVE):
            return
        kind = Kind.BEAUTIFIED if assignment.goal == Goal.BEAUTIFY else Kind.UGLIFIED
        assignment.result = add_derived(source=source, stored=stored, kind=kind, provenance=provenance)
        assignment.recipe = provenance["recipe"]
        add_to_pool(pool=campaign.pool, images=[assignment.result])
        if not campaign.pool.included_images().filter(pk=source.pk).exists():
            set_exclusions(pool=campaign.pool, entries=assignment.result.entries.all(), reason=SOURCE_EXCLUDED)
        end_assignment(assignment, deed, Action.Verb.SAVE)
    # Left there, finished pictures would fill the cache to its limit in any campaign.
    _renderer.forget(key)
