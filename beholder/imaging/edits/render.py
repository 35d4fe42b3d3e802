"""Recipes to pixels."""

from collections.abc import Callable
from typing import Any, assert_never

import numpy as np
from numpy.typing import NDArray

from beholder.imaging.edits import artifacts, crop, mixing, palettes, phase, tone
from beholder.imaging.edits.context import Context, Keep
from beholder.imaging.edits.randomness import derive_seed
from beholder.imaging.edits.recipe import Recipe
from beholder.imaging.pixels import Pixels, require_pixels


def render(pixels: Pixels, recipe: Recipe) -> Pixels:
    """A new picture: `pixels` after every step of the recipe.

    >>> from beholder.imaging.edits.steps import Invert
    >>> render(np.array([[[255, 200, 0]]], np.uint8), Recipe(version=1, steps=[Invert(amount=1)])).tolist()
    [[[0, 55, 255]]]
    """
    result = checked_pixels(pixels)
    for index in range(len(recipe.steps)):
        result = apply_step(result, recipe, index, frame=(pixels.shape[1], pixels.shape[0]), keep=keep_nothing)
    return result.copy() if result is pixels else result


def checked_pixels(pixels: Pixels) -> Pixels:
    require_pixels(pixels)
    return np.ascontiguousarray(pixels)


def keep_nothing(name: str, compute: Callable[[], NDArray[Any]]) -> NDArray[Any]:
    return compute()


def step_seed(recipe: Recipe, index: int) -> int:
    """A step's own seed. Moving a slider, or adding a step of another kind, leaves it alone."""
    op = recipe.steps[index].op
    return derive_seed(recipe.seed, op, sum(step.op == op for step in recipe.steps[:index]))


def apply_step(pixels: Pixels, recipe: Recipe, index: int, *, frame: tuple[int, int], keep: Keep) -> Pixels:
    """The picture after one step, given the picture before it, which is left as it is."""
    step = recipe.steps[index]
    if not step.strength:
        return pixels
    context = Context(step_seed(recipe, index), frame, keep)
    match step.op:
        case "lightness":
            return tone.lightness(pixels, step)
        case "contrast":
            return tone.contrast(pixels, step)
        case "invert":
            return mixing.invert(pixels, step)
        case "phase_noise":
            return phase.phase_noise(pixels, step, context)
        case "channels":
            return mixing.channels(pixels, step)
        case "noise":
            return artifacts.noise(pixels, step, context)
        case "sharpness":
            return artifacts.sharpness(pixels, step, context)
        case "palette":
            return palettes.exchange_palette(pixels, step, context)
        case "crop":
            return crop.crop(pixels, step, context)
    assert_never(step)
