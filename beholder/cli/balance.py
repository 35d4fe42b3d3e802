from typing import Annotated, Any

import typer

from beholder.cli.finding import find_study
from beholder.errors import Refused
from beholder.scoring.balance_target import parse_shares


def balance(
    name: Annotated[str, typer.Argument(help="The pilot study.")],
    apply: Annotated[str, typer.Option(metavar="NAME", help="Make a pool and draft a study of this name.")] = "",
    carry_votes: Annotated[bool, typer.Option("--carry-votes", help="Count the pilot's votes there too.")] = False,
    shares: Annotated[str, typer.Option(help="The target, from the ugliest bin. Five equal shares by default.")] = "",
    size: Annotated[int | None, typer.Option(help="Images in the final study. By default the pilot's number.")] = None,
    votes: Annotated[int, typer.Option(help="Votes an image in the final study.")] = 100,
    seed: Annotated[int, typer.Option(help="The same votes and seed give the same plan.")] = 0,
) -> None:
    """Propose which images to drop and to make for a balanced final study, and perhaps do it."""
    if carry_votes and not apply:
        raise Refused("--carry-votes is about the final study. Add --apply NAME.")
    study = find_study(name)
    from beholder.analytics.balancing.plans import apply_plan, create_plan
    from beholder.cli.jobs import run_with_bar

    plan = create_plan(study=study, shares=parse_shares(shares), size=size, votes_per_image=votes, seed=seed)
    run_with_bar("Planning", kind="plan-balance", subject=plan)
    plan.refresh_from_db()
    _show(plan.shares, plan.proposal)
    if not apply:
        typer.echo(f"The images to drop are on the page {plan.get_absolute_url()}. Add --apply NAME to go ahead.")
        return
    apply_plan(plan=plan, name=apply, carry_votes=carry_votes)
    typer.echo(f"Made the pool {apply} and drafted the study {apply}.")
    if plan.replay or plan.revising:
        typer.echo("The new images are queued for `beholder serve`. Open the study once they are made.")


def _show(target: list[float], proposal: Any) -> None:
    titles = {
        "observed": f"Pilot, by {proposal['measure']}",
        "unchanged": "Fresh, no plan",
        "expected": "Fresh, planned",
    }
    typer.echo(" " * 16 + "".join(f"{label:>12}" for label in [*proposal["bins"], "distance"]))
    typer.echo(f"{'Target':16}" + "".join(f"{share:12.0%}" for share in target))
    for key, title in titles.items():
        cells = "".join(f"{share:12.0%}" for share in proposal["shares"][key])
        typer.echo(f"{title:16}{cells}{proposal['distance'][key]:12.2f}")
    made = "".join(f", make {count:,} {kind}" for kind, count in proposal["add"].items())
    typer.echo(f"Keep {proposal['keep']:,} images, drop {proposal['drop']:,}{made}.")
    typer.echo(
        f"It takes {proposal['votes']:,} votes, or {proposal['votes_if_carried']:,} with the pilot's carried over."
    )
    for note in proposal["notes"] + ["The pilot's votes are simulated."] * proposal["simulated"]:
        typer.echo(note)
