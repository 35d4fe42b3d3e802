"""A release from a stranger, as a folder or a ZIP. Nothing is unpacked, and no name leads outside it."""

import stat
import unicodedata
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from beholder.errors import Refused
from beholder.publishing.layout import CHECKSUMS

MAX_BYTES = 100 * 10**9
MAX_FILES = 250_000
MAX_FILE_BYTES = 4 * 10**9
MAX_READ_BYTES = 200 * 10**6
# Tables shrink about tenfold and JPEGs not at all.
MAX_EXPANSION = 200
_LITTER = {".DS_Store", "Thumbs.db", "desktop.ini", "__MACOSX", ".git", ".gitattributes", ".cache"}


@dataclass(frozen=True)
class Files:
    sizes: dict[str, int]
    open: Callable[[str], IO[bytes]]

    def read(self, name: str) -> bytes:
        if self.sizes[name] > MAX_READ_BYTES:
            raise Refused(f"{name} is over the limit of {MAX_READ_BYTES // 10**6} MB.")
        with self.open(name) as file:
            return file.read()


@contextmanager
def open_release(source: Path | IO[bytes]) -> Iterator[Files]:
    if isinstance(source, Path) and source.is_dir():
        found = [path for path in source.rglob("*") if path.is_symlink() or not path.is_dir()]
        entries = [
            (path.relative_to(source).as_posix(), (info := path.lstat()).st_size, info.st_mode) for path in found
        ]
        yield _files(entries, lambda name: (source / name).open("rb"))
        return
    try:
        archive = zipfile.ZipFile(source)
    except (zipfile.BadZipFile, NotImplementedError, ValueError):
        raise Refused("That is neither a folder nor a whole ZIP. If it was downloaded, download it again.") from None
    with archive:
        members = [member for member in archive.infolist() if not member.is_dir()]
        packed = sum(member.compress_size for member in members)
        if sum(member.file_size for member in members) > MAX_EXPANSION * packed + 10**6:
            raise Refused(f"The ZIP would unpack to over {MAX_EXPANSION} times its size, which no release does.")
        if any(member.flag_bits & 1 for member in members):
            raise Refused("The ZIP has a password. Unpack it, and give the folder.")
        yield _files([(m.filename, m.file_size, m.external_attr >> 16) for m in members], archive.open)


def _files(entries: list[tuple[str, int, int]], open_entry: Callable[[str], IO[bytes]]) -> Files:
    entries = [entry for entry in entries if _LITTER.isdisjoint(entry[0].split("/"))]
    sizes = [size for _, size, _ in entries]
    if len(sizes) > MAX_FILES or sum(sizes) > MAX_BYTES or max(sizes, default=0) > MAX_FILE_BYTES:
        raise Refused(
            f"A release may have {MAX_FILES:,} files, of {MAX_FILE_BYTES // 10**9} GB each and "
            f"{MAX_BYTES // 10**9} GB in all. This one is larger."
        )
    for name, _, mode in entries:
        if {"", ".", ".."} & set(name.split("/")) or "\\" in name or ":" in name:
            raise Refused(f"The path {name!r} could lead outside the release.")
        if stat.S_IFMT(mode) not in (0, stat.S_IFREG):
            raise Refused(f"{name!r} is a link or a device, and a release holds only plain files.")
    # Unpacking and packing again often adds a folder around everything, and on a Mac decomposes accents.
    lists = [name for name, _, _ in entries if name.rpartition("/")[2] == CHECKSUMS and name.count("/") <= 1]
    if CHECKSUMS not in lists and len(lists) != 1:
        raise Refused(f"There is no {CHECKSUMS} at its top, so this is not a release.")
    prefix = "" if CHECKSUMS in lists else lists[0].removesuffix(CHECKSUMS)
    inside = [entry for entry in entries if entry[0].startswith(prefix)]
    found = {unicodedata.normalize("NFC", name.removeprefix(prefix)): (name, size) for name, size, _ in inside}
    if len(found) < len(inside):
        raise Refused("Two of its files have the same name.")
    return Files({name: size for name, (_, size) in found.items()}, lambda name: open_entry(found[name][0]))
