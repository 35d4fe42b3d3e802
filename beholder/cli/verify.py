from pathlib import Path
from typing import Annotated

import typer

from beholder.cli.progress import progress_bar
from beholder.errors import Refused


def verify(
    release: Annotated[Path, typer.Argument(help="A release's folder or ZIP.")],
    checksum: Annotated[str, typer.Option(help="The checksum that its authors published.")] = "",
) -> None:
    """Check that a release is whole and unchanged, and that its tables agree."""
    from beholder.publishing.reading import open_release
    from beholder.publishing.verifying import verify_release

    with open_release(release) as files, progress_bar() as bar:
        task = bar.add_task("Checking", total=len(files.sizes) - 1)
        verified = verify_release(files, lambda: bar.advance(task))
    if checksum and checksum.strip().lower() != verified.checksum:
        raise Refused(f"This is not the release that was meant: its checksum is {verified.checksum}.")
    typer.echo(f"{verified.summary}. All {len(files.sizes):,} files are intact.\nChecksum: {verified.checksum}")
