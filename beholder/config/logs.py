"""Logs, as text or as one JSON object a line. They name routes and not paths, because some links are secrets."""

import logging
from typing import Any

from django.http import HttpRequest

FORMATTERS: dict[str, dict[str, Any]] = {
    "text": {"format": "%(asctime)s %(levelname)s %(name)s: %(message)s"},
    "json": {
        "()": "pythonjsonlogger.json.JsonFormatter",
        "fmt": "%(levelname)s %(name)s %(process)d %(message)s",
        "rename_fields": {"levelname": "level", "name": "logger"},
        "timestamp": "time",
    },
}


def route_of(request: HttpRequest) -> str:
    return f"/{request.resolver_match.route}" if request.resolver_match else "(no route)"


def tidy(record: logging.LogRecord) -> bool:
    # Django ends its messages about a request with the path, and attaches the whole request.
    request = record.__dict__.pop("request", None)
    if isinstance(request, HttpRequest):
        message = record.getMessage().replace(request.path.encode("unicode_escape").decode(), route_of(request))
        # An outage fails every request alike, and needs no traceback for each.
        if record.exc_info and getattr(record, "status_code", 500) > 500:
            message, record.exc_info = f"{message}: {record.exc_info[1]}", None
        record.msg, record.args = message, ()
    return True


def logging_settings(*, form: str, level: str) -> dict[str, Any]:
    return {
        "version": 1,
        "disable_existing_loggers": False,
        "formatters": {"chosen": dict(FORMATTERS[form])},
        "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "chosen", "filters": [tidy]}},
        "root": {"handlers": ["stderr"], "level": "ERROR" if level == "error" else "WARNING"},
        "loggers": {
            "beholder": {"level": level.upper()},
            "django": {"handlers": [], "level": "NOTSET"},
            "django.request": {"level": "ERROR"},
            # Scanners ask for other hosts all day.
            "django.security.DisallowedHost": {"level": "CRITICAL"},
            "_granian": {"handlers": [], "propagate": True},
        },
    }
