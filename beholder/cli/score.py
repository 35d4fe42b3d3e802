"""`beholder score`: votes or counts in, scores out."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from beholder.errors import Refused

_COLUMNS = "Columns, by name or spreadsheet letter"


def score(
    votes: Annotated[
        Path, typer.Argument(metavar="VOTES.csv", help="Single votes (rater,image,score) or counts (image,c1,c2,…).")
    ],
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="OUT.csv", help="Write here, not to standard output.")
    ] = None,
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
    from beholder.tables.writing import deliver_csv, save_csv

    for option, path in (("-o", output), ("--raters", raters)):
        if path and _same_file(path, votes):
            raise Refused(f"{path} is the input. Give {option} another name.")
        if path and path.is_dir():
            raise Refused(f"{path} is a folder. Give {option} the name of a file.")
        if path and not path.parent.is_dir():
            raise Refused(f"The folder {path.parent} does not exist.")
    if output and raters and _same_file(output, raters):
        raise Refused(f"-o and --raters both name {output}. Give each table its own file.")
    choices = Choices(image_column, rater_column, score_column, count_columns, time_column)
    ratings = read_ratings(votes, scale=scale, choices=choices, repeats=repeats)
    if ratings.votes is None and (raters or model):
        raise Refused(f"{votes} names no raters. --raters and --model need single votes: rater,image,score.")
    modelled = model_ratings(ratings, "crowd" if model is None or model == "default" else model)
    for note in ratings.notes + modelled.notes:
        typer.echo(f"Note: {note}", err=True)

    with progress_bar() as bar:
        task = bar.add_task("Scoring", total=None)
        scores = score_counts(
            ratings.counts, seed=seed, progress=lambda done, total: bar.update(task, completed=done, total=total)
        )
    scores |= modelled.images
    if raters:
        save_csv(raters, modelled.raters, zip(*modelled.raters.values(), strict=True))
    header = ["image", *scores]
    rows = zip(ratings.images, *(column.tolist() for column in scores.values()), strict=True)
    deliver_csv(output, header, rows)


def _same_file(one: Path, other: Path) -> bool:
    return one.samefile(other) if one.exists() and other.exists() else one.resolve() == other.resolve()
