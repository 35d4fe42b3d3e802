from pathlib import Path
from typing import Annotated

import typer

from beholder.cli.serve import Host, Port, serve_and_announce


def demo(
    photos: Annotated[
        Path | None, typer.Argument(exists=True, help="A folder or ZIP. By default, landscapes are generated.")
    ] = None,
    serve: Annotated[bool, typer.Option(help="Serve it once it is built.")] = True,
    port: Port = 8000,
    host: Host = "127.0.0.1",
) -> None:
    """Build a demonstration: a study with simulated votes, and one to rate yourself."""
    from beholder.config.installation import open_installation

    open_installation()
    from beholder.cli.demonstration.build import build_demonstration
    from beholder.platform.addresses import absolute_url

    built = build_demonstration(photos)

    def announce() -> None:
        typer.echo(f"\nResearcher  {absolute_url(built.project.get_absolute_url())}")
        typer.echo(f"  username: {built.username}\n  password: {built.password}")
        typer.echo(f"Rater link  {absolute_url(built.open_study.rating_path)}\n")

    if serve:
        serve_and_announce(host=host, port=port, then=announce)
    else:
        announce()
        typer.echo("Start the server with: beholder serve")
