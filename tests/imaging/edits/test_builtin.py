import numpy as np
import pytest

from beholder.imaging.edits.builtin import BEAUTIFY, UGLIFY
from beholder.imaging.edits.outcome import why_useless
from beholder.imaging.edits.render import render
from beholder.imaging.edits.steps import MODULES
from tests.imaging.edits.pictures import difference, edited, scene


def test_the_uglify_recipes_use_every_module_and_differ_from_each_other():
    results = [render(scene(), recipe) for recipe in UGLIFY.values()]

    assert {step.module for recipe in UGLIFY.values() for step in recipe.steps} == set(MODULES)
    assert min(difference(a, b) for n, a in enumerate(results) for b in results[:n]) > 10


@pytest.mark.parametrize("name", UGLIFY | BEAUTIFY)
def test_a_built_in_recipe_gives_a_result_worth_rating(name):
    assert why_useless(scene(), render(scene(), (UGLIFY | BEAUTIFY)[name])) is None


def test_a_picture_of_one_colour_is_blank():
    assert why_useless(scene(), edited(scene(), {"op": "palette", "colours": ["#c03010"]})) == "blank"
    assert why_useless(scene(), edited(scene(), "less-contrast", {"op": "contrast", "amount": -1})) == "blank"


def test_a_change_that_cannot_be_seen_counts_as_none():
    grey = scene()[..., [1, 1, 1]]

    assert why_useless(grey, edited(grey, "red-green")) == "unchanged"
    assert why_useless(scene(), edited(scene(), {"op": "lightness", "amount": 0.01})) == "unchanged"


def test_a_crop_of_another_shape_is_a_change():
    assert why_useless(scene(), edited(scene(), "crop")) is None


def test_grain_does_not_save_a_blank_picture():
    grey = np.full((800, 1200, 3), 90, np.uint8)

    assert why_useless(grey, edited(grey, {"op": "noise", "amount": 0.25})) == "blank"
