"""Turning a request away before, or instead of, its view."""

import math

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.template.loader import render_to_string

API = "/api/"


class TooMany(Exception):
    """Raised anywhere in a view, it becomes a 429 with `Retry-After`."""

    def __init__(self, cause: str, seconds: float) -> None:
        self.seconds = math.ceil(seconds)
        wait = f"{math.ceil(seconds / 60)} minutes" if seconds > 60 else "a minute" if seconds > 5 else "a moment"
        super().__init__(f"{cause} Try again in {wait}.")


def is_api(request: HttpRequest) -> bool:
    return request.path_info.startswith(API)


def refusal(request: HttpRequest, status: int, detail: str) -> HttpResponse:
    return refusal_at(request.path_info, status, detail)


def refusal_at(path: str, status: int, detail: str, *, retry_after: int | None = None) -> HttpResponse:
    """JSON for the API and a page otherwise. It reads neither the body nor the database."""
    headers = {"Cache-Control": "no-store"} | ({"Retry-After": str(retry_after)} if retry_after else {})
    if path.startswith(API):
        return JsonResponse({"detail": detail}, status=status, headers=headers)
    page = render_to_string("platform/refused.html", {"detail": detail, "status": status})
    return HttpResponse(page, status=status, headers=headers)


def too_many(request: HttpRequest, error: TooMany) -> HttpResponse:
    return refusal_at(request.path_info, 429, str(error), retry_after=error.seconds)
