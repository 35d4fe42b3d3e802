"""The metrics beside a direct float64 version on one core, their agreement with it, and `beholder measure` in bulk.

python -m benchmarks.metrics [PHOTOS] [--compared 12] [--files 1000]

Without PHOTOS it uses generated landscapes. Times on one core are processor time.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from itertools import cycle, islice
from pathlib import Path

import cv2
import numpy as np
import psutil
from threadpoolctl import threadpool_limits

from beholder.imaging.decode import read_image
from beholder.imaging.encode import encode_stimulus
from beholder.imaging.metrics.measuring import measure
from beholder.imaging.scenery import landscape
from beholder.parallel import CORES
from benchmarks import metrics_direct as direct

SYMMETRIES = ["symmetry_lr", "symmetry_ud"]
MSC_IMAGES = 10_426


def timed(work, *arguments):
    start = time.process_time()
    result = work(*arguments)
    return result, 1000 * (time.process_time() - start)


def direct_symmetries(pixels):
    return dict(zip(SYMMETRIES, direct.symmetry(pixels.transpose(2, 0, 1), direct.analytic_filters()), strict=True))


def one_core(photos):
    """Every second photo is cropped a little, so that sizes are mixed and some sides are prime."""
    images = [read_image(photo, fit=(1200, 800)) for photo in photos]
    images = [image[3 * (i % 2) :, i * (i % 2) :].copy() for i, image in enumerate(images)]
    measure(images[0])
    errors = {}
    print(f"{len(images)} photos, mean ms {'ours':>10} {'slowest':>8} {'direct':>8} {'ratio':>6}")
    for title, reference in (("low-level metrics", direct.low_level), ("both symmetries", direct_symmetries)):
        expected, slow = zip(*(timed(reference, image) for image in images), strict=True)
        found, fast = zip(*(timed(measure, image, expected[0]) for image in images), strict=True)
        print(f"{title:20}{np.mean(fast):9.1f} {max(fast):8.1f} {np.mean(slow):8.0f} {sum(slow) / sum(fast):6.0f}")
        for name in expected[0]:
            ours, theirs = (np.array([row[name] for row in rows], float) for rows in (found, expected))
            assert (np.isnan(ours) == np.isnan(theirs)).all(), name
            errors[name] = np.nanmax(np.abs(ours - theirs) / np.maximum(np.abs(theirs), 1e-9))
    print("\nLargest relative difference from float64")
    for name, error in errors.items():
        print(f"{name:20}{error:9.1e}")


def in_bulk(photos, count, folder):
    for number, photo in enumerate(islice(cycle(photos), count)):
        (folder / f"{number}{photo.suffix}").symlink_to(photo.resolve())
    start, peak = time.perf_counter(), 0
    command = [sys.executable, "-m", "beholder", "measure", folder, "--fit", "1200x800", "-o", os.devnull]
    with psutil.Popen(command) as process:
        while process.poll() is None:
            with suppress(psutil.NoSuchProcess):
                peak = max(peak, sum(p.memory_info().rss for p in (process, *process.children(recursive=True))))
            time.sleep(0.2)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    seconds = time.perf_counter() - start
    print(f"\n{count} files on {CORES} cores: {seconds:.0f} s, {peak / 1e6:.0f} MB in all processes")
    print(f"At that rate, {MSC_IMAGES} take {seconds / count * MSC_IMAGES / 60:.1f} minutes")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", nargs="?", type=Path, help="a folder of JPEG files")
    parser.add_argument("--compared", type=int, default=12, help="photos that the direct version measures too")
    parser.add_argument("--files", type=int, default=1000, help="files for the bulk run; 0 leaves it out")
    options = parser.parse_args()
    cv2.setNumThreads(1)
    with tempfile.TemporaryDirectory() as sources, tempfile.TemporaryDirectory() as links, threadpool_limits(1):
        for seed in range(0 if options.photos else options.compared):
            Path(sources, f"{seed}.jpg").write_bytes(encode_stimulus(landscape(seed)))
        photos = sorted((options.photos or Path(sources)).rglob("*.jpg"))
        one_core(photos[:: max(1, len(photos) // options.compared)][: options.compared])
        if options.files:
            in_bulk(photos, options.files, Path(links))


if __name__ == "__main__":
    main()
