"""Django runs in separate groups of threads, so that one kind of work cannot hold up another.

A slow page, a room full of observers or a large upload fills its own lane, and raters go on in theirs. Each thread
keeps one database connection.
"""

import asyncio
import re
from concurrent.futures import ThreadPoolExecutor
from typing import IO, Any

from django.core import signals
from django.core.handlers.asgi import ASGIHandler
from django.core.handlers.exception import convert_exception_to_response
from django.db import connection
from django.http import HttpRequest, HttpResponseBase

from beholder.annotations.sql import turn_to_write
from beholder.platform.middleware import Guard
from beholder.platform.outages import unavailable

MAX_WAITING = 2000

Answer = tuple[HttpRequest | None, HttpResponseBase]


class PageHandler(ASGIHandler):
    """Django's own requests, middleware and responses, without its thread and connection for every request."""

    chunk_size = 1 << 30

    def __init__(self) -> None:
        self.load_middleware()

    def answer(self, scope: dict[str, Any], body: IO[bytes]) -> Answer:
        self.prepare()
        request, refusal = self.create_request(scope, body)
        if not request:
            return None, refusal  # type: ignore[return-value]
        try:
            return request, self.get_response(request)
        finally:
            request.close()
            signals.request_finished.send(sender=type(self))

    def prepare(self) -> None:
        # Raters' pages repeat a request that meets a dead connection. A person at a form would see an error.
        if connection.connection and not connection.is_usable():
            connection.close()


class TokenHandler(PageHandler):
    """Raters' and observers' requests carry a token and no cookie, so they skip sessions, CSRF and static files."""

    _view_middleware = _template_response_middleware = _exception_middleware = ()

    def load_middleware(self, is_async: bool = False) -> None:
        view: Any = convert_exception_to_response(self._get_response)  # type: ignore[attr-defined]
        self._middleware_chain = convert_exception_to_response(Guard(view))

    def prepare(self) -> None:
        pass


class RatingHandler(TokenHandler):
    def answer(self, scope: dict[str, Any], body: IO[bytes]) -> Answer:
        with turn_to_write():
            return super().answer(scope, body)


class Lane:
    def __init__(self, name: str, handler: PageHandler, threads: int) -> None:
        self.handler, self.threads, self.waiting = handler, ThreadPoolExecutor(threads, name), 0

    async def answer(self, scope: dict[str, Any], body: IO[bytes]) -> Answer:
        if self.waiting >= MAX_WAITING:
            return None, unavailable(scope["path"], "The server has more requests than it can take.")
        self.waiting += 1
        try:
            return await asyncio.get_running_loop().run_in_executor(self.threads, self.handler.answer, scope, body)
        finally:
            self.waiting -= 1


pages, tokens = PageHandler(), TokenHandler()
UPLOADS = Lane("uploads", pages, 4)
_PAGES = Lane("pages", pages, 3)
_LANES = [
    (re.compile(r"/api/v1/visit/images/"), Lane("stimuli", tokens, 1)),
    (re.compile(r"/api/v1/(visit/|studies/[^/]+/visits$)"), Lane("rating", RatingHandler(), 2)),
    (re.compile(r"/api/v1/editor/"), Lane("editor", tokens, 4)),
    (re.compile(r"/(rate/|healthz$)"), Lane("arrivals", pages, 1)),
]


def lane_for(path: str) -> Lane:
    return next((lane for route, lane in _LANES if route.match(path)), _PAGES)
