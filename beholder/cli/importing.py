from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from beholder.platform.models import Pool

ProjectName = Annotated[str | None, typer.Option("--project", help="Needed only to tell projects apart.")]


def import_photos(
    pool: Annotated[str, typer.Argument(help="The pool to add to; a new name creates it.")],
    paths: Annotated[list[Path], typer.Argument(help="Images, folders of them, or ZIPs.")],
    max_width: Annotated[int, typer.Option(help="Larger images are shrunk to fit.")] = 1200,
    max_height: int = 800,
    project: ProjectName = None,
) -> None:
    """Add photos to a pool. Files that cannot be used are named, and the rest go in."""
    from beholder.config.installation import open_installation

    open_installation()
    from beholder.platform.importing.requests import local_import
    from beholder.platform.pools import pool_to_fill

    arguments = local_import(paths, (max_width, max_height))
    import_and_report(pool_to_fill(pool, project), arguments)


def import_and_report(pool: "Pool", arguments: dict[str, object]) -> None:
    from beholder.cli.jobs import run_with_bar
    from beholder.errors import Refused

    job = run_with_bar("Importing", kind="import", subject=pool, arguments=arguments)
    for problem in job.problems.order_by("pk"):
        typer.echo(f"Not imported: {problem}", err=True)
    if job.result["refused"] == job.total:
        raise Refused("None of the files could be imported.")
    typer.echo(
        "{pool}: {added} added, {already_there} already there, {refused} refused.".format(pool=pool, **job.result)
    )
