"""Checking a study against the recruiting service's own export."""

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from django.conf import settings
from django.core.files import File
from django.db.models import QuerySet

from beholder.annotations.models import Outcome, Study
from beholder.annotations.progress import real_visits, with_vote_counts
from beholder.errors import Refused
from beholder.tables.reading import name_key, read_table

PERSON = ("participantid", "participant", "prolificpid", "surveycode", "surveyid", "workerid", "id")
SUBMISSION = ("submissionid", "sessionid", "assignmentid")
STATUS = ("status", "credittype")
# Any other status, such as returned or timed out, asks for no payment.
CLAIMS = {"awaitingreview", "approved", "partiallyapproved", "completed", "complete", "pending", "creditgranted"}


@dataclass(frozen=True)
class Mismatch:
    outside_id: str
    submission_id: str
    status: str
    """At the service; empty if it does not list them."""
    votes: int


@dataclass(frozen=True)
class Reconciliation:
    matched: int
    claimed_without_completing: list[Mismatch]
    completed_without_claiming: list[Mismatch]


def reconcile_upload(study: Study, upload: "File[bytes]") -> Reconciliation:
    with TemporaryDirectory(dir=settings.HOME / "tmp") as folder:
        (path := Path(folder, "the export")).write_bytes(upload.read())
        try:
            return reconcile(study, path)
        except Refused as refusal:
            raise Refused(str(refusal).replace(str(path), "The export")) from None


def reconcile(study: Study, export: Path) -> Reconciliation:
    """Compare submissions where both sides name them, and otherwise people. Without a status, every row is a claim."""
    listed = _read_export(export)
    visits: QuerySet[Any] = with_vote_counts(real_visits(study).filter(carried=False).exclude(rater__outside_id=""))
    ours = list(visits.values_list("rater__outside_id", "submission_id", "outcome", "votes"))
    by_submission = all(row[1] for row in listed) and all(row[1] for row in ours)

    def key(person: str, submission: str) -> tuple[str, str]:
        return person.lower(), submission.lower() if by_submission else ""

    votes: defaultdict[tuple[str, str], int] = defaultdict(int)
    completed = {}
    for person, submission, outcome, count in ours:
        votes[key(person, submission)] += count
        if outcome == Outcome.COMPLETED:
            completed[key(person, submission)] = person, submission
    statuses = {key(person, submission): status for person, submission, status in listed}
    claimed = {key(*row[:2]): row for row in listed if not row[2] or name_key(row[2]) in CLAIMS}
    return Reconciliation(
        len(claimed.keys() & completed.keys()),
        [Mismatch(*row, votes[who]) for who, row in claimed.items() if who not in completed],
        [Mismatch(*ids, statuses.get(who, ""), votes[who]) for who, ids in completed.items() if who not in claimed],
    )


def _read_export(path: Path) -> list[tuple[str, str, str]]:
    table = read_table(path, is_heading=lambda name: name in (*PERSON, *SUBMISSION, *STATUS))
    names = [name_key(name) for name in table.header]
    places = [next((names.index(n) for n in wanted if n in names), None) for wanted in (PERSON, SUBMISSION, STATUS)]
    if places[0] is None:
        raise Refused(f"{path} has no “Participant id” column. Its columns are {table.labels()}.")
    found = iter(table.read([place for place in places if place is not None]))
    people, submissions, statuses = (None if place is None else next(found) for place in places)
    assert people
    rows = range(len(people.codes))
    cells = [[column.cell(row) if column else "" for row in rows] for column in (people, submissions, statuses)]
    return [(person, submission, status) for person, submission, status in zip(*cells, strict=True) if person]
