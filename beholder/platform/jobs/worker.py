"""What a Celery worker does."""

import logging
from contextlib import ExitStack, suppress
from typing import Any

from celery import signals
from django.db import InterfaceError, OperationalError, connection
from django.utils import timezone

from beholder.platform.jobs.broker import WAKE_UP, app, wake
from beholder.platform.jobs.running import repeating, run_queued, stopping
from beholder.platform.models import Worker

__all__ = ["app"]

logger = logging.getLogger(__name__)

_presence = ExitStack()


@app.task(name=WAKE_UP)
def wake_up(queue: str) -> None:
    try:
        run_queued(queue)
    except (OperationalError, InterfaceError) as error:
        logger.warning("The database is away or full, so jobs wait: %s", error)
    finally:
        # An idle worker's connection would not outlive a restart of the database.
        connection.close()


@signals.celeryd_after_setup.connect
def announce(sender: str, **_: Any) -> None:
    (queue,) = app.amqp.queues.consume_from

    def show_life() -> None:
        Worker.objects.update_or_create(name=sender, defaults={"queue": queue, "seen_at": timezone.now()})

    # The sweeper wakes only workers that show life, so one that starts while the database is away must keep trying.
    with suppress(OperationalError, InterfaceError):
        show_life()
    connection.close()
    _presence.callback(Worker.objects.filter(name=sender).delete)
    _presence.enter_context(repeating(show_life))
    wake(queue)


@signals.worker_shutting_down.connect
def put_job_back(**_: Any) -> None:
    stopping.set()


@signals.worker_shutdown.connect
def sign_off(**_: Any) -> None:
    with suppress(OperationalError, InterfaceError):
        _presence.close()
