import csv

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from beholder.imaging.decode import read_image
from beholder.imaging.metrics.measuring import measure
from beholder.imaging.metrics.registry import all_metrics
from beholder.imaging.scenery import landscape
from benchmarks import metrics_direct as direct
from tests.support import SHARED, needs_shared

pytestmark = pytest.mark.filterwarnings("error")

EVERY = [name for name, metric in all_metrics().items() if metric.kind != "neural"]
OUR_NAMES = {"gcf_matlab": "gcf", "m1": "colourfulness", "lapd": "focus"}


def tolerance(name):
    if name.startswith(("ce_", "sc_", "contrast_energy", "spatial_coherence")):
        return 1e-2
    return 1e-3 if name.startswith(("c_", "gcf")) else 1e-4


def assert_agrees(found, expected):
    assert {name: found[name] for name in expected} == {
        name: None if np.isnan(value) else pytest.approx(value, rel=tolerance(name), abs=1e-9)
        for name, value in expected.items()
    }


def published(table):
    with (SHARED / "metrics" / table).open() as file:
        return {row.pop("image"): row for row in csv.DictReader(file)}


@pytest.fixture(scope="module")
def samples():
    return {path.name: measure(read_image(path), EVERY) for path in (SHARED / "metrics").glob("*.png")}


@needs_shared
@pytest.mark.parametrize(("table", "columns"), [("float64.csv", 24), ("original_code.csv", 9)])
def test_every_column_agrees_with_the_reference_tables(samples, table, columns):
    for image, row in published(table).items():
        expected = {OUR_NAMES.get(name, name): float(cell or "nan") for name, cell in row.items()}
        expected = {name: value for name, value in expected.items() if name not in ("width", "height", "n_scales")}

        assert len(expected) == columns
        assert_agrees(samples[image], expected)


@needs_shared
@pytest.mark.parametrize("axis", ["lr", "ud"])
def test_symmetry_is_close_to_the_toolbox(samples, axis):
    rows = published("aesthetics_toolbox.csv")
    ours = [samples[image][f"symmetry_{axis}"] for image in rows]
    theirs = [float(row[f"cnn_sym_{axis}"]) for row in rows.values()]

    assert ours == pytest.approx(theirs, abs=0.06)
    assert np.corrcoef(ours, theirs)[0, 1] >= 0.9


def clipped(pixels):
    return np.where(np.arange(len(pixels))[:, None, None] < 0.55 * len(pixels), np.uint8([250, 40, 90]), pixels)


@pytest.mark.parametrize(
    ("size", "edit"),
    [
        ((541, 523), lambda pixels: pixels),
        ((331, 397), lambda pixels: cv2.GaussianBlur(pixels, None, 6)),
        ((400, 301), clipped),
        ((263, 200), lambda pixels: pixels[..., [1, 1, 1]]),
    ],
    ids=["prime sides", "blurred", "half flat", "grey"],
)
def test_edited_landscapes_agree_with_float64(size, edit):
    pixels = edit(landscape(3, size))

    assert_agrees(measure(pixels, EVERY), direct.low_level(pixels))


@pytest.mark.parametrize("shape", [(1, 1), (1, 2), (2, 2), (3, 7), (4, 4), (5, 9), (1, 700), (700, 2), (9, 2001)])
def test_tiny_and_narrow_images_agree_with_float64(shape):
    pixels = np.random.default_rng(1).integers(0, 256, (*shape, 3), np.uint8)

    assert_agrees(measure(pixels, EVERY), direct.low_level(pixels))


@given(st.integers(1, 90), st.integers(1, 90), st.sampled_from([2, 256]), st.integers(0, 99))
def test_any_small_image_keeps_the_invariants(height, width, levels, seed):
    values = measure(np.random.default_rng(seed).integers(0, levels, (height, width, 3), np.uint8), EVERY)

    if np.hypot(height, width) >= 8:
        assert max(values["c_l"], values["c_ab"]) <= values["c_lab"] * (1 + 1e-6)
        assert values["c_lab"] <= (values["c_l"] + values["c_ab"]) * (1 + 1e-6)
    else:
        assert values["c_lab"] is None
    assert 0 <= values["saturation"] <= 1


@pytest.mark.parametrize("colour", [(0, 0, 0), (255, 255, 255), (119, 119, 119), (200, 30, 70)])
def test_a_flat_image_has_no_contrast_and_no_slope(colour):
    values = measure(np.full((601, 803, 3), colour, np.uint8))

    assert [values[name] for name in ("c_lab", "c_l", "c_ab", "gcf", "focus", "contrast_energy")] == [0] * 6
    undefined = {"alpha_traditional", "alpha_octave", "residual_1f", "spatial_coherence"}
    if len(set(colour)) == 1:
        undefined |= {"symmetry_lr", "symmetry_ud"}
    assert {name for name, value in values.items() if value is None} == undefined


def test_stripes_have_no_slope_because_most_rings_are_empty():
    pixels = np.zeros((120, 120, 3), np.uint8)
    pixels[:, ::3] = 255

    assert measure(pixels, ["alpha_traditional"]) == {"alpha_traditional": None}


def test_symmetry_agrees_with_all_68_filters_in_float64():
    pixels = landscape(1, (901, 640))

    expected = direct.symmetry(pixels.transpose(2, 0, 1), direct.analytic_filters())

    assert list(measure(pixels, ["symmetry_lr", "symmetry_ud"]).values()) == pytest.approx(expected, rel=1e-4)


def test_a_mirrored_image_is_symmetric_about_that_axis_only():
    half = landscape(2, (300, 400))

    values = measure(np.hstack([half, half[:, ::-1]]))

    assert values["symmetry_lr"] == pytest.approx(1, abs=1e-4)
    assert values["symmetry_ud"] < 0.6


def test_a_value_does_not_depend_on_what_else_is_measured():
    pixels = landscape(4, (300, 200))

    assert {name: measure(pixels, [name])[name] for name in EVERY} == measure(pixels, EVERY)
