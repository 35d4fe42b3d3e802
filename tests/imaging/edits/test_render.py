import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from beholder.errors import Refused
from beholder.imaging.edits.render import render
from benchmarks.edits_baseline import render_directly
from tests.imaging.edits.pictures import EXAMPLES, difference, edited, recipe_of, scene, speckle

sides = st.integers(1, 70)
examples = st.sampled_from(list(EXAMPLES))


@given(sides, sides, st.integers(0, 2**53 - 1))
def test_amount_zero_changes_nothing(width, height, seed):
    pixels = speckle(width, height)
    idle = [
        step | {"amount": 0} if step["op"] not in ("crop", "channels") else {"op": step["op"]}
        for step in EXAMPLES.values()
    ]

    result = edited(pixels, *idle, seed=seed)

    assert np.array_equal(result, pixels)
    assert not np.shares_memory(result, pixels)


@pytest.mark.parametrize("name", [name for name, step in EXAMPLES.items() if step["op"] not in ("crop", "channels")])
def test_a_slider_starts_gently_and_goes_further_at_every_stop(name):
    pixels, sign = scene(), np.sign(EXAMPLES[name].get("amount", 1))
    amounts = (1e-9, 0.25, 0.5, 0.75, 1)

    changes = [difference(edited(pixels, EXAMPLES[name] | {"amount": float(sign * a)}), pixels) for a in amounts]

    assert changes[0] == 0
    # A fold in lightness passes through its darkest picture on the way to the negative.
    assert np.all(np.diff(changes[:3] if name in ("invert", "light-dark") else changes) > 0)


@pytest.mark.parametrize("size", [(301, 199), (2, 3), (1, 1), (1, 83), (83, 1)])
@pytest.mark.parametrize("name", [name for name, step in EXAMPLES.items() if step["op"] != "palette"])
def test_each_step_follows_its_formula(name, size, either_opencv):
    pixels, recipe = scene(*size), recipe_of(name)

    assert np.abs(render(pixels, recipe).astype(int) - render_directly(pixels, recipe)).max() <= 2


@pytest.mark.parametrize("name", ["noise", "sharpen", "blur"])
def test_steps_that_change_method_on_a_large_picture_still_follow_their_formula(name):
    pixels, recipe = scene(2203, 61), recipe_of(name)

    assert difference(render(pixels, recipe), render_directly(pixels, recipe)) < 0.5


@given(sides, sides, st.sampled_from(["speckle", "grey", "black", "white", "flat"]), st.lists(examples, max_size=5))
def test_any_recipe_works_on_odd_tiny_grey_and_flat_pictures(width, height, kind, names):
    pixels = speckle(width, height)
    pixels[:] = {"speckle": pixels, "grey": pixels[..., :1], "black": 0, "white": 255, "flat": (9, 99, 199)}[kind]
    pixels.flags.writeable = False

    with np.errstate(divide="raise", invalid="raise"):
        result = edited(pixels, *names)

    assert (result.dtype, result.shape[2], result.flags.c_contiguous) == (np.uint8, 3, True)
    assert max(result.shape[0] / height, result.shape[1] / width) == 1
    if kind not in ("speckle", "grey") and "noise" not in names:
        assert np.all(result == result[0, 0])


@pytest.mark.parametrize("size", [(40_000, 1), (1, 40_000)])
def test_a_very_long_picture_takes_every_step(size):
    assert max(edited(scene(*size), *EXAMPLES).shape) > 30_000


@pytest.mark.parametrize("name", [name for name in EXAMPLES if name != "noise"])
def test_a_step_means_the_same_at_any_size(name):
    small, large = (edited(scene(width, width * 2 // 3), name) for width in (450, 900))

    assert difference(cv2.resize(large, small.shape[1::-1], interpolation=cv2.INTER_AREA), small) < 1.5


def test_noise_on_a_large_picture_looks_the_same_on_a_screen():
    usual, large = (edited(np.full((800 * n, 1200 * n, 3), 128, np.uint8), "noise") for n in (1, 2))

    assert np.array_equal(large[::2, ::2], usual)
    assert usual.std() == pytest.approx(42.5, rel=0.01)
    assert usual.mean() == pytest.approx(128, abs=0.1)


def test_full_inversion_is_the_negative():
    pixels = speckle(50, 40)

    assert np.array_equal(edited(pixels, {"op": "invert", "amount": 1}), 255 - pixels)


def test_each_axis_exchanges_its_own_opponents():
    pixels = np.array([[[150, 110, 130], [140, 140, 100], [60, 60, 60]]], np.uint8)

    def inverted(axis):
        return edited(pixels, {"op": "invert", "amount": 1, "axis": axis})[0].tolist()

    assert inverted("red_green") == [[98, 138, 118], [140, 140, 100], [60, 60, 60]]
    assert inverted("yellow_blue") == [[150, 110, 130], [131, 131, 171], [60, 60, 60]]
    assert inverted("light_dark") == [[157, 117, 137], [125, 125, 85], [195, 195, 195]]


@pytest.mark.parametrize(
    ("fields", "colour"),
    [
        ({"order": "gbr"}, [100, 50, 200]),
        ({"disable": ["red", "blue"]}, [0, 100, 0]),
        ({"equalise": 1}, [124, 124, 124]),
        ({"red": 1, "green": -0.5, "blue": 0.2}, [255, 50, 60]),
    ],
)
def test_channels_are_exchanged_disabled_equalised_and_scaled(fields, colour):
    assert edited(np.array([[[200, 100, 50]]], np.uint8), {"op": "channels", **fields}).tolist() == [[colour]]


def test_a_crop_keeps_its_box_and_fits_the_size_of_the_source():
    pixels = np.zeros((80, 120, 3), np.uint8)
    pixels[40:, 60:] = 200
    corner = {"op": "crop", "left": 0.5, "top": 0.5, "width": 0.5, "height": 0.5}
    band, half = {"op": "crop", "height": 0.5}, {"op": "crop", "width": 0.5}

    assert np.array_equal(edited(pixels, corner), np.full_like(pixels, 200))
    assert edited(pixels, band).shape == (40, 120, 3)
    assert edited(pixels, band, half).shape == pixels.shape


@given(sides, sides, st.floats(0.05, 1))
def test_a_crop_of_the_same_shape_has_exactly_the_size_of_the_source(width, height, share):
    step = {"op": "crop", "left": 1 - share, "width": share, "height": share}

    assert edited(speckle(width, height), step).shape == (height, width, 3)


@pytest.mark.parametrize("name", ["noise", "phase", "reddish"])
def test_the_seed_and_nothing_else_sets_a_steps_randomness(name):
    pixels = scene()

    assert np.array_equal(edited(pixels, name), edited(pixels, {"op": "lightness", "amount": 0}, name))
    assert not np.array_equal(edited(pixels, name), edited(pixels, name, seed=8))


def test_noise_keeps_its_pattern_as_its_slider_moves_and_differs_between_steps():
    grey = np.full((100, 100, 3), 128, np.uint8)
    faint, idle = {"op": "noise", "amount": 0.2}, {"op": "noise", "amount": 0}

    alike = np.corrcoef([edited(grey, *steps).ravel() for steps in (["noise"], [faint], [idle, "noise"])])[0]

    assert alike[1] > 0.999
    assert abs(alike[2]) < 0.02


@pytest.mark.parametrize("size", [(900, 600), (601, 401)])
def test_the_number_of_threads_changes_no_pixel(size):
    pixels, threads, results = scene(*size), cv2.getNumThreads(), []
    try:
        for count in (1, 3):
            cv2.setNumThreads(count)
            results.append([edited(pixels, name) for name in EXAMPLES])
    finally:
        cv2.setNumThreads(threads)

    assert all(map(np.array_equal, *results))


def test_a_view_of_an_array_gives_the_same_result_as_a_copy():
    view = scene()[::-1, ::2, ::-1]

    assert np.array_equal(edited(view, *EXAMPLES), edited(view.copy(), *EXAMPLES))


@pytest.mark.parametrize("pixels", [np.zeros((4, 4, 3)), np.zeros((4, 4), np.uint8), np.zeros((0, 4, 3), np.uint8)])
def test_an_array_that_is_not_rgb_bytes_is_refused(pixels):
    with pytest.raises(Refused, match="uint8 of shape"):
        edited(pixels, "noise")
