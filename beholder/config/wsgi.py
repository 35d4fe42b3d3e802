"""The web application."""

import io
import re
from collections.abc import Iterable
from typing import Any

from django.conf import settings
from django.core.handlers.exception import convert_exception_to_response
from django.core.handlers.wsgi import WSGIHandler
from django.urls import get_resolver
from django.utils.module_loading import import_string

from beholder.config.installation import load_django

WITHOUT_SESSION = re.compile(r"/api/v1/(visit/|editor/|studies/[^/]+/visits$)")


class RatingHandler(WSGIHandler):
    """Raters' and observers' requests carry a token and no cookie, so they skip sessions, CSRF and static files."""

    _view_middleware = _template_response_middleware = _exception_middleware = ()

    def load_middleware(self, is_async: bool = False) -> None:
        guard = import_string("beholder.platform.middleware.Guard")
        view = convert_exception_to_response(self._get_response)  # type: ignore[attr-defined]
        self._middleware_chain = convert_exception_to_response(guard(view))


load_django()
pages, rating = WSGIHandler(), RatingHandler()
# Import every view now, not during the first rater's request.
get_resolver().check()
renderer_has_room = import_string("beholder.annotations.editing.renderer.has_room")


def application(environ: dict[str, Any], start_response: Any) -> Iterable[bytes]:
    path = environ["PATH_INFO"]
    if path.startswith("/api/v1/editor/") and path.endswith("/preview") and not renderer_has_room("preview"):
        # A room full of observers asks many times a second. Turning them away here costs votes next to nothing.
        start_response("429 Too Many Requests", [("Content-Type", "application/json"), ("Cache-Control", "no-store")])
        return [b'{"detail": "The renderer is occupied. Ask again shortly."}']
    if "CONTENT_LENGTH" not in environ and environ["REQUEST_METHOD"] in ("POST", "PUT", "PATCH"):
        # Django would take a chunked body for an empty one.
        body = environ["wsgi.input"].read(settings.DATA_UPLOAD_MAX_MEMORY_SIZE + 1)
        if len(body) > settings.DATA_UPLOAD_MAX_MEMORY_SIZE:
            start_response("411 Length Required", [("Content-Type", "application/json")])
            return [b'{"detail": "Send a body of this size with a Content-Length."}']
        environ |= {"CONTENT_LENGTH": str(len(body)), "wsgi.input": io.BytesIO(body)}
    response: Any = (rating if WITHOUT_SESSION.match(path) else pages)(environ, start_response)
    if response.streaming:
        return response  # type: ignore[no-any-return]
    # granian sends a list in one piece from its own threads, so a slow client holds no Python thread.
    response.close()
    return [response.content]
