"""Tests and times neural revision on a GPU. Needs only the library: no Django, pytest or data.

    python -m benchmarks.revision_gpu [--device cuda] [--network resnet18] [--weights FOLDER] [--photo FILE]

Exits with status 1 if a check fails. `--device cpu --steps 10 --photos 2` runs the same checks without a GPU.
"""

import argparse
import sys
from pathlib import Path

import numpy as np
import torch

from beholder.errors import Refused
from beholder.imaging.decode import read_image
from beholder.neural.descent import Descent
from beholder.neural.grid import working_image
from beholder.neural.reviser import Reviser
from beholder.neural.settings import NETWORKS, Settings
from beholder.neural.weights import load_weights
from benchmarks.revision import best_seconds, direct_rate, our_rate, synthetic_photo
from benchmarks.revision_direct import agreement


def correlation(first, second):
    return np.corrcoef(first.ravel(), second.ravel())[0, 1]


def checks(reviser, weights, settings, photo):
    """Each check's name, its figure, and whether it passed."""
    exact, device, image = reviser.exact_network, reviser.network.device, working_image(photo)
    tensors = {key: tensor.to(device) for key, tensor in weights.tensors.items()}
    players = torch.tensor([0, 27, 756, 783, 377, 378, 405, 406], device=device)
    context = torch.tensor(np.random.default_rng(0).random(784) < 0.3, device=device).index_fill(0, players, False)
    inputs = torch.tensor(image, device=device), context, players
    error, cosine = agreement(settings.network, tensors, exact, *inputs)
    yield "fp32: error in Δf against full passes", error, error < 1e-4
    yield "fp32: gradient cosine", cosine, cosine > 0.999
    _, cosine = agreement(settings.network, tensors, reviser.network, *inputs)
    yield f"{reviser.network.dtype}: gradient cosine", cosine, cosine > 0.8

    brief = Settings(network=settings.network, steps=3, contexts=2)
    descent = Descent(exact, brief, 1)
    replayed = descent.run([image], [None], lambda _: None)
    descent.load([image], [None])
    for _ in range(brief.steps):
        descent.step()
    alike = correlation(replayed, descent.fields())
    yield "replayed graph against plain steps", alike, alike > 0.99
    together = Descent(exact, brief, 2).run([image[::-1].copy(), image], [None, None], lambda _: None)
    alike = correlation(together[1], replayed)
    yield "in a batch against alone", alike, alike > 0.99

    change = reviser.revise([photo], settings)[0].revision.loss_change
    yield "change in the held-out loss", change, change < 0


def check_out_of_memory(options, photo):
    """Cap this process at what a few photos need, and ask for many."""
    reviser = Reviser(options.network, device=options.device, weights=options.weights, batch=32)
    device, settings = reviser.network.device, Settings(network=options.network, steps=2)
    torch.cuda.empty_cache()
    limit = torch.cuda.memory_reserved(device) + 3e9
    torch.cuda.set_per_process_memory_fraction(min(1.0, limit / torch.cuda.mem_get_info(device)[1]), device)
    try:
        revised = reviser.revise([photo] * 32, settings)
    finally:
        torch.cuda.set_per_process_memory_fraction(1.0, device)
    return "batch after running out of memory", reviser.batch, len(revised) == 32 and reviser.batch < 32


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cuda")
    parser.add_argument("--network", default="resnet18", choices=list(NETWORKS))
    parser.add_argument("--weights", type=Path)
    parser.add_argument("--photo", type=Path, help="instead of a synthetic 1200 × 800 picture")
    parser.add_argument("--steps", type=int, default=Settings().steps)
    parser.add_argument("--photos", type=int, default=16, help="in the timed batch")
    options = parser.parse_args()
    reviser = Reviser(options.network, device=options.device, weights=options.weights, batch=options.photos)
    device, weights = reviser.network.device, load_weights(options.network, options.weights)
    settings = Settings(network=options.network, steps=options.steps)
    photo = read_image(options.photo) if options.photo else synthetic_photo(1200, 800)
    on_cuda = device.type == "cuda"
    print(torch.cuda.get_device_name(device) if on_cuda else device, f"torch {torch.__version__}", options.network)

    results = list(checks(reviser, weights, settings, photo))
    if on_cuda:
        results.append(check_out_of_memory(options, photo))
    for name, figure, passed in results:
        print(f"{name:<42}{figure:>12.5g}  {'ok' if passed else 'FAILED'}")

    direct = direct_rate(options.network, weights, device, (32, 64) if on_cuda else (4,), frozen=False)
    print(f"\n{'method':<20}{'pairs/s':>10}{'× direct':>10}{'s a photo':>11}\n{'direct, fp32':<20}{direct:>10.0f}")
    for photos in dict.fromkeys([1, options.photos]):
        rate = our_rate(reviser.network, photos=photos)
        seconds = best_seconds(lambda batch=[photo] * photos: reviser.revise(batch, settings), device, 1) / photos
        print(f"{f'ours, batch of {photos}':<20}{rate:>10.0f}{rate / direct:>10.1f}{seconds:>11.2f}")
    print("A photo's time includes its templates, rendering and held-out check. The target on an H100 is 0.5 s.")
    sys.exit(not all(passed for _, _, passed in results))


if __name__ == "__main__":
    try:
        main()
    except Refused as refusal:
        sys.exit(f"Error: {refusal}")
