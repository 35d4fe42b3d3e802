from typing import Annotated

import typer

from beholder.cli.importing import ProjectName

app = typer.Typer(no_args_is_help=True, help="Manage researchers' accounts.")


@app.callback()
def _open() -> None:
    from beholder.config.installation import open_installation

    open_installation()


def _ask_password() -> str:
    password: str = typer.prompt("Password", hide_input=True, confirmation_prompt=True)
    return password


@app.command()
def add(
    username: str,
    role: Annotated[str | None, typer.Option(help="Join the project as viewer, curator or owner.")] = None,
    project: ProjectName = None,
    administrator: Annotated[bool, typer.Option(help="Owns every project. The first account always is one.")] = False,
) -> None:
    """Create an account, asking for its password."""
    from django.db import transaction

    from beholder.platform.accounts import create_user
    from beholder.platform.projects import project_named, set_role

    password = _ask_password()
    with transaction.atomic():
        user = create_user(username=username, password=password, administrator=administrator)
        if role or project:
            set_role(project=project_named(project), user=user, role=role or "viewer")
    typer.echo(f"Created {user}.")


@app.command()
def password(username: str) -> None:
    """Set a forgotten password."""
    from beholder.platform.accounts import set_password, user_named

    set_password(user=user_named(username), password=_ask_password())


@app.command()
def token(username: str, name: Annotated[str, typer.Option(help="To recognise it by.")] = "command line") -> None:
    """Print a new API token."""
    from beholder.platform.accounts import create_token, user_named

    typer.echo(create_token(user=user_named(username), name=name))
