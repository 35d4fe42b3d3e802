"""The list of subcommands."""

import sys

import typer

from beholder.cli import demo, edit, export, importing, revise, score, serve, study, user
from beholder.errors import Refused

FILES = "On plain files"
INSTALLATION = "On the installation in BEHOLDER_HOME"

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)

for command in (demo.demo, serve.serve, serve.worker, export.export):
    app.command(rich_help_panel=INSTALLATION)(command)
app.command("import", rich_help_panel=INSTALLATION)(importing.import_photos)
app.add_typer(study.app, name="study", rich_help_panel=INSTALLATION)
app.add_typer(user.app, name="user", rich_help_panel=INSTALLATION)
for command in (score.score, edit.edit, revise.revise):
    app.command(rich_help_panel=FILES)(command)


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
