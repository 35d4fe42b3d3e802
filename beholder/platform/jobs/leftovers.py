"""Removing what killed processes leave behind."""

import logging
import os
import re
import shutil
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from django.conf import settings
from django.core.files.storage import FileSystemStorage, default_storage

from beholder.platform.identity import owns_storage
from beholder.platform.jobs.sweeper import hourly
from beholder.platform.models import Job, JobState, Project

logger = logging.getLogger(__name__)

GRACE_SECONDS = 6 * 3600
"""Far longer than any file is left alone while it is in use, or is stored before its row names it."""


@hourly
def clear_leftovers() -> None:
    scratch = [*(settings.HOME / "tmp").glob("tmp*"), *(settings.HOME / "broker").iterdir()]
    if isinstance(default_storage, FileSystemStorage):
        scratch += filter(Path.is_file, Path(default_storage.location).rglob(".partial-*"))
    for path in scratch:
        with suppress(FileNotFoundError):
            if all(_is_old(os.lstat(part).st_mtime) for part in (path, *path.rglob("*"))):
                shutil.rmtree(path) if path.is_dir() and not path.is_symlink() else path.unlink()
    discard_unnamed("incoming/[0-9a-f]{32}", _uploads_in_use)


def _uploads_in_use() -> Iterator[str]:
    """A failed or cancelled import keeps its uploads, for a retry."""
    for arguments in Job.objects.exclude(state=JobState.DONE).values_list("arguments", flat=True):
        yield from (key for key, _ in arguments.get("uploads", []))


def discard_unnamed(pattern: str, named: Callable[[], Iterable[str]]) -> None:
    """Delete the old stored files whose keys match, and which `named` gives neither by key nor by their folder."""
    # A server that was started on the wrong database, or a new one, must not take every file for a leftover.
    if not owns_storage() or not (first := Project.objects.order_by("created_at").first()):
        return
    # Listed first: a file that gains its row meanwhile is then seen to have one.
    keys = [key for key in _keys_under(pattern.partition("/")[0]) if re.fullmatch(pattern, key)]
    kept = set(named()) if keys else set()
    for key in keys:
        if key not in kept and "/".join(key.split("/")[:2]) not in kept:
            with suppress(FileNotFoundError):
                modified = default_storage.get_modified_time(key)
                if modified > first.created_at and _is_old(modified.timestamp()):
                    logger.warning("Deleting %s, which no row names.", key)
                    default_storage.delete(key)


def _keys_under(folder: str) -> Iterator[str]:
    with suppress(FileNotFoundError):
        folders, files = default_storage.listdir(folder)
        yield from (f"{folder}/{name}" for name in files)
        for name in folders:
            yield from _keys_under(f"{folder}/{name}")


def _is_old(modified: float) -> bool:
    return modified < time.time() - GRACE_SECONDS
