"""Files of approvals and bonuses in Prolific's formats, with a ledger so that no visit is listed twice."""

from collections import defaultdict
from decimal import Decimal

from django.db import transaction
from django.db.models import Exists, OuterRef, Q

from beholder.annotations.models import Outcome, Payment, Payout, Study, Visit
from beholder.annotations.places import lock_study
from beholder.errors import Refused
from beholder.parallel import in_batches
from beholder.platform.models import User

# The most lines that Prolific advises for one file.
LINES = {Payout.Purpose.APPROVE.value: 1000, Payout.Purpose.BONUS.value: 200}


def unlisted_visits(study: Study) -> dict[str, list[tuple[int, int]]]:
    """For each purpose, the (visit, rater) that are due and in no file yet. Whether votes are used plays no part."""
    recruited = study.visits.filter(carried=False).exclude(rater__outside_id="")
    rows = recruited.filter(Q(pay=True) | Q(pay=None, outcome=Outcome.COMPLETED), payment=None).order_by("pk")
    same = Visit.objects.filter(rater=OuterRef("rater"), submission_id=OuterRef("submission_id"), carried=False)
    in_a_file = Exists(same.filter(payment__payout__purpose=Payout.Purpose.APPROVE))
    approved: set[tuple[int, str]] = set()
    due: dict[str, list[tuple[int, int]]] = {purpose: [] for purpose in LINES}
    for visit, rater, submission, listed in rows.annotate(listed=in_a_file).values_list(
        "pk", "rater", "submission_id", "listed"
    ):
        if not listed and (rater, submission) not in approved:
            approved.add((rater, submission))
            due[Payout.Purpose.APPROVE].append((visit, rater))
        elif study.bonus:
            due[Payout.Purpose.BONUS].append((visit, rater))
    return due


@transaction.atomic
def make_payouts(*, study: Study, purpose: str, by: User | None) -> list[Payout]:
    """List everything that is due, in as many files as that takes."""
    lock_study(study.pk)
    study.refresh_from_db()
    if not (due := unlisted_visits(study)[purpose]):
        raise Refused("Nothing is due that is not in a file already.")
    amount = study.reward if purpose == Payout.Purpose.APPROVE else study.bonus
    payouts = []
    for batch in in_batches(due, LINES[purpose]):
        payouts.append(payout := Payout.objects.create(study=study, purpose=purpose, created_by=by))
        Payment.objects.bulk_create(Payment(payout=payout, visit_id=visit, amount=amount) for visit, _ in batch)
    return payouts


def payout_text(payout: Payout) -> str:
    """One submission ID a line, or `id,amount` lines in pounds or dollars. Neither has a header."""
    payments = payout.payments.filter(visit__isnull=False).exclude(visit__rater__outside_id="").order_by("pk")
    rows = payments.values_list("visit__rater__outside_id", "visit__submission_id", "amount")
    if payout.purpose == Payout.Purpose.APPROVE:
        return "".join(f"{submission or person}\n" for person, submission, _ in rows)
    owed: defaultdict[str, Decimal] = defaultdict(Decimal)
    for person, _, amount in rows:
        owed[person] += amount
    return "".join(f"{person},{amount:.2f}\n" for person, amount in owed.items())


@transaction.atomic
def decide_pay(*, visit: Visit, pay: bool | None) -> None:
    lock_study(visit.study_id)
    if Payment.objects.filter(visit=visit).exists():
        raise Refused("That visit is in a payment file already.")
    Visit.objects.filter(pk=visit.pk).update(pay=pay)
    visit.pay = pay
