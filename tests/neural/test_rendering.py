import colorsys
import json
import subprocess
import sys
from dataclasses import asdict

import numpy as np
import pytest
import torch
from scipy.ndimage import gaussian_filter, zoom
from scipy.special import expit, logit

from beholder.errors import Refused
from beholder.neural import render
from beholder.neural.descent import blur
from beholder.neural.heatmaps import heatmaps
from beholder.neural.operators import apply_operators, to_hsv
from beholder.neural.render import render_fields
from beholder.neural.result import Loss, Revision, quantised
from beholder.neural.settings import PRESETS, Betas, Settings

PAPER = PRESETS["paper"].betas
FIELDS = quantised(np.tanh(30 * gaussian_filter(np.random.default_rng(0).normal(size=(4, 224, 224)), (0, 9, 9))))
REVISION = Revision(
    fields=FIELDS,
    betas=PAPER,
    settings=Settings(preset="paper", seed=7, strength=0.5),
    before=Loss(-99.0, 10.0, 1.0),
    after=Loss(-118.8, 12.0, 1.2),
    method_version=1,
    weights="name",
    weights_revision="commit",
    device="cpu",
    precision="float32",
)


def noise(height, width):
    return np.random.default_rng(1).integers(0, 256, (height, width, 3), np.uint8)


def test_zero_fields_return_the_input():
    image = torch.tensor(noise(224, 224) / np.float32(255))
    hsv = torch.tensor(np.array(to_hsv(image.numpy())))[:, None]

    planes = apply_operators(hsv, torch.zeros(4, 1, 224, 224), PAPER, exp=torch.exp, blur=blur)

    assert (torch.stack(planes, 3)[0] - image).abs().max() < 2e-6


@pytest.mark.parametrize("shape", [(1, 1), (1, 500), (700, 2), (333, 517)])
def test_strength_zero_returns_every_pixel_at_any_size(shape):
    assert np.array_equal(REVISION.render(noise(*shape), strength=0), noise(*shape))


def test_rendering_follows_equations_8_to_10_as_the_paper_writes_them():
    pixels = noise(90, 130)
    hue, saturation, value, softening = zoom(FIELDS, (1, 90 / 224, 130 / 224), order=1, mode="nearest", grid_mode=True)
    h, s, v = np.vectorize(colorsys.rgb_to_hsv)(*pixels.transpose(2, 0, 1) / 255)
    hsv = (h + 0.35 * hue) % 1, expit(3 * saturation + logit(s)), expit(1.5 * value + logit(v))
    rgb = np.dstack(np.vectorize(colorsys.hsv_to_rgb)(*hsv))
    blurred = gaussian_filter(rgb, (90 * 130) ** 0.5 / 224, mode="mirror", axes=(0, 1))
    expected = 255 * (rgb + softening[..., None] * (blurred - rgb)).clip(0, 1)

    assert np.abs(render_fields(pixels, FIELDS, PAPER) - expected).max() < 0.51


def test_strips_leave_no_seams(monkeypatch):
    whole = REVISION.render(noise(400, 300))
    monkeypatch.setattr(render, "_STRIP_PIXELS", 1)

    assert np.abs(REVISION.render(noise(400, 300)).astype(int) - whole).max() <= 1


def test_strength_multiplies_the_betas():
    halved = Betas(*(beta / 2 for beta in PAPER))

    assert np.array_equal(REVISION.render(noise(50, 70)), render_fields(noise(50, 70), FIELDS, halved))


def test_a_saved_revision_is_compact_and_loses_nothing():
    data = REVISION.to_bytes()

    loaded = Revision.from_bytes(data)

    assert len(data) < 120_000
    assert np.array_equal(loaded.fields, FIELDS)
    assert loaded.report() == REVISION.report()
    assert loaded.loss_change == pytest.approx(-0.2)


@pytest.mark.parametrize("damage", [lambda d: b"", lambda d: d[1:], lambda d: d[:-2], lambda d: d[:99] + d[100:]])
def test_damaged_bytes_are_refused(damage):
    with pytest.raises(Refused, match="saved revision"):
        Revision.from_bytes(damage(REVISION.to_bytes()))


def test_heatmaps_are_red_for_more_blue_for_less_and_white_for_no_change():
    fields = np.array([1, -1, 0, 0], np.float32)[:, None, None] * np.ones((224, 224), np.float32)

    maps = heatmaps(fields, (30, 20))

    assert list(maps) == ["hue", "saturation", "brightness", "blur"]
    assert maps["hue"].shape == (20, 30, 3)
    assert (maps["hue"][0, 0].argmax(), maps["saturation"][0, 0].argmax()) == (0, 2)
    assert (maps["blur"] == 255).all()


@pytest.mark.parametrize(
    "values",
    [
        {"preset": "vivid"},
        {"network": ["vgg16"]},
        {"mask": ""},
        {"seed": -1},
        {"seed": True},
        {"steps": 0},
        {"steps": "60"},
        {"contexts": 17},
        {"r_min": 400},
        {"r_max": 721},
        {"strength": float("nan")},
        {"strength": 2.1},
        {"sede": 1},
    ],
)
def test_a_setting_that_cannot_be_used_is_refused_by_name(values):
    with pytest.raises(Refused, match=next(iter(values))):
        Settings.from_dict(values)


def test_settings_survive_json():
    assert Settings.from_dict(json.loads(json.dumps(asdict(REVISION.settings)))) == REVISION.settings


def test_what_a_web_process_needs_imports_no_torch():
    code = "import sys, beholder.neural.result, beholder.neural.heatmaps; sys.exit('torch' in sys.modules)"

    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
