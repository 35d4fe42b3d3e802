"""A real worker that sends itself SIGKILL at a chosen moment of a job. Jobs on tiny images are too quick to aim at.

The file `plans/JOB` lists the moments, one for each attempt in turn:

- writing: a file is written but not yet in place, or a checkpoint's effects are made but not committed
- between: a checkpoint with effects has just been committed
- finishing: everything is committed, but the job is not marked done; also where an earlier moment never comes
- waiting: no kill, but at the first checkpoint with effects the worker stands until the plan is deleted
"""

import os
import signal
import sys
import time
from contextlib import contextmanager

MOMENTS = ("writing", "between", "finishing")


def work(queue, plans, log):
    from beholder.config.processes import run_worker
    from beholder.platform.jobs import running

    output = os.open(log, os.O_WRONLY | os.O_APPEND)
    for stream in (sys.stdout, sys.stderr):
        os.dup2(output, stream.fileno())
    execute, checkpoint, finish, fsync = running.execute, running.Run.checkpoint, running.Run.finish, os.fsync
    plan, moments = None, []

    def reach(moment):
        if moments[:1] == ["waiting"] and moment == "between":
            plan.with_suffix(".reached").touch()
            while plan.exists():
                time.sleep(0.05)
            moments.clear()
        if moments and moments[0] != "waiting" and moment in (moments[0], "finishing"):
            plan.write_text(" ".join(moments[1:]))
            os.kill(os.getpid(), signal.SIGKILL)

    def planned_execute(run):
        nonlocal plan
        plan = plans / str(run.job.pk)
        moments[:] = plan.read_text().split() if plan.exists() else []
        execute(run)

    @contextmanager
    def watched_checkpoint(run):
        with checkpoint(run):
            yield
            # A job's first checkpoint often only says how much there is to do.
            if effects := run.job.done or not run.job.total:
                reach("writing")
        if effects:
            reach("between")

    running.execute, running.Run.checkpoint = planned_execute, watched_checkpoint
    running.Run.finish = lambda run: (reach("finishing"), finish(run))
    os.fsync = lambda file: (reach("writing"), fsync(file))
    run_worker(queue)
