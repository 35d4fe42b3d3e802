"""Finding the files under the paths that a user names."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path, PurePath

from beholder.errors import Refused


def is_clutter(path: PurePath) -> bool:
    """Whether a relative path is hidden, or one that an operating system leaves beside photos."""
    return any(part.startswith(".") and part != ".." for part in path.parts) or any(
        part.lower() in ("__macosx", "thumbs.db", "desktop.ini") for part in path.parts
    )


def find_files(paths: Iterable[Path]) -> Iterator[tuple[Path, str]]:
    """Each named file, and each file at any depth in a named folder, with its name relative to that folder."""
    for path in paths:
        if path.is_dir():
            for file in sorted(path.rglob("*")):
                if file.is_file() and not is_clutter(file.relative_to(path)):
                    yield file, file.relative_to(path).as_posix()
        elif path.is_file():
            yield path, path.name
        else:
            raise Refused(f"{path} is not a file or folder.")


def printable(name: str) -> str:
    """A file's name as text that can be written, even where its bytes are not UTF-8."""
    return os.fsencode(name).decode(errors="backslashreplace")
