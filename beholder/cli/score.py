"""`beholder score`: votes or counts in, scores out."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from beholder.cli.results import Output, print_notes, write_table
from beholder.drafts import check_outputs
from beholder.errors import Refused

_COLUMNS = "Columns, by name or spreadsheet letter"


def score(
    votes: Annotated[
        Path, typer.Argument(metavar="VOTES.csv", help="Single votes (rater,image,score) or counts (image,c1,c2,…).")
    ],
    output: Output = None,
    raters: Annotated[
        Path | None, typer.Option(metavar="OUT.csv", help="Write each rater's bias, inconsistency and flag here.")
    ] = None,
    model: Annotated[
        Literal["crowd", "default", "p910", "bt500"] | None,
        typer.Option(help="The rater model behind `quality`: crowd (the default), or p910 or bt500 for lab studies."),
    ] = None,
    scale: Annotated[
        int | None, typer.Option(metavar="K", help="Scores run from 1 to K. By default 5, or one for each count.")
    ] = None,
    repeats: Annotated[
        Literal["first", "last", "all"] | None,
        typer.Option(help="Which of a rater's votes on one image count (by default the last), or of its count rows."),
    ] = None,
    seed: Annotated[int, typer.Option(min=0, help="Seed of the bootstrap interval.")] = 0,
    image_column: Annotated[str | None, typer.Option(help="The images.", rich_help_panel=_COLUMNS)] = None,
    rater_column: Annotated[str | None, typer.Option(help="The raters.", rich_help_panel=_COLUMNS)] = None,
    score_column: Annotated[str | None, typer.Option(help="The single votes.", rich_help_panel=_COLUMNS)] = None,
    time_column: Annotated[
        str | None, typer.Option(help="The response times in milliseconds.", rich_help_panel=_COLUMNS)
    ] = None,
    count_columns: Annotated[
        str | None,
        typer.Option(help="The counts, lowest answer first: ugly,plain,lovely or B:F.", rich_help_panel=_COLUMNS),
    ] = None,
) -> None:
    """Score each image in a CSV or TSV file of ratings: mean, median, the paper's μ and the rater model's quality."""
    from beholder.cli.progress import progress_bar
    from beholder.scoring.scores import score_counts
    from beholder.tables.modelled import model_ratings
    from beholder.tables.rating_columns import Choices
    from beholder.tables.ratings import read_ratings

    check_outputs({"-o": output, "--raters": raters}, inputs=[votes])
    choices = Choices(image_column, rater_column, score_column, count_columns, time_column)
    ratings = read_ratings(votes, scale=scale, choices=choices, repeats=repeats)
    if ratings.votes is None and (raters or model):
        raise Refused(f"{votes} names no raters. --raters and --model need single votes: rater,image,score.")
    modelled = model_ratings(ratings, "crowd" if model is None or model == "default" else model)
    print_notes(ratings.notes + modelled.notes)

    with progress_bar() as bar:
        task = bar.add_task("Scoring", total=None)
        scores = score_counts(
            ratings.counts, seed=seed, progress=lambda done, total: bar.update(task, completed=done, total=total)
        )
    scores |= modelled.images
    if raters:
        write_table(raters, modelled.raters, zip(*modelled.raters.values(), strict=True), marks=ratings.marks)
    rows = zip(ratings.images, *(column.tolist() for column in scores.values()), strict=True)
    write_table(output, ["image", *scores], rows, marks=ratings.marks)
