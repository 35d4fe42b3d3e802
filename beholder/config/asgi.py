"""The web application. An event loop talks to clients, so that a slow or silent one holds no thread."""

import asyncio
import io
import logging
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from beholder.config.installation import load_django

load_django()

from django.conf import settings
from django.http import HttpResponseBase, StreamingHttpResponse
from django.urls import get_resolver
from granian.utils.proxies import wrap_asgi_with_proxy_headers

from beholder.annotations.api.express import ROUTE as VOTE_ROUTE
from beholder.annotations.api.express import express_vote
from beholder.annotations.editing.renderer import Busy, has_room
from beholder.config import lanes
from beholder.config.logs import route_of
from beholder.platform.bodies import SMALL_BYTES
from beholder.platform.outages import CUT_OFF, unavailable
from beholder.platform.refusals import refusal_at

Message = dict[str, Any]
Receive = Callable[[], Awaitable[Message]]
Send = Callable[[Any], Awaitable[None]]

SILENT_SECONDS = 60
NO_CONTENT = {"type": "http.response.start", "status": 204, "headers": [(b"cache-control", b"no-store")]}

logger = logging.getLogger("beholder.requests")
file_readers = ThreadPoolExecutor(16, "files")
# Import every view now, not during the first rater's request.
get_resolver().check()


async def serve(scope: Message, receive: Receive, send: Send) -> None:
    began, headers = time.perf_counter(), dict(scope["headers"])
    try:
        body = await _small_body(scope, headers, receive)
    except OSError:
        return await lanes.pages.send_response(refusal_at(scope["path"], 408, CUT_OFF), send)
    if body and await express_vote(scope["method"], scope["path"], headers.get(b"authorization", b""), body):
        await send(NO_CONTENT)
        await send({"type": "http.response.body"})
        return _log(scope, VOTE_ROUTE, 204, began)
    request, response = await _answer(scope, headers, body, receive)
    try:
        if isinstance(response, StreamingHttpResponse):
            response = await _started(scope, response)
        await lanes.pages.send_response(response, send)
    except RuntimeError:
        # This is how granian says that the client has gone.
        pass
    finally:
        if response.streaming:
            await asyncio.get_running_loop().run_in_executor(file_readers, response.close)
    return _log(scope, route_of(request) if request else "(no route)", response.status_code, began)


async def _answer(scope: Message, headers: dict[bytes, bytes], body: bytes | None, receive: Receive) -> lanes.Answer:
    path = scope["path"]
    if path.startswith("/api/v1/editor/") and path.endswith("/preview") and not has_room("preview"):
        # A room full of observers asks many times a second. Turning them away here costs votes next to nothing.
        return None, refusal_at(path, 429, Busy.ADVICE, retry_after=1)
    if body is None:
        if b"content-length" not in headers:
            return None, refusal_at(path, 411, "Send a body of this size with a Content-Length.")
        # Read only as the view asks for it, which is after its size and its sender have been checked.
        return await lanes.UPLOADS.answer(scope, io.BufferedReader(_LargeBody(receive)))
    if body and b"content-length" not in headers:
        # Django would take a chunked body for an empty one.
        scope["headers"] = [*scope["headers"], (b"content-length", b"%d" % len(body))]
    return await lanes.lane_for(path).answer(scope, io.BytesIO(body))


async def _next_part(receive: Receive) -> tuple[bytes, bool]:
    async with asyncio.timeout(SILENT_SECONDS):
        message = await receive()
    if message["type"] != "http.request":
        raise ConnectionResetError("The client left before its request was whole.")
    return message["body"], message["more_body"]


async def _small_body(scope: Message, headers: dict[bytes, bytes], receive: Receive) -> bytes | None:
    """None for a large one."""
    if scope["method"] in ("GET", "HEAD"):
        return b""
    if int(headers.get(b"content-length", 0)) > SMALL_BYTES:
        return None
    body, more = bytearray(), True
    while more and len(body) <= SMALL_BYTES:
        part, more = await _next_part(receive)
        body += part
    return None if more else bytes(body)


class _LargeBody(io.RawIOBase):
    def __init__(self, receive: Receive) -> None:
        self.receive, self.loop, self.part, self.more = receive, asyncio.get_running_loop(), io.BytesIO(), True

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        while not (count := self.part.readinto(buffer)) and self.more:
            part, self.more = asyncio.run_coroutine_threadsafe(_next_part(self.receive), self.loop).result()
            self.part = io.BytesIO(part)
        return count


async def _started(scope: Message, response: StreamingHttpResponse) -> HttpResponseBase:
    """A file is read a part at a time, as the client takes it. The first is read while a failure can still be told."""
    parts: Iterator[bytes] = iter(response)

    def read() -> Awaitable[bytes | None]:
        return asyncio.get_running_loop().run_in_executor(file_readers, next, parts, None)

    async def stream(part: bytes | None) -> AsyncIterator[bytes]:
        while part is not None:
            yield part
            part = await read()

    try:
        response.streaming_content = stream(await read())
    except Exception:
        logger.exception("A stored file could not be read")
        return unavailable(scope["path"], "A stored file cannot be read.")
    return response


def _log(scope: Message, route: str, status: int, began: float) -> None:
    """The client's address is left out: Beholder keeps none of a rater's."""
    if logger.isEnabledFor(logging.INFO):
        ms = round(1000 * (time.perf_counter() - began), 1)
        facts = {"method": scope["method"], "route": route, "status": status, "ms": ms}
        logger.info("%s %s %s %s ms", *facts.values(), extra=facts)


application = wrap_asgi_with_proxy_headers(serve, settings.PROXIES)
