"""Measuring a study of the paper's size through the real job, and building its report from a million votes.

python -m benchmarks.report [PHOTOS] [--images 10426] [--votes 100] [--distinct 120]

The images share the files of `--distinct` pictures of mixed sizes up to 1200 × 800, but each is decoded and measured.
Without PHOTOS they are generated landscapes. The baselines are timed on a sample and scaled up.
"""

import argparse
import os
import resource
import shutil
import sys
import threading
import time
from contextlib import contextmanager, suppress
from dataclasses import asdict
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory, gettempdir

import numpy as np
import psutil
from scipy import stats
from threadpoolctl import threadpool_limits

from beholder.config.installation import open_installation
from beholder.imaging.decode import read_image
from beholder.imaging.metrics.measuring import measure
from beholder.imaging.scenery import landscape
from beholder.parallel import CORES, map_in_threads
from beholder.reporting.statistics import RESAMPLES, resample_correlations
from benchmarks.filling import fill

MSC_KINDS = {"original": 5684, "beautified": 919, "uglified": 872, "auto-uglified": 2951}


def picture(number, photo):
    """Every second one is cropped, so that many sizes occur and some sides are prime."""
    pixels = read_image(photo, fit=(1200, 800)) if photo else landscape(number, (1200, 800))
    return pixels[(number % 2) * (number % 61) :, (number % 2) * (3 * number % 199) :].copy()


def make_study(options, photos):
    from beholder.annotations.models import Study
    from beholder.platform.images import store_pixels
    from beholder.platform.models import Image

    fill("s", options.images, options.votes, options.votes)
    stored = list(map_in_threads(lambda pair: asdict(store_pixels(picture(*pair))), enumerate(photos)))
    images, random = list(Image.objects.order_by("pk")), np.random.default_rng(0)
    shares = np.array(list(MSC_KINDS.values())) / sum(MSC_KINDS.values())
    originals = images[: round(shares[0] * len(images))]
    for image in images[len(originals) :]:
        image.source = originals[random.integers(len(originals))]
        image.scene_id = image.source.scene_id
        image.kind = str(random.choice(list(MSC_KINDS)[1:], p=shares[1:] / shares[1:].sum()))
    for image, pixels in zip(images, cycle(stored)):
        vars(image).update(pixels)
    Image.objects.bulk_update(images, ["source", "scene", "kind", *stored[0]], batch_size=200)
    return Study.objects.get()


@contextmanager
def watched(label):
    """Prints the time, and the memory of this process and its workers in each half of that time."""

    def processor_seconds():
        return sum(sum(resource.getrusage(who)[:2]) for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))

    def watch():
        while not over.wait(0.5):
            with suppress(psutil.NoSuchProcess):
                memory.append(sum(one.memory_info().rss for one in (own, *own.children(recursive=True))) / 1e6)

    own, memory, over = psutil.Process(), [], threading.Event()
    threading.Thread(target=watch, daemon=True).start()
    start, used = time.perf_counter(), processor_seconds()
    yield
    over.set()
    peaks = [f"{half.max():9.0f}" for half in np.array_split(memory, 2) if len(half)]
    print(f"{label:44} {time.perf_counter() - start:8.1f} {processor_seconds() - used:8.1f}", *peaks, flush=True)


def baselines(options, photos):
    pictures = [picture(*pair) for pair in enumerate(photos[:12])]
    random = np.random.default_rng(0)
    xs, y = random.normal(size=(32, options.images)), random.normal(size=options.images)
    scenes = np.sort(random.integers(0, 0.55 * options.images, options.images))
    members = np.split(np.arange(len(y)), np.flatnonzero(np.diff(scenes)) + 1)
    start = time.perf_counter()
    with threadpool_limits(1):
        list(map(measure, pictures))
    seconds = (time.perf_counter() - start) * options.images / len(pictures)
    print(f"{'Baseline: the metrics in a loop on one core':44} {seconds:8.1f}")
    with watched("The scene bootstrap alone"):
        resample_correlations(xs, y, scenes, seed=0)
    start = time.perf_counter()
    for _ in range(20):
        rows = np.concatenate([members[scene] for scene in random.integers(0, len(members), len(members))])
        [stats.pearsonr(x[rows], y[rows]) for x in xs]
    print(f"{'Baseline: SciPy on each resample':44} {(time.perf_counter() - start) * RESAMPLES / 20:8.1f}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", nargs="?", type=Path, help="a folder of JPEG files")
    parser.add_argument("--images", type=int, default=10_426)
    parser.add_argument("--votes", type=int, default=100, help="on each image")
    parser.add_argument("--distinct", type=int, default=120, help="pictures that the images share")
    options = parser.parse_args()
    if shutil.disk_usage(gettempdir()).free < 1e9 + 4e6 * options.distinct + 400 * options.images * options.votes:
        sys.exit("Not enough free disk space.")
    files = sorted(options.photos.glob("*.jpg")) if options.photos else [None]
    photos = list(islice(cycle(files), options.distinct))
    with TemporaryDirectory() as home:
        os.environ |= {"BEHOLDER_HOME": home, "DATABASE_URL": "", "BROKER_URL": ""}
        open_installation()
        from beholder.analytics.reports import create_report
        from beholder.platform.jobs.running import run_here
        from beholder.reporting.options import Options

        study = make_study(options, photos)
        print(f"{f'{options.images:,} images, {CORES} cores':44}   wall s    CPU s  MB early   MB late")
        with watched("Measuring job"):
            run_here(kind="measure", subject=study)
        with watched("Measuring job again, with nothing missing"):
            run_here(kind="measure", subject=study)
        report = create_report(study=study, options=Options())
        with watched("Report job, with every figure"):
            run_here(kind="report", subject=report)
        baselines(options, photos)


if __name__ == "__main__":
    main()
