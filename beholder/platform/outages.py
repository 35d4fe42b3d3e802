"""What clients are told while the database or the storage is away or full."""

import sys

from django.db import InterfaceError, OperationalError
from django.http import HttpRequest, HttpResponse, UnreadablePostError
from django.views import defaults

from beholder.platform.refusals import is_api, refusal, refusal_at
from beholder.platform.storage import is_full_disk, storage

CUT_OFF = "The request did not arrive whole."


def unavailable(path: str, cause: str, status: int = 503) -> HttpResponse:
    """The rating page and the editor repeat a request that gets this, and keep what it carried."""
    return refusal_at(path, status, f"{cause} Everything that was saved before is safe. Try again.", retry_after=2)


def server_error(request: HttpRequest) -> HttpResponse:
    """Django's `handler500`, which it calls while the exception is being handled."""
    error = sys.exception()
    if isinstance(error, UnreadablePostError):
        return refusal(request, 408, CUT_OFF)
    if is_full_disk(error):
        return unavailable(request.path, "The server's disk is full.", 507)
    if isinstance(error, OperationalError | InterfaceError):
        return unavailable(request.path, "The database cannot be reached, or its disk is full.")
    if isinstance(error, storage().outages):
        return unavailable(request.path, "The file storage cannot be reached.")
    if is_api(request):
        return refusal(request, 500, "The fault is in Beholder, and the server's log has the details.")
    return defaults.server_error(request)
