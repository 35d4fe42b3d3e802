"""The list of subcommands."""

import sys

import typer

from beholder.errors import Refused

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)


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
