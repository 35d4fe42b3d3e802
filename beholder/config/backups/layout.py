"""A backup's folder: what it holds, and whether that is intact."""

import hashlib
import json
import os
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from beholder.errors import Refused
from beholder.parallel import map_in_threads

FORMAT = 1
MANIFEST, SUMS, KEY, STAMPS, FILES = "backup.json", "SHA256SUMS", "secret_key", "stamps.json", "files/"
NAME = re.compile(r"\d{4}-\d\d-\d\dT\d{6}Z")

Track = Callable[[Iterable[Any], int, str], Iterable[Any]]
"""Passes items on while showing progress, given their number and a title."""


def untracked(items: Iterable[Any], total: int, title: str) -> Iterable[Any]:
    return items


def table_path(table: str) -> str:
    return f"tables/{table}.tsv.gz"


def is_key(name: str) -> bool:
    """Whether Beholder could have stored this. Hidden files are still being written, or belong to a file manager."""
    return name.isprintable() and "\\" not in name and all(part and part[0] != "." for part in name.split("/"))


def digest_of(file: IO[bytes]) -> str:
    digest = hashlib.sha256()
    while block := file.read(1 << 20):
        digest.update(block)
    return digest.hexdigest()


@contextmanager
def private_file(path: Path) -> Iterator[IO[bytes]]:
    """A new file for its owner alone, on disk when the block ends."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    # An old one may be a hard link into an earlier backup.
    path.unlink(missing_ok=True)
    path.touch(mode=0o600)
    with path.open("wb") as file:
        yield file
        file.flush()
        os.fsync(file.fileno())


def backups_in(folder: Path) -> list[Path]:
    """Oldest first."""
    return sorted(path for path in folder.iterdir() if NAME.fullmatch(path.name) and path.is_dir())


@dataclass(frozen=True)
class Backup:
    path: Path
    manifest: dict[str, Any]
    sums: dict[str, str]

    @property
    def secret_key(self) -> str:
        return (self.path / KEY).read_text(encoding="utf-8")

    @property
    def migrations(self) -> set[tuple[str, str]]:
        return {(app, name) for app, names in self.manifest["migrations"].items() for name in names}

    @property
    def files(self) -> dict[str, str]:
        """The digest of each storage key."""
        return {name.removeprefix(FILES): digest for name, digest in self.sums.items() if name.startswith(FILES)}

    @property
    def summary(self) -> str:
        rows = sum(table["rows"] for table in self.manifest["tables"].values())
        return f"{rows:,} rows and {self.manifest['files']:,} files ({self.manifest['file_bytes'] / 1e6:,.1f} MB)"

    def intact(self, name: str) -> bool:
        try:
            with (self.path / name).open("rb") as file:
                return digest_of(file) == self.sums.get(name)
        except FileNotFoundError:
            return False

    def damaged(self, track: Track = untracked) -> list[str]:
        """The names of what is absent or differs from its checksum."""
        verdicts = track(map_in_threads(self.intact, self.sums), len(self.sums), "Checking")
        return [name for name, intact in zip(self.sums, verdicts, strict=True) if not intact]


def open_backup(path: Path) -> Backup:
    """The backup at `path`, or the newest one in it."""
    if path.is_dir() and not (path / MANIFEST).exists():
        path = max(backups_in(path), default=path)
    if not (path / MANIFEST).is_file():
        raise Refused(f"{path} has no {MANIFEST}. Name a backup, or the folder that `beholder backup` was given.")
    try:
        manifest = json.loads((path / MANIFEST).read_bytes())
        newer = manifest["format"] > FORMAT
        lines = [] if newer else (path / SUMS).read_text(encoding="utf-8").splitlines()
    except (ValueError, KeyError, TypeError, FileNotFoundError):
        raise Refused(f"The backup {path} is damaged: its {MANIFEST} or {SUMS} cannot be read.") from None
    if newer:
        raise Refused(
            f"The backup {path} comes from a newer version of Beholder. Install that version, or a later one."
        )
    backup = Backup(path, manifest, {line[66:]: line[:64] for line in lines})
    if not backup.intact(MANIFEST):
        raise Refused(f"The backup {path} is damaged: its {MANIFEST} differs from its checksum.")
    if (
        backup.sums.keys() - {FILES + key for key in backup.files}
        != {MANIFEST, KEY, STAMPS, *map(table_path, manifest["tables"])}
        or len(backup.files) != manifest["files"]
        or not all(map(is_key, backup.sums))
    ):
        raise Refused(f"The backup {path} is damaged: its {SUMS} does not list what it should.")
    return backup


def some_of(names: Iterable[str]) -> str:
    listed = sorted(names)
    return ", ".join(listed[:5]) + f" and {len(listed) - 5:,} more" * (len(listed) > 5)
