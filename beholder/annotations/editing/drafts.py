"""The editor's steps. They are a recipe's, except that a palette may name an offered image: `{"image": ID}`."""

from collections.abc import Callable, Mapping
from typing import Any

from beholder.annotations.models import Campaign
from beholder.errors import Refused
from beholder.imaging.edits.recipe import VERSION, Recipe, recipe_from_data

Steps = list[dict[str, Any]]
Palettes = Mapping[int, tuple[str, str]]
"""The digest and name of each offered image, by its id."""

# The editor has 12 controls, each with one step. The limit keeps a preview's cost within bounds.
MAX_STEPS = 16


def offered_palettes(campaign_id: int) -> Palettes:
    images = Campaign(pk=campaign_id).palette_images.values_list("pk", "digest", "name")
    return {pk: (digest, name) for pk, digest, name in images}


def recipe_of(steps: Steps, *, seed: int, palettes: Palettes, colours: Callable[[str], tuple[str, ...]]) -> Recipe:
    """`colours(digest)` gives an image's palette. Raises `Refused`."""
    if len(steps) > MAX_STEPS:
        raise Refused(f"Too many steps; the editor's limit is {MAX_STEPS}.")

    def resolved(step: dict[str, Any]) -> dict[str, Any]:
        if step.keys() & {"colours", "source"}:
            raise Refused("In the editor, a palette is a built-in name or an offered image.")
        if step.get("op") != "palette" or "image" not in step:
            return step
        fields = dict(step)
        if type(image := fields.pop("image")) is not int or image not in palettes:
            raise Refused("That image is not offered as a palette in this campaign.")
        digest, name = palettes[image]
        return fields | {"colours": colours(digest), "source": name}

    recipe = recipe_from_data({"version": VERSION, "seed": seed, "steps": [resolved(step) for step in steps]})
    if any(step.op == "crop" and step.width != step.height for step in recipe.steps):
        raise Refused("A crop's width and height must be equal shares, so that its size does not give the edit away.")
    return recipe


def check_steps(steps: Steps, palettes: Palettes) -> None:
    """Refuse what `recipe_of` would, without reading an image."""
    recipe_of(steps, seed=0, palettes=palettes, colours=lambda _: ("#000000",))
