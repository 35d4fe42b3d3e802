import subprocess
import sys

import numpy as np
import pytest

from beholder.errors import Refused
from beholder.imaging.encode import encode_master
from beholder.imaging.metrics.alexnet import read_alexnet
from beholder.imaging.metrics.catalogue import REGISTERED
from beholder.imaging.metrics.measuring import measure, measure_each
from beholder.imaging.metrics.registry import Picture, metric
from beholder.imaging.metrics.symmetry import symmetries
from beholder.imaging.scenery import landscape
from benchmarks import metrics_direct as direct

PIXELS = landscape(0, (60, 40))


@pytest.fixture
def register():
    yield metric("mine", version=2, title="Mine", description="For a test.")
    REGISTERED.pop("mine", None)


def test_listing_the_metrics_loads_neither_scipy_nor_torch():
    code = (
        "import sys; from beholder.imaging.metrics.registry import all_metrics;"
        "print(all_metrics()['depth'].kind, *{'scipy', 'torch', 'django'} & set(sys.modules))"
    )

    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == ["neural"]


def test_a_registered_function_is_measured_by_default(register):
    register(lambda picture: picture.width / picture.height)

    assert measure(PIXELS)["mine"] == 1.5


@pytest.mark.parametrize("result", [None, np.nan, np.inf])
def test_what_is_not_a_finite_number_is_undefined(register, result):
    register(lambda picture: result)

    assert measure(PIXELS, ["mine"]) == {"mine": None}


def test_a_metric_that_writes_to_the_shared_planes_is_named(register):
    register(lambda picture: picture.lab.fill(0))

    with pytest.raises(Refused, match=r"mine failed .* 60 × 40 .*read-only"):
        measure(PIXELS)


def test_a_built_in_name_cannot_be_taken():
    with pytest.raises(Refused, match="already has a metric named gcf"):
        metric("gcf", version=1, title="", description="")(lambda picture: 0)


def test_unknown_names_and_float_pixels_are_refused():
    with pytest.raises(Refused, match="no metric named 'gfc'"):
        measure(PIXELS, ["gfc"])
    with pytest.raises(Refused, match="uint8"):
        measure(PIXELS / 255)


def test_worker_processes_give_each_file_its_own_metrics_in_order(tmp_path):
    images = [landscape(seed, (60 + seed, 40)) for seed in range(12)]
    names = [["gcf"], ["focus", "mean_l"]] * 6
    requests = [*zip(map(encode_master, images), names, strict=True), (tmp_path / "gone.png", ["gcf"])]

    *results, missing = measure_each(requests)

    assert [result.values for result in results] == list(map(measure, images, names))
    assert missing == ({}, None, "No such file or directory")


@pytest.mark.parametrize("suffix", [".npz", ".safetensors"])
def test_a_supplied_first_layer_agrees_with_a_direct_convolution(tmp_path, suffix):
    random = np.random.default_rng(0)
    layer = {"w": random.normal(0, 0.05, (96, 3, 11, 11)), "b": random.normal(0, 5, 96)}
    path = tmp_path / f"conv1{suffix}"
    if suffix == ".npz":
        np.savez(path, **layer)
    else:
        pytest.importorskip("safetensors.numpy").save_file(layer, path)
    pixels = landscape(5, (700, 600))
    bgr = (pixels[..., ::-1] - [104.00698793, 116.66876762, 122.67891434]).transpose(2, 0, 1)

    found = symmetries(Picture(pixels), read_alexnet(path))

    assert found == pytest.approx(direct.symmetry(bgr, layer["w"], layer["b"]), rel=1e-4)


@pytest.mark.parametrize(
    ("name", "array", "cause"),
    [
        ("pickled.npz", np.array([{}]), "not an .npz file of plain arrays"),
        ("torchvision.npz", np.zeros((64, 3, 11, 11)), "one array of shape"),
        ("weights.pth", np.zeros(1), "can run code"),
    ],
)
def test_pickles_and_other_networks_are_refused(tmp_path, name, array, cause):
    with (tmp_path / name).open("wb") as file:
        np.savez(file, array)

    with pytest.raises(Refused, match=cause):
        read_alexnet(tmp_path / name)
