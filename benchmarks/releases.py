"""Tables for a million votes, voting while they are written, and a full release.

python -m benchmarks.releases [--sqlite] [--images 10426]

The images share one generated 1200 × 800 stimulus, and their metrics are stored beforehand, as after a report.
Memory is the peak resident size of the whole command. The baseline for a release is `sha256sum`'s work on its ZIP.
"""

import argparse
import hashlib
import os
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

from benchmarks.load import run_load, whole_visits
from benchmarks.votes import filled_installation
from tests.support import BEHOLDER

PREPARE = """
from beholder.config.installation import open_installation
open_installation()
from beholder.analytics.models import Measurement
from beholder.imaging.metrics.registry import find_metrics, standard_names
from beholder.platform.models import Image
Image.objects.update(licence="CC0-1.0")
for metric in find_metrics(standard_names()):
    Measurement.objects.bulk_create(
        Measurement(image_id=pk, metric=metric.name, version=metric.version, value=pk / 7)
        for pk in Image.objects.values_list("pk", flat=True)
    )
"""


def measured(installation, *arguments):
    """A command's seconds and peak megabytes."""
    began = time.perf_counter()
    process = subprocess.Popen([*BEHOLDER, *map(str, arguments)], env=installation.env, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = status
    if status:
        sys.exit(f"beholder {arguments[0]} failed.")
    return time.perf_counter() - began, usage.ru_maxrss * 1024 / 1e6


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--sqlite", action="store_true")
    parser.add_argument("--images", type=int, default=10_426)
    options = parser.parse_args()
    with filled_installation(options.images, 100, sqlite=options.sqlite) as installation:
        if shutil.disk_usage(installation.folder).free < 1e6 * options.images:
            sys.exit("Not enough free disk space.")
        subprocess.run([sys.executable, "-c", PREPARE], env=installation.env, check=True)
        tables = "export", "s", installation.folder / "tables", "--no-images"
        archive, row = installation.folder / "release.zip", "{:44} {:7.1f} s {:5.0f} MB".format
        print(row(f"Tables for {100 * options.images:,} votes", *measured(installation, *tables)))
        release = "release", "create", "s", archive, "--splits", "80,10,10"
        print(row(f"Release of {options.images:,} images", *measured(installation, *release)))
        print(row("beholder verify", *measured(installation, "verify", archive)))
        began = time.perf_counter()
        with archive.open("rb") as file:
            hashlib.file_digest(file, "sha256")
        print(f"{f'Hashing its {archive.stat().st_size / 1e9:.1f} GB alone':44} {time.perf_counter() - began:7.1f} s")
        archive.unlink()

        def rate(seconds):
            return len(run_load(installation.port, whole_visits("s"), seconds=seconds)) / seconds

        with installation.serving(), ThreadPoolExecutor(1) as thread:
            rate(2)
            alone, during = rate(8), []
            export = thread.submit(measured, installation, *tables)
            while not export.done():
                during.append(rate(2))
            print(row("Tables while people vote", *export.result()))
            beside = sum(during) / len(during)
            print(f"{'Votes a second, alone and meanwhile':44} {alone:7,.0f} {beside:7,.0f} ({beside / alone:.0%})")


if __name__ == "__main__":
    main()
