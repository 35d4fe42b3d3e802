"""Asking the renderer process for previews and saves, without tying up the threads that take votes.

Nothing queues here. A request that finds no free slot is turned away at once, and the editor asks again with whatever
is on its sliders by then, so no time goes into a picture that nobody is waiting for any more.
"""

import os
import threading
from importlib import import_module
from multiprocessing import AuthenticationError
from multiprocessing.connection import Client, answer_challenge, deliver_challenge
from typing import Any, Literal

from django.utils.crypto import salted_hmac

from beholder.annotations.editing.drafts import Steps, offered_palettes
from beholder.annotations.editing.log import Deed, is_repeat
from beholder.annotations.models import Action, Assignment
from beholder.errors import Refused

ADDRESS_VARIABLE = "BEHOLDER_RENDERER"
WAIT_SECONDS = 60
# Together fewer than a web process has threads. Saves have their own, so that previews cannot keep them out.
_SLOTS = {"preview": threading.BoundedSemaphore(2), "save": threading.BoundedSemaphore(1)}

Task = Literal["preview", "save"]


class Busy(Exception):
    """The renderer is fully occupied, or starting."""

    ADVICE = "The renderer is occupied. Ask again shortly."


def shared_key() -> bytes:
    return salted_hmac("renderer", "", algorithm="sha256").digest()


def has_room(task: Task) -> bool:
    if free := _SLOTS[task].acquire(blocking=False):
        _SLOTS[task].release()
    return free


def render_preview(*, assignment: Assignment, steps: Steps, quick: bool = False) -> bytes:
    uses_image = any("image" in step for step in steps)
    palettes = offered_palettes(assignment.campaign_id) if uses_image else {}
    jpeg: bytes = ask(
        "preview", digest=assignment.source.digest, seed=assignment.seed, steps=steps, palettes=palettes, quick=quick
    )
    return jpeg


def save_edit(*, assignment: Assignment, deed: Deed) -> None:
    """Render the steps and keep the result. Saving the same steps again changes nothing."""
    if not is_repeat(assignment, deed, Action.Verb.SAVE):
        ask("save", assignment_id=assignment.pk, deed=deed)


def perform(task: Task, arguments: dict[str, Any]) -> Any:
    return getattr(import_module("beholder.annotations.editing.rendering"), task)(**arguments)


def ask(task: Task, **arguments: Any) -> Any:
    """Outside `beholder serve`, as in a command, there is no renderer and the work is done here."""
    if not _SLOTS[task].acquire(blocking=False):
        raise Busy
    try:
        address = os.environ.get(ADDRESS_VARIABLE)
        return _exchange(address, task, arguments) if address else perform(task, arguments)
    finally:
        _SLOTS[task].release()


def _exchange(address: str, task: Task, arguments: dict[str, Any]) -> Any:
    try:
        with Client(address) as line:
            # `Client` would wait for the challenge without limit.
            if not line.poll(WAIT_SECONDS):
                raise Busy
            answer_challenge(line, key := shared_key())
            deliver_challenge(line, key)
            line.send((task, arguments))
            if not line.poll(WAIT_SECONDS):
                raise Busy
            answer = line.recv()
    except (OSError, EOFError, AuthenticationError):
        raise Busy from None
    if isinstance(answer, Refused | RuntimeError):
        raise answer
    return answer
