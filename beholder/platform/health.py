"""Answers for load balancers and monitors. They need no account, so they say only which part is failing."""

import logging
import shutil
import time
from collections.abc import Callable
from functools import lru_cache, partial

from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, JsonResponse
from django.views.decorators.http import require_safe

from beholder.platform.jobs.broker import app
from beholder.platform.jobs.queueing import has_worker
from beholder.platform.models import User
from beholder.platform.storage import LOW_ON_SPACE, storage

logger = logging.getLogger(__name__)

REUSE_SECONDS = 2


def _database() -> bool:
    User.objects.exists()
    return True


def _broker() -> bool:
    with app.connection_for_write() as broker:
        return bool(broker.ensure_connection(max_retries=0))


def _passes(name: str, check: Callable[[], bool]) -> bool:
    try:
        return check()
    except Exception as error:
        logger.warning("The check of the %s failed: %s", name, error)
        return False


def _answer(checks: dict[str, bool]) -> JsonResponse:
    well = all(checks.values())
    return JsonResponse({"status": "ok" if well else "failing", "checks": checks}, status=200 if well else 503)


@login_not_required
@require_safe
def health(request: HttpRequest) -> JsonResponse:
    """Whether this server answers and can read the database. Voting needs neither the broker nor a worker."""
    return _answer({"database": _passes("database", _database)})


@login_not_required
@require_safe
def readiness(request: HttpRequest) -> JsonResponse:
    """Whether every part of the installation works."""
    return _answer(_every_check(time.monotonic() // REUSE_SECONDS))


@lru_cache(maxsize=1)
def _every_check(period: float) -> dict[str, bool]:
    checks: dict[str, Callable[[], bool]] = {
        "database": _database,
        "storage": storage().is_ready,
        "disk": lambda: shutil.disk_usage(settings.HOME).free > LOW_ON_SPACE,
        "broker": _broker,
        "quick worker": partial(has_worker, "quick"),
        "bulk worker": partial(has_worker, "bulk"),
    }
    return {name: _passes(name, check) for name, check in checks.items()}
