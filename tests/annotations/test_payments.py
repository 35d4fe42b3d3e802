from datetime import timedelta
from decimal import Decimal

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from beholder.annotations.crowd import payouts
from beholder.annotations.crowd.pace import study_pace
from beholder.annotations.crowd.payouts import decide_pay, make_payouts, payout_text
from beholder.annotations.crowd.privacy import purge_outside_ids, withdraw
from beholder.annotations.exclusions import decide_on_rater
from beholder.annotations.progress import study_progress
from beholder.annotations.studies import close_study
from beholder.errors import Refused
from tests.factories import Person, api_of, browser_of, make_member, make_study, run_together

pytestmark = pytest.mark.django_db


@pytest.fixture
def study():
    pay = {"reward": Decimal("1.50"), "bonus": Decimal("0.30")}
    return make_study(8, recruiting="prolific", exit_completed="X", votes_per_image=50, visits_per_rater=3, **pay)


def participant(study, name):
    return Person(study, outside_id=f"pid{name}", submission_id=f"sub{name}")


def listed(study, purpose):
    return [payout_text(payout) for payout in make_payouts(study=study, purpose=purpose, by=None)]


def test_pay_is_decided_apart_from_the_use_of_votes_and_nobody_is_listed_twice(study, monkeypatch):
    monkeypatch.setitem(payouts.LINES, "approve", 2)
    keen, excluded, unpaid = (participant(study, name).finish() for name in "ABC")
    leaver, forgiven = (participant(study, name).next() for name in "DE")
    Person(study, returning=Person(study, returning=keen).finish()).finish()
    decide_on_rater(rater=excluded.visit.rater, reason="random clicking")
    decide_pay(visit=unpaid.visit, pay=False)
    decide_pay(visit=forgiven.visit, pay=True)

    assert listed(study, "approve") == ["subA\nsubB\n", "subE\n"]
    assert listed(study, "bonus") == ["pidA,0.60\n"]
    leaver.finish()
    forgiven.finish()
    assert listed(study, "approve") == ["subD\n"]
    with pytest.raises(Refused, match="Nothing is due"):
        listed(study, "bonus")
    with pytest.raises(Refused, match="in a payment file"):
        decide_pay(visit=keen.visit, pay=False)


@pytest.mark.django_db(transaction=True)
def test_a_double_click_makes_one_file(study):
    participant(study, "A").finish()

    def click(_):
        try:
            return listed(type(study).objects.get(), "approve")
        except Refused:
            return []

    assert sorted(run_together(click, range(4))) == [[], [], [], ["subA\n"]]


@pytest.mark.parametrize("separator", [",", ";", "\t"])
def test_the_services_export_shows_claims_without_votes_and_the_reverse(study, separator):
    for name in "ABC":
        participant(study, name).finish()
    (left := participant(study, "D").next()).vote(left.trials[0])
    rows = ["Submission id,Participant id,Status,Age", "subA,pidA,AWAITING REVIEW,30", "subB,pidB,TIMED-OUT,", ""]
    rows += ["subD,pidD,APPROVED,22", "subE,pidE,AWAITING REVIEW,41", "subF,pidF,RETURNED,"]
    export = SimpleUploadedFile("export.csv", "\r\n".join(rows).replace(",", separator).encode("utf-8-sig"))

    api = api_of(make_member(study.project, "owner"))
    found = api.post(f"/api/v1/studies/{study}/reconcile", {"export": export}, format="multipart").json()

    assert found["matched"] == 1
    assert [(row["outside_id"], row["votes"]) for row in found["claimed_without_completing"]] == [
        ("pidD", 1),
        ("pidE", 0),
    ]
    assert {(row["outside_id"], row["status"]) for row in found["completed_without_claiming"]} == {
        ("pidB", "TIMED-OUT"),
        ("pidC", ""),
    }


def test_outside_ids_are_for_owners_and_can_be_purged_after_payment(study):
    participant(study, "A").finish()
    owner, curator = (browser_of(make_member(study.project, role)) for role in ("owner", "curator"))
    pages = [f"/studies/{study}/raters/", f"/api/v1/studies/{study}/raters"]

    assert ["pidA" in client.get(page).text for client in (owner, curator) for page in pages] == [True] * 2 + [
        False
    ] * 2
    assert "0 visits" in curator.get(pages[0], {"find": "pidA"}).text
    assert curator.get(f"/studies/{study}/payments/").status_code == 403
    with pytest.raises(Refused, match="Close the study"):
        purge_outside_ids(study=study)
    close_study(study=study)
    with pytest.raises(Refused, match="no payment file"):
        purge_outside_ids(study=study)
    listed(study, "approve")
    purge_outside_ids(study=study)
    assert list(study.visits.values_list("rater__outside_id", "submission_id")) == [("", "")]
    assert study.trials.count() == 2


def test_hourly_pay_follows_the_median_time(study):
    for name, minutes in zip("ABC", (5, 10, 60), strict=True):
        visit = participant(study, name).finish().visit
        visit.created_at = visit.finished_at - timedelta(minutes=minutes)
        visit.save()

    pace = study_pace(study, study_progress(study))

    assert (pace.median_seconds, pace.hourly_pay) == (600, 9)
    assert pace.seconds_left == pytest.approx(394 / 6 * 3600, rel=0.01)


def test_someone_who_finishes_under_a_new_submission_is_approved_for_that_one(study):
    Person(study, outside_id="pid", submission_id="old").next().idle()
    type(study).objects.update(visits_per_rater=1)
    study.refresh_from_db()

    Person(study, outside_id="pid", submission_id="new").finish()

    assert listed(study, "approve") == ["new\n"]


def test_withdrawing_is_no_way_to_be_paid_again(study):
    withdraw(rater=participant(study, "A").finish().visit.rater)

    with pytest.raises(Refused, match="already taken part"):
        participant(study, "A")


def test_ids_are_not_purged_under_someone_who_is_finishing(study):
    participant(study, "A").next()
    close_study(study=study)

    with pytest.raises(Refused, match="still finishing"):
        purge_outside_ids(study=study)
