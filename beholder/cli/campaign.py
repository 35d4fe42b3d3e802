"""`beholder campaign`: observers' campaigns, and replays of their recipes."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from beholder.cli.importing import ProjectName
from beholder.cli.results import Output, write_table
from beholder.errors import Refused

if TYPE_CHECKING:
    from beholder.annotations.models import Campaign, Observer

app = typer.Typer(no_args_is_help=True, help="Have observers edit photos, and replay their edits.")

Reuse = Annotated[bool, typer.Option("--reuse-originals", help="Also draw originals that are edited or dealt already.")]
Seed = Annotated[int | None, typer.Option(help="By default a random one, which is recorded.")]
Number = Annotated[int, typer.Argument(metavar="OBSERVER", min=1, max=10**6, help="The observer's number.")]


def _open() -> None:
    from beholder.config.installation import open_installation

    open_installation()


def _find(name: str, project: str | None) -> "Campaign":
    _open()
    from beholder.annotations.editing.campaigns import campaign_named

    return campaign_named(name, project)


def _observer(campaign: "Campaign", number: int) -> "Observer":
    if observer := campaign.observers.filter(number=number).first():
        return observer
    raise Refused(f"The observers of “{campaign}” are numbered from 1 to {campaign.observers.count()}.")


def _write_observers(campaign: "Campaign", output: Path | None = None) -> None:
    from beholder.annotations.editing.campaigns import progress_counts
    from beholder.platform.addresses import absolute_url

    counts = progress_counts()
    rows = (
        (o.number, o.name, None if o.revoked else absolute_url(o.editor_path), *(getattr(o, name) for name in counts))
        for o in campaign.observers.annotate(**counts).order_by("number")
    )
    write_table(output, ["number", "observer", "link", *counts], rows)


@app.command()
def create(
    name: str,
    pool: Annotated[str, typer.Option(help="The pool whose originals are dealt. The results join it.")],
    observers: Annotated[int, typer.Option(help="The paper had 40.")],
    beautify: Annotated[int, typer.Option(help="Images to beautify, over all observers.")] = 0,
    uglify: Annotated[int, typer.Option(help="Images to uglify, over all observers.")] = 0,
    reuse_originals: Reuse = False,
    palette: Annotated[
        list[str] | None, typer.Option(help="An image's name, to offer as a palette. By default 8 at random.")
    ] = None,
    instructions: str = "",
    seed: Seed = None,
    project: ProjectName = None,
) -> None:
    """Deal images to observers, and print their links."""
    _open()
    from beholder.annotations.editing.campaigns import create_campaign
    from beholder.platform.pools import image_named, pool_named

    found = pool_named(pool, project)
    campaign = create_campaign(
        pool=found,
        name=name,
        observers=observers,
        beautify=beautify,
        uglify=uglify,
        reuse_originals=reuse_originals,
        palette_images=[image_named(image, found.project) for image in palette] if palette else None,
        instructions=instructions,
        seed=seed,
    )
    _write_observers(campaign)


@app.command()
def observers(
    name: str,
    add: Annotated[int, typer.Option(help="First add this many observers.")] = 0,
    output: Output = None,
    project: ProjectName = None,
) -> None:
    """Each observer's link and progress."""
    campaign = _find(name, project)
    from beholder.annotations.editing.campaigns import add_observers

    if add:
        add_observers(campaign=campaign, count=add)
    _write_observers(campaign, output)


@app.command()
def revoke(name: str, number: Number, project: ProjectName = None) -> None:
    """Stop an observer's link from working. Their saved edits stay."""
    observer = _observer(_find(name, project), number)
    from beholder.annotations.editing.campaigns import revoke_link

    revoke_link(observer=observer)
    typer.echo(f"The link of {observer} no longer works.")


@app.command("deal-again")
def deal_again(
    name: str,
    observer: Annotated[int | None, typer.Option(min=1, max=10**6, help="Take this observer's open work.")] = None,
    project: ProjectName = None,
) -> None:
    """Pass skipped and rejected images, and those behind revoked links, to other observers."""
    campaign = _find(name, project)
    from beholder.annotations.editing import campaigns

    dealt, stranded = campaigns.deal_again(
        campaign=campaign, observer=_observer(campaign, observer) if observer else None
    )
    typer.echo(f"{dealt} dealt again, {stranded} with nobody to go to.")


@app.command()
def usage(name: str, output: Output = None, project: ProjectName = None) -> None:
    """For each goal, how often each module was used and how strongly."""
    campaign = _find(name, project)
    from beholder.annotations.editing.replays import accepted_edits
    from beholder.annotations.editing.usage import COLUMNS, module_usage

    rows = module_usage(accepted_edits(campaign.project_id, campaign))
    write_table(output, [*COLUMNS, "simulated"], ([*row.cells, campaign.simulated] for row in rows))


@app.command()
def actions(name: str, output: Output = None, project: ProjectName = None) -> None:
    """Every logged action, including those on skipped, rejected and unfinished images."""
    campaign = _find(name, project)
    from beholder.annotations.editing.records import ACTION_COLUMNS, action_rows

    write_table(output, ACTION_COLUMNS, action_rows(campaign.assignments.order_by("pk").values_list("pk", flat=True)))


@app.command()
def replay(
    pool: Annotated[str, typer.Argument(help="The pool whose originals are uglified. The results join it.")],
    count: Annotated[int, typer.Option(help="Images to make. The paper made 2,951.")],
    campaign: Annotated[str | None, typer.Option(help="Use only this campaign's recipes.")] = None,
    built_in: Annotated[bool, typer.Option("--built-in", help="Use the built-in recipes, not observers'.")] = False,
    reuse_originals: Reuse = False,
    seed: Seed = None,
    project: ProjectName = None,
) -> None:
    """Auto-uglify: apply uglify recipes at random to originals."""
    _open()
    from beholder.annotations.editing.campaigns import campaign_named
    from beholder.annotations.editing.replays import plan_replay
    from beholder.cli.jobs import run_with_bar
    from beholder.platform.pools import pool_named

    found = pool_named(pool, project)
    planned = plan_replay(
        pool=found,
        count=count,
        seed=seed,
        campaign=campaign_named(campaign, found.project.name) if campaign else None,
        built_in=built_in,
        reuse_originals=reuse_originals,
    )
    typer.echo(f"{planned}, seed {planned.seed}. If it stops: beholder campaign resume {planned.pk}", err=True)
    run_with_bar("Replaying", kind="replay", subject=planned)
    typer.echo(f"{found}: {count} auto-uglified images added.")


@app.command()
def resume(number: Annotated[int, typer.Argument(metavar="REPLAY", min=1, max=10**15)]) -> None:
    """Go on with a replay that was interrupted."""
    _open()
    from beholder.annotations.editing.replays import resume_here
    from beholder.annotations.models import Replay
    from beholder.cli.progress import progress_bar

    if not (found := Replay.objects.filter(pk=number).first()):
        raise Refused(f"There is no replay {number}.")
    with progress_bar() as bar:
        task = bar.add_task("Replaying", total=found.count)
        resume_here(replay=found, on_progress=lambda job: bar.update(task, completed=job.done))
    typer.echo(f"{found.pool}: all {found.count} auto-uglified images are there.")
