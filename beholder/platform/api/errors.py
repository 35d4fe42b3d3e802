"""Every refusal has one shape: `detail` in words, and `fields` where particular ones are at fault."""

from typing import Any

from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.core.exceptions import SuspiciousOperation, TooManyFilesSent
from django.http import HttpRequest, JsonResponse
from django.views.decorators.csrf import csrf_exempt
from rest_framework.exceptions import ParseError, ValidationError
from rest_framework.response import Response
from rest_framework.settings import api_settings
from rest_framework.views import exception_handler

from beholder.errors import Refused
from beholder.platform.api.reading import MAX_FAULTS, messages_in


def explain(error: Exception, context: dict[str, Any]) -> Response | None:
    if isinstance(error, Refused):
        error = ParseError(str(error))
    elif isinstance(error, TooManyFilesSent):
        error = ParseError(f"Send at most {settings.DATA_UPLOAD_MAX_NUMBER_FILES} files in a request, or a ZIP.")
    elif isinstance(error, SuspiciousOperation):
        error = ParseError("The request is malformed, or has too many fields.")
    response = exception_handler(error, context)
    if response and isinstance(error, ValidationError):
        response.data = _by_field(error.detail)
    return response


def _by_field(detail: Any) -> dict[str, Any]:
    general = api_settings.NON_FIELD_ERRORS_KEY
    found = list(detail.items() if isinstance(detail, dict) else [(general, detail)])[:MAX_FAULTS]
    fields = {name: list(dict.fromkeys(messages_in(faults)))[:MAX_FAULTS] for name, faults in found}
    words = [*fields.pop(general, ()), *(f"{name}: {' '.join(faults)}" for name, faults in fields.items())]
    return {"detail": " ".join(words), "fields": fields}


@csrf_exempt
@login_not_required
def no_such_route(request: HttpRequest) -> JsonResponse:
    advice = " Leave out the final slash." if request.path.endswith("/") else ""
    return JsonResponse({"detail": f"The API has no such address.{advice} See /api/v1/docs."}, status=404)
