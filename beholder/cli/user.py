from collections.abc import Iterable
from typing import Annotated

import typer

from beholder.cli.importing import ProjectName

app = typer.Typer(no_args_is_help=True, help="Manage researchers' accounts, roles, invitations and API tokens.")

RowId = Annotated[int, typer.Argument(metavar="ID", min=1, max=2**63 - 1)]


@app.callback()
def _open() -> None:
    from beholder.config.installation import open_installation

    open_installation()


def _ask_password() -> str:
    password: str = typer.prompt("Password", hide_input=True, confirmation_prompt=True)
    return password


def _print_table(header: list[str], rows: Iterable[Iterable[object]]) -> None:
    for row in (header, *rows):
        typer.echo("\t".join(" ".join(str(cell).split()) for cell in row))


@app.command()
def add(
    username: str,
    role: Annotated[str | None, typer.Option(help="Join the project as viewer, curator or owner.")] = None,
    project: ProjectName = None,
    email: Annotated[str, typer.Option(help="Where reset links go.")] = "",
    administrator: Annotated[bool, typer.Option(help="Owns every project. The first account always is one.")] = False,
) -> None:
    """Create an account, asking for its password."""
    from beholder.platform.accounts import create_user
    from beholder.platform.projects import project_named

    user = create_user(
        username=username,
        email=email,
        administrator=administrator,
        project=project_named(project) if role or project else None,
        role=role or "viewer",
        password=_ask_password(),
    )
    typer.echo(f"Created {user}.")


@app.command()
def role(
    username: str,
    role: Annotated[str, typer.Argument(help="viewer, curator, owner, or none to remove them.")],
    project: ProjectName = None,
) -> None:
    """Give an account a role in a project."""
    from beholder.platform.accounts import user_named
    from beholder.platform.projects import project_named, set_role

    set_role(project=project_named(project), user=user_named(username), role=None if role == "none" else role)


@app.command()
def invite(
    email: Annotated[str, typer.Argument(help="The link is also mailed there, if mail is set up.")] = "",
    role: Annotated[str, typer.Option(help="viewer, curator or owner.")] = "viewer",
    project: ProjectName = None,
    days: Annotated[int, typer.Option(help="How long the link works.")] = 7,
) -> None:
    """Print a link that lets one person into a project."""
    from beholder.platform import invitations
    from beholder.platform.projects import project_named

    invited = invitations.invite(project=project_named(project), role=role, email=email, days=days)
    typer.echo(invited.link)
    if email:
        typer.echo(f"Mailed to {email}." if invited.mailed else "No mail was sent. Pass the link on.", err=True)


@app.command()
def invitations(project: ProjectName = None) -> None:
    """List a project's open invitations."""
    from beholder.platform.invitations import pending
    from beholder.platform.projects import project_named

    rows = pending().filter(project=project_named(project))
    _print_table(["id", "role", "email", "until"], ((r.pk, r.role, r.email, r.expires_at.date()) for r in rows))


@app.command()
def revoke_invitation(invitation: RowId, project: ProjectName = None) -> None:
    """Revoke an invitation, by its id in `beholder user invitations`."""
    from beholder.platform import invitations
    from beholder.platform.projects import project_named

    invitations.revoke_invitation(project=project_named(project), invitation_id=invitation)


@app.command()
def reset(username: str) -> None:
    """Print a link with which someone chooses a new password."""
    from beholder.platform.accounts import user_named
    from beholder.platform.resets import reset_link

    typer.echo(reset_link(user_named(username)))


@app.command()
def password(username: str) -> None:
    """Set a forgotten password. This ends the account's sessions, API tokens and open invitations."""
    from beholder.platform.accounts import user_named
    from beholder.platform.resets import reset_password

    reset_password(user=user_named(username), password=_ask_password())
    typer.echo(f"The password is set. {username}'s sessions, API tokens and open invitations have ended.", err=True)


@app.command()
def token(username: str, name: Annotated[str, typer.Option(help="To recognise it by.")] = "command line") -> None:
    """Print a new API token."""
    from beholder.platform.accounts import create_token, user_named

    typer.echo(create_token(user=user_named(username), name=name))


@app.command()
def tokens(username: str) -> None:
    """List an account's API tokens."""
    from beholder.platform.accounts import user_named

    rows = user_named(username).tokens.order_by("pk")
    _print_table(
        ["id", "name", "made", "last active"], ((r.pk, r.name, r.created_at.date(), r.active_at.date()) for r in rows)
    )


@app.command()
def revoke_token(username: str, token: RowId) -> None:
    """Revoke an API token, by its id in `beholder user tokens`."""
    from beholder.platform import accounts

    accounts.revoke_token(user=accounts.user_named(username), token_id=token)
