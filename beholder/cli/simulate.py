from typing import Annotated

import typer

from beholder.cli.study import find_study


def simulate(
    name: Annotated[str, typer.Argument(help="The study to rehearse. It is not changed.")],
    careless: Annotated[float, typer.Option(help="The share of raters who click at random.")] = 0.1,
    vanishing: Annotated[float, typer.Option(help="The share who leave midway.")] = 0.15,
    seed: int = 0,
) -> None:
    """Rehearse a copy of a study with honest, careless and vanishing raters."""
    study = find_study(name)
    from beholder.analytics.rehearsals import open_rehearsal, rehearsal_arguments
    from beholder.cli.jobs import run_with_bar

    arguments = rehearsal_arguments(careless, vanishing, seed)
    copy = open_rehearsal(study)
    job = run_with_bar("Simulating raters", kind="rehearse", subject=copy, arguments=arguments)
    typer.echo(f"Simulated votes are in the study {copy}.")
    for figure, number in job.result.items():
        typer.echo(f"  {figure.replace('_', ' '):24}{number:>10,}")
