"""What a Celery worker does."""

from contextlib import ExitStack
from typing import Any

from celery import signals
from django.db import close_old_connections
from django.utils import timezone

from beholder.platform.jobs.broker import WAKE_UP, app, wake
from beholder.platform.jobs.running import repeating, run_queued, stopping
from beholder.platform.models import Worker

__all__ = ["app"]

_presence = ExitStack()


@app.task(name=WAKE_UP)
def wake_up(queue: str) -> None:
    close_old_connections()
    run_queued(queue)


@signals.celeryd_after_setup.connect
def announce(sender: str, **_: Any) -> None:
    (queue,) = app.amqp.queues.consume_from

    def show_life() -> None:
        Worker.objects.update_or_create(name=sender, defaults={"queue": queue, "seen_at": timezone.now()})

    show_life()
    _presence.callback(Worker.objects.filter(name=sender).delete)
    _presence.enter_context(repeating(show_life))
    wake(queue)


@signals.worker_shutting_down.connect
def put_job_back(**_: Any) -> None:
    stopping.set()


@signals.worker_shutdown.connect
def sign_off(**_: Any) -> None:
    _presence.close()
