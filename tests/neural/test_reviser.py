from dataclasses import replace

import numpy as np
import pytest
import torch
from torch.fx.experimental.proxy_tensor import make_fx

from beholder.errors import Refused
from beholder.neural import layers
from beholder.neural.descent import Descent
from beholder.neural.devices import Batcher
from beholder.neural.game import Game
from beholder.neural.grid import working_image
from beholder.neural.network import Network
from beholder.neural.restraint import BUDGET
from beholder.neural.result import Loss, Revision
from beholder.neural.settings import Settings
from tests.support import needs_shared

BRIEF = Settings(steps=2)


def optimise(network, images, settings):
    return Descent(network, settings, len(images)).run(images, [None] * len(images), lambda step: None)


def correlation(first, second):
    return np.corrcoef(first.ravel(), second.ravel())[0, 1]


@pytest.fixture
def unchecked(reviser, monkeypatch):
    """The reviser without its checks of the loss, which would take most of the time of a brief revision."""
    monkeypatch.setattr(Game, "loss", lambda game, groups: Loss(0, 0, 0))
    return reviser


@needs_shared
@pytest.mark.parametrize("name", ["chelsea", "coffee"])
def test_the_default_lowers_the_held_out_loss_by_a_tenth(reviser, samples, name):
    [(pixels, revision)] = reviser.revise([samples[name]], Settings())

    assert -0.25 < revision.loss_change < -0.1
    assert np.sqrt(np.mean((pixels / 255 - samples[name] / 255) ** 2)) < BUDGET
    assert np.array_equal(Revision.from_bytes(revision.to_bytes()).render(samples[name]), pixels)


@needs_shared
def test_small_contexts_sharpen_the_subject(reviser, samples):
    [fields] = optimise(reviser.network, [working_image(samples["coffee"])], Settings(r_min=78, r_max=157, steps=12))

    # The cup and saucer; the box is model-labelled.
    assert fields[3, 10:215, 28:180].mean() < -0.1


def test_plain_images_come_back_unchanged_and_grey_stays_grey(unchecked, photo):
    black, white = (np.full((30, 40, 3), level, np.uint8) for level in (0, 255))
    grey = photo[..., [1, 1, 1]]

    results = unchecked.revise([black, white, grey], BRIEF)

    assert np.array_equal(results[0].pixels, black)
    assert np.array_equal(results[1].pixels, white)
    assert not np.ptp(results[2].pixels, axis=2).any()
    assert not np.array_equal(results[2].pixels, grey)


def test_an_image_of_the_masking_colour_comes_back_unchanged(unchecked):
    plain = np.full((30, 40, 3), (124, 116, 104), np.uint8)

    assert np.array_equal(unchecked.revise([plain], BRIEF)[0].pixels, plain)


def test_a_cancelled_run_leaves_no_trace_and_only_the_seed_changes_the_result(unchecked, photo):
    def cancel(done, total):
        raise InterruptedError

    [first] = unchecked.revise([photo], BRIEF)
    [again] = unchecked.revise([photo], BRIEF)
    with pytest.raises(InterruptedError):
        unchecked.revise([photo], BRIEF, progress=cancel)
    [other] = unchecked.revise([photo], replace(BRIEF, seed=1))

    assert correlation(first.revision.fields, again.revision.fields) > 0.99
    assert correlation(first.revision.fields, other.revision.fields) < 0.9
    assert unchecked.network.device.type != "cpu" or np.array_equal(first.pixels, again.pixels)


def test_the_paper_preset_takes_plain_adam_steps_and_no_pixel_on_an_edge_changes(unchecked, photo):
    edge_map = np.zeros((224, 224, 3), np.uint8)
    edge_map[:, 100] = 255

    [(_, revision)] = unchecked.revise([photo], Settings(preset="paper", steps=1), edge_maps=[edge_map])

    assert revision.betas == (0.35, 3, 1.5, 1)
    assert not revision.fields[:, :, 100].any()
    assert revision.edge_map_sha256
    # Adam's first step is ±0.1, and the cones that reach a pixel sum to at most 4.3.
    assert 0.3 < np.abs(revision.fields).max() < np.tanh(0.43)


def test_a_photo_in_a_batch_with_several_contexts_is_revised_as_it_is_alone(network, photo):
    images, settings = [working_image(photo[::-1]), working_image(photo)], Settings(steps=1, contexts=2)

    assert correlation(optimise(network, images, settings)[1], optimise(network, images[1:], settings)) > 0.999


def test_a_recorded_step_replays_as_a_cuda_graph_must(weights, photo, monkeypatch):
    # Tracing fails on any read by the host, and, like a graph, keeps nothing of Python's state.
    monkeypatch.setattr(layers, "_WINOGRAD_CHANNELS", 10**6)
    descent = Descent(Network(weights=weights, device="cpu", dtype=None), BRIEF, 1)
    recorded = make_fx(lambda: descent.step())()
    expected = descent.run([working_image(photo)], [None], lambda step: None)

    descent.load([working_image(photo)], [None])
    recorded()
    recorded()

    assert np.allclose(descent.fields(), expected, atol=1e-5)
    assert expected.std() > 0.01


def test_running_out_of_memory_halves_the_batch_and_loses_no_photo(unchecked, photo, monkeypatch):
    def small_device(images, present, players, marginals=unchecked.network.marginals):
        if len(images) > 2:
            raise torch.OutOfMemoryError
        return marginals(images, present, players)

    monkeypatch.setattr(unchecked.network, "marginals", small_device)
    monkeypatch.setattr(unchecked, "_batcher", Batcher(4))
    seen = []

    photos = [photo[:height] for height in (50, 60, 70, 80)]
    results = unchecked.revise(photos, Settings(steps=1), progress=lambda *counts: seen.append(counts))

    assert [len(result.pixels) for result in results] == [50, 60, 70, 80]
    assert (unchecked.batch, seen) == (2, [(2, 4), (4, 4)])


def test_an_outer_batch_shrinks_when_an_inner_one_cannot():
    def outer(photos):
        def inner(contexts):
            if len(photos) > 1:
                raise torch.OutOfMemoryError
            return contexts

        return Batcher(4).map(inner, photos)

    assert Batcher(2).map(outer, [1, 2, 3]) == [1, 2, 3]


def test_a_device_too_small_for_one_photo_is_named_as_the_cause():
    def work(batch):
        raise torch.OutOfMemoryError

    with pytest.raises(Refused, match="out of memory"):
        Batcher(8).map(work, range(3))


def test_settings_for_another_network_and_arrays_that_are_no_photos_are_refused(reviser, photo):
    with pytest.raises(Refused, match="holds resnet18"):
        reviser.revise([photo], Settings(network="vgg16"))
    with pytest.raises(Refused, match="uint8"):
        reviser.revise([photo / 255], BRIEF)
