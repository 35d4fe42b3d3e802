"""Where files are kept: in a folder, or in `object_storage`."""

import errno
import os
import shutil
import tempfile
from contextlib import closing
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, TypeGuard

from django.core.files import File
from django.core.files.base import ContentFile
from django.core.files.storage import FileSystemStorage, default_storage, storages

from beholder.drafts import sync_folder

if TYPE_CHECKING:
    from beholder.platform.object_storage import ObjectStorage

SUFFIXES = {"master": ".png", "stimulus": ".jpg", "thumbnail": ".jpg", "upload": ""}
LOW_ON_SPACE = 500 * 10**6


def storage() -> "DurableStorage | ObjectStorage":
    return storages["default"]  # type: ignore[return-value]


def is_full_disk(error: BaseException | None) -> TypeGuard[OSError]:
    return isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def image_key(form: str, digest: str) -> str:
    return f"{form}/{digest[:2]}/{digest}{SUFFIXES[form]}"


def store(key: str, content: bytes | IO[bytes]) -> None:
    default_storage.save(key, ContentFile(content) if isinstance(content, bytes) else File(content))


def load(key: str) -> bytes:
    with closing(storage().stream(key)) as file:
        return file.read()


class DurableStorage(FileSystemStorage):
    """Files appear whole or not at all, and are on disk before a database row can name them."""

    outages: tuple[type[Exception], ...] = ()

    def stream(self, name: str) -> IO[bytes]:
        return Path(self.path(name)).open("rb")

    def is_ready(self) -> bool:
        return os.access(self.location, os.W_OK) and shutil.disk_usage(self.location).free > LOW_ON_SPACE

    def get_available_name(self, name: str, max_length: int | None = None) -> str:
        return name

    def _save(self, name: str, content: "File[Any]") -> str:
        path = Path(self.path(name))
        path.parent.mkdir(parents=True, exist_ok=True)
        descriptor, partial = tempfile.mkstemp(dir=path.parent, prefix=".partial-")
        try:
            with os.fdopen(descriptor, "wb") as file:
                content.seek(0)
                shutil.copyfileobj(content, file, 1 << 20)
                file.flush()
                os.fsync(descriptor)
            Path(partial).replace(path)
        finally:
            Path(partial).unlink(missing_ok=True)
        sync_folder(path.parent)
        return name
