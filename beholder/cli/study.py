import json
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from beholder.cli import raters
from beholder.cli.finding import find_study
from beholder.cli.importing import ProjectName
from beholder.errors import Refused

if TYPE_CHECKING:
    from beholder.annotations.models import Study

app = typer.Typer(no_args_is_help=True, help="Draft, open and close rating studies, and review and pay their raters.")
app.add_typer(raters.app)

TextFile = typer.Option(exists=True, dir_okay=False, help="A UTF-8 text file.")
Setting = typer.Option("--set", metavar="NAME=VALUE", help="Any other setting, by its name in the API. Repeat it.")


class Design(StrEnum):
    CROWD = "crowd"
    CLASS = "class"
    PAIRS = "pairs"


@app.command()
def create(
    name: Annotated[str, typer.Argument(help="Letters, digits, - and _. It is part of the raters' link.")],
    pool: Annotated[str, typer.Option(help="The pool to rate.")],
    votes: Annotated[int, typer.Option(help="Votes to collect on each image.")] = 100,
    training: Annotated[
        int | None, typer.Option(help="Training images; 0 skips the stage. By default 10 for a crowd.")
    ] = None,
    per_visit: Annotated[int, typer.Option(help="Images that a rater is asked to rate.")] = 14,
    design: Annotated[
        Design,
        typer.Option(help="A class rates every scene once. Pairs set derived images against their sources."),
    ] = Design.CROWD,
    lease_seconds: Annotated[int, typer.Option(help="Idle time before a rater's places go to others.")] = 600,
    scale: Annotated[int, typer.Option(help="Points on the scale.")] = 5,
    training_pool: Annotated[str | None, typer.Option(help="Propose training images from this pool.")] = None,
    training_image: Annotated[
        list[str] | None, typer.Option(help="An image's name, in place of a proposal. Repeat it for each.")
    ] = None,
    consent: Annotated[Path | None, TextFile] = None,
    instructions: Annotated[Path | None, TextFile] = None,
    precision: Annotated[
        float | None, typer.Option(help="Stop an image once its mean is within ± this. --votes is then the most.")
    ] = None,
    recruiting: Annotated[str, typer.Option(help="open, prolific, sona, connect or other.")] = "open",
    completed: Annotated[str, typer.Option(help="The code or link for a completed visit.")] = "",
    settings: Annotated[list[str] | None, Setting] = None,
    project: ProjectName = None,
) -> None:
    """Draft a study. The defaults follow the paper."""
    from beholder.config.installation import open_installation

    open_installation()
    from beholder.annotations.studies import create_study, images_to_rate
    from beholder.platform.pools import image_named, pool_named

    found = pool_named(pool, project)
    texts = {field: _read(path) for field, path in (("consent_text", consent), ("instructions", instructions)) if path}
    options: dict[str, Any] = dict(
        design=design.value,
        votes_per_image=votes,
        per_visit=per_visit,
        lease_seconds=lease_seconds,
        points=scale,
        precision=precision,
        recruiting=recruiting,
        exit_completed=completed,
        training=training,
        training_pool=pool_named(training_pool, found.project.name) if training_pool else None,
        training_images=[image_named(image, found.project) for image in training_image] if training_image else None,
        **texts,
    )
    study = create_study(name=name, pool=found, **options | _read_settings(settings or []))
    typer.echo(f"Drafted {study}, with {images_to_rate(study).count():,} images to rate.")
    if chosen := [image.name for image in study.training_images.order_by("pk")]:
        typer.echo(f"Training images ({study.get_training_basis_display().lower()}): {', '.join(chosen)}")
    if study.paired:
        print_sensitivity(study)
    typer.echo(f"Open it with: beholder study open {study}")


def print_sensitivity(study: "Study") -> None:
    from beholder.annotations.pairs import sensitivities
    from beholder.annotations.studies import images_of

    for row in sensitivities(study, images_of(study)):
        found = f"a preference of {row.smallest_share:.1%} or more" if row.smallest_share else "no likely preference"
        typer.echo(
            f"{row.condition}: {row.votes:,} votes on {row.scenes:,} scenes detect {found} with {row.power:.0%} power"
        )


def _read_settings(pairs: list[str]) -> dict[str, Any]:
    from django.db import models

    from beholder.annotations.models import Study

    settings: dict[str, Any] = {}
    known = (*Study.PROTOCOL, *Study.RUNNING)
    for name, equals, text in (pair.partition("=") for pair in pairs):
        if not equals or name not in known:
            raise Refused(f"--set takes NAME=VALUE, where NAME is one of: {', '.join(known)}.")
        try:
            is_text = isinstance(Study._meta.get_field(name), models.CharField | models.TextField | models.DecimalField)
            settings[name] = text if is_text else json.loads(text)
        except ValueError:
            raise Refused(f"{name} takes a number, true, false, null or JSON, not “{text}”.") from None
    return settings


@app.command()
def change(name: str, settings: Annotated[list[str], Setting]) -> None:
    """Change a draft, or an opened study's exits, cap on visits and pay."""
    study = find_study(name)
    from beholder.annotations.studies import change_settings

    _print_status(change_settings(study=study, **_read_settings(settings)))


@app.command()
def plan(
    name: str,
    precision: Annotated[float, typer.Option(help="Half the 95% interval of an image's mean.")] = 0.3,
    seconds_per_vote: float = 4,
    fee_percent: Annotated[float, typer.Option(help="The service's share, on top of the pay.")] = 0,
    pilot: Annotated[str, typer.Option(help="A study that shows how much these raters disagree.")] = "",
) -> None:
    """Show the votes, visits, time and cost that a precision needs; for pairs, the smallest effect that is detected."""
    study = find_study(name)
    if study.paired:
        print_sensitivity(study)
        return
    from beholder.annotations.crowd.budget import plan_for, read_assumptions

    given = {"precision": precision, "seconds_per_vote": seconds_per_vote, "fee_percent": fee_percent, "pilot": pilot}
    found = plan_for(study, read_assumptions(given))
    for title, budget in (("Fixed quota", found.fixed), ("Stopping early", found.stopping)):
        typer.echo(
            f"{title}: {budget.votes_per_image:.0f} votes an image, {budget.votes:,} in all, {budget.visits:,} visits, "
            f"{budget.hours:,.1f} paid hours, cost {budget.cost:,.0f} at {study.fair_hourly_pay} an hour"
        )


def _read(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig").strip()
    except UnicodeDecodeError:
        raise Refused(f"{path} is not UTF-8 text. Save it again with that encoding.") from None


@app.command("open")
def open_(name: str) -> None:
    """Admit raters, and print their link. The first time, this freezes the images and the protocol."""
    study = find_study(name)
    from beholder.annotations.crowd.exits import entry_link
    from beholder.annotations.studies import open_study

    open_study(study=study)
    typer.echo(entry_link(study))


@app.command()
def pause(name: str) -> None:
    """Admit nobody new. Raters who have started can finish."""
    study = find_study(name)
    from beholder.annotations.studies import pause_study

    pause_study(study=study)
    _print_status(study)


@app.command()
def close(name: str) -> None:
    """End a study for good."""
    study = find_study(name)
    from beholder.annotations.studies import close_study

    close_study(study=study)
    _print_status(study)


@app.command("list")
def list_() -> None:
    """Show every study with its progress."""
    from beholder.config.installation import open_installation

    open_installation()
    from beholder.annotations.models import Study

    for study in Study.objects.order_by("pk"):
        _print_status(study)


def _print_status(study: "Study") -> None:
    from beholder.annotations.progress import study_progress

    line = f"{study}: {study.state}"
    if study.opened_at:
        progress = study_progress(study)
        line += f", {progress.counted_votes:,} {'simulated ' * study.simulated}votes on {progress.images:,} images"
        if progress.images_short:
            line += f", {progress.images_short:,} of them short of {study.votes_per_image}"
    typer.echo(line)
