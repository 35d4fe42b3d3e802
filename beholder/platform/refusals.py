"""Turning a request away before, or instead of, its view."""

import math

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.template.loader import render_to_string


class TooMany(Exception):
    """Raised anywhere in a view, it becomes a 429 with `Retry-After`."""

    def __init__(self, cause: str, seconds: float) -> None:
        self.seconds = math.ceil(seconds)
        wait = f"{math.ceil(seconds / 60)} minutes" if seconds > 60 else "a minute" if seconds > 5 else "a moment"
        super().__init__(f"{cause} Try again in {wait}.")


def is_api(request: HttpRequest) -> bool:
    return request.path_info.startswith("/api/")


def refusal(request: HttpRequest, status: int, detail: str) -> HttpResponse:
    """JSON for the API and a page otherwise. It reads neither the body nor the database."""
    if is_api(request):
        return JsonResponse({"detail": detail}, status=status)
    return HttpResponse(render_to_string("platform/refused.html", {"detail": detail, "status": status}), status=status)


def too_many(request: HttpRequest, error: TooMany) -> HttpResponse:
    response = refusal(request, 429, str(error))
    response["Retry-After"] = error.seconds
    return response
