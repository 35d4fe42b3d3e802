"""What clients are told while the database or the storage is away or full."""

import errno
import sys

from django.core.files.storage import default_storage
from django.db import InterfaceError, OperationalError
from django.http import HttpRequest, HttpResponse, JsonResponse, UnreadablePostError
from django.template.loader import render_to_string
from django.views import defaults

API = "/api/"


def unavailable(path: str, cause: str, status: int = 503) -> HttpResponse:
    """The rating page and the editor repeat a request that gets this, and keep what it carried."""
    detail = f"{cause} Everything that was saved before is safe. Try again shortly."
    headers = {"Retry-After": "2", "Cache-Control": "no-store"}
    if path.startswith(API):
        return JsonResponse({"detail": detail}, status=status, headers=headers)
    return HttpResponse(render_to_string("503.html", {"detail": detail}), status=status, headers=headers)


def server_error(request: HttpRequest) -> HttpResponse:
    """Django's `handler500`, which it calls while the exception is being handled."""
    error = sys.exception()
    if isinstance(error, UnreadablePostError):
        return JsonResponse({"detail": "The request did not arrive whole."}, status=408)
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        return unavailable(request.path, "The server's disk is full.", 507)
    if isinstance(error, OperationalError | InterfaceError):
        return unavailable(request.path, "The database cannot be reached, or its disk is full.")
    if isinstance(error, getattr(default_storage, "outages", ())):
        return unavailable(request.path, "The file storage cannot be reached.")
    if request.path.startswith(API):
        return JsonResponse({"detail": "The fault is in Beholder, and the server's log has the details."}, status=500)
    return defaults.server_error(request)
