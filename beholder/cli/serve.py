from collections.abc import Callable
from typing import Annotated

import typer

Host = Annotated[str, typer.Option(help="0.0.0.0 lets other machines on your network connect.")]
Port = Annotated[int, typer.Option(min=1, max=65535)]


def serve(
    port: Port = 8000,
    host: Host = "127.0.0.1",
    web_processes: Annotated[
        int | None, typer.Option(min=1, max=64, help="By default one on SQLite, and one a core on PostgreSQL.")
    ] = None,
    workers: Annotated[bool, typer.Option(help="Also run a worker for each queue.")] = True,
    new_key: Annotated[
        bool, typer.Option("--new-key", help="Accept a changed secret key. Sessions and raters' tokens and links end.")
    ] = False,
) -> None:
    """Run the web server and the workers until Ctrl-C."""
    from beholder.config.installation import open_installation

    open_installation()
    serve_and_announce(host=host, port=port, web_processes=web_processes, workers=workers, new_key=new_key)


def serve_and_announce(
    *,
    host: str,
    port: int,
    web_processes: int | None = None,
    workers: bool = True,
    new_key: bool = False,
    then: Callable[[], None] | None = None,
) -> None:
    from beholder.config import server
    from beholder.platform.accounts import welcome_link
    from beholder.platform.addresses import absolute_url
    from beholder.platform.identity import record_key

    record_key(replace=new_key)

    def announce() -> None:
        lines = [f"Beholder is running at {absolute_url('/')} (Ctrl-C stops it)."]
        if link := welcome_link():
            lines += ["Create the first account with this link, which works once:", f"  {link}"]
        typer.echo("\n".join(lines))
        if then:
            then()

    server.serve(host=host, port=port, web_processes=web_processes, workers=workers, on_ready=announce)


def worker(queue: Annotated[str, typer.Argument(help="quick, bulk or neural.")]) -> None:
    """Run one more worker, here or on another machine."""
    from django.conf import settings

    from beholder.config.installation import open_installation
    from beholder.config.processes import run_worker
    from beholder.errors import Refused

    open_installation()
    if queue not in (queues := sorted({name for name, _, _ in settings.JOB_KINDS.values()})):
        raise Refused(f"There is no queue named “{queue}”. Queues: {', '.join(queues)}.")
    run_worker(queue)
