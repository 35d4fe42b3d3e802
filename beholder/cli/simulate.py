from typing import Annotated

import typer

from beholder.cli.finding import find_study


def simulate(
    name: Annotated[str, typer.Argument(help="The study to rehearse. It is not changed.")],
    careless: Annotated[float | None, typer.Option(help="The share of raters who click at random.")] = None,
    vanishing: Annotated[float | None, typer.Option(help="The share who leave midway.")] = None,
    seed: int = 0,
) -> None:
    """Rehearse a copy of a study with honest, careless and vanishing raters."""
    study = find_study(name)
    from beholder.analytics.rehearsals import open_rehearsal, rehearsal_arguments
    from beholder.cli.jobs import run_with_bar

    shares = {name: share for name, share in (("careless", careless), ("vanishing", vanishing)) if share is not None}
    arguments = rehearsal_arguments(**shares, seed=seed)
    copy = open_rehearsal(study)
    job = run_with_bar("Simulating raters", kind="rehearse", subject=copy, arguments=arguments)
    typer.echo(f"Simulated votes are in the study {copy}.")
    for figure, number in job.result.items():
        typer.echo(f"  {figure.replace('_', ' '):24}{number:>10,}")
