from pathlib import Path
from typing import TYPE_CHECKING, Annotated
from urllib.parse import quote

import typer

from beholder.cli.finding import find_study
from beholder.cli.jobs import run_with_bar
from beholder.errors import Refused
from beholder.scoring.balance_target import parse_shares

if TYPE_CHECKING:
    from beholder.analytics.releases.models import Release

app = typer.Typer(no_args_is_help=True, help="Build and import releases.")

StudyName = Annotated[str, typer.Argument(help="The study.")]
Destination = Annotated[Path, typer.Argument(help="A new folder, or a file whose name ends in .zip.")]


@app.command()
def create(
    name: StudyName,
    path: Destination,
    version: Annotated[str, typer.Option(help="By default 1.0.0, then 2.0.0.")] = "",
    title: Annotated[str, typer.Option(help="By default the study's name.")] = "",
    creator: Annotated[str, typer.Option(help="The authors, as they should be cited.")] = "",
    description: Annotated[str, typer.Option(help="For the dataset card.")] = "",
    url: Annotated[str, typer.Option(help="Where it will be published.")] = "",
    licence: Annotated[str, typer.Option(help="Of the tables. Images keep their own.")] = "CC-BY-4.0",
    splits: Annotated[str, typer.Option(help="Shares of train, validation and test, such as 80,10,10.")] = "",
    seed: Annotated[int, typer.Option(help="For the splits.")] = 0,
    private: Annotated[bool, typer.Option("--private", help="Not for publication: any licence will do.")] = False,
    measure: Annotated[bool, typer.Option(help="Measure the images that lack metrics.")] = True,
) -> None:
    """Freeze a study as a new release, and write it."""
    study = find_study(name)
    from beholder.analytics.releases.requests import create_release, delete_release, unpublishable
    from beholder.platform.licences import may_publish
    from beholder.publishing.outputs import require_free

    require_free(path)
    if not private:
        for image, terms in unpublishable(study).values_list("name", "licence"):
            typer.echo(f"{image}: {may_publish(terms)}", err=True)
    texts = {"version": version, "title": title, "creator": creator, "description": description, "url": url}
    choices = {"licence": licence, "seed": seed, "private": private, "measure": measure}
    release = create_release(study=study, splits=parse_shares(splits), **texts, **choices)
    try:
        _write(release, path)
    except (Refused, KeyboardInterrupt):
        # Nothing was written, so the version is free again.
        delete_release(release=type(release).objects.get(pk=release.pk))
        raise


@app.command()
def rebuild(name: StudyName, version: str, path: Destination) -> None:
    """Write an earlier release again, byte for byte."""
    study = find_study(name)
    if not (release := study.releases.filter(version=version).first()):
        raise Refused(f"“{study}” has no release {version}. `beholder release list {study}` shows its releases.")
    _write(release, path)


def _write(release: "Release", path: Path) -> None:
    run_with_bar("Releasing", kind="release", subject=release, arguments={"path": quote(bytes(path.absolute()))})
    release.refresh_from_db()
    typer.echo(f"Wrote {release}{' (simulated votes)' * release.study.simulated} to {path}.")
    typer.echo(f"Checksum: {release.checksum}")


@app.command("list")
def list_releases(name: StudyName) -> None:
    """A study's releases, and how many of their raters have withdrawn since."""
    study = find_study(name)
    from beholder.analytics.releases.requests import with_withdrawals
    from beholder.tables.writing import write_csv

    columns = ["version", "date", "private", "withdrawn_raters", "checksum"]
    rows = with_withdrawals(study.releases.order_by("pk")).values_list(*columns)
    write_csv(typer.get_text_stream("stdout"), columns, rows)


@app.command("import")
def import_release(
    path: Annotated[Path, typer.Argument(exists=True, help="A release's folder or ZIP.")],
    pool: Annotated[str, typer.Option(help="The new pool's name. By default the release's own.")] = "",
    project: Annotated[str | None, typer.Option(help="Needed only if there are several.")] = None,
) -> None:
    """Verify a release, and make a pool of its images and outside ratings of its votes."""
    from beholder.config.installation import open_installation

    open_installation()
    from beholder.analytics.releases.requests import create_import
    from beholder.platform.projects import project_named

    row = create_import(project=project_named(project), name=pool)
    job = run_with_bar(
        "Importing", kind="import-release", subject=row, arguments={"path": quote(bytes(path.absolute()))}
    )
    row.refresh_from_db()
    typer.echo(f"Imported {job.result['images']:,} images and {job.result['votes']:,} votes as the pool {row.pool}.")
