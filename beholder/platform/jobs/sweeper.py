"""The sweeper: periodic work that must go on when workers or the broker do not."""

import logging
import threading
import time
from collections import Counter
from collections.abc import Callable
from datetime import timedelta
from functools import wraps

from django.conf import settings
from django.db import InterfaceError, OperationalError, connection
from django.db.models import F
from django.utils import timezone
from django.utils.module_loading import import_string

from beholder.platform.jobs.broker import wake
from beholder.platform.models import Job, JobState, Worker

logger = logging.getLogger(__name__)

MAX_CRASHES = 5


def sweep_forever(stop: threading.Event) -> None:
    sweeps = [import_string(name) for name in settings.SWEEPS]
    troubles: set[str] = set()
    while not stop.wait(1):
        now = {trouble for sweep in sweeps if (trouble := _attempt(sweep))}
        for trouble in now - troubles:
            logger.warning("The sweeper waits for the database: %s", trouble)
        troubles = now


def _attempt(sweep: Callable[[], None]) -> str:
    """What is wrong with the database, if that stopped the sweep."""
    try:
        sweep()
    except (OperationalError, InterfaceError) as error:
        connection.close()
        return str(error).partition("\n")[0]
    except Exception:
        connection.close()
        logger.exception("%s failed, and will be tried again", sweep.__name__)
    return ""


def hourly(sweep: Callable[[], None]) -> Callable[[], None]:
    """For a sweep that may be slow: it runs at the start and then once an hour, in a thread of its own."""
    due = 0.0

    def work() -> None:
        _attempt(sweep)
        connection.close()

    @wraps(sweep)
    def when_due() -> None:
        nonlocal due
        if time.monotonic() >= due:
            due = time.monotonic() + 3600
            threading.Thread(target=work, daemon=True).start()

    return when_due


def recover_jobs() -> None:
    """Queue again what a lost worker held, and wake idle workers that have jobs waiting."""
    now = timezone.now()
    abandoned = Job.objects.filter(state=JobState.RUNNING, lease_until__lt=now)
    if abandoned.exists():
        abandoned.filter(crashes__gte=MAX_CRASHES - 1).update(
            state=JobState.FAILED,
            error=f"Its worker stopped {MAX_CRASHES} times at the same point, perhaps for lack of memory or disk.",
            finished_at=now,
        )
        abandoned.update(state=JobState.QUEUED, crashes=F("crashes") + 1, lease_until=None)
    if (gone := Worker.objects.filter(seen_at__lt=now - timedelta(days=1))).exists():
        gone.delete()
    waiting = set(Job.objects.filter(state=JobState.QUEUED).values_list("queue", flat=True).distinct())
    if waiting:
        idle = Counter(Worker.objects.alive().values_list("queue", flat=True))
        idle.subtract(Job.objects.filter(state=JobState.RUNNING).values_list("queue", flat=True))
        for queue in waiting:
            if idle[queue] > 0:
                wake(queue)
