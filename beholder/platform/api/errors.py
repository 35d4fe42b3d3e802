from typing import Any

from django.conf import settings
from django.core.exceptions import TooManyFilesSent
from rest_framework.exceptions import ParseError
from rest_framework.response import Response
from rest_framework.views import exception_handler

from beholder.errors import Refused


def explain(error: Exception, context: dict[str, Any]) -> Response | None:
    if isinstance(error, Refused):
        error = ParseError(str(error))
    elif isinstance(error, TooManyFilesSent):
        error = ParseError(f"Send at most {settings.DATA_UPLOAD_MAX_NUMBER_FILES} files in a request, or a ZIP.")
    elif isinstance(error, RecursionError):
        error = ParseError("The JSON is nested too deeply.")
    return exception_handler(error, context)
