import numpy as np
import pytest
import torch
from safetensors.torch import save_file
from torch.nn import functional

from beholder.errors import Refused
from beholder.neural import layers
from beholder.neural.devices import choose_device
from beholder.neural.grid import working_image
from beholder.neural.network import Network
from beholder.neural.settings import NETWORKS
from beholder.neural.weights import Weights, load_weights
from benchmarks.revision_direct import agreement, direct_features
from tests.support import needs_shared

CORNERS = [0, 27, 756, 783]
# Four cells on a diagonal meet every alignment of the strides.
PARITIES = [348, 377, 406, 435, 378]


def pairs(photo, players):
    players = torch.tensor(players)
    context = torch.tensor(np.random.default_rng(1).random(784) < 0.3).index_fill(0, players, False)
    return torch.tensor(working_image(photo)), context, players


@pytest.fixture(scope="module")
def on_cpu(network, weights):
    return network if network.device.type == "cpu" else Network(weights=weights, device="cpu")


def test_incremental_marginals_and_gradients_equal_those_of_full_passes(on_cpu, weights, photo):
    error, cosine = agreement("resnet18", weights.tensors, on_cpu, *pairs(photo, CORNERS + PARITIES))

    assert error < 1e-4
    assert cosine > 0.9999


def test_the_plain_convolutions_that_a_gpu_uses_are_exact_too(weights, photo, monkeypatch):
    monkeypatch.setattr(layers, "_WINOGRAD_CHANNELS", 10**6)
    network = Network(weights=weights, device="cpu")

    error, cosine = agreement("resnet18", weights.tensors, network, *pairs(photo, CORNERS + PARITIES))

    assert error < 1e-4
    assert cosine > 0.9999


def test_bf16_stays_close_to_full_passes(weights, photo):
    network = Network(weights=weights, device="cpu", dtype=torch.bfloat16)

    error, cosine = agreement("resnet18", weights.tensors, network, *pairs(photo, PARITIES))

    assert error < 0.15
    assert cosine > 0.85


def test_vgg16_is_exact_for_any_weights(photo):
    # Seeded weights spare the suite a 553 MB download; benchmarks.revision_gpu checks the real ones.
    random = torch.Generator().manual_seed(0)
    widths = [3, 64, 64, 128, 128, 256, 256, 256, *[512] * 6]
    tensors = {"pre_logits.fc1.bias": torch.ones(4096)}
    tensors["pre_logits.fc1.weight"] = torch.randn(16, 512, 7, 7, generator=random).repeat(256, 1, 1, 1)
    for index, before, after in zip((0, 2, 5, 7, 10, 12, 14, 17, 19, 21, 24, 26, 28), widths, widths[1:], strict=False):
        tensors[f"features.{index}.weight"] = torch.randn(after, before, 3, 3, generator=random) / (4.5 * before) ** 0.5
        tensors[f"features.{index}.bias"] = torch.randn(after, generator=random) / 20
    network = Network("vgg16", weights=Weights("seeded", "", None, tensors), device="cpu")

    error, cosine = agreement("vgg16", tensors, network, *pairs(photo, CORNERS + PARITIES[:2]))

    assert error < 1e-4
    assert cosine > 0.999


def test_chosen_pairs_of_several_images_get_the_gradient_of_full_passes(on_cpu, weights, photo):
    image, context, _ = pairs(photo, [5])
    images = torch.stack([image, image.flip(0)]).requires_grad_()
    present = torch.stack([context, ~context])
    # Cell 5 is outside the first context and inside the second.
    players, picks = torch.tensor([[300, 5, 40], [5, 700, 41]]), torch.tensor([[1], [0]])
    upstream = torch.randn(2, 1, 512, generator=torch.Generator().manual_seed(0))
    expected = []
    for one, cells, weight in zip(images, present, upstream, strict=True):
        both = torch.stack([cells.index_fill(0, torch.tensor([5]), value) for value in (True, False)])
        joined, left = direct_features("resnet18", weights.tensors, one, both)
        expected.append(torch.autograd.grad((joined - left) @ weight[0], one)[0])

    on_cpu.marginals(images, present, players).backward(picks, upstream)

    assert (images.grad - torch.stack(expected)).norm() < 0.01 * images.grad.norm()


@needs_shared
def test_the_pinned_weights_see_a_cat(on_cpu, weights, samples):
    feature = on_cpu.features(torch.tensor(working_image(samples["chelsea"]))[None], torch.ones(1, 784, dtype=bool))

    label = functional.linear(feature, weights.tensors["fc.weight"], weights.tensors["fc.bias"]).argmax()

    assert 281 <= label <= 285  # ImageNet's five domestic cats
    assert (weights.name, weights.revision) == ("timm/resnet18.tv_in1k", NETWORKS["resnet18"].revision)


def test_the_pinned_file_in_a_folder_keeps_its_name_and_revision(weights, tmp_path):
    (tmp_path / "resnet18.tv_in1k").symlink_to(weights.path.parent)

    loaded = load_weights("resnet18", tmp_path)

    assert (loaded.name, loaded.revision) == (weights.name, weights.revision)


def test_other_weights_are_recorded_by_their_hash_and_refused_if_they_do_not_fit(tmp_path):
    save_file({"bn1.weight": torch.ones(3)}, tmp_path / "model.safetensors")

    loaded = load_weights("resnet18", tmp_path)

    assert loaded.revision.startswith("sha256:")
    with pytest.raises(Refused, match="another network"):
        Network(weights=loaded)


def test_missing_weights_and_pickles_are_refused(tmp_path):
    with pytest.raises(Refused, match=r"No weights at .* timm/vgg16"):
        load_weights("vgg16", tmp_path)
    torch.save({"a": torch.ones(1)}, tmp_path / "model.safetensors")
    with pytest.raises(Refused, match="not a complete safetensors file"):
        load_weights("resnet18", tmp_path)


@pytest.mark.parametrize("name", ["cuda:99", "abacus", "meta", ""])
def test_a_device_that_cannot_compute_is_refused(name):
    with pytest.raises(Refused, match="cannot be used"):
        choose_device(name)
