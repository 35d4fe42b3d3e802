"""A release's files on their way into a folder or a ZIP, with their checksums."""

import hashlib
import shutil
import stat
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO

from beholder.errors import Refused


class Output:
    def __init__(self, target: Path | zipfile.ZipFile, day: date) -> None:
        self._target, self._day = target, day
        self.checksums: dict[str, str] = {}

    def add(self, name: str, content: IO[bytes]) -> None:
        content.seek(0)
        self.checksums[name] = hashlib.file_digest(content, "sha256").hexdigest()  # type: ignore[call-overload]
        size = content.seek(0, 2)
        content.seek(0)
        with self._open(name, size) as file:
            shutil.copyfileobj(content, file, 1 << 20)

    def _open(self, name: str, size: int) -> IO[bytes]:
        if isinstance(self._target, Path):
            (self._target / name).parent.mkdir(parents=True, exist_ok=True)
            return (self._target / name).open("wb")
        # Nothing of the moment or of the machine goes into an entry.
        entry = zipfile.ZipInfo(name, (self._day.year, self._day.month, self._day.day, 0, 0, 0))
        entry.create_system, entry.external_attr, entry.file_size = 3, (stat.S_IFREG | 0o644) << 16, size
        entry.compress_type = zipfile.ZIP_DEFLATED if name.endswith(".csv") else zipfile.ZIP_STORED
        return self._target.open(entry, "w")


def require_free(path: Path) -> None:
    if path.is_file() or (path.is_dir() and any(path.iterdir())):
        raise Refused(f"{path} exists, and a release overwrites nothing. Choose a new folder or file.")


@contextmanager
def output_at(path: Path, day: date) -> Iterator[Output]:
    """A ZIP if the name ends in .zip, and otherwise a folder. It appears whole or not at all."""
    path = path.resolve()
    require_free(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=path.parent, prefix=".partial-") as folder:
        partial = Path(folder, "release")
        if path.suffix.lower() == ".zip":
            with zipfile.ZipFile(partial, "w") as archive:
                yield Output(archive, day)
        else:
            yield Output(partial, day)
        require_free(path)
        if path.is_dir():
            path.rmdir()
        partial.rename(path)
