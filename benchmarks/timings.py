"""The time and the queries of every page, API endpoint, admin list and command, and of the libraries' main calls.

python -m benchmarks.timings [--sizes 0.02 1 10] [--postgresql] [--markdown FILE] [--only REGEX] [--cpu]

One installation grows through the sizes, which are multiples of the paper's: 10,426 images with 100 votes each, in
visits of 14. Routes come from the URL resolver and commands from the Typer app, so a new one is timed or else named at
the end. Requests go through Django in this process. Writes are rolled back, so their times lack the commit. Above the
paper's size, the libraries and the commands that go through every vote or file are left out. Commands run in this
process too, so their times lack the start-up, which has two rows of its own.
"""

import argparse
import gc
import os
import re
import shutil
import statistics
import sys
import time
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory, gettempdir

from tests.servers import postgresql

LIMIT_MS = 200
ONCE_ABOVE_MS = 1500
BYTES_AT_THE_PAPERS_SIZE = 0.8e9


def timed(case, clock, repeats):
    """Milliseconds and queries. What is quick is run once to warm up, and then gives its median."""
    from django.db import connection

    def once():
        queries = []
        with (
            case.around(),
            connection.execute_wrapper(lambda run, sql, *rest: queries.append(sql[:9]) or run(sql, *rest)),
        ):
            began = clock()
            case.run()
            return 1000 * (clock() - began), sum(
                not sql.startswith(("SAVEPOINT", "RELEASE", "BEGIN")) for sql in queries
            )

    runs = [once()]
    if case.repeatable and runs[0][0] < ONCE_ABOVE_MS:
        runs = [once() for _ in range(repeats if runs[0][0] < 2 * LIMIT_MS else 1)]
    return statistics.median(ms for ms, _ in runs), runs[-1][1]


def measure(options, folder, figures, reasons):
    """Record each case's figures at each size, and for some the reason why they have none."""
    from beholder.config.installation import open_installation

    open_installation()
    from benchmarks import timings_world
    from benchmarks.timings_commands import command_cases, library_cases
    from benchmarks.timings_routes import request_cases

    world = timings_world.create()
    # As a web process does, so that the collector's walk through the libraries falls on no request.
    gc.freeze()
    files, spare = folder / "home/files", shutil.copytree(folder / "home/files", folder / "spare")

    def restore_files():
        """A rollback does not bring back the files of a deleted row."""
        shutil.copytree(spare, files, dirs_exist_ok=True, copy_function=_link_if_missing)

    for number, size in enumerate(options.sizes):
        began = time.perf_counter()
        timings_world.grow(world, size)
        print(f"Filled to {size:g} times the paper's size in {time.perf_counter() - began:.0f} s", file=sys.stderr)
        (scratch := folder / f"size{number}").mkdir()
        parts = (
            request_cases(world, restore_files),
            command_cases(world, scratch),
            library_cases(size) if size <= 1 else [],
        )
        for case in (case for part in parts for case in part if re.search(options.only, f"{case.group} {case.name}")):
            found = figures.setdefault((case.group, case.name), {})
            if isinstance(case.run, str):
                reasons[case.group, case.name] = case.run
                continue
            try:
                found[size] = timed(case, time.process_time if options.cpu else time.perf_counter, options.repeats)
            except Exception as error:
                reasons[case.group, case.name] = f"FAILED at {size:g}×: {type(error).__name__} {str(error)[:200]}"
                print(case.name, reasons[case.group, case.name], file=sys.stderr)
        shutil.rmtree(scratch)
        print(f"Done with it after {time.perf_counter() - began:.0f} s", file=sys.stderr)


def _link_if_missing(source, target):
    if not Path(target).exists():
        os.link(source, target)


def flags(group, name, found):
    sizes, request = sorted(found), group in ("Pages", "API", "Admin")
    marks = []
    if request and name.startswith("GET") and any(found[size][0] > LIMIT_MS for size in sizes if size <= 1):
        marks.append(f"over {LIMIT_MS} ms")
    # A write of many rows goes in batches, and a command's progress is stored as it goes.
    if request and name.startswith("GET") and found and found[sizes[-1]][1] > found[sizes[0]][1]:
        marks.append("queries grow")
    if len(sizes) > 1 and found[sizes[-1]][0] > max(LIMIT_MS, 2 * sizes[-1] / sizes[-2] * found[sizes[-2]][0]):
        marks.append("grows faster than the data")
    return ", ".join(marks)


def report(figures, reasons, options):
    heads = [f"{size:g}× {unit}" for size in options.sizes for unit in ("ms", "queries")]
    lines, flagged = [], []
    for group in dict.fromkeys(group for group, _ in figures):
        rows = {name: found for (own, name), found in figures.items() if own == group and found}
        lines += ["", f"## {group}", "", f"| | {' | '.join(heads)} | |", f"|---|{'--:|' * len(heads)}---|"]
        print(f"\n{f'{group}: {len(rows)} timed':72}", *(f"{head:>13}" for head in heads))
        for name, found in rows.items():
            pairs = (found.get(size) for size in options.sizes)
            cells = [cell for pair in pairs for cell in ((f"{pair[0]:,.0f}", f"{pair[1]:,}") if pair else ("", ""))]
            lines.append(f"| `{name}` | {' | '.join(cells)} | {(marks := flags(group, name, found))} |")
            print(line := f"{name[:72]:72} {' '.join(f'{cell:>13}' for cell in cells)}  {marks}".rstrip())
            flagged += [line] * bool(marks)
    missing = [f"- `{name}`: {reason}" for (_, name), reason in reasons.items()]
    print("\nNot timed:", *missing, f"\nFlagged: {len(flagged)}", *flagged, sep="\n")
    if options.markdown:
        about = (
            f"From `python -m benchmarks.timings`, on {'PostgreSQL' if options.postgresql else 'SQLite'}. Sizes are"
            " multiples of the paper's 10,426 images and 1,042,600 votes. The data is simulated."
        )
        text = ["# Every interface's timing", "", about, *lines, "", "## Not timed here", "", *missing, ""]
        options.markdown.write_text("\n".join(text), encoding="utf-8")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--sizes", type=float, nargs="+", default=[0.02, 1, 10])
    parser.add_argument("--postgresql", action="store_true")
    parser.add_argument("--markdown", type=Path, help="write the whole table there")
    parser.add_argument("--only", default="", help="cases whose group and name match, such as '^API GET'")
    parser.add_argument("--repeats", type=int, choices=range(1, 10), default=3)
    parser.add_argument("--cpu", action="store_true", help="this process's CPU time, for a busy machine and SQLite")
    options = parser.parse_args()
    options.sizes = sorted(set(options.sizes))
    if options.sizes[0] < 0.02:
        parser.error("a size is at least 0.02")
    if shutil.disk_usage(gettempdir()).free < 1e9 + BYTES_AT_THE_PAPERS_SIZE * options.sizes[-1]:
        sys.exit("Not enough free disk space.")
    with ExitStack() as stack:
        folder = Path(stack.enter_context(TemporaryDirectory(prefix="beholder-timings-")))
        database = stack.enter_context(postgresql()) if options.postgresql else ""
        os.environ.update(BEHOLDER_HOME=str(folder / "home"), DATABASE_URL=database, BROKER_URL="")
        figures, reasons = {}, {}
        # Also after Ctrl-C, with what there is by then.
        stack.callback(report, figures, reasons, options)
        measure(options, folder, figures, reasons)
    sys.exit(any(reason.startswith("FAILED") for reason in reasons.values()))


if __name__ == "__main__":
    main()
