"""Writing a user's file whole or not at all."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from beholder.errors import Refused


def check_outputs(outputs: Mapping[str, Path | None], *, inputs: Sequence[Path] = ()) -> None:
    """Refuse, before any work, files that cannot be written or would replace an input. The keys name the options."""
    taken: dict[Path, str] = {}
    for option, path in outputs.items():
        if path is None:
            continue
        if path.is_dir():
            raise Refused(f"{path} is a folder. Give {option} the name of a file.")
        if path.exists() and any(source.exists() and path.samefile(source) for source in inputs):
            raise Refused(f"{path} is an input. Give {option} another name.")
        if not path.parent.is_dir():
            raise Refused(f"The folder {path.parent} does not exist. Create it first.")
        if (other := taken.setdefault(path.resolve(), option)) != option:
            raise Refused(f"{other} and {option} both name {path}. Give each its own file.")


def save_whole(path: Path, content: bytes) -> None:
    """Creates the folders on the way."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with draft_of(path) as draft:
        draft.write_bytes(content)


@contextmanager
def draft_of(path: Path) -> Iterator[Path]:
    """A path to write to, which takes the place of `path` only if the block succeeds."""
    if path.exists() and not path.is_file():
        # A pipe or a device cannot be swapped for a finished file.
        yield path
        return
    if not path.parent.is_dir():
        raise Refused(f"The folder {path.parent} does not exist.")
    target = path.resolve()
    with TemporaryDirectory(dir=target.parent, prefix=".partial-") as folder:
        yield (draft := Path(folder, target.name))
        draft.replace(target)


def sync_folder(path: Path | str) -> None:
    """Put the folder's entries on disk, so that a new or renamed file is still there after a power cut."""
    if os.name == "posix":
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
