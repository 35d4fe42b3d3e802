from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from beholder.imaging.decode import read_image
from beholder.imaging.edits.palettes import palette_colours, palette_from_image
from beholder.imaging.edits.render import render
from beholder.imaging.edits.steps import Palette
from benchmarks.edit_accuracy import colour_distance
from benchmarks.edits_baseline import render_directly
from tests.imaging.edits.pictures import difference, edited, recipe_of, scene, speckle
from tests.support import SHARED, needs_shared

NAMES = ["reddish", "bluish", "greenish", "whitish"]


@settings(max_examples=12)
@given(st.sampled_from(NAMES), st.sampled_from([scene, speckle]), st.integers(60, 200), st.integers(0, 2**53 - 1))
def test_palette_exchange_reaches_the_palettes_distribution(name, picture, width, seed):
    pixels, palette = picture(width, 101), palette_colours(Palette(name=name)).T

    assert colour_distance(pixels, palette) > 15
    # Ten rounds on every pixel in float64 leave up to 2 levels too.
    assert colour_distance(edited(pixels, Palette(name=name), seed=seed), palette) < 2.5


@pytest.mark.parametrize("name", NAMES)
def test_the_lattice_agrees_with_transferring_every_pixel(name):
    assert difference(edited(scene(), name), render_directly(scene(), recipe_of(name))) < 1.5


@needs_shared
def test_photos_take_on_each_others_colours():
    photos = [read_image(path, fit=(400, 400)) for path in sorted((SHARED / "photos" / "nature").iterdir())[::20]]

    for pixels, other in pairwise(photos):
        result = render(pixels, recipe_of(palette_from_image(other)))
        assert colour_distance(result, other) < 0.15 * colour_distance(pixels, other)


def test_a_dark_picture_with_one_bright_spot_reaches_the_palette_too():
    pixels = scene() // 8
    pixels[:4, :4] = speckle(4, 4)

    assert colour_distance(edited(pixels, "greenish"), palette_colours(Palette(name="greenish")).T) < 2.5


def test_a_palette_stands_for_its_picture():
    step = palette_from_image(scene(), source="scene.png")

    assert (len(step.colours), step.source) == (1024, "scene.png")
    assert colour_distance(palette_colours(step).T, scene()) < 0.3
    assert difference(edited(scene(), step), scene()) < 1.5


def test_a_palette_of_one_colour_paints_everything_that_colour():
    step = palette_from_image(np.array([[[10, 200, 90]]], np.uint8))

    assert set(step.colours) == {"#0ac85a"}
    assert np.abs(edited(scene(), step) - np.array([10, 200, 90])).max() <= 1


@pytest.mark.parametrize("level", [0, 77, 255])
def test_a_flat_picture_gets_the_middle_of_the_palette(level):
    result = edited(np.full((9, 9, 3), level, np.uint8), "reddish")

    assert np.abs(result - np.median(palette_colours(Palette(name="reddish")), axis=1)).max() < 15


def test_the_built_in_palettes_deserve_their_names():
    reddish, bluish, greenish, whitish = (palette_colours(Palette(name=name)).mean(axis=1) for name in NAMES)

    assert [reddish.argmax(), greenish.argmax(), bluish.argmax()] == [0, 1, 2]
    assert whitish.min() > 200
