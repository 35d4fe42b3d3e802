"""The installation's stored files, on disk or in a bucket, and their copies in a backup."""

import hashlib
import json
import os
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from beholder.config.backups.layout import FILES, STAMPS, Backup, Track, is_key, private_file
from beholder.errors import Refused
from beholder.parallel import map_in_threads
from beholder.platform.storage import DurableStorage, storage


class Stamp(NamedTuple):
    """Changes whenever a file does, and is known without reading the file."""

    size: int
    version: str


@contextmanager
def reaching_storage() -> Iterator[None]:
    try:
        yield
    except getattr(storage(), "outages", ()) as error:
        raise Refused(f"The storage failed, so this did not finish, and can be run again: {error}") from None


def stored_files() -> dict[str, Stamp]:
    """Django's own listing would cost a bucket two more requests for every file."""
    place = storage()
    if isinstance(place, DurableStorage):
        found = _on_disk(str(place.location), "")
    else:
        prefix = place.location and f"{place.location}/"
        items = place.bucket.objects.filter(Prefix=prefix)
        found = {item.key.removeprefix(prefix): Stamp(item.size, item.e_tag) for item in items}
    return {key: stamp for key, stamp in found.items() if is_key(key)}


def _on_disk(folder: str, prefix: str) -> dict[str, Stamp]:
    found: dict[str, Stamp] = {}
    for entry in list(os.scandir(folder)):
        if is_key(entry.name) and entry.name != "lost+found":
            with suppress(FileNotFoundError):
                if entry.is_dir():
                    found |= _on_disk(entry.path, f"{prefix}{entry.name}/")
                else:
                    found[prefix + entry.name] = Stamp(entry.stat().st_size, str(entry.stat().st_mtime_ns))
    return found


@dataclass
class Mirror:
    """The files of a backup that is being taken.

    Unchanged ones are hard links into the backup before, and never to the live files, which one fault could then
    damage together with all their backups.
    """

    folder: Path
    earlier: Backup | None
    stamps: dict[str, Stamp] = field(default_factory=dict)
    digests: dict[str, str] = field(default_factory=dict)
    copied_bytes: int = 0

    def __post_init__(self) -> None:
        stamps = json.loads((self.earlier.path / STAMPS).read_bytes()) if self.earlier else {}
        self._earlier_stamps = {key: Stamp(*stamp) for key, stamp in stamps.items()}

    def bytes_to_copy(self, listed: dict[str, Stamp]) -> int:
        return sum(stamp.size for key, stamp in listed.items() if self._earlier_stamps.get(key) != stamp)

    def add(self, listed: dict[str, Stamp], track: Track) -> None:
        """Bring in what is new or has changed since the last call, unless it is deleted first."""

        def bring(key: str) -> tuple[str, str | None, int]:
            if digest := self._link(key, listed[key]):
                return key, digest, 0
            return key, self._copy(key), listed[key].size

        due = [key for key, stamp in listed.items() if self.stamps.get(key) != stamp]
        for key, digest, copied in track(map_in_threads(bring, due), len(due), "Copying files"):
            if digest:
                self.stamps[key], self.digests[key] = listed[key], digest
                self.copied_bytes += copied
            else:
                self.remove(key)

    def remove(self, key: str) -> None:
        (self.folder / FILES / key).unlink(missing_ok=True)
        self.stamps.pop(key, None)
        self.digests.pop(key, None)

    def _link(self, key: str, stamp: Stamp) -> str | None:
        if self.earlier and self._earlier_stamps.get(key) == stamp:
            source, target = self.earlier.path / FILES / key, self.folder / FILES / key
            # Some file systems have no hard links, and someone may have removed or edited the earlier copy.
            with suppress(OSError):
                status = source.stat()
                if status.st_size == stamp.size and status.st_mtime <= (self.earlier.path / STAMPS).stat().st_mtime:
                    target.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                    target.hardlink_to(source)
                    return self.earlier.sums[FILES + key]
        return None

    def _copy(self, key: str) -> str | None:
        try:
            source = storage().stream(key)
        except FileNotFoundError:
            return None
        digest = hashlib.sha256()
        with closing(source), private_file(self.folder / FILES / key) as target:
            while block := source.read(1 << 20):
                digest.update(block)
                target.write(block)
        return digest.hexdigest()
