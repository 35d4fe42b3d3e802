from collections import Counter
from random import Random

import pytest

from beholder.annotations.arrivals import NotAdmitting, start_preview
from beholder.annotations.exclusions import exclude_visit, include_visit
from beholder.annotations.models import Standing, Trial
from beholder.annotations.progress import study_progress
from beholder.annotations.studies import close_study, open_study, pause_study
from beholder.annotations.votes import UnknownTrial, VoteIsFinal
from tests.factories import Person, counted, make_study, run_together

pytestmark = pytest.mark.django_db
racing = pytest.mark.django_db(transaction=True)


def standings(person):
    return Counter(person.visit.trials.values_list("standing", flat=True))


def test_raters_fill_every_image_exactly_and_then_the_study_is_full():
    study = make_study(5, per_visit=3, votes_per_image=2)

    stages = [Person(study).finish().stage for _ in range(5)]

    assert stages == ["done"] * 4 + ["full"]
    assert counted(study) == [2] * 5
    assert study_progress(study).surplus_votes == 2


def test_images_with_the_fewest_votes_go_first():
    study = make_study(6, per_visit=2, votes_per_image=50)

    for _ in range(6):
        Person(study).finish()

    assert counted(study) == [2] * 6


def test_next_repeats_the_unanswered_trials():
    person = Person(make_study(per_visit=3)).next()
    first, *rest = person.trials

    assert person.next().trials == [first, *rest]
    person.vote(first)
    assert person.next().trials == rest


def test_a_long_visit_leases_twenty_at_a_time_and_no_more_than_it_owes():
    person = Person(make_study(30, per_visit=25))

    assert len(person.next().trials) == 20
    assert len(person.answer().next().trials) == 5
    assert person.answer().next().stage == "done"


def test_a_page_can_lease_ahead_of_its_last_trials():
    person = Person(make_study(30, per_visit=25)).next()
    for trial in person.trials[:16]:
        person.vote(trial)

    assert len(person.next().trials) == 4
    assert len(person.next(ahead=True).trials) == 9


def test_training_comes_first_never_counts_and_its_scenes_are_held_out():
    study = make_study(5, kinds=["uglified"], training=3, votes_per_image=1)
    person = Person(study).next()

    assert (person.stage, len(person.trials)) == ("training", 3)
    assert person.answer().next().stage == "rating"
    assert counted(study) == [0] * 4
    assert not study.quotas.filter(scene__in=study.training_images.values("scene")).exists()


def test_a_newcomer_waits_while_others_hold_the_places_and_gets_a_leavers():
    study = make_study(2, votes_per_image=1)
    leaver, newcomer = Person(study).next(), Person(study)
    leaver.vote(leaver.trials[0])

    assert newcomer.next().stage == "wait"
    leaver.idle()
    assert newcomer.finish().stage == "done"
    assert standings(newcomer) == {"placed": 1, "surplus": 1}
    assert counted(study) == [1, 1]


def test_a_vote_keeps_the_lease_alive():
    study = make_study(2, votes_per_image=1)
    person = Person(study).next().idle(400)
    person.vote(person.trials[0])

    assert standings(person.idle(400)) == {"placed": 2}
    assert standings(person.idle(400)) == {"placed": 1, "unplaced": 1}


def test_a_late_vote_counts_if_there_is_room_and_is_surplus_if_not():
    study = make_study(1, per_visit=1)
    one, other = Person(study).next().idle(), Person(study).next().idle()
    Person(study).finish()

    one.answer()
    other.answer()

    assert (standings(one), standings(other)) == ({"placed": 1}, {"surplus": 1})
    assert other.next().stage == "done"


def test_a_rater_who_comes_back_gets_the_same_trials_and_with_a_vote_their_places():
    study = make_study(2, votes_per_image=1)
    person = Person(study).next()
    before = person.trials

    assert person.idle().next().trials == before
    assert standings(person) == {"unplaced": 2}
    person.vote(before[0])
    assert standings(person) == {"placed": 2}


def test_a_freed_place_goes_to_the_oldest_surplus_vote():
    study = make_study(1, per_visit=1, votes_per_image=1)
    newer, older = Person(study).next().idle(), Person(study).next().idle()
    holder = Person(study).next()
    older.answer()
    newer.answer()

    holder.idle()

    assert (standings(older), standings(newer)) == ({"placed": 1}, {"surplus": 1})
    assert counted(study) == [1]


def test_an_exclusion_frees_places_and_lifting_it_leaves_surplus():
    study = make_study(2, votes_per_image=1)
    careless = Person(study).finish()

    exclude_visit(visit=careless.visit, reason="a test run")
    assert counted(study) == [0, 0]
    Person(study).finish()
    include_visit(visit=careless.visit)

    assert standings(careless) == {"surplus": 2}
    assert counted(study) == [1, 1]


def test_a_rater_excluded_midway_can_finish_and_takes_no_places():
    study = make_study(25, per_visit=22, votes_per_image=1)
    person = Person(study).next()
    person.vote(person.trials[0])

    exclude_visit(visit=person.visit, reason="too fast")

    assert person.finish().stage == "done"
    assert standings(person) == {"excluded": 22}
    assert sum(counted(study)) == 0


def test_a_rater_who_rates_more_skips_training_and_never_sees_a_scene_again():
    study = make_study(7, kinds=["uglified", "beautified"], training=2, votes_per_image=9)
    visits = [Person(study).finish()]
    while visits[-1].stage == "done":
        visits.append(Person(study, returning=visits[-1]).finish())

    assert [person.visit.trials.count() for person in visits] == [4, 2, 1, 0]
    assert len(set(study.trials.values_list("image__scene", flat=True))) == 7
    assert study.raters.count() == 1


def test_coming_back_with_an_unfinished_visit_resumes_it():
    study = make_study()
    person = Person(study).next()

    assert Person(study, returning=person).ticket == person.ticket


@pytest.mark.parametrize(
    ("votes", "stored"),
    [
        ([(1, 1), (2, 2), (1, 1)], 2),
        ([(1, 5), (2, 5)], 1),
        ([(1, 5), (2, None)], 2),
        ([(1, 5), (2, None), (1, 5)], 2),
        ([(1, None), (2, 0)], 2),
    ],
)
@pytest.mark.parametrize("late", [False, True])
def test_only_a_higher_or_absent_seq_replaces_a_vote(votes, stored, late):
    person = Person(make_study()).next()

    for score, seq in votes:
        (person.idle() if late else person).vote(person.trials[0], score, seq=seq)

    assert Trial.objects.get(pk=person.trials[0]).score == stored


def test_votes_are_final_after_done_but_a_retry_is_acknowledged():
    person = Person(make_study()).next()
    trial = person.trials[0]
    person.answer(4)
    assert person.next(finish=False).stage == "rating"
    person.vote(trial, 5)
    person.next()

    person.vote(trial, 5)
    with pytest.raises(VoteIsFinal):
        person.vote(trial, 1)
    assert Trial.objects.get(pk=trial).score == 5


def test_nobody_votes_on_anothers_trial():
    study = make_study()
    one, other = Person(study).next(), Person(study).next()

    with pytest.raises(UnknownTrial):
        one.vote(other.trials[0])


def test_a_pause_admits_nobody_and_lets_raters_finish():
    study = make_study(25, per_visit=22)
    started, consented = Person(study).next(), Person(study)

    pause_study(study=study)

    with pytest.raises(NotAdmitting, match="paused"):
        Person(study)
    assert consented.next().stage == "wait"
    assert standings(started.finish()) == {"placed": 22}
    open_study(study=study)
    assert consented.next().stage == "rating"


def test_after_closing_a_rater_still_gets_done_but_no_score_changes():
    study = make_study(25, per_visit=22)
    person = Person(study).next()
    person.vote(first := person.trials[0])

    close_study(study=study)

    with pytest.raises(VoteIsFinal):
        person.vote(first, 5)
    assert person.finish().stage == "done"
    assert standings(person) == {"placed": 1, "closed": 21}
    assert (sum(counted(study)), study_progress(study).images_short) == (1, 25)


@pytest.mark.parametrize("opened", [False, True])
def test_a_preview_goes_through_every_stage_and_counts_nothing(opened):
    study = make_study(training=1, opened=opened)
    person = Person.__new__(Person)
    person.ticket = start_preview(study=study)

    assert standings(person.finish()) == {"training": 1, "preview": 2}
    assert person.stage == "done"
    assert not any(counted(study))
    assert study_progress(study).visits_finished == 0


def test_a_class_rates_every_scene_once_with_versions_counterbalanced():
    study = make_study(6, kinds=["uglified", "beautified"], design="class")

    people = [Person(study).finish() for _ in range(6)]

    assert counted(study) == [2] * 18
    for person in people:
        assert len(set(person.visit.trials.values_list("image__scene"))) == 6
        assert set(Counter(person.visit.trials.values_list("image__kind")).values()) == {2}


def test_a_class_makes_up_for_a_student_who_left():
    study = make_study(4, kinds=["uglified"], design="class")
    Person(study).finish()
    Person(study).next().idle()

    Person(study).finish()

    assert counted(study) == [1] * 8


@racing
def test_eight_raters_racing_for_three_places_get_three():
    study = make_study(1, per_visit=1, votes_per_image=3)

    stages = run_together(lambda person: person.next().stage, [Person(study) for _ in range(8)])

    assert Counter(stages) == {"rating": 3, "wait": 5}


@racing
def test_tabs_that_ask_at_once_get_the_same_trials():
    study = make_study(training=1)
    person = Person(study)

    leased = run_together(lambda _: tuple(Person(study, returning=person).next().trials), range(6))

    assert len(set(leased)) == 1
    assert standings(person) == {"training": 1, "placed": 2}


@racing
def test_the_highest_seq_wins_a_race():
    person = Person(make_study()).next()

    run_together(lambda seq: person.vote(person.trials[0], seq, seq=seq), [3, 5, 1, 4, 2])

    assert Trial.objects.get(pk=person.trials[0]).score == 5


@racing
def test_votes_racing_with_expiry_and_exclusion_keep_every_rule():
    study = make_study(8, kinds=["uglified"], per_visit=4, votes_per_image=12)
    acknowledged = {}

    def behave(seed):
        random = Random(seed)
        for _ in range(8):
            person = Person(study).next()
            meddle = random.choice([person.idle, lambda person=person: exclude_visit(visit=person.visit, reason="x")])
            votes = {trial: random.randint(1, 5) for trial in person.trials[: random.randint(0, 4)]}
            acts = [lambda vote=vote, person=person: person.vote(*vote) for vote in votes.items()]
            run_together(lambda act: act(), [*acts, meddle])
            acknowledged.update(votes)
            if random.random() < 0.5:
                include_visit(visit=person.visit)
            person.idle()

    run_together(behave, range(6))
    while Person(study).finish().stage == "done":
        pass

    assert counted(study) == [12] * 16
    assert dict(Trial.objects.filter(pk__in=acknowledged).values_list("pk", "score")) == acknowledged
    assert not study.trials.filter(standing=Standing.PLACED).exclude(visit__excluded_because="").exists()
    assert max(Counter(study.trials.values_list("visit__rater", "image__scene")).values()) == 1
