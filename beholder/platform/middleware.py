"""Limits and headers that apply to every request."""

import re
from collections.abc import Callable
from functools import wraps
from typing import Any

from django.conf import settings
from django.http import HttpRequest, HttpResponse, JsonResponse

from beholder.platform.importing.requests import MAX_ZIP_BYTES

View = Callable[..., HttpResponse]

POLICY = "default-src 'self'; img-src 'self' blob: data:; object-src 'none'; base-uri 'none'; frame-ancestors 'none'"
UPLOADS = [
    (re.compile(r"^/api/v1/.*/imports$"), MAX_ZIP_BYTES + 10**6),
    (re.compile(r"^(/api/v1)?/studies/[^/]+/(payments/|reconcile)$"), 50 * 10**6),
]


class Guard:
    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self.get_response = get_response
        self.max_body_bytes = settings.DATA_UPLOAD_MAX_MEMORY_SIZE

    def __call__(self, request: HttpRequest) -> HttpResponse:
        # Django would spool a file of any size to disk, at any address, before a view could refuse it.
        limit = next((most for route, most in UPLOADS if route.search(request.path)), self.max_body_bytes)
        if int(request.META.get("CONTENT_LENGTH") or 0) > limit:
            return JsonResponse({"detail": f"The request is over the limit of {limit / 10**6:,.1f} MB."}, status=413)
        response = self.get_response(request)
        response.setdefault("Content-Security-Policy", POLICY)
        response.setdefault("X-Content-Type-Options", "nosniff")
        response.setdefault("Cache-Control", "no-store")
        return response


def allow_inline_styles(view: View) -> View:
    """For a third party's page that needs them."""

    @wraps(view)
    def relaxed(*args: Any, **kwargs: Any) -> HttpResponse:
        response = view(*args, **kwargs)
        response["Content-Security-Policy"] = f"{POLICY}; style-src 'self' 'unsafe-inline'"
        return response

    return relaxed
