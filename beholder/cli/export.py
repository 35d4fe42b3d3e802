from pathlib import Path
from typing import Annotated

import typer

from beholder.cli.study import find_study


def export(
    name: Annotated[str, typer.Argument(help="The study, open or closed.")],
    folder: Annotated[Path, typer.Argument(help="Created if need be.")],
    images: Annotated[bool, typer.Option(help="Also write the images, as raters saw them.")] = True,
) -> None:
    """Write a study's scores, votes, images and metadata to a folder."""
    study = find_study(name)
    from beholder.analytics.exports import export_kind
    from beholder.cli.jobs import run_with_bar

    kind = export_kind(study, images=images)
    run_with_bar("Exporting", kind=kind, subject=study, arguments={"folder": str(folder.absolute())})
    typer.echo(f"Exported {study}{' (simulated votes)' * study.simulated} to {folder}.")
