import numpy as np
import pytest
from rest_framework.test import APIClient

from beholder.annotations.arrivals import NotAdmitting
from beholder.annotations.crowd.exits import entry_link, exit_for
from beholder.annotations.crowd.plates import PLATES, plate_colours, plate_digits
from beholder.annotations.crowd.privacy import set_barred
from beholder.annotations.models import Rater, Trial, Visit
from beholder.annotations.studies import change_settings
from beholder.annotations.votes import VoteIsFinal
from beholder.errors import Refused
from tests.factories import Person, counted, make_study, run_together

pytestmark = pytest.mark.django_db

PROLIFIC = {"recruiting": "prolific", "exit_completed": "DONE123"}


def step(person, **options):
    client = APIClient(headers={"Authorization": f"Bearer {person.ticket.token}"})
    return client.post("/api/v1/visit/next", options).json()


@pytest.mark.parametrize(
    ("recruiting", "query"),
    [
        ("prolific", "?PROLIFIC_PID={{%PROLIFIC_PID%}}&STUDY_ID={{%STUDY_ID%}}&SESSION_ID={{%SESSION_ID%}}"),
        ("sona", "?id=%SURVEY_CODE%"),
        ("connect", ""),
        ("open", ""),
    ],
)
def test_the_link_to_paste_has_the_services_placeholders(recruiting, query):
    assert entry_link(make_study(name="s", recruiting=recruiting, exit_completed="X")).endswith(f"/rate/s/{query}")


def test_sonas_credit_link_gets_the_persons_code():
    link = "https://lab.example.org/webstudy_credit.aspx?experiment_id=1&credit_token=abc&survey_code="

    for ending in ("XXXX", "", "{id}"):
        assert exit_for(link + ending, "sona", "4711") == {"code": None, "exit_url": f"{link}4711"}


def test_a_recruited_study_does_not_open_without_a_way_to_be_paid():
    with pytest.raises(Refused, match="completion code"):
        make_study(recruiting="prolific")


@pytest.mark.parametrize("outside_id", ["", "{{%PROLIFIC_PID%}}", "=1+1", "a\nb", "a,30"])
def test_an_id_that_is_none_is_refused(outside_id):
    with pytest.raises(Refused, match="participant ID"):
        Person(make_study(**PROLIFIC), outside_id=outside_id)


def test_coming_back_with_only_the_id_resumes_but_neither_reads_nor_changes_votes():
    study = make_study(**PROLIFIC, per_visit=3)
    first = Person(study, outside_id="abc").next()
    first.vote(answered := first.trials[0], 5)

    second = Person(study, outside_id="ABC").next()

    assert second.trials == first.trials[1:]
    assert (step(second, history=True)["history"], step(second)["answered"]) == ([], 1)
    for score in (1, 5):
        with pytest.raises(VoteIsFinal):
            second.vote(answered, score, seq=10**15)
    assert step(second.finish(2))["exit_url"] == "https://app.prolific.com/submissions/complete?cc=DONE123"
    assert sorted(study.trials.values_list("score", flat=True)) == [2, 2, 5]


def test_only_the_first_browser_gets_the_withdrawal_link():
    url, body = f"/api/v1/studies/{make_study(**PROLIFIC)}/visits", {"consent": True, "outside_id": "abc"}

    links = [APIClient().post(url, body).json()["withdrawal_url"] for _ in range(2)]

    assert [bool(link) for link in links] == [True, False]


def test_visits_of_one_person_are_capped_and_show_no_scene_twice():
    study = make_study(8, **PROLIFIC, visits_per_rater=2)
    for submission in ("s1", "s2"):
        Person(study, outside_id="abc", submission_id=submission).finish()

    assert Person(study, outside_id="abc", submission_id="s1").next().stage == "done"
    with pytest.raises(NotAdmitting, match="already taken part"):
        Person(study, outside_id="abc", submission_id="s3")
    assert len(set(study.trials.values_list("image"))) == 4


@pytest.mark.django_db(transaction=True)
def test_one_id_arriving_many_times_at_once_is_one_rater_with_one_visit():
    study = make_study(**PROLIFIC)

    people = run_together(lambda _: Person(study, outside_id="abc"), range(6))

    assert (Rater.objects.count(), Visit.objects.count()) == (1, 1)
    assert len({person.ticket.seat for person in people}) == 6


def test_observers_can_be_barred_by_id_or_by_browser():
    study = make_study(**PROLIFIC, bar_observers=True)
    set_barred(study=study, ids="Observer1, observer2\n")

    for arrival in ({"outside_id": "observer1"}, {"outside_id": "abc", "observer": True}):
        with pytest.raises(NotAdmitting, match="cannot rate"):
            Person(study, **arrival)
    assert not Rater.objects.exists()


def test_a_script_that_never_votes_cannot_starve_a_study():
    study = make_study(4, votes_per_image=6)
    script = [Person(study).next() for _ in range(12)]
    assert Person(study).next().stage == "wait"
    for visit in script:
        visit.idle(100)

    # It goes on opening visits, and asking again for its old ones.
    script += [Person(study).next() for _ in range(20)]
    while Person(study).finish().stage == "done":
        pass
    for visit in script:
        visit.next().idle(601).next()

    assert counted(study) == [6] * 4


def test_one_idle_tab_lets_in_one_stand_in_and_not_a_crowd():
    study = make_study(2, votes_per_image=1)
    idler = Person(study).next().idle(100)

    newcomers = [Person(study).next() for _ in range(5)]

    assert [person.stage for person in newcomers] == ["rating"] + ["wait"] * 4
    newcomers[0].finish()
    idler.idle()
    assert (counted(study), newcomers[1].next().stage) == ([1, 1], "full")


def test_one_idle_tab_takes_the_cap_over_by_one_at_most():
    study = make_study(votes_per_image=50, max_visits=2)
    Person(study).finish()
    Person(study).next().idle(100)

    assert [Person(study).next().stage for _ in range(5)] == ["rating"] + ["wait"] * 4


def test_a_retried_arrival_is_the_same_browser():
    study = make_study(**PROLIFIC)

    assert [Person(study, outside_id="abc", nonce=nonce).ticket.seat for nonce in ("n1", "n1", "", "n2")] == [
        0,
        0,
        1,
        2,
    ]


def test_a_further_visit_that_fails_keeps_the_exit_that_the_first_earned():
    study = make_study(**PROLIFIC, visits_per_rater=2, max_visits=1, exit_full="FULL")
    more = Person(study, returning=Person(study, outside_id="abc").finish())

    assert (step(more)["stage"], step(more)["code"]) == ("full", "DONE123")


def test_a_cap_on_visits_bounds_spending_and_can_be_raised():
    study = make_study(votes_per_image=50, max_visits=2)
    Person(study).finish()
    silent, newcomer = Person(study).next(), Person(study)

    assert newcomer.next().stage == "wait"
    silent.idle()
    assert newcomer.finish().stage == "done"
    assert Person(study).next().stage == "full"
    change_settings(study=study, max_visits=3)
    assert Person(study).next().stage == "rating"
    with pytest.raises(Refused, match="frozen"):
        change_settings(study=study, exclude_on=["fast"])


def test_checks_and_repeats_are_spread_over_a_long_visit_and_never_count():
    study = make_study(30, per_visit=30, votes_per_image=1, checks=3, repeats=4)
    person = Person(study).next()
    assert step(person)["total"] == 37

    trials = list(person.finish().visit.trials.order_by("pk"))

    assert len({trial.expected for trial in trials if trial.standing == "check"}) == 3
    repeats = [place for place, trial in enumerate(trials) if trial.standing == "repeat"]
    assert (len(trials), len(repeats)) == (37, 4)
    assert all(trials[place].image_id in [trial.image_id for trial in trials[:place]] for place in repeats)
    assert counted(study) == [1] * 30


@pytest.mark.parametrize(("wrong", "outcome", "code"), [(1, "completed", "DONE123"), (2, "failed_checks", "FAIL")])
def test_two_failed_checks_lead_to_their_own_exit(wrong, outcome, code):
    person = Person(make_study(**PROLIFIC, per_visit=4, checks=3, exit_failed_checks="FAIL"), outside_id="abc")
    checks = [trial for trial in step(person)["trials"] if "check" in trial]
    person.next().answer()

    for number, trial in enumerate(checks):
        person.vote(trial["id"], trial["check"] % 5 + 1 if number < wrong else trial["check"])

    assert (step(person)["outcome"], step(person)["code"]) == (outcome, code)


def test_a_required_colour_check_admits_only_those_who_pass():
    study = make_study(colour_check="require")

    assert Person(study, plates=[None, *plate_digits(study.seed)[1:]]).next().stage == "rating"
    assert step(Person(study, plates=[plate_digits(study.seed)[0]] + [None] * 6))["outcome"] == "failed_checks"
    with pytest.raises(Refused, match="colour vision"):
        Person(study)
    assert Trial.objects.count() == 2


def test_each_plate_is_plain_to_normal_vision_and_blank_to_one_kind_of_dichromat():
    # Linear sRGB to cone responses, from Viénot, Brettel and Mollon (1999).
    cones = np.array([[17.8824, 43.5161, 4.11935], [3.45565, 27.1554, 3.86714], [0.0299566, 0.184309, 1.46709]])
    contrasts = []
    for number in range(1, PLATES):
        digit, ground = np.array(plate_colours(number))
        assert min(digit.min(), ground.min()) > 0
        assert 1.5 * max(digit.max(), ground.max()) < 1
        contrasts.append(abs(cones @ (digit - ground) / (cones @ ground)) > 0.005)

    assert sorted(map(list, contrasts)) == [[False, True, False]] * 3 + [[True, False, False]] * 3


def test_answers_must_be_among_those_offered():
    study = make_study(questions="Age: under 30 | 30 or over\n\nTime now: morning: yes | no")

    assert Person(study, answers={"Age": "under 30"}).visit.rater.answers == {"Age": "under 30"}
    with pytest.raises(Refused, match="answers"):
        Person(study, answers={"Age": "My name is…"})
    with pytest.raises(Refused, match="Line 1"):
        make_study(questions="How old are you?")


def test_disagreement_can_never_be_a_rule_for_exclusion():
    with pytest.raises(Refused, match="Disagreement never excludes"):
        make_study(exclude_on=["random"])
