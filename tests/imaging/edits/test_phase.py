import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from beholder.imaging.edits.context import Context
from beholder.imaging.edits.phase import phase_field, shift_phases
from beholder.imaging.edits.render import keep_nothing
from beholder.imaging.edits.steps import PhaseNoise
from tests.imaging.edits.pictures import edited, scene, speckle


def unclipped(pixels, amount, seed):
    context = Context(seed, pixels.shape[1::-1], keep_nothing)
    return np.array([plane.astype(float) for plane in shift_phases(pixels, PhaseNoise(amount=amount), context)])


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(width=st.integers(1, 90), height=st.integers(1, 90), amount=st.floats(0, 1), seed=st.integers(0, 2**64 - 1))
def test_phase_noise_keeps_every_amplitude_before_clipping(either_opencv, width, height, amount, seed):
    pixels = speckle(width, height)

    before, after = (
        abs(np.fft.fft2(x, norm="ortho")) for x in (pixels.transpose(2, 0, 1) * 1.0, unclipped(pixels, amount, seed))
    )

    np.testing.assert_allclose(after, before, rtol=1e-5, atol=2e-3)


@pytest.mark.parametrize("amount", [0.25, 0.5, 1])
def test_likeness_to_the_source_falls_as_uniform_angles_predict(amount):
    pixels = speckle(300, 200)

    likeness = np.corrcoef(unclipped(pixels, amount, 3)[0].ravel(), pixels[..., 0].ravel())[0, 1]

    assert likeness == pytest.approx(np.sinc(amount), abs=0.015)


def test_the_angles_have_no_pattern():
    field = phase_field(512, 256, seed=0) - 127.5
    power = abs(np.fft.fft2(field)) ** 2

    # The largest of n exponential values is about ln(n) = 11 times their mean.
    assert power.max() < 16 * power.mean()


def test_a_grey_picture_stays_grey():
    result = edited(scene()[..., [1, 1, 1]], "phase")

    assert np.all(result == result[..., :1])
