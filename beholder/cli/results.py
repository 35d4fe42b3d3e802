"""What the commands that make a table share: its option, its notes and its way out."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Annotated

import typer

Output = Annotated[
    Path | None, typer.Option("--output", "-o", metavar="OUT.csv", help="Write here, not to standard output.")
]


def print_notes(notes: Iterable[str]) -> None:
    for note in notes:
        typer.echo(f"Note: {note}", err=True)


def write_table(
    output: Path | None, header: Iterable[str], rows: Iterable[Iterable[object]], *, marks: Sequence[str] = ()
) -> None:
    """Each of `marks`, such as `simulated`, becomes a last column of `true`."""
    from beholder.tables.writing import deliver_csv

    deliver_csv(output, [*header, *marks], ((*row, *[True] * len(marks)) for row in rows))
