"""Writing a user's file whole or not at all."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from beholder.errors import Refused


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
