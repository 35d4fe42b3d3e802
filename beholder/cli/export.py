from pathlib import Path
from typing import Annotated

import typer

from beholder.cli.finding import find_study
from beholder.errors import Refused
from beholder.scoring.balance_target import TOLERANCE, parse_shares


def export(
    name: Annotated[str, typer.Argument(help="The study, open or closed.")],
    folder: Annotated[Path, typer.Argument(help="Created if need be.")],
    images: Annotated[bool, typer.Option(help="Also write the images, as raters saw them.")] = True,
    balanced: Annotated[bool, typer.Option("--balanced", help="Only the largest subset near the target.")] = False,
    shares: Annotated[str, typer.Option(help="The target, from the ugliest bin. Five equal shares by default.")] = "",
    tolerance: Annotated[float, typer.Option(help="How far each of the subset's shares may be off.")] = TOLERANCE,
    seed: Annotated[int, typer.Option(help="For the draw of the subset.")] = 0,
) -> None:
    """Write a study's scores, votes, images and metadata to a folder."""
    if not balanced and (shares or tolerance != TOLERANCE or seed):
        raise Refused("--shares, --tolerance and --seed describe a subset. Add --balanced.")
    study = find_study(name)
    from beholder.analytics.exports import export_kind, subset_arguments
    from beholder.cli.jobs import run_with_bar

    kind = export_kind(study, images=images)
    subset = subset_arguments(study, shares=parse_shares(shares), tolerance=tolerance, seed=seed) if balanced else {}
    job = run_with_bar("Exporting", kind=kind, subject=study, arguments={"folder": str(folder.absolute()), **subset})
    typer.echo(f"Exported {study}{' (simulated votes)' * study.simulated} to {folder}.")
    if balanced:
        typer.echo(job.result["balanced"]["summary"])
