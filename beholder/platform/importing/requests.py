"""Asking for an import."""

import uuid
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any
from urllib.parse import quote

from django.core.files.storage import default_storage
from django.core.files.uploadedfile import UploadedFile

from beholder.errors import Refused
from beholder.platform.jobs.queueing import enqueue
from beholder.platform.models import Job, Pool, User

DEFAULT_FIT = (1200, 800)
MAX_FIT = 8192
MAX_FILE_BYTES = 200 * 10**6
MAX_ZIP_BYTES = 8 * 10**9
MAX_ZIP_ENTRIES = 50_000


def queue_uploads(*, pool: Pool, files: Sequence["UploadedFile[bytes]"], fit: tuple[int, int], by: User) -> Job:
    """Keep the uploaded files, and queue their import."""
    arguments = _arguments(fit)
    return enqueue(kind="import", subject=pool, arguments=arguments | {"uploads": keep_uploads(files)}, by=by)


def keep_uploads(files: Sequence["UploadedFile[bytes]"]) -> list[list[str]]:
    """Store all of the files or none. Gives each one's key and name, for a job's `uploads`, which keeps them stored."""
    with ExitStack() as undo:
        kept = []
        for file in files:
            kept.append([key := default_storage.save(f"incoming/{uuid.uuid4().hex}", file), file.name or ""])
            undo.callback(default_storage.delete, key)
        undo.pop_all()
    return kept


def local_import(paths: Sequence[Path], fit: tuple[int, int] = DEFAULT_FIT) -> dict[str, Any]:
    """The arguments of a job that imports from this machine's disk. Only commands may ask for that."""
    if missing := [str(path) for path in paths if not path.exists()]:
        raise Refused(f"No such file or folder: {', '.join(missing)}")
    # A path is bytes, and need not be valid text.
    return _arguments(fit) | {"paths": [quote(bytes(path.absolute())) for path in paths]}


def _arguments(fit: tuple[int, int]) -> dict[str, Any]:
    if not all(16 <= side <= MAX_FIT for side in fit):
        raise Refused(f"The width and height to fit images within must each be from 16 to {MAX_FIT}.")
    return {"fit": list(fit)}
