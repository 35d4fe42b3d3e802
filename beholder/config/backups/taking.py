"""Taking a backup of an installation that may be in use."""

import json
import os
import shutil
import time
from contextlib import suppress
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

from django.conf import settings
from django.db import DatabaseError, connection
from django.utils import timezone
from filelock import FileLock, Timeout

from beholder.config.backups import layout
from beholder.config.backups.files import Mirror, reaching_storage, stored_files
from beholder.config.backups.layout import Backup, Track, open_backup, private_file, untracked
from beholder.config.backups.named import named_files
from beholder.config.backups.tables import dump_tables, one_moment
from beholder.config.installation import checked_migrations, connect
from beholder.config.schema import due_migrations, models_after, schema_lock
from beholder.drafts import sync_folder
from beholder.errors import Refused
from beholder.platform.identity import database_identity, require_servers_key
from beholder.platform.models import SigningKey
from beholder.platform.storage import DurableStorage, storage

TRIES = 3
PARTIAL = ".partial-backup"


@dataclass(frozen=True)
class Taken:
    backup: Backup
    copied_bytes: int
    removed: list[Path]


def take_backup(folder: Path, *, keep: int | None = None, full: bool = False, track: Track = untracked) -> Taken:
    """Add a backup to `folder`. It migrates nothing, so a newly installed version can take one first."""
    connect()
    if not checked_migrations():
        raise Refused(f"There is no installation in {settings.HOME} to back up. Check BEHOLDER_HOME and DATABASE_URL.")
    if SigningKey._meta.db_table in connection.introspection.table_names():
        require_servers_key()
    place = storage()
    within = isinstance(place, DurableStorage) and folder.resolve().is_relative_to(Path(place.location).resolve())
    if within or (folder / layout.MANIFEST).exists():
        raise Refused(f"{folder} is itself a backup, or among the files to back up. Choose another folder.")
    if not folder.parent.is_dir():
        raise Refused(f"The folder {folder.parent} does not exist. If it is on another disk, is that mounted?")
    folder.mkdir(mode=0o700, exist_ok=True)
    try:
        lock = FileLock(folder / ".lock", mode=0o600).acquire(timeout=0)
    except Timeout:
        raise Refused(f"Another backup is being written to {folder}.") from None
    with lock, reaching_storage():
        draft, own = folder / PARTIAL, _own_backups(folder)
        shutil.rmtree(draft, ignore_errors=True)
        draft.mkdir(mode=0o700)
        try:
            mirror = Mirror(draft, open_backup(own[-1]) if own and not full else None)
            _write(mirror, track)
            while (path := folder / f"{timezone.now():%Y-%m-%dT%H%M%SZ}").exists():
                time.sleep(0.1)
            draft.rename(path)
            sync_folder(folder)
            backup = open_backup(path)
            # An older backup may have the only copy of a file that is now missing.
            whole = backup.manifest["files_checked"] and not backup.manifest["missing"]
            removed = own[: max(0, len(own) + 1 - keep)] if keep and whole else []
            for old in removed:
                shutil.rmtree(old.rename(draft))
        except DatabaseError as error:
            raise Refused(f"No backup was made, since the database could not be read: {error}") from None
        finally:
            shutil.rmtree(draft, ignore_errors=True)
    return Taken(backup, mirror.copied_bytes, removed)


def _own_backups(folder: Path) -> list[Path]:
    """Damaged ones, and those of other installations, are neither built on nor removed."""
    identity, same_key = database_identity(), {}
    for path in layout.backups_in(folder):
        with suppress(Refused, OSError, ValueError):
            if (backup := open_backup(path)).secret_key == settings.SECRET_KEY and backup.intact(layout.STAMPS):
                same_key[path] = backup.manifest.get("installation")
    if not identity and any(same_key.values()):
        raise Refused(f"This database has no project, but the backups in {folder} do. Check DATABASE_URL.")
    return [path for path, found in same_key.items() if found == identity]


def _write(mirror: Mirror, track: Track) -> None:
    """Files are stored before rows name them and deleted after, so they are copied on both sides of the rows."""
    listed = stored_files()
    if (needed := mirror.bytes_to_copy(listed)) > (free := shutil.disk_usage(mirror.folder).free):
        raise Refused(
            f"The files need {needed / 1e6:,.1f} MB in {mirror.folder.parent}; {free / 1e6:,.1f} MB are free."
        )
    mirror.add(listed, track)
    for _ in range(TRIES):
        manifest, named = _write_rows(mirror.folder, track)
        mirror.add(listed := stored_files(), track)
        absent = (named or set()) - mirror.digests.keys()
        missing = absent and absent & named_files()
        if absent == missing:
            break
    if named is not None:
        for key in mirror.digests.keys() - named:
            # A withdrawal could never erase an export that no row names.
            if key not in listed or key.startswith("export/"):
                mirror.remove(key)
    manifest |= {
        "files": len(mirror.digests),
        "file_bytes": sum(stamp.size for stamp in mirror.stamps.values()),
        "files_checked": named is not None,
        "missing": sorted(missing),
        "deleted_meanwhile": sorted(absent - missing),
    }
    _seal(mirror, manifest)


def _write_rows(folder: Path, track: Track) -> tuple[dict[str, Any], set[str] | None]:
    """The manifest so far, and the files that the rows name, which today's models cannot ask of an older schema."""
    with schema_lock():
        applied = checked_migrations()
        apps, current = models_after(applied), not due_migrations(applied)
        with one_moment():
            manifest = {
                "format": layout.FORMAT,
                "beholder": version("beholder"),
                "taken_at": timezone.now().isoformat(),
                "database": connection.display_name,
                "installation": database_identity(),
                "migrations": {app: sorted(n for a, n in applied if a == app) for app, _ in sorted(applied)},
                "tables": dump_tables(apps, folder, track),
            }
            return manifest, named_files() if current else None


def _seal(mirror: Mirror, manifest: dict[str, Any]) -> None:
    folder = mirror.folder
    texts = {
        layout.KEY: settings.SECRET_KEY,
        layout.STAMPS: json.dumps(mirror.stamps),
        layout.MANIFEST: json.dumps(manifest, indent=1) + "\n",
    }
    for name, text in texts.items():
        with private_file(folder / name) as file:
            file.write(text.encode())
    with private_file(folder / layout.SUMS) as sums:
        for key, digest in sorted(mirror.digests.items()):
            sums.write(f"{digest}  {layout.FILES}{key}\n".encode())
        for name in (*map(layout.table_path, manifest["tables"]), *texts):
            with (folder / name).open("rb") as file:
                sums.write(f"{layout.digest_of(file)}  {name}\n".encode())
    for inner, _, _ in os.walk(folder):
        sync_folder(inner)
