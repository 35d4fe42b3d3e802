"""Backing up and restoring a study of the paper's size, beside Django's dumpdata and loaddata, and pg_dump.

python -m benchmarks.backups [--images 10426] [--files 600]

Every figure is a whole command, with Python's start and, for a restore, the making of the tables. Django's commands
run on a fiftieth of the votes; their CPU time beyond an empty run is scaled up. pg_dump and pg_restore copy no
files and verify no checksums, and work only between PostgreSQL servers. CPU time leaves out the server's.
"""

import argparse
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory, gettempdir

from tests.installation import Installation
from tests.servers import postgresql, program
from tests.support import BEHOLDER

VOTES_AN_IMAGE, SMALLER, FILE_BYTES = 100, 50, 500_000
MANAGE = [sys.executable, "manage.py"]


def measured(installation, *command):
    """Seconds, the command's own CPU seconds, and its peak memory in MB."""
    start = time.perf_counter()
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE}
    with subprocess.Popen(list(map(str, command)), env=installation.env, **quiet) as process:
        errors = process.stderr.read()
        _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, errors.decode()
    return time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1000


def show(name, seconds, cpu, megabytes=None):
    # A small program would report the memory of this process, from which it was forked.
    megabytes = None if name.startswith("Baseline") else megabytes
    print(f"{name:52} {seconds:8.1f} {cpu:8.1f} {f'{megabytes:8.0f}' if megabytes else ''}", flush=True)


def fill(installation, images):
    measured(installation, sys.executable, "-m", "benchmarks.filling", "s", images, VOTES_AN_IMAGE, VOTES_AN_IMAGE)
    return installation


def django_baseline(new, folder, images):
    few = max(images // SMALLER, 20)
    source, target, fixture = fill(new("few"), few), new("loaded"), folder / "dump.json"
    measured(target, *MANAGE, "migrate")
    dump = ["dumpdata", "-e", "contenttypes", "-e", "auth.permission", "-o", fixture]
    idle = measured(target, *MANAGE, *dump)
    for installation, command in ((source, dump), (target, ["loaddata", fixture])):
        taken = measured(installation, *MANAGE, *command)
        # They work in one thread, and scaling would multiply any noise in the time that passed.
        cpu = idle[1] + (taken[1] - idle[1]) * images / few
        show(f"Baseline: {command[0]} on SQLite, scaled", cpu, cpu)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--images", type=int, default=10_426)
    parser.add_argument("--files", type=int, default=600)
    options = parser.parse_args()
    if shutil.disk_usage(gettempdir()).free < 1e9 + 2e5 * options.images + 3 * FILE_BYTES * options.files:
        sys.exit("Not enough free disk space.")
    with TemporaryDirectory() as name, postgresql() as server:
        folder = Path(name)

        def new(name, server=""):
            return Installation(folder / name, database_server=server, broker="")

        laptop, hosted, copy = fill(new("laptop"), options.images), new("hosted", server), new("copy", server)
        print(f"{f'{options.images * VOTES_AN_IMAGE:,} votes':52}  seconds    CPU s  peak MB")
        show("Backup of SQLite", *measured(laptop, *BEHOLDER, "backup", folder / "a"))
        show("Restore of that into PostgreSQL", *measured(hosted, *BEHOLDER, "restore", folder / "a"))
        show("Backup of PostgreSQL", *measured(hosted, *BEHOLDER, "backup", folder / "b"))
        show("Restore of that into SQLite", *measured(new("back"), *BEHOLDER, "restore", folder / "b"))
        dump = [program("pg_dump"), "-Fc", "-f", folder / "dump", hosted.env["DATABASE_URL"]]
        show("Baseline: pg_dump", *measured(hosted, *dump))
        load = [program("pg_restore"), "-d", copy.env["DATABASE_URL"], folder / "dump"]
        show("Baseline: pg_restore", *measured(copy, *load))
        django_baseline(new, folder, options.images)

        small = new("few")
        for number in range(options.files):
            (small.home / "files" / "master" / f"{number}.png").write_bytes(os.urandom(FILE_BYTES))
        print(f"{options.files:,} files, {options.files * FILE_BYTES / 1e6:,.0f} MB")
        for title in ("First backup", "Next backup"):
            show(title, *measured(small, *BEHOLDER, "backup", folder / "c"))
        show(
            "Baseline: cp -r and sync",
            *measured(small, "sh", "-c", 'cp -r "$0" "$1" && sync -f "$1"', small.home / "files", folder / "d"),
        )


if __name__ == "__main__":
    main()
