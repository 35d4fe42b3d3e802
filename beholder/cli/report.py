"""`beholder report`: how image metrics relate to beauty, from plain files or for a study."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from beholder.cli.results import print_notes
from beholder.errors import Refused
from beholder.reporting.options import Options

if TYPE_CHECKING:
    from beholder.reporting.folders import Loaded

_TABLE = "Reading the ratings"
_OTHER = "A comparison database"


def _other(help: str, **options: Any) -> Any:
    return typer.Option(help=help, rich_help_panel=_OTHER, **options)


def _table(help: str, **options: Any) -> Any:
    return typer.Option(help=help, rich_help_panel=_TABLE, **options)


def report(
    paths: Annotated[
        list[Path] | None, typer.Argument(metavar="IMAGES VOTES.csv", help="A folder, and its votes or counts.")
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option(
            "--output", "-o", help="A folder for everything, or one .html file. Otherwise Table 5 is printed."
        ),
    ] = None,
    study: Annotated[str | None, typer.Option(metavar="NAME", help="A study of the installation instead.")] = None,
    manifest: Annotated[Path | None, typer.Option(help="A table of image,kind,source.")] = None,
    metrics: Annotated[Path | None, typer.Option(help="A ready table of metrics; IMAGES is then optional.")] = None,
    score: Annotated[Literal["auto", "mu", "mean"], typer.Option(help="auto is the mean below 30 votes.")] = "auto",
    revised: Annotated[bool, typer.Option("--revised", help="Include revised and control images.")] = False,
    depth: Annotated[bool, typer.Option("--depth", help="Measure depth too: a 1.4 GB download, and slow.")] = False,
    shrink: Annotated[bool, typer.Option("--shrink", help="Fit larger images within 1200 × 800 first.")] = False,
    simulated: Annotated[
        bool, typer.Option("--simulated", help="Say everywhere that the votes are simulated.")
    ] = False,
    seed: Annotated[int, typer.Option(min=0, max=2**31 - 1, help="Seed of the resampling and the splits.")] = 0,
    scale: Annotated[int | None, _table("Scores run from 1 to K.", metavar="K")] = None,
    fold: Annotated[bool, _table("Add pairs of answers: 10 points become 5.")] = False,
    repeats: Annotated[Literal["first", "last", "all"] | None, _table("Which repeated votes or rows count.")] = None,
    image_column: Annotated[str | None, _table("The images, by name or spreadsheet letter.")] = None,
    rater_column: Annotated[str | None, _table("The raters.")] = None,
    score_column: Annotated[str | None, _table("The single votes.")] = None,
    count_columns: Annotated[str | None, _table("The counts, lowest answer first, such as B:F.")] = None,
    compare: Annotated[Path | None, _other("Its votes or counts.", metavar="VOTES.csv")] = None,
    compare_images: Annotated[Path | None, _other("Its folder of images.")] = None,
    compare_metrics: Annotated[Path | None, _other("Its ready table of metrics.")] = None,
    compare_manifest: Annotated[Path | None, _other("Its manifest.")] = None,
    compare_scale: Annotated[int | None, _other("Its scores run from 1 to K.", metavar="K")] = None,
    compare_fold: Annotated[bool, _other("Fold its scale.")] = False,
    compare_study: Annotated[str | None, _other("With --study: another study.", metavar="NAME")] = None,
) -> None:
    """Relate image metrics to beauty: the paper's Table 5 and figures, as HTML, CSV, SVG and PNG."""
    from beholder.reporting.saving import check_target, save

    options = Options(score, revised, seed)
    others = [compare_images, compare_metrics, compare_manifest]
    inputs = list(filter(None, [*(paths or []), manifest, metrics, compare, *others]))
    if missing := [str(path) for path in inputs if not path.exists()]:
        raise Refused(f"No such file or folder: {', '.join(missing)}")
    if output:
        check_target(output, inputs)
    if study:
        reading = [scale, fold, repeats, image_column, rater_column, score_column, count_columns]
        if inputs or any([*reading, shrink, simulated, compare_scale, compare_fold]):
            raise Refused("--study takes its images and votes from the installation. Leave out the options for files.")
        files = _of_study(study, compare_study, options, depth=depth)
    else:
        from beholder.reporting.assembly import Tables
        from beholder.reporting.folders import load
        from beholder.tables.rating_columns import Choices

        folders, tables = ([path for path in paths or [] if path.is_dir() == wanted] for wanted in (True, False))
        if len(tables) != 1 or len(folders) > 1 or not (folders or metrics):
            raise Refused("Name one folder of images (or --metrics) and one table of ratings, or else --study NAME.")
        if compare_study:
            raise Refused("--compare-study goes with --study. For files, use --compare.")
        if any([compare, *others, compare_scale, compare_fold]) and not (
            compare and (compare_images or compare_metrics)
        ):
            raise Refused("A comparison needs --compare, with --compare-images or --compare-metrics.")
        if metrics and (depth or shrink) and not compare_images:
            raise Refused("With --metrics nothing is measured, so leave out --depth and --shrink.")
        choices = Choices(image=image_column, rater=rater_column, score=score_column, counts=count_columns)
        ours = Tables(tables[0], manifest, scale, fold, choices, repeats)
        loaded = [load(tables[0].stem, ours, images=folders[0] if folders else None, metrics=metrics)]
        loaded[0].database.simulated |= simulated
        if compare:
            theirs = Tables(compare, compare_manifest, compare_scale, compare_fold)
            loaded.append(load(compare.stem, theirs, images=compare_images, metrics=compare_metrics))
        files = _of_files(loaded, options, depth=depth, shrink=shrink, whole=output is not None)
    if output:
        typer.echo(f"The report is {save(files, output)}.", err=True)
    else:
        sys.stdout.buffer.write(files["tables/correlations.csv"])
        typer.echo("Note: this is Table 5 alone. For the whole report, add -o FOLDER or -o FILE.html.", err=True)


def _of_files(loaded: "list[Loaded]", options: Options, *, depth: bool, shrink: bool, whole: bool) -> dict[str, bytes]:
    from beholder.cli.progress import progress_bar
    from beholder.reporting.analysis import analyse
    from beholder.reporting.folders import measure

    with progress_bar() as bar:
        for one in loaded:
            if not one.database.features:
                measure(
                    one, depth=depth, shrink=shrink, track=lambda rows, n: bar.track(rows, n, description="Measuring")
                )
        task = bar.add_task("Reporting", total=None)
        analysis = analyse(loaded[0].database, loaded[1].database if len(loaded) > 1 else None, options)
        from beholder.reporting.bundle import as_csv, build_files

        files = {"tables/correlations.csv": as_csv(analysis, "correlations").encode()}
        if whole:
            pictures = loaded[0].files.__getitem__
            files = build_files(analysis, pictures, lambda done, total: bar.update(task, completed=done, total=total))
    print_notes(filter(None, [analysis.warning, *analysis.notes]))
    for row in analysis.tables["left_out"]:
        typer.echo(f"Left out {row['name']}, {row['cause']}.", err=True)
    return files


def _of_study(name: str, other: str | None, options: Options, *, depth: bool) -> dict[str, bytes]:
    from beholder.cli.finding import find_study

    study = find_study(name)
    from beholder.analytics.reports import create_report, report_file, summary_of
    from beholder.cli.jobs import run_with_bar

    made = create_report(study=study, options=options, depth=depth, compare_study=find_study(other) if other else None)
    run_with_bar("Reporting", kind=made.job_kind, subject=made)
    made.refresh_from_db()
    print_notes(summary_of(made)["notes"])
    return {path: report_file(made, path) for path in made.files if not path.endswith(".zip")}
