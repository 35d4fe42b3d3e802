"""Bringing a backup back into an empty installation."""

import os
from contextlib import closing

from django.apps import apps
from django.conf import settings
from django.db import DatabaseError, connection
from django.utils import timezone

from beholder.config.backups.files import reaching_storage, stored_files
from beholder.config.backups.layout import (
    FILES,
    KEY,
    Backup,
    Track,
    digest_of,
    private_file,
    some_of,
    untracked,
)
from beholder.config.backups.tables import engine, load_tables
from beholder.config.installation import RESTORING, connect, require_no_server
from beholder.config.schema import applied_migrations, migrate, require_known, schema_lock, whole_change
from beholder.drafts import sync_folder
from beholder.errors import Refused
from beholder.parallel import map_in_threads
from beholder.platform.identity import claim_storage
from beholder.platform.jobs.running import LOCAL_ARGUMENTS
from beholder.platform.models import Job, JobState, Worker
from beholder.platform.storage import storage, store

# What merely starting an installation, or trying to sign in, puts there.
_NO_ONES_WORK = {
    *("auth_permission", "django_content_type", "django_migrations", "django_session"),
    *("platform_attempt", "platform_signingkey", "platform_worker"),
}
_SWEPT = ("export/", "incoming/", "outside-ratings/", "release/", "report/")


def restore_backup(
    backup: Backup, *, reuse_files: bool = False, skip_damaged: bool = False, track: Track = untracked
) -> list[str]:
    """Returns notes for the user. No row of theirs and no stored file is ever replaced or deleted."""
    require_known(backup.migrations, f"The backup {backup.path} (version {backup.manifest['beholder']})")
    connect()
    with schema_lock(), reaching_storage():
        resuming = RESTORING in connection.introspection.table_names()
        _require_empty()
        present = set(stored_files())
        if present and not (resuming or reuse_files):
            raise Refused(
                f"The installation's storage is not empty: it holds {some_of(present)}. Use an empty one. If only the"
                " database was lost and no other installation uses these files, add --reuse-files."
            )
        damaged = _check(backup, skip_damaged, track)
        files = {key: digest for key, digest in backup.files.items() if FILES + key not in damaged}
        _require_same({key: files[key] for key in present & files.keys()}, track)
        try:
            with connection.cursor() as cursor:
                cursor.execute(f"CREATE TABLE IF NOT EXISTS {RESTORING} (id integer PRIMARY KEY)")
            _store_files(backup, sorted(files.keys() - present), track)
            recovered = _set_aside(present - backup.files.keys())
            with whole_change():
                notes = _load(backup, track) + recovered
        except DatabaseError as error:
            raise Refused(f"The restore stopped, and can be run again: {error}") from None
        claim_storage()
    lost = {*backup.manifest["missing"], *backup.manifest["deleted_meanwhile"], *backup.files.keys() - files.keys()}
    if lost := lost - present:
        notes.append(f"Files that the backup lacks, or holds damaged, are missing here too: {some_of(lost)}.")
    return notes


def _set_aside(later: set[str]) -> list[str]:
    """Exports and releases made since the backup may hold the only copy of later votes, and have no row now."""
    keys = {key for key in later if key.startswith(_SWEPT)}
    for key in keys:
        with storage().open(key) as file:
            store(f"recovered/{key}", file)
        storage().delete(key)
    return [f"Files made after the backup were moved to recovered/ in the storage: {some_of(keys)}."] if keys else []


def _own_tables() -> list[str]:
    """By name, since an older version may have made them. A database may hold other programs' tables too."""
    prefixes = ("django_", *(f"{app.label}_" for app in apps.get_app_configs() if app.models))
    return [table for table in connection.introspection.table_names() if table.startswith(prefixes)]


def _require_empty() -> None:
    require_known(applied_migrations(), "The database to restore into")
    tables = _own_tables()
    with connection.cursor() as cursor:
        for table in sorted(set(tables) - _NO_ONES_WORK):
            cursor.execute(f'SELECT 1 FROM "{table}" LIMIT 1')
            if cursor.fetchone():
                raise Refused(
                    f"This installation is not empty ({table} has rows), and a restore never replaces anything."
                    " Set BEHOLDER_HOME to a new folder, and any DATABASE_URL to a new database."
                )
    require_no_server("before restoring")
    if Worker._meta.db_table in tables and Worker.objects.alive().exists():
        raise Refused("Workers are running on this installation. Stop them and its web servers before restoring.")


def _check(backup: Backup, skip_damaged: bool, track: Track) -> set[str]:
    if backup.intact(KEY) and os.environ.get("BEHOLDER_SECRET_KEY") and backup.secret_key != settings.SECRET_KEY:
        raise Refused(
            "BEHOLDER_SECRET_KEY differs from the backup's key, which unfinished visits, withdrawal links and withdrawn"
            f" IDs depend on. Set it to the text in {backup.path / KEY} on every machine, or unset it."
        )
    other_database = connection.vendor != "sqlite" and (settings.HOME / "beholder.sqlite3").exists()
    if backup.intact(KEY) and other_database and backup.secret_key != settings.SECRET_KEY:
        raise Refused(f"{settings.HOME} holds another installation. Set BEHOLDER_HOME to a new folder.")
    damaged = set(backup.damaged(track))
    only_files = all(name.startswith(FILES) for name in damaged)
    if damaged and not (skip_damaged and only_files):
        raise Refused(
            f"The backup {backup.path} is damaged, so nothing was restored. Absent or changed: {some_of(damaged)}."
            f" Use another backup{', or add --skip-damaged to go without these files' * only_files}."
        )
    return damaged


def _require_same(digests: dict[str, str], track: Track) -> None:
    def differing(key: str) -> str | None:
        with closing(storage().stream(key)) as file:
            return key if digest_of(file) != digests[key] else None

    if found := set(filter(None, track(map_in_threads(differing, digests), len(digests), "Comparing files"))):
        raise Refused(f"The storage holds files that differ from the backup's: {some_of(found)}. Move them away first.")


def _store_files(backup: Backup, keys: list[str], track: Track) -> None:
    def bring(key: str) -> None:
        with (backup.path / FILES / key).open("rb") as file:
            store(key, file)

    for _ in track(map_in_threads(bring, keys), len(keys), "Storing files"):
        pass


def _load(backup: Backup, track: Track) -> list[str]:
    """In one transaction, whose last act is to say that the restore is complete."""
    with connection.cursor() as cursor:
        if not applied_migrations() <= backup.migrations:
            for table in _own_tables():
                cursor.execute(engine().DROP.format(table))
        notes = load_tables(migrate(backup.migrations), backup, track)
        _adopt_key(backup.secret_key)
        migrate()
        _settle_jobs()
        cursor.execute(f"DROP TABLE {RESTORING}")
    return notes


def _adopt_key(key: str) -> None:
    if key != settings.SECRET_KEY:
        # Some other database may have been served from this home.
        for name, text in {f"secret_key.before-{timezone.now():%Y%m%dT%H%M%S}": settings.SECRET_KEY, KEY: key}.items():
            with private_file(settings.HOME / name) as file:
                file.write(text.encode())
        sync_folder(settings.HOME)
        # Later migrations may sign or hash with it.
        settings.SECRET_KEY = key


def _settle_jobs() -> None:
    """No worker came along. A command's job names paths on its own machine, and nobody waits for it here."""
    Worker.objects.all().delete()
    Job.objects.unfinished().filter(arguments__has_any_keys=LOCAL_ARGUMENTS).update(
        state=JobState.CANCELLED, lease_until=None, finished_at=timezone.now()
    )
    Job.objects.filter(state=JobState.RUNNING).update(state=JobState.QUEUED, lease_until=None)
