"""Neural revision beside the direct method: pairs per second, and the time and memory of whole commands.

python -m benchmarks.revision [--busy] [--networks resnet18 vgg16] [--no-commands]
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import cv2
import numpy as np
import torch
from PIL import Image

from beholder.neural.descent import Descent
from beholder.neural.devices import fastest_dtype, true_fp32
from beholder.neural.grid import working_image
from beholder.neural.network import Network
from beholder.neural.settings import NETWORKS, PLAYERS_PER_CONTEXT, Settings
from beholder.neural.weights import load_weights
from benchmarks.revision_direct import direct_step

# Pairs in a step of the direct method on a CPU. It is given whichever is faster.
DIRECT_BATCHES = {"resnet18": (8, 32), "vgg16": (2, 4)}


def synthetic_photo(width, height, seed=0):
    """Coloured clouds at several scales. Speed hardly depends on what a photo shows."""
    random = np.random.default_rng(seed)
    octaves = [cv2.resize(random.normal(0, side**-0.4, (side, side, 3)), (1200, 800)) for side in (3, 9, 27, 81, 243)]
    return cv2.resize((128 + 70 * sum(octaves)).clip(0, 255).astype(np.uint8), (width, height))


def best_seconds(work, device, repeats, clock=time.perf_counter):
    """The best of `repeats` runs that follow one to warm up."""
    times = []
    for _ in range(repeats + 1):
        start = clock()
        work()
        if device.type == "cuda":
            torch.cuda.synchronize(device)
        times.append(clock() - start)
    return min(times[1:])


def direct_rate(name, weights, device, batches, *, frozen, clock=time.perf_counter):
    """Pairs per second. Unless `frozen`, the weights get gradients too, as those of any loaded torch model do."""
    tensors = {key: tensor.detach().to(device) for key, tensor in weights.tensors.items()}
    for key, tensor in tensors.items():
        tensor.requires_grad_(not frozen and key.endswith(("weight", "bias")))
    image = torch.tensor(working_image(synthetic_photo(600, 400)), device=device)

    def rate(pairs):
        return pairs / best_seconds(
            lambda: direct_step(name, tensors, image, pairs, NETWORKS[name].alpha), device, 2, clock
        )

    with true_fp32():
        return max(map(rate, batches))


def our_rate(network, *, photos=1, clock=time.perf_counter):
    """Pairs per second over whole steps: templates, operators and Adam are included, unlike in the direct figure."""
    descent = Descent(network, Settings(), photos)
    descent.load([working_image(synthetic_photo(600, 400))] * photos, [None] * photos)
    return photos * PLAYERS_PER_CONTEXT / best_seconds(descent.advance, network.device, 6, clock)


def compare(name, clock):
    cpu, weights = torch.device("cpu"), load_weights(name)
    direct, frozen = (
        direct_rate(name, weights, cpu, DIRECT_BATCHES[name], frozen=f, clock=clock) for f in (False, True)
    )
    rates = {"direct, fp32": direct, "direct, frozen weights": frozen}
    for dtype in dict.fromkeys([torch.float32, fastest_dtype(cpu)]):
        network = Network(name, weights=weights, device=cpu, dtype=dtype)
        rates[f"ours, {'fp32' if dtype == torch.float32 else 'bf16'}"] = our_rate(network, clock=clock)
    for method, rate in rates.items():
        print(f"{name:<10}{method:<24}{rate:>9.1f}{rate / direct:>10.1f}{rate / frozen:>10.1f}", flush=True)


def time_command(folder, width, height, *options):
    photo = folder / "photo.jpg"
    Image.fromarray(synthetic_photo(width, height)).save(photo, quality=92)
    start = time.perf_counter()
    command = [sys.executable, "-m", "beholder", "revise", photo, "-o", folder / "out.png", "--device", "cpu", *options]
    _, status, usage = os.wait4(subprocess.Popen(command, stderr=subprocess.DEVNULL).pid, 0)
    if status:
        sys.exit("beholder revise failed")
    peak_gb = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9
    seconds, cpu_seconds = time.perf_counter() - start, usage.ru_utime + usage.ru_stime
    print(
        f"{f'{width} × {height}' + ', report' * bool(options):<18}{seconds:>9.1f}{cpu_seconds:>13.1f}{peak_gb:>9.2f}",
        flush=True,
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--networks", nargs="*", default=list(NETWORKS), choices=list(NETWORKS))
    parser.add_argument("--busy", action="store_true", help="on a busy machine: one thread, timed by CPU time")
    parser.add_argument("--no-commands", action="store_true")
    options = parser.parse_args()
    # A child's peak memory counts its parent's at the moment it starts, so the commands come first.
    if not options.no_commands:
        print(f"{'beholder revise':<18}{'seconds':>9}{'CPU seconds':>13}{'peak GB':>9}")
        with tempfile.TemporaryDirectory() as folder:
            for size in ((1200, 800), (6000, 4000)):
                time_command(Path(folder), *size)
            time_command(Path(folder), 1200, 800, "--report", Path(folder, "report.json"))
        print()
    if options.busy:
        torch.set_num_threads(1)
    print(f"Threads: {torch.get_num_threads()}")
    print(f"{'network':<10}{'method':<24}{'pairs/s':>9}{'× direct':>10}{'× frozen':>10}")
    for name in options.networks:
        compare(name, time.process_time if options.busy else time.perf_counter)


if __name__ == "__main__":
    main()
