"""The short way for ordinary votes: those that arrive while one statement runs are all stored by the next.

It only ever says yes. Whatever it does not store, for any reason, goes on to the `CastVote` view, which knows why.
"""

import asyncio
import re
from concurrent.futures import ThreadPoolExecutor

from django.db import Error, connection
from pydantic import ValidationError

from beholder.annotations.sql import turn_to_write
from beholder.annotations.tickets import Ticket, UnknownVisit
from beholder.annotations.votes import MAX_BATCH, Ballot, Vote, store_ordinary
from beholder.platform import rates

GATHER_SECONDS = 0.002
MAX_WAITING = 2000
ROUTE = "/api/v1/visit/trials/<trial>"
_PATH = re.compile(r"/api/v1/visit/trials/([0-9]{1,18})")

_thread = ThreadPoolExecutor(1, "votes")
_waiting: list[tuple[Ballot, "asyncio.Future[bool]"]] = []
_storing: "asyncio.Task[None] | None" = None


async def express_vote(method: str, path: str, authorization: bytes, body: bytes) -> bool:
    """Whether the request was a vote, and is now on disk."""
    global _storing
    if method != "PUT" or not (trial := _PATH.fullmatch(path)) or not authorization.startswith(b"Bearer "):
        return False
    token = authorization[7:].decode("latin-1")
    try:
        ballot = Ballot(Ticket.read(token), int(trial[1]), Vote.model_validate_json(body))
    except (UnknownVisit, ValidationError):
        return False
    if not ballot.on_the_scale or len(_waiting) >= MAX_WAITING or rates.visit_wait(token):
        return False
    stored: asyncio.Future[bool] = asyncio.get_running_loop().create_future()
    _waiting.append((ballot, stored))
    if not _storing or _storing.done():
        _storing = asyncio.create_task(_store_waiting())
    return await stored


async def _store_waiting() -> None:
    while batch := _waiting[:MAX_BATCH]:
        del _waiting[:MAX_BATCH]
        stored = [False] * len(batch)
        try:
            stored = await asyncio.get_running_loop().run_in_executor(_thread, _store, [ballot for ballot, _ in batch])
        finally:
            for (_, answer), outcome in zip(batch, stored, strict=True):
                if not answer.cancelled():
                    answer.set_result(outcome)
        # In a crowd, a moment's wait fills the next batch, and a statement costs the same for many as for one.
        if len(batch) > 1 and len(_waiting) < MAX_BATCH:
            await asyncio.sleep(GATHER_SECONDS)


def _store(ballots: list[Ballot]) -> list[bool]:
    try:
        with turn_to_write():
            return store_ordinary(ballots)
    except Error:
        connection.close()
        return [False] * len(ballots)
