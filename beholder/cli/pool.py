from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from beholder.cli.importing import ProjectName
from beholder.cli.jobs import run_with_bar
from beholder.cli.results import Output, write_table
from beholder.errors import Refused

if TYPE_CHECKING:
    from django.db.models import QuerySet

    from beholder.analytics.curation.selection import Selection
    from beholder.platform.models import Change, Job, Pool, PoolEntry

app = typer.Typer(no_args_is_help=True, help="Curate pools.")

Names = Annotated[list[str] | None, typer.Argument(help="Names of images.")]
Where = Annotated[
    list[str] | None, typer.Option(help="A filter of the grid, such as kind=original or flag=border. Repeatable.")
]
Everything = Annotated[bool, typer.Option("--all", help="Every image of the pool.")]
ColumnName = Annotated[str, typer.Option(help="Its name or letter, if it is not recognised.")]


@app.command("list")
def list_images(pool: str, where: Where = None, output: Output = None, project: ProjectName = None) -> None:
    """Write a table of the pool's images, with their credits and what the checks found."""
    selection = _selection(_open(pool, project), where)
    from beholder.analytics.curation.grid import Grid

    facts = ["kind", "width", "height", "licence", "author", "source_url"]
    found = ["border", "outside_size_range", "model_labelled", "model_margin", "score", "metric"]
    rows = (
        [
            *(tile.image.name, tile.image.scene_id, tile.excluded_because),
            *(getattr(tile.image, name) for name in facts),
            *(tile.border is not None, tile.outside_size_range),
            *((tile.screening.suggestion, tile.screening.margin) if tile.screening else (None, None)),
            *(tile.score, tile.metric),
        ]
        for tile in Grid(selection)
    )
    if selection.study and selection.study.simulated:
        found[found.index("score")] = "simulated_score"
    write_table(output, ["image", "scene", "excluded_because", *facts, *found], rows)


@app.command()
def exclude(
    pool: str,
    reason: Annotated[
        str, typer.Option(help="people, animals, man-made objects, postcard scene, artwork, or any text.")
    ],
    images: Names = None,
    where: Where = None,
    everything: Everything = False,
    project: ProjectName = None,
) -> None:
    """Leave images out of future studies. They are kept."""
    entries = _entries(found := _open(pool, project), images, where, everything)
    from beholder.analytics.curation.actions import act

    _tell(act(pool=found, entries=entries, action="exclude", reason=reason))


@app.command()
def include(
    pool: str, images: Names = None, where: Where = None, everything: Everything = False, project: ProjectName = None
) -> None:
    """Include excluded images again."""
    entries = _entries(found := _open(pool, project), images, where, everything)
    from beholder.analytics.curation.actions import act

    _tell(act(pool=found, entries=entries, action="include"))


@app.command()
def credit(
    pool: str,
    images: Names = None,
    where: Where = None,
    everything: Everything = False,
    licence: Annotated[str | None, typer.Option(help='Such as "CC BY-SA 4.0", cc0, "own work" or permission.')] = None,
    author: str | None = None,
    source: str | None = None,
    project: ProjectName = None,
) -> None:
    """Give images one licence, author or source. Derived images inherit it."""
    entries = _entries(found := _open(pool, project), images, where, everything)
    from beholder.platform.changes import set_credit
    from beholder.platform.licences import may_publish, normalise_licence

    given = {"licence": licence, "author": author, "source_url": source}
    _tell(
        set_credit(pool=found, entries=entries, credit={name: text for name, text in given.items() if text is not None})
    )
    if licence and (cause := may_publish(normalise_licence(licence))):
        typer.echo(f"A release for publication will refuse each of them: {cause}.", err=True)


@app.command()
def credits(
    pool: str,
    table: Annotated[Path, typer.Argument(help="CSV or XLSX, with a row for each image.")],
    image_column: ColumnName = "",
    licence_column: ColumnName = "",
    author_column: ColumnName = "",
    source_column: ColumnName = "",
    project: ProjectName = None,
) -> None:
    """Set each image's licence, author and source from a table."""
    found = _open(pool, project)
    from beholder.analytics.curation.crediting import credit_from_table

    columns = {"image": image_column, "licence": licence_column, "author": author_column, "source_url": source_column}
    credited = credit_from_table(pool=found, path=table, name=table.name, columns=columns)
    for line in (*credited.notes, *credited.problems):
        typer.echo(line, err=True)
    _tell(credited.change)


@app.command()
def inspect(pool: str, project: ProjectName = None) -> None:
    """Look for borders and near-duplicates among the originals."""
    found = _open(pool, project)
    from beholder.analytics.curation.checks import checking_subject

    job = run_with_bar("Inspecting", kind="inspect", subject=checking_subject(found))
    _sum_up(job, "{checked:,} checked. With a border: {borders:,}. Sets of near-duplicates: {sets:,}.")


@app.command()
def screen(
    pool: str,
    crops: Annotated[bool, typer.Option("--crops", help="Also screen four crops, for small subjects.")] = False,
    project: ProjectName = None,
) -> None:
    """Have a model label likely people, animals and man-made things. It excludes nothing."""
    found = _open(pool, project)
    from beholder.analytics.curation.checks import checking_subject

    job = run_with_bar("Screening", kind="screen", subject=checking_subject(found), arguments={"crops": crops})
    _sum_up(job, "{screened:,} model-labelled by {model}. List them with --where sort=-screening.")


@app.command()
def crop(
    pool: str, images: Names = None, where: Where = None, everything: Everything = False, project: ProjectName = None
) -> None:
    """Replace framed images with the crops that `inspect` offered."""
    entries = _entries(found := _open(pool, project), images, where, everything)
    from beholder.analytics.curation.checks import crop_arguments

    _sum_up(
        run_with_bar("Cropping", kind="crop", subject=found, arguments=crop_arguments(entries)), "{cropped:,} cropped."
    )


@app.command()
def merge(
    pool: str,
    images: Names = None,
    duplicates: Annotated[bool, typer.Option("--duplicates", help="Every set that `inspect` found.")] = False,
    exclude_copies: Annotated[bool, typer.Option("--exclude-copies", help="Keep only the first or largest.")] = False,
    project: ProjectName = None,
) -> None:
    """Make the named images, or each set of near-duplicates, one scene."""
    found = _open(pool, project)
    from beholder.analytics.curation import merging
    from beholder.platform.pools import image_named

    if bool(images) == duplicates:
        raise Refused("Name the images to merge, or give --duplicates.")
    sets = [[image_named(name, found.project).pk for name in images]] if images else merging.open_sets(found)
    _tell((merging.exclude_copies if exclude_copies else merging.merge_scenes)(pool=found, sets=sets))


@app.command()
def log(pool: str, output: Output = None, project: ProjectName = None) -> None:
    """Write the audit log as a table."""
    changes = _open(pool, project).changes.order_by("pk")
    rows = changes.values_list("pk", "created_at", "by_name", "action", "images", "detail", "undone_by")
    write_table(output, ["change", "at", "by", "action", "images", "detail", "undone_by"], rows)


@app.command()
def undo(
    pool: str,
    change: Annotated[int, typer.Argument(min=1, max=2**62, help="Its number in the log.")],
    project: ProjectName = None,
) -> None:
    """Take a change back."""
    if not (found := _open(pool, project).changes.filter(pk=change).first()):
        raise Refused(f"The pool's log has no change {change}. `beholder pool log` lists them.")
    from beholder.analytics.curation.undoing import describe_undo, undo_change

    typer.echo(describe_undo(undo_change(change=found)))


def _open(name: str, project: str | None) -> "Pool":
    from beholder.config.installation import open_installation

    open_installation()
    from beholder.platform.pools import pool_named

    return pool_named(name, project)


def _selection(pool: "Pool", where: list[str] | None) -> "Selection":
    from beholder.analytics.curation.selection import select

    filters: dict[str, str] = {}
    for name, _, value in (condition.partition("=") for condition in where or []):
        if not value.strip() or name.strip() in filters:
            raise Refused(f"Give the filter “{name}” once, as --where {name}=VALUE.")
        filters[name.strip()] = value.strip()
    return select(pool, filters)


def _entries(pool: "Pool", names: list[str] | None, where: list[str] | None, everything: bool) -> "QuerySet[PoolEntry]":
    from beholder.analytics.curation.actions import named_entries
    from beholder.platform.pools import image_named

    if bool(names) + bool(where) + everything != 1:
        raise Refused("Choose the images in one way: by name, with --where, or with --all.")
    if names:
        return named_entries(pool, [image_named(name, pool.project).pk for name in names])
    return _selection(pool, where).entries


def _tell(change: "Change | None") -> None:
    typer.echo(f"{change} (change {change.pk})." if change else "Nothing needed changing.")


def _sum_up(job: "Job", summary: str) -> None:
    for problem in job.problems.order_by("pk"):
        typer.echo(f"Passed over: {problem}", err=True)
    typer.echo(summary.format(**job.result))
