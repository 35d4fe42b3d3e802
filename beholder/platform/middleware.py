"""Limits and headers that apply to every request."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.http import Http404, HttpRequest, HttpResponse

from beholder.platform import bodies, rates
from beholder.platform.refusals import TooMany, too_many

View = Callable[..., HttpResponse]

POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' blob: data:; connect-src 'self'; "
    "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)


class Guard:
    """It stands before the session and CSRF middleware, so that what it refuses costs no query and is never read."""

    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponse:
        try:
            newcomer = rates.admit(request)
        except TooMany as error:
            response = too_many(request, error)
        else:
            response = bodies.check_head(request) or self.get_response(request)
            if newcomer:
                rates.recognise(request, response, *newcomer)
        response.setdefault("Content-Security-Policy", POLICY)
        response.setdefault("X-Content-Type-Options", "nosniff")
        response.setdefault("Cache-Control", "no-store")
        return response

    def process_view(self, request: HttpRequest, view: View, args: Any, kwargs: dict[str, Any]) -> HttpResponse | None:
        # Django takes care of a primary key that the database cannot hold, but not of a foreign one.
        if any(isinstance(value, int) and value >= 2**63 for value in kwargs.values()):
            raise Http404
        return bodies.check_sender(request) or bodies.check_fields(request)

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        return too_many(request, error) if isinstance(error, TooMany) else None


def allow_inline_styles(view: View) -> View:
    """For a third party's page that needs them."""

    @wraps(view)
    def relaxed(*args: Any, **kwargs: Any) -> HttpResponse:
        response = view(*args, **kwargs)
        response["Content-Security-Policy"] = POLICY.replace("style-src 'self'", "style-src 'self' 'unsafe-inline'")
        return response

    return relaxed
