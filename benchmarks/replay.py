"""The paper's 2,951 replays at 1200 × 800, through the real job, storage and database.

python -m benchmarks.replay [PHOTOS] [--count 2951]

The originals share the files of 24 pictures. Every result is new, and is stored as master, stimulus and thumbnail.
The direct version's time is scaled from one pass over the built-in recipes, which it only renders, on one core.
"""

import argparse
import os
import shutil
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory, gettempdir

import cv2
import numpy as np
import psutil

from beholder.config.installation import open_installation
from beholder.imaging.decode import read_image
from beholder.imaging.edits.builtin import UGLIFY
from beholder.parallel import CORES
from benchmarks.edits import PAPER_REPLAYS, generated_photo
from benchmarks.edits_baseline import render_directly

PICTURES = 24
BYTES_EACH = 3.5e6


def pictures(folder):
    if folder:
        return (cv2.resize(read_image(path), (1200, 800)) for path in sorted(folder.glob("*.jpg"))[:PICTURES])
    photo = generated_photo()
    return (np.roll(photo, 50 * number, axis=1) for number in range(PICTURES))


def fill_pool(folder, count):
    from django.db import transaction

    from beholder.platform.images import add_original, store_pixels
    from beholder.platform.pools import add_to_pool, pool_to_fill

    pool, stored = pool_to_fill("pool", None), [store_pixels(pixels) for pixels in pictures(folder)]
    with transaction.atomic():
        originals = (
            add_original(project_id=pool.project_id, stored=stored[n % len(stored)], name=f"{n}.jpg", provenance={})
            for n in range(count)
        )
        add_to_pool(pool=pool, images=originals)
    return pool


def measure(folder, count):
    from beholder.annotations.editing.replays import plan_replay
    from beholder.platform.jobs.running import run_here

    pool, process, memory = fill_pool(folder, count + 10), psutil.Process(), []
    start, cpu_start = time.perf_counter(), time.process_time()
    replay = plan_replay(pool=pool, count=count, seed=0, built_in=True)
    job = run_here(kind="replay", subject=replay, on_progress=lambda _: memory.append(process.memory_info().rss / 1e6))
    seconds, cpu_seconds = time.perf_counter() - start, time.process_time() - cpu_start
    assert pool.included_images().filter(kind="auto-uglified").count() == count

    pixels, start = next(pictures(folder)), time.perf_counter()
    for recipe in UGLIFY.values():
        render_directly(pixels, recipe)
    direct = (time.perf_counter() - start) / len(UGLIFY) * count

    print(f"{count:,} replays on {CORES} cores, {job.result['redrawn']} drawn again")
    print(f"Ours, stored and in the pool  {seconds:7.0f} s ({cpu_seconds:.0f} s of processor time)")
    print(f"Direct, only rendered         {direct:7.0f} s (scaled)")
    peaks = (f"{part.max():.0f}" for part in np.array_split(np.array(memory), min(4, len(memory))))
    print(f"Peak memory at checkpoints, in each quarter of the job: {', '.join(peaks)} MB")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", nargs="?", type=Path, help="A folder of JPEGs.")
    parser.add_argument("--count", type=int, default=PAPER_REPLAYS)
    options = parser.parse_args()
    if shutil.disk_usage(gettempdir()).free < (needed := 1e9 + BYTES_EACH * options.count):
        sys.exit(f"This needs {needed / 1e9:.0f} GB of free disk space.")
    with TemporaryDirectory() as home:
        os.environ |= {"BEHOLDER_HOME": home, "DATABASE_URL": "", "BROKER_URL": ""}
        open_installation()
        measure(options.photos, options.count)


if __name__ == "__main__":
    main()
