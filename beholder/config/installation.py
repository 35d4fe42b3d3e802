"""Opening the installation in `BEHOLDER_HOME`."""

import os
import sys

import django
from django.conf import settings
from django.db import DatabaseError, connection
from filelock import FileLock, Timeout

from beholder.config.schema import applied_migrations, due_migrations, migrate, require_known, schema_lock, whole_change
from beholder.errors import Refused
from beholder.platform.safety_copies import DAYS_KEPT, erase_old_copies, safety_copy

RESTORING = "beholder_restoring"
"""A table that exists from the start of a restore until it is complete, where every machine sees it."""


def load_django() -> None:
    os.environ["DJANGO_SETTINGS_MODULE"] = "beholder.config.settings"
    django.setup(set_prefix=False)


def open_installation() -> None:
    """Load Django, and create or migrate the database where that is due."""
    load_django()
    connect()
    erase_old_copies()
    if due_migrations(checked_migrations()):
        with schema_lock():
            _upgrade()


def connect() -> None:
    try:
        # Of two processes that turn a new SQLite file to WAL together, one would fail without waiting.
        with FileLock(settings.HOME / "tmp" / "connect.lock"):
            connection.ensure_connection()
    except DatabaseError as error:
        raise Refused(f"The database cannot be opened: {error}") from None


def checked_migrations() -> set[tuple[str, str]]:
    """The migrations applied to the database, provided that this version can work with it."""
    if RESTORING in connection.introspection.table_names():
        raise Refused(
            "A restore into this installation is under way, or was interrupted."
            " Wait for it, or run `beholder restore` again."
        )
    require_known(applied := applied_migrations(), "This database")
    return applied


def require_no_server(purpose: str) -> None:
    try:
        with FileLock(settings.HOME / "tmp" / "serve.lock", timeout=0):
            pass
    except Timeout:
        raise Refused(f"`beholder serve` is running on {settings.HOME}. Stop it {purpose}.") from None


def _upgrade() -> None:
    # Another process may have done it while this one waited.
    if not due_migrations(applied := checked_migrations()):
        return
    if not applied:
        with whole_change():
            migrate()
        return
    require_no_server("so that this version can upgrade the database")
    print("Upgrading the database to this version of Beholder.", file=sys.stderr)
    try:
        with safety_copy() as copy, whole_change():
            migrate()
    except DatabaseError as error:
        raise Refused(f"The upgrade failed, and the database is as it was: {error}") from None
    if copy:
        print(f"The database as it was is kept for {DAYS_KEPT} days in {copy}", file=sys.stderr)
