"""Copies of an embedded database from just before an upgrade. Withdrawals do not reach them, so they expire."""

import os
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from django.conf import settings
from django.db import connection
from django.utils import timezone

from beholder.errors import Refused

COPIES_KEPT = 3
DAYS_KEPT = 7


def _folder() -> Path:
    return Path(settings.HOME, "before-upgrade")


@contextmanager
def safety_copy() -> Iterator[Path | None]:
    """Copy the database, if it is SQLite, for a block that changes it in one transaction."""
    if connection.vendor != "sqlite":
        yield None
        return
    _folder().mkdir(mode=0o700, exist_ok=True)
    path = _folder() / f"beholder-{timezone.now():%Y-%m-%dT%H%M%S.%fZ}.sqlite3"
    partial = _folder() / "beholder-partial"
    partial.unlink(missing_ok=True)
    with connection.cursor() as cursor:
        cursor.execute("SELECT page_count * page_size FROM pragma_page_count, pragma_page_size")
        # For the copy, for the tables that migrations rewrite, and for the log of that.
        needed, free = 3 * cursor.fetchone()[0], shutil.disk_usage(_folder()).free
        if free < needed:
            raise Refused(
                f"Upgrading needs {needed / 1e6:,.1f} MB in {settings.HOME}, for a safety copy of the database and for"
                f" the change itself, but {free / 1e6:,.1f} MB are free. Nothing was changed. Make room and try again."
            )
        try:
            partial.touch(mode=0o600)
            cursor.execute("VACUUM INTO %s", [str(partial)])
            with partial.open("r+b") as file:
                os.fsync(file.fileno())
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
    try:
        yield path
    except Exception:
        # Nothing changed, and a server that restarts in a loop must not fill the disk with copies.
        path.unlink()
        raise
    for old in sorted(_folder().glob("beholder-*.sqlite3"))[:-COPIES_KEPT]:
        old.unlink(missing_ok=True)


def erase_old_copies() -> None:
    for path in _folder().glob("beholder-*"):
        with suppress(FileNotFoundError):
            if path.stat().st_mtime < time.time() - DAYS_KEPT * 86400:
                path.unlink()
