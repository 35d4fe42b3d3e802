"""Checking that a release is whole, unchanged and agrees with itself."""

import hashlib
import json
import zipfile
import zlib
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from beholder.errors import Refused
from beholder.publishing.layout import CHECKSUMS, FORMAT_VERSION, MANIFEST, table_path
from beholder.publishing.reading import MAX_FILES, Files

MAX_VOTES = 10**8
_FAULTS_SHOWN = 20


@dataclass(frozen=True)
class Verified:
    manifest: dict[str, Any]
    checksum: str
    summary: str


def verify_release(files: Files, on_file: Callable[[], object] = lambda: None) -> Verified:
    try:
        listing = files.read(CHECKSUMS)
        _refuse(list(_changed_files(files, listing, on_file)))
        manifest = json.loads(files.read(MANIFEST))
        if manifest["format_version"] != FORMAT_VERSION:
            raise Refused(f"The release has format {manifest['format_version']}. Use a newer Beholder.")
        _refuse(list(_contradictions(files, manifest)))
        summary = (
            "{name} {version} of {date}: {study[images]:,} images and {study[counted_votes]:,} votes".format(**manifest)
            + " (simulated)" * manifest["study"]["simulated"]
        )
    except Refused:
        raise
    except (
        LookupError,
        TypeError,
        ValueError,
        RuntimeError,
        pa.ArrowException,
        zipfile.BadZipFile,
        zlib.error,
    ) as error:
        raise Refused(f"The release is malformed ({type(error).__name__}: {error}).") from None
    return Verified(manifest, hashlib.sha256(listing).hexdigest(), summary)


def read_rows(files: Files, table: str, columns: list[str], *, most: int = MAX_FILES) -> Iterator[tuple[Any, ...]]:
    with files.open(table_path(table, "parquet")) as file:
        parquet = pq.ParquetFile(file)
        if parquet.metadata.num_rows > most:
            raise Refused(f"The table {table} is over the limit of {most:,} rows.")
        for batch in parquet.iter_batches(10_000, columns=columns, use_threads=False):
            yield from zip(*(batch[column].to_pylist() for column in columns), strict=True)


def _refuse(faults: list[str]) -> None:
    if faults:
        more = [f"and {len(faults) - _FAULTS_SHOWN:,} more"] * (len(faults) > _FAULTS_SHOWN)
        raise Refused("\n  ".join(["The release fails its check:", *faults[:_FAULTS_SHOWN], *more]))


def _changed_files(files: Files, listing: bytes, on_file: Callable[[], object]) -> Iterator[str]:
    listed = {line[66:]: line[:64] for line in listing.decode().split("\n") if line}
    for name in sorted(files.sizes.keys() - listed.keys() - {CHECKSUMS}):
        yield f"{name!r} is not part of the release"
    for name, digest in listed.items():
        if name not in files.sizes:
            yield f"{name!r} is missing"
        elif _checksum(files, name) != digest:
            yield f"{name!r} has changed"
        on_file()


def _checksum(files: Files, name: str) -> str | None:
    try:
        with files.open(name) as file:
            return hashlib.file_digest(file, "sha256").hexdigest()  # type: ignore[call-overload,no-any-return]
    except (zipfile.BadZipFile, zlib.error, EOFError):
        return None


def _contradictions(files: Files, manifest: dict[str, Any]) -> Iterator[str]:
    splits: dict[int, str] = {}
    for name, path, scene, split in read_rows(files, "images", ["image", "path", "scene", "split"]):
        if path not in files.sizes:
            yield f"the image {name!r} has no file"
        if split and splits.setdefault(scene, split) != split:
            yield f"the scene of {name!r} is divided between splits"
    votes = Counter(read_rows(files, "votes", ["image", "score"], most=MAX_VOTES))
    if votes.total() != manifest["study"]["counted_votes"]:
        yield f"it has {votes.total():,} votes, which is not what {MANIFEST} says"
    answers = range(1, min(manifest["study"]["protocol"]["points"], 100) + 1)
    for name, *counts in read_rows(files, "scores", ["image", *(f"c{answer}" for answer in answers)]):
        if counts != [votes.pop((name, answer), 0) for answer in answers]:
            yield f"the scores of {name!r} do not follow from its votes"
    if votes:
        yield f"{votes.total():,} votes belong to no scored image"
