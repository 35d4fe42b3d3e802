from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

import typer

from beholder.cli.progress import progress_bar
from beholder.config.backups.layout import MANIFEST, Track, open_backup, some_of
from beholder.errors import Refused


@contextmanager
def _tracking() -> Iterator[Track]:
    with progress_bar() as bar:

        def track(items: Iterable[Any], total: int, title: str) -> Iterator[Any]:
            task = bar.add_task(title, total=total)
            for item in items:
                yield item
                bar.advance(task)
            bar.remove_task(task)

        yield track


def backup(
    folder: Annotated[Path, typer.Argument(file_okay=False, help="Gets a dated backup each time. Created if need be.")],
    keep: Annotated[int | None, typer.Option(min=1, help="Afterwards, delete all but this many backups.")] = None,
    full: Annotated[bool, typer.Option("--full", help="Copy even the files that the last backup has.")] = False,
) -> None:
    """Copy the database, the files and the secret key, while the installation runs."""
    from beholder.config.installation import load_django

    load_django()
    from beholder.config.backups.taking import take_backup

    with _tracking() as track:
        taken = take_backup(folder, keep=keep, full=full, track=track)
    made = taken.backup
    typer.echo(made.path)
    typer.echo(f"Backed up {made.summary}; {taken.copied_bytes / 1e6:,.1f} MB of files had to be copied.", err=True)
    if taken.removed:
        typer.echo(f"Deleted older backups: {some_of(path.name for path in taken.removed)}.", err=True)
    if not made.manifest["files_checked"]:
        typer.echo("Until the database is upgraded, lost files go unnoticed, so no older backup is deleted.", err=True)
    if gone := made.manifest["deleted_meanwhile"]:
        typer.echo(f"Deleted while the backup ran, and so not in it: {some_of(gone)}.", err=True)
    if missing := made.manifest["missing"]:
        raise Refused(
            f"The backup was written, but the installation has lost files that its rows name: {some_of(missing)}."
            f" {MANIFEST} lists them. Older backups may have them, so none was deleted."
        )


def restore(
    path: Annotated[Path, typer.Argument(metavar="BACKUP", help="A backup, or a folder of them for the newest.")],
    check: Annotated[bool, typer.Option("--check", help="Only verify the checksums. Needs no installation.")] = False,
    reuse_files: Annotated[
        bool, typer.Option("--reuse-files", help="The database was lost, but the storage still has files.")
    ] = False,
    skip_damaged: Annotated[
        bool, typer.Option("--skip-damaged", help="Go without stored files whose copies are damaged.")
    ] = False,
) -> None:
    """Bring a backup back into an empty installation, on either kind of database and storage."""
    found = open_backup(path)
    if check:
        with _tracking() as track:
            if damaged := found.damaged(track):
                raise Refused(f"The backup {found.path} is damaged. Absent or changed: {some_of(damaged)}.")
        typer.echo(f"{found.path} is intact: {found.summary}.")
        if lacking := found.manifest["missing"] + found.manifest["deleted_meanwhile"]:
            typer.echo(f"It was taken without {some_of(lacking)}.", err=True)
        return
    from beholder.config.installation import load_django

    load_django()
    from beholder.config.backups.restoring import restore_backup

    with _tracking() as track:
        notes = restore_backup(found, reuse_files=reuse_files, skip_damaged=skip_damaged, track=track)
    typer.echo(f"Restored {found.summary} from {found.path}.")
    for note in notes:
        typer.echo(note, err=True)
