"""Edits beside a direct float64 NumPy/SciPy version, slider latency, and replay throughput.

python -m benchmarks.edits [PHOTO] [--cpu]

With --cpu it uses one thread and counts processor time, which means something on a busy machine too.
"""

import argparse
import os
import tempfile
import time
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from beholder.imaging.decode import read_image
from beholder.imaging.edits.builtin import UGLIFY
from beholder.imaging.edits.live import Renderer
from beholder.imaging.edits.outcome import why_useless
from beholder.imaging.edits.recipe import Recipe
from beholder.imaging.edits.render import render
from beholder.imaging.edits.steps import (
    Channels,
    Contrast,
    Crop,
    Invert,
    Lightness,
    Noise,
    Palette,
    PhaseNoise,
    Sharpness,
)
from beholder.imaging.encode import encode_master, encode_stimulus, encode_thumbnail
from benchmarks.edits_baseline import render_directly

STEPS = {
    "lightness": Lightness(amount=0.3),
    "contrast": Contrast(amount=0.4),
    "flatten": Contrast(amount=-0.4),
    "invert": Invert(amount=0.8),
    "phase": PhaseNoise(amount=0.4),
    "channels": Channels(order="grb", red=0.2, blue=-0.3),
    "noise": Noise(amount=0.3),
    "blur": Sharpness(amount=-0.5),
    "sharpen": Sharpness(amount=0.5),
    "palette": Palette(name="greenish", amount=0.8),
    "crop": Crop(left=0.1, top=0.2, width=0.7, height=0.7),
}
RECIPES = (
    "lightness contrast channels noise blur",
    "crop lightness contrast channels sharpen",
    "lightness contrast phase noise blur",
    "flatten invert channels phase sharpen",
    "crop palette contrast noise sharpen",
    "palette phase invert noise blur",
)
REPLAYS, PAPER_REPLAYS = 144, 2951


def generated_photo():
    """Coloured 1/f noise, which has a photo's spectrum."""
    frequency = np.hypot(np.fft.fftfreq(800)[:, None], np.fft.rfftfreq(1200)) + 1e-3
    planes = np.fft.irfft2(np.fft.rfft2(np.random.default_rng(0).normal(size=(3, 800, 1200))) / frequency**1.2)
    return np.clip(120 + np.dstack(planes[0] + 0.4 * planes) * 40 / planes.std(), 0, 255).astype(np.uint8)


def recipe_of(names):
    return Recipe(version=1, seed=7, steps=[STEPS[name] for name in names.split()])


def milliseconds(clock, calls):
    times = []
    for call in calls:
        start = clock()
        call()
        times.append(1000 * (clock() - start))
    return times


def five_steps(clock, pixels):
    print(f"\n{f'Cold, {pixels.shape[1]} × {pixels.shape[0]}':42} direct ms  ours ms  times faster  mean difference")
    for names in RECIPES:
        ours, direct = (partial(each, pixels, recipe_of(names)) for each in (render, render_directly))
        difference = cv2.absdiff(ours(), direct()).mean()
        slow, fast = np.median(milliseconds(clock, [direct] * 3)), np.median(milliseconds(clock, [ours] * 9))
        print(f"{names:42} {slow:9.0f} {fast:8.1f} {slow / fast:13.1f} {difference:16.2f}")


def sliders(clock, pictures):
    print(
        f"\n{'Slider after two steps, ms':28}", *(f"{f'{p.shape[1]} × {p.shape[0]} first':>18}   p95" for p in pictures)
    )
    for name, step in STEPS.items():
        field = {"channels": "red", "crop": "left"}.get(name, "amount")
        moved = [step.model_copy(update={field: getattr(step, field) * x}) for x in np.linspace(0.3, 1.2, 41)]
        print(f"{name:28}", end="")
        for pixels in pictures:
            renderer, before = Renderer({0: pixels}.get), recipe_of("contrast blur")
            renderer.render(0, before)
            first, *rest = milliseconds(clock, [partial(renderer.render, 0, before.with_step(s)) for s in moved])
            print(f" {first:18.1f} {np.percentile(rest, 95):5.1f}", end="")
        print()


def replays(clock, pixels, threads):
    recipes = list(UGLIFY.values())
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(threads) as pool:
        master = Path(folder, "source.png")
        master.write_bytes(encode_master(pixels))

        def replay(number):
            source = read_image(master)
            result = render(source, recipes[number % len(recipes)].with_seed(number))
            why_useless(source, result)
            for encode in (encode_master, encode_stimulus, encode_thumbnail):
                with Path(folder, f"{number}-{encode.__name__}").open("wb") as file:
                    file.write(encode(result))
                    file.flush()
                    os.fsync(file.fileno())

        (total,) = milliseconds(clock, [lambda: list(pool.map(replay, range(REPLAYS)))])
    print(f"\n{REPLAYS} built-in replays, read, checked and stored as files on {threads} thread(s): ", end="")
    print(f"{total / REPLAYS:.0f} ms each, or {total / REPLAYS * PAPER_REPLAYS / 1000:.0f} s for {PAPER_REPLAYS:,}")


def large(clock, pixels):
    pixels = cv2.resize(pixels, (6000, 4000))
    tracemalloc.start()
    (total,) = milliseconds(clock, [partial(render, pixels, recipe_of(" ".join(STEPS)))])
    print(
        f"All {len(STEPS)} steps at 24 MP: {total:.0f} ms, {tracemalloc.get_traced_memory()[1] / 1e6:.0f} MB of arrays"
    )
    tracemalloc.stop()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photo", nargs="?", type=Path)
    parser.add_argument("--cpu", action="store_true")
    options = parser.parse_args()
    clock = time.process_time if options.cpu else time.perf_counter
    if options.cpu:
        cv2.setNumThreads(1)
    photo = read_image(options.photo) if options.photo else generated_photo()
    usual, prime = (cv2.resize(photo, size, interpolation=cv2.INTER_AREA) for size in ((1200, 800), (1201, 797)))
    five_steps(clock, usual)
    five_steps(clock, prime)
    sliders(clock, [usual, prime])
    replays(clock, usual, threads=1 if options.cpu else 2)
    large(clock, usual)


if __name__ == "__main__":
    main()
