"""What a request may carry. Django would spool a file of any size, at any address, before a view could refuse it."""

import shutil
from contextlib import suppress

from django.apps import apps
from django.conf import settings
from django.core.exceptions import PermissionDenied, RequestDataTooBig, TooManyFieldsSent, TooManyFilesSent
from django.http import Http404, HttpRequest, HttpResponse
from django.urls import Resolver404, resolve

from beholder.platform import access
from beholder.platform.api.authentication import bearer_token
from beholder.platform.importing.requests import MAX_ZIP_BYTES
from beholder.platform.models import Role
from beholder.platform.rates import ARRIVAL, VISIT
from beholder.platform.refusals import is_api, refusal

MB = 10**6
# The routes that take files, by name: the most bytes of files, and the model of the row that the path names.
UPLOADS = {
    "api-pool-imports": (MAX_ZIP_BYTES, "platform.Pool"),
    "api-project-release-imports-release-imports": (MAX_ZIP_BYTES, "platform.Project"),
    "project-releases": (MAX_ZIP_BYTES, "platform.Project"),
    "api-rating-imports-ratings": (400 * MB, "platform.Pool"),
    "api-curation-credits": (50 * MB, "platform.Pool"),
    "pool-credits": (50 * MB, "platform.Pool"),
    "api-crowd-reconcile": (50 * MB, "annotations.Study"),
    "study-payments": (50 * MB, "annotations.Study"),
    "api-pool-hypothesis-analyses": (5 * MB, "platform.Pool"),
    "pool-hypothesis": (5 * MB, "platform.Pool"),
}
FORM_BYTES = MB
# The event loop gathers a body of this size. A larger one takes a thread while it arrives, which no stranger may hold.
SMALL_BYTES = 256_000
RATER_BYTES = 64_000
NUL = "Text cannot hold a NUL character."


def check_head(request: HttpRequest) -> HttpResponse | None:
    """Refuse what the request's first line and headers already rule out."""
    length = str(request.META.get("CONTENT_LENGTH") or 0)
    if not (length.isascii() and length.isdecimal() and len(length) <= 20):
        return refusal(request, 400, "Content-Length must be a number of bytes.")
    if "\0" in request.path_info or "%00" in request.META.get("QUERY_STRING", ""):
        return refusal(request, 400, NUL)
    if int(length) <= (limit := _body_limit(request.path_info)):
        return None
    if request.method == "POST" and request.content_type == "multipart/form-data":
        with suppress(Resolver404, KeyError):
            limit = UPLOADS[resolve(request.path_info).view_name][0]
            if int(length) <= limit + FORM_BYTES:
                return None
    return _too_large(request, limit)


def _body_limit(path: str) -> int:
    if path.startswith(VISIT) or ARRIVAL.match(path):
        return RATER_BYTES
    return SMALL_BYTES if path.startswith("/api/v1/editor/") else settings.DATA_UPLOAD_MAX_MEMORY_SIZE


def _too_large(request: HttpRequest, limit: int) -> HttpResponse:
    size = f"{round(limit / MB, 1):,g} MB" if limit > MB else f"{limit // 1000} kB"
    return refusal(request, 413, f"The request is over the limit of {size}. Send less at a time.")


def check_sender(request: HttpRequest) -> HttpResponse | None:
    """Only a curator's upload is read. The CSRF check would read a form before any view asks who sent it."""
    if (length := int(request.META.get("CONTENT_LENGTH") or 0)) <= SMALL_BYTES:
        return None
    route = request.resolver_match
    assert route
    upload = UPLOADS.get(route.view_name)
    # With a token there is no CSRF check, and the view looks at the token and the role first.
    if not (is_api(request) and bearer_token(request) is not None):
        if not request.user.is_authenticated:
            if not upload:
                return _too_large(request, SMALL_BYTES)
            response = refusal(request, 401, "Sign in first, and then send the file again.")
            response["WWW-Authenticate"] = "Bearer"
            return response
        try:
            if upload:
                access.fetch(request, apps.get_model(upload[1]), Role.CURATOR, **route.kwargs)
        except Http404:
            return refusal(request, 404, "Not found.")
        except PermissionDenied as denied:
            return refusal(request, 403, str(denied))
    if upload and length > shutil.disk_usage(settings.FILE_UPLOAD_TEMP_DIR or ".").free:
        return refusal(request, 507, "The server has no room for this upload. Ask its administrator to free some.")
    return None


def check_fields(request: HttpRequest) -> HttpResponse | None:
    """Name the limit that a query or a page's form is over, where Django would only say "Bad Request"."""
    try:
        fields = [request.GET] if is_api(request) else [request.GET, request.POST]
    except TooManyFieldsSent:
        return refusal(request, 400, f"Send at most {settings.DATA_UPLOAD_MAX_NUMBER_FIELDS:,} fields in a request.")
    except TooManyFilesSent:
        return refusal(request, 400, f"Send at most {settings.DATA_UPLOAD_MAX_NUMBER_FILES} files in a request.")
    except RequestDataTooBig:
        return refusal(request, 413, f"A form's text may have {settings.DATA_UPLOAD_MAX_MEMORY_SIZE / MB:.1f} MB.")
    if any("\0" in value for part in fields for _, values in part.lists() for value in values):
        return refusal(request, 400, NUL)
    return None
