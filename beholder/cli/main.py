"""The list of subcommands."""

import sys
from collections.abc import Callable

import typer

from beholder.cli import (
    backup,
    balance,
    campaign,
    compare,
    demo,
    edit,
    export,
    hypothesis,
    importing,
    measure,
    pool,
    release,
    report,
    revise,
    score,
    serve,
    simulate,
    study,
    user,
    verify,
)
from beholder.errors import Refused

FILES = "On plain files"
INSTALLATION = "On the installation in BEHOLDER_HOME"

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)

COMMANDS: dict[str, dict[str, Callable[..., None]]] = {
    INSTALLATION: {
        "demo": demo.demo,
        "serve": serve.serve,
        "worker": serve.worker,
        "import": importing.import_photos,
        "simulate": simulate.simulate,
        "balance": balance.balance,
        "export": export.export,
        "backup": backup.backup,
        "restore": backup.restore,
    },
    FILES: {
        "score": score.score,
        "measure": measure.measure,
        "report": report.report,
        "edit": edit.edit,
        "revise": revise.revise,
        "compare": compare.compare,
        "verify": verify.verify,
    },
}
for panel, commands in COMMANDS.items():
    for name, command in commands.items():
        app.command(name, rich_help_panel=panel)(command)
for name, group in {
    "study": study.app,
    "campaign": campaign.app,
    "pool": pool.app,
    "release": release.app,
    "user": user.app,
}.items():
    app.add_typer(group, name=name, rich_help_panel=INSTALLATION)
app.add_typer(hypothesis.app, name="hypothesis", rich_help_panel=FILES)


@app.callback()
def beholder() -> None:
    """Image-aesthetics research: photos in, a rated and documented database out."""


def main() -> None:
    try:
        app()
    except Refused as refusal:
        sys.exit(f"Error: {refusal}")
    except OSError as error:
        sys.exit(f"Error: {error.filename}: {error.strerror}" if error.filename else f"Error: {error}")
