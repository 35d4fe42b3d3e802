"""The commands of `beholder study` that are about its people: reviewing and paying them."""

import re
from dataclasses import astuple, fields
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from beholder.cli.finding import find_study
from beholder.cli.results import Output, print_notes, write_table
from beholder.drafts import check_outputs, save_whole
from beholder.errors import Refused

if TYPE_CHECKING:
    from beholder.annotations.models import Rater, Study

app = typer.Typer()

_PANEL = "Raters"
RaterNames = Annotated[list[str], typer.Argument(metavar="RATER...", help="As in `raters` and exports, such as r12.")]


@app.command(rich_help_panel=_PANEL)
def raters(
    name: str,
    flagged: Annotated[bool, typer.Option("--flagged", help="Only the visits of flagged raters.")] = False,
    output: Output = None,
) -> None:
    """List each visit with its rater's flags, outside ID and pay."""
    check_outputs({"-o": output})
    study = find_study(name)
    from beholder.annotations.progress import real_visits, with_vote_counts

    visits = with_vote_counts(real_visits(study)).select_related("rater").order_by("pk")
    own = ["submission_id", "votes", "counted", "outcome", "payable", "excluded_because"]
    rows = (
        [
            *(visit.pk, visit.rater, visit.rater.outside_id, *(getattr(visit, column) for column in own)),
            *(visit.rater.flagged, " ".join(visit.rater.reason_texts.values())),
        ]
        for visit in (visits.filter(rater__flagged=True) if flagged else visits)
    )
    header = ["visit", "rater", "outside_id", *own, "flagged", "reasons"]
    write_table(output, header, rows, marks=["simulated"] * study.simulated)


@app.command(rich_help_panel=_PANEL)
def exclude(name: str, who: RaterNames, reason: Annotated[str, typer.Option(help="It is kept with them.")]) -> None:
    """Take raters' votes out of the scores. This has no bearing on their pay."""
    if not reason.strip():
        raise Refused("Give a reason for the exclusion.")
    _decide(find_study(name), who, reason)


@app.command(rich_help_panel=_PANEL)
def keep(name: str, who: RaterNames) -> None:
    """Lift raters' exclusions, and let no rule exclude them."""
    _decide(find_study(name), who, "")


def _decide(study: "Study", names: list[str], reason: str) -> None:
    from beholder.annotations.exclusions import decide_on_rater

    ids = [name[1:] for name in names if re.fullmatch(r"r[0-9]{1,18}", name)]
    known: dict[str, Rater] = {str(rater): rater for rater in study.raters.in_bulk(ids).values()}
    if strangers := [name for name in names if name not in known]:
        raise Refused(f"“{study}” has no rater {strangers[0]}. `beholder study raters {study}` lists them.")
    for name in names:
        decide_on_rater(rater=known[name], reason=reason)
        typer.echo(f"{name} is {'excluded' if reason else 'kept'}.")


@app.command(rich_help_panel=_PANEL)
def pay(
    name: str,
    visit: Annotated[int, typer.Argument(max=2**62, help="Its number in `raters`.")],
    decision: Annotated[Literal["yes", "no", "if-completed"], typer.Argument()],
) -> None:
    """Decide whether a visit is paid."""
    study = find_study(name)
    from beholder.annotations.crowd.payouts import decide_pay
    from beholder.annotations.progress import real_visits

    if not (found := real_visits(study).filter(pk=visit).first()):
        raise Refused(f"“{study}” has no visit {visit}. `beholder study raters {study}` lists them.")
    decide_pay(visit=found, pay={"yes": True, "no": False}.get(decision))
    typer.echo(f"Visit {visit} is {'' if found.payable else 'not '}to be paid.")


@app.command(rich_help_panel=_PANEL)
def payouts(
    name: str,
    folder: Annotated[Path, typer.Argument(file_okay=False, help="Created if need be.")],
    again: Annotated[bool, typer.Option("--again", help="Write the earlier files instead. Pay none twice.")] = False,
) -> None:
    """Write approval and bonus files for the visits that are due and in no file yet."""
    study = find_study(name)
    from django.db import transaction

    from beholder.annotations.crowd.payouts import make_payouts, payout_text, unlisted_visits

    # A file that cannot be written must leave its visits due.
    with transaction.atomic():
        due = [] if again else [purpose for purpose, visits in unlisted_visits(study).items() if visits]
        made = [payout for purpose in due for payout in make_payouts(study=study, purpose=purpose, by=None)]
        files = {folder / f"{study}-{payout}.csv": payout for payout in (study.payouts.all() if again else made)}
        written: list[Path] = []
        try:
            for path, payout in files.items():
                save_whole(path, payout_text(payout).encode())
                written.append(path)
        except BaseException:
            for path in [] if again else written:
                path.unlink()
            raise
    typer.echo("\n".join(map(str, files)) or ("There are no earlier files." if again else "Nothing is due."))


@app.command(rich_help_panel=_PANEL)
def reconcile(
    name: str,
    export: Annotated[Path, typer.Argument(help="The recruiting service's CSV of submissions.")],
    output: Output = None,
) -> None:
    """List who claims a completion without having made one, and the reverse."""
    check_outputs({"-o": output}, inputs=[export])
    study = find_study(name)
    from beholder.annotations.crowd import reconciling

    found = reconciling.reconcile(study, export)
    print_notes([f"Completions that match: {found.matched:,}."])
    problems = ("claimed_without_completing", "completed_without_claiming")
    rows = ([problem, *astuple(row)] for problem in problems for row in getattr(found, problem))
    write_table(output, ["problem", *(field.name for field in fields(reconciling.Mismatch))], rows)
