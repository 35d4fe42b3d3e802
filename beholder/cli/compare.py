"""`beholder compare`: choices in, preference shares out."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

import typer

from beholder.errors import Refused

Output = Annotated[
    Path | None, typer.Option("--output", "-o", metavar="OUT.csv", help="Write here, not to standard output.")
]


def compare(
    choices: Annotated[
        Path,
        typer.Argument(metavar="CHOICES.csv", help="rater,scene,condition,preferred (1 where the derived image won)."),
    ],
    output: Output = None,
) -> None:
    """Give each condition's preference share, with an interval from resampling both scenes and raters."""
    from beholder.scoring.preference import LEAST
    from beholder.scoring.preference_table import COLUMNS, LEAD_COLUMNS, share_rows
    from beholder.tables.choices import read_choices

    if output and output.exists() and choices.exists() and output.samefile(choices):
        raise Refused(f"{output} is the input. Give -o another name.")
    table = read_choices(choices)
    rows = share_rows(table.choices, table.condition, table.conditions, table.control_of)
    notes = table.notes + [
        f"{row['condition']} has no interval, which takes {LEAST} scenes and {LEAST} raters."
        for row in rows
        if min(row["scenes"], row["raters"]) < LEAST
    ]
    if any("natural" in name.casefold() for name in table.conditions):
        notes.append("The preset natural tests Beholder's variant, not the paper's method.")
    for note in notes:
        typer.echo(f"Note: {note}", err=True)
    write_rows(COLUMNS + (LEAD_COLUMNS if any(table.control_of.values()) else ()), rows, output)


def write_rows(header: Sequence[str], rows: list[dict[str, Any]], output: Path | None) -> None:
    from beholder.tables.writing import deliver_csv

    cells = ([row[name] for name in header] for row in rows)
    if output and output.is_dir():
        raise Refused(f"{output} is a folder. Give -o the name of a file.")
    deliver_csv(output, header, cells)
