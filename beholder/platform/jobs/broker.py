"""The Celery app, and the one message that Beholder sends."""

import logging

from celery import Celery
from django.conf import settings

logger = logging.getLogger(__name__)

WAKE_UP = "beholder.wake_up"


def _transport() -> dict[str, object]:
    if not settings.BROKER_URL.startswith("filesystem:"):
        # A request that queues a job must not hang on a broker that is down, or that has stopped answering.
        return {"broker_transport_options": {"socket_connect_timeout": 1, "socket_timeout": 5, "max_retries": 0}}
    folder = str(settings.HOME / "broker")
    return {
        "broker_transport": "beholder.platform.jobs.transport:Transport",
        "broker_transport_options": {"data_folder_in": folder, "data_folder_out": folder, "polling_interval": 0.05},
    }


app = Celery("beholder", fixups=[])
app.conf.update(
    broker_url=settings.BROKER_URL,
    **_transport(),
    broker_connection_max_retries=None,
    broker_connection_retry_on_startup=True,
    task_ignore_result=True,
    task_publish_retry=False,
    worker_enable_remote_control=False,
    worker_hijack_root_logger=False,
    worker_prefetch_multiplier=1,
    worker_redirect_stdouts=False,
)


def wake(queue: str) -> None:
    """Tell a worker of `queue` to look for jobs. If this is lost, the sweeper sends another."""
    try:
        app.send_task(WAKE_UP, args=[queue], queue=queue)
    except Exception as error:
        logger.warning("The broker cannot be reached, so jobs wait: %s", error)
