"""The files that an import is to read, with ZIPs listed but never unpacked to disk."""

import os
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PureWindowsPath
from typing import IO, Any
from urllib.parse import unquote_to_bytes

from django.core.files.storage import default_storage

from beholder.errors import Refused
from beholder.imaging.files import find_files, is_clutter
from beholder.platform.importing.requests import MAX_FILE_BYTES, MAX_ZIP_BYTES, MAX_ZIP_ENTRIES
from beholder.platform.storage import is_full_disk, storage

Opener = Callable[[], IO[bytes]]
_UNREADABLE = (OSError, EOFError, zipfile.BadZipFile, zlib.error, NotImplementedError, UnicodeDecodeError)


@dataclass(frozen=True)
class Source:
    name: str
    read: Callable[[], bytes]
    """The file's bytes, or `Refused` with the cause."""


def list_sources(arguments: dict[str, Any], archives: ExitStack) -> Iterator[Source]:
    """Every file of an import job. `archives` keeps one ZIP open at a time for the sources to read from."""
    files: list[tuple[str, Opener]] = [
        (name, partial(default_storage.open, key)) for key, name in arguments.get("uploads", [])
    ]
    paths = [Path(os.fsdecode(unquote_to_bytes(path))) for path in arguments.get("paths", [])]
    files += [(name, partial(_open, path)) for path, name in find_files(paths)]
    reader = _ArchiveReader(archives)
    for name, opener in files:
        # A name in some older encoding has lone surrogates, which no database stores.
        name = name.encode(errors="replace").decode()
        if not name.lower().endswith(".zip"):
            yield Source(name, partial(_read, opener))
            continue
        try:
            entries = reader.entries(opener)
        except Refused as refusal:
            yield Source(name, partial(_refuse, str(refusal)))
        else:
            for entry in entries:
                yield Source(f"{name}/{entry.filename}", partial(_read, partial(reader.open_entry, opener, entry)))


def _open(path: Path) -> IO[bytes]:
    return path.open("rb")


def _refuse(cause: str) -> bytes:
    raise Refused(cause)


def _raise_outage(error: Exception) -> None:
    """The fault is not the file's. Failing the job keeps its uploads for a retry."""
    if isinstance(error, storage().outages) or is_full_disk(error):
        raise error


def _read(opener: Opener) -> bytes:
    try:
        with opener() as file:
            content = file.read(MAX_FILE_BYTES + 1)
    except _UNREADABLE as error:
        _raise_outage(error)
        raise Refused(f"it cannot be read ({getattr(error, 'strerror', None) or error})") from None
    if len(content) > MAX_FILE_BYTES:
        raise Refused(f"over the limit of {MAX_FILE_BYTES // 10**6} MB for a file")
    return content


class _ArchiveReader:
    """Opens ZIPs within the limits, and keeps the latest one open."""

    def __init__(self, closer: ExitStack) -> None:
        self.closer = closer
        self.latest: tuple[Opener, zipfile.ZipFile] | None = None

    def entries(self, opener: Opener) -> list[zipfile.ZipInfo]:
        try:
            entries = [entry for entry in self._archive(opener).infolist() if not entry.is_dir()]
        except _UNREADABLE as error:
            _raise_outage(error)
            raise Refused(f"the ZIP is damaged ({error})") from None
        if sum(entry.file_size for entry in entries) > MAX_ZIP_BYTES:
            raise Refused(f"the ZIP unpacks to over the limit of {MAX_ZIP_BYTES // 10**9} GB; split it")
        entries = [entry for entry in entries if not is_clutter(PureWindowsPath(entry.filename))]
        if not entries:
            raise Refused("the ZIP holds no files")
        return entries

    def open_entry(self, opener: Opener, entry: zipfile.ZipInfo) -> IO[bytes]:
        if entry.flag_bits & 1:
            raise Refused("it is protected by a password")
        if entry.filename.lower().endswith(".zip"):
            raise Refused("a ZIP inside a ZIP is not opened; import it by itself")
        # Python puts no bound on what it inflates at once with the other methods.
        if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise Refused("it is compressed by a method other than Deflate; make the ZIP again with default settings")
        return self._archive(opener).open(entry)

    def _archive(self, opener: Opener) -> zipfile.ZipFile:
        if not self.latest or self.latest[0] is not opener:
            self.closer.close()
            self.latest = None
            file = self.closer.enter_context(opener())
            if file.seek(0, os.SEEK_END) > MAX_ZIP_BYTES:
                raise Refused(f"over the limit of {MAX_ZIP_BYTES // 10**9} GB for a ZIP; split it")
            # ZipFile builds an object for every entry before they can be counted, so ask the end record first.
            end = zipfile._EndRecData(file)  # type: ignore[attr-defined]
            if end and (end[4] > MAX_ZIP_ENTRIES or end[5] > 600 * MAX_ZIP_ENTRIES):
                raise Refused(f"over the limit of {MAX_ZIP_ENTRIES:,} entries for a ZIP; split it")
            self.latest = opener, self.closer.enter_context(zipfile.ZipFile(file))
        return self.latest[1]
