"""One stack's run: set it up, inflict each fault, and audit it."""

import os
import signal
import sys
import threading
import time
import traceback
from contextlib import ExitStack
from multiprocessing import parent_process
from typing import NamedTuple

from tests.faults.stack import Skipped, open_stack


class Row(NamedTuple):
    fault: str
    stack: str
    kills: int
    votes: int
    retries: int
    seconds: int
    outcome: str


def run_stack(name, options):
    _unwind_with_parent()
    rows = []
    with ExitStack() as closing:
        try:
            stack = closing.enter_context(open_stack(name, options))
        except Skipped as reason:
            return [Row("all", name, 0, 0, 0, 0, f"{'FAILED' if os.environ.get('CI') else 'skipped'}: {reason}")]
        # These import models, which needs the stack's settings.
        from tests.faults.audit import audit
        from tests.faults.raters import Crowd
        from tests.faults.scenarios import faults_for

        faults = faults_for(stack)
        stack.start()
        stack.crowd = closing.enter_context(Crowd(stack))
        for title, fault in [*faults, ("audit", audit)]:
            rows.append(row := _inflict(stack, title, fault))
            print(*row, sep="  ", file=sys.stderr, flush=True)
    return rows


def _inflict(stack, title, fault):
    crowd, began = stack.crowd, time.monotonic()
    kills, votes, retries, wrongs = stack.kills, crowd.acknowledged, crowd.retries, len(crowd.wrongs)
    try:
        outcome = fault(stack) or "ok"
        crowd.flows()
        assert not crowd.wrongs[wrongs:], crowd.wrongs[wrongs]
    except Skipped as reason:
        outcome = f"skipped: {reason}"
    except Exception as error:
        print(traceback.format_exc(), stack.log.read_text(errors="replace")[-3000:], file=sys.stderr)
        outcome = f"FAILED: {type(error).__name__}: {error}"[:110]
    counts = stack.kills - kills, crowd.acknowledged - votes, crowd.retries - retries
    return Row(title, stack.name, *counts, round(time.monotonic() - began), outcome)


def _unwind_with_parent():
    """However the command ends, this process stops its servers and unmounts its volumes."""

    def watch():
        parent_process().join()
        os.kill(os.getpid(), signal.SIGTERM)

    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))
    threading.Thread(target=watch, daemon=True).start()
