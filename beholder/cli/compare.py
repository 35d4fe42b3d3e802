"""`beholder compare`: choices in, preference shares out."""

from pathlib import Path
from typing import Annotated

import typer

from beholder.cli.results import Output, print_notes, write_table
from beholder.drafts import check_outputs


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

    check_outputs({"-o": output}, inputs=[choices])
    table = read_choices(choices)
    rows = share_rows(table.choices, table.condition, table.conditions, table.control_of)
    notes = table.notes + [
        f"{row['condition']} has no interval, which takes {LEAST} scenes and {LEAST} raters."
        for row in rows
        if min(row["scenes"], row["raters"]) < LEAST
    ]
    if any("natural" in name.casefold() for name in table.conditions):
        notes.append("The preset natural tests Beholder's variant, not the paper's method.")
    print_notes(notes)
    header = COLUMNS + (LEAD_COLUMNS if any(table.control_of.values()) else ())
    write_table(output, header, ([row[name] for name in header] for row in rows), marks=table.marks)
