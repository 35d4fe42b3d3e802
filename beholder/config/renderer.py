"""The renderer process, which does the editor's pixel work for the web processes."""

import logging
import os
import threading
from contextlib import suppress
from multiprocessing import AuthenticationError
from multiprocessing.connection import Connection, Listener, answer_challenge, deliver_challenge
from pathlib import Path
from typing import Any

from beholder.config.installation import load_django
from beholder.config.processes import exit_with_parent, yield_to_votes
from beholder.errors import Refused

logger = logging.getLogger(__name__)


def run_renderer(address: str) -> None:
    """Listen on a local socket. The web processes limit how many requests are here at once."""
    exit_with_parent()
    yield_to_votes()
    if os.name == "posix":
        Path(address).unlink(missing_ok=True)
    with Listener(address, backlog=256) as listener:
        line = listener.accept()
        # Most servers never see an observer, so nothing is loaded until one comes.
        load_django()
        import beholder.annotations.editing.rendering  # noqa: F401

        while True:
            threading.Thread(target=_answer, args=(line,), daemon=True).start()
            line = listener.accept()


def _answer(line: "Connection[Any, Any]") -> None:
    from django.db import connection

    from beholder.annotations.editing.renderer import perform, shared_key

    with line, suppress(OSError, EOFError, AuthenticationError):
        deliver_challenge(line, key := shared_key())
        answer_challenge(line, key)
        task, arguments = line.recv()
        try:
            answer = perform(task, arguments)
        except Refused as refusal:
            answer = refusal
        except Exception as error:
            logger.exception("The renderer's %s failed", task)
            answer = RuntimeError(f"The renderer's {task} failed: {error}")
        finally:
            connection.close()
        line.send(answer)
