import pytest
from django.test import Client

from beholder.analytics.exports import queue_export
from beholder.analytics.models import ScoreWithExcluded
from beholder.analytics.rehearsals import open_rehearsal, rehearsal_arguments
from beholder.analytics.withdrawals import clear_withdrawn_exports
from beholder.annotations.crowd.privacy import withdrawal_path
from beholder.annotations.exclusions import decide_on_rater
from beholder.annotations.models import Rater, Trial, Withdrawal
from beholder.annotations.progress import study_progress
from beholder.annotations.studies import delete_study
from beholder.platform.jobs.running import run_here
from beholder.platform.models import Job
from tests.analytics.test_results import export, sweep
from tests.factories import Person, api_of, browser_of, counted, make_member, make_study, run_jobs

pytestmark = pytest.mark.django_db


def rate(study, choose, response_ms=2000):
    """A whole visit, in which `choose(trial)` gives each answer."""
    person = Person(study)
    while person.next().trials:
        for trial in Trial.objects.filter(pk__in=person.trials).order_by("pk"):
            person.vote(trial.pk, choose(trial), response_ms=response_ms)
    return person


def honestly(trial):
    return trial.expected or trial.image_id % 5 + 1


def reasons(person):
    return [code for code, _ in person.visit.rater.reasons]


def test_screening_flags_with_reasons_and_excludes_nobody_by_default():
    study = make_study(15, per_visit=15, votes_per_image=30, checks=2, repeats=3)
    honest = [rate(study, honestly) for _ in range(12)]
    hasty = rate(study, honestly, response_ms=150)
    inattentive = rate(study, lambda trial: trial.expected % 5 + 1 if trial.expected else honestly(trial))
    fickle = rate(
        study, lambda trial: (5 if honestly(trial) < 3 else 1) if trial.standing == "repeat" else honestly(trial)
    )
    holder = rate(study, lambda trial: trial.expected or 2)

    sweep(study)

    assert [reasons(person) for person in (*honest, hasty, inattentive, fickle)] == [[]] * 12 + [
        ["fast"],
        ["checks"],
        ["repeats"],
    ]
    assert "one_key" in reasons(holder)
    assert counted(study) == [16] * 15


def test_a_rule_excludes_on_behaviour_but_not_on_taste_and_a_person_can_overrule_it():
    study = make_study(15, per_visit=15, votes_per_image=30, exclude_on=["fast", "one_key"])
    for _ in range(12):
        rate(study, honestly)
    hasty, contrarian = rate(study, lambda _: 5, response_ms=150), rate(study, lambda trial: 6 - honestly(trial))

    sweep(study)
    sweep(study)

    assert (contrarian.visit.rater.flagged, contrarian.visit.excluded_because) == (True, "")
    assert hasty.visit.excluded_because.startswith("By rule: Gave 15 of 15 answers in under 400 ms")
    assert set(study.scores.values_list("n", flat=True)) == {13}
    assert set(ScoreWithExcluded.objects.values_list("n", flat=True)) == {14}
    assert "n 14" in browser_of(make_member(study.project, "viewer")).get(f"/studies/{study}/results/?votes=all").text

    decide_on_rater(rater=hasty.visit.rater, reason="")
    sweep(study)
    assert (counted(study), ScoreWithExcluded.objects.count()) == ([14] * 15, 0)


def test_one_failed_check_in_each_of_two_visits_fails_neither():
    study = make_study(8, checks=2, exclude_on=["checks"])
    person = None
    for _ in range(2):
        person = Person(study, returning=person).next().answer()
        for number, check in enumerate(person.visit.trials.filter(standing="check")):
            person.vote(check.pk, check.expected if number else check.expected % 5 + 1)
        person.finish()

    sweep(study)

    assert reasons(person) == []


def test_missing_measured_extremes_in_training_is_a_reason():
    pilot = make_study(15, per_visit=15, votes_per_image=5)
    for _ in range(5):
        rate(pilot, honestly)
    study = make_study(pool=pilot.pool, training=6)

    careful, contrary = rate(study, honestly), rate(study, lambda trial: 6 - honestly(trial))
    sweep(study)

    assert (reasons(careful), reasons(contrary)) == ([], ["training"])


def test_an_agreed_image_stops_early_and_a_disputed_one_goes_on_to_the_most():
    study = make_study(2, per_visit=1, votes_per_image=40, precision=0.5, least_votes=10)
    agreed, turn = study.quotas.earliest("image").image_id, iter(range(1000))

    while rate(study, lambda trial: 4 if trial.image_id == agreed else 1 + 4 * (next(turn) % 2)).stage == "done":
        if study.visits.count() % 6 == 0:
            sweep(study)

    assert 10 <= counted(study)[0] <= 18
    assert counted(study)[1] == 40
    assert list(study.quotas.order_by("image").values_list("target", "stopped")) == [(40, True), (40, False)]
    assert study_progress(study).complete


def test_a_withdrawal_erases_votes_identity_copies_and_exports_and_rescores():
    pilot = make_study(2, votes_per_image=2, recruiting="sona", exit_completed="X")
    leaver = Person(pilot, outside_id="123").finish(1)
    Person(pilot, outside_id="456").finish(5)
    final = make_study(pool=pilot.pool, votes_per_image=3, carry_from=pilot)
    queue_export(study=pilot, images=False, by=make_member(pilot.project, "owner"))
    run_jobs()
    assert sweep(final) == [[1, 0, 0, 0, 1]] * 2
    link = withdrawal_path(leaver.ticket)

    assert Client().post(f"{link[:-3]}/").status_code == 404
    assert "Erase my data" in Client().get(link).text
    assert Rater.objects.count() == 4
    assert "Your data is erased" in Client(enforce_csrf_checks=True).post(link).text
    clear_withdrawn_exports()

    assert sweep(pilot) == sweep(final) == [[0, 0, 0, 0, 1]] * 2
    assert counted(pilot) == counted(final) == [1, 1]
    assert set(Rater.objects.values_list("outside_id", flat=True)) == {"456"}
    assert list(Withdrawal.objects.values_list("votes", "cleared")) == [(2, True)] * 2
    assert not Job.objects.filter(kind="export-tables").exists()


def test_carried_votes_take_places_and_their_rater_sees_no_scene_again():
    settings = {"recruiting": "sona", "exit_completed": "X"}
    pilot = make_study(4, votes_per_image=2, **settings)
    for number in range(4):
        Person(pilot, outside_id=f"p{number}").finish()

    assert study_progress(make_study(pool=pilot.pool, votes_per_image=1, carry_from=pilot)).surplus_votes == 4
    final = make_study(pool=pilot.pool, votes_per_image=3, carry_from=pilot, **settings)
    rater = Person(final, outside_id="p0").finish().visit.rater

    assert len(set(final.trials.filter(visit__rater=rater).values_list("image"))) == 4
    assert sum(counted(final)) == 10


def test_a_rehearsal_fills_a_copy_and_leaves_the_study_alone(tmp_path):
    study = make_study(20, per_visit=14, votes_per_image=20, training=2, checks=2, exclude_on=["checks", "fast"])
    copy = open_rehearsal(study)

    result = run_here(kind="rehearse", subject=copy, arguments=rehearsal_arguments(0.2, 0.2)).result

    assert counted(copy) == [20] * 18
    assert result["careless_excluded"] >= 0.8 * result["careless_raters"] > 0
    assert (result["honest_excluded"], result["vanishing_raters"] > 0) == (0, True)
    assert {row["simulated"] for row in export(copy, tmp_path)["raters.csv"]} == {"true"}
    assert not study.trials.exists()
    delete_study(study=copy)
    assert not Trial.objects.exists()


def test_the_planner_prices_a_precision():
    study = make_study(20, per_visit=10, opened=False)
    api = api_of(make_member(study.project, "viewer"))

    query = {"precision": 0.3, "seconds_per_vote": 3, "reading_seconds": 30, "excluded_percent": 0}
    plan = api.get(f"/api/v1/studies/{study}/plan", query).json()

    assert plan["fixed"]["cost"] == pytest.approx(plan["fixed"]["visits"] * 9 / 60)
    assert plan["stopping"]["votes"] < plan["fixed"]["votes"]
    assert api.get(f"/api/v1/studies/{study}/plan", {"precision": "nan"}).status_code == 400
