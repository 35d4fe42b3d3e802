"""Kill, starve and cut off a running installation while raters vote, then check that nothing was lost."""

import argparse
import multiprocessing
import os
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from rich.console import Console
from rich.table import Table

from tests.faults.running import run_stack

STACKS = ("embedded", "postgresql")
LEAST_KILLS = 100


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.faults", description=__doc__)
    parser.add_argument("--short", action="store_true", help="each fault once, and only a few kinds of job")
    parser.add_argument("--stack", choices=STACKS, help="by default both, side by side")
    parser.add_argument("--only", nargs="+", metavar="FAULT", help="names from the table's first column")
    parser.add_argument("--kinds", nargs="+", metavar="KIND", help="the kinds of job to kill")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--logs", type=Path, help="a folder that keeps the processes' logs")
    options = parser.parse_args()
    stacks = [options.stack] if options.stack else STACKS
    # Numerical libraries that have started threads do not survive a fork.
    os.environ |= {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    # Django's settings belong to a process, so each stack has its own.
    with ProcessPoolExecutor(len(stacks), multiprocessing.get_context("spawn")) as pool:
        runs = [pool.submit(run_stack, stack, options) for stack in stacks]
        rows = [row for run in runs for row in run.result()]

    table = Table("fault", "stack", "kills", "votes", "retries", "seconds", "outcome", box=None)
    for row in rows:
        table.add_row(*map(str, row))
    Console(width=200, markup=False, highlight=False).print(table)
    kills, failed = sum(row.kills for row in rows), [row for row in rows if row.outcome.startswith("FAILED")]
    print(f"{kills} kills, {sum(row.votes for row in rows):,} acknowledged votes, {len(failed)} failed")
    whole = not (options.short or options.stack or options.only or options.kinds)
    return 1 if failed or (whole and kills < LEAST_KILLS) else 0


if __name__ == "__main__":
    sys.exit(main())
