"""Any order of what raters, researchers and the clock can do to a study, against the model in model.py.

MACHINE_EXAMPLES=1000 runs it long, and MACHINE_SEED=N tries other histories.
"""

import os
from collections import Counter
from contextlib import ExitStack
from datetime import timedelta
from itertools import compress
from operator import not_
from unittest.mock import patch

import pytest
from django.db import transaction
from django.utils import timezone
from hypothesis import HealthCheck, seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule, run_state_machine_as_test

from beholder.analytics.rehearsals import open_rehearsal
from beholder.annotations.arrivals import NotAdmitting, start_preview, start_visit
from beholder.annotations.crowd.privacy import withdraw
from beholder.annotations.exclusions import exclude_visit, include_visit
from beholder.annotations.leases import active_visits, expire_all_leases
from beholder.annotations.models import Rater, Standing, Visit
from beholder.annotations.progress import histograms, study_progress
from beholder.annotations.simulation import Mix, simulated_visits
from beholder.annotations.stopping import stop_precise_images
from beholder.annotations.studies import close_study, open_study, pause_study
from beholder.annotations.tickets import UnknownVisit
from beholder.annotations.visits import next_stage
from beholder.annotations.votes import Ballot, Vote, VoteIsFinal, cast_vote, store_ordinary
from beholder.errors import Refused
from tests.annotations.model import Model, Sitting
from tests.factories import make_pool, make_study

LEASE_SECONDS = 625
# Picks count back from the latest, so that small numbers keep a story going.
picks, scores, seqs = st.integers(0, 5), st.integers(1, 5), st.sampled_from([1, 2, None, 0])


def pick(items, number):
    return items[-1 - number % len(items)] if items else None


class CrowdStudy(RuleBasedStateMachine):
    def __init__(self, pools):
        super().__init__()
        self.pools, self.undo = pools, ExitStack()
        self.undo.enter_context(transaction.atomic())
        self.undo.callback(transaction.set_rollback, True)

    def teardown(self):
        self.undo.close()

    @initialize(pool=picks, votes=st.sampled_from([1, 1, 2, 4]), per_visit=st.integers(1, 3), training=st.booleans())
    def open(self, pool, votes, per_visit, training):
        pool = pick(self.pools, pool)
        scenes = pool.included_images().values("scene").distinct().count() - training
        protocol = {"votes_per_image": votes, "per_visit": min(per_visit, scenes), "training": int(training)}
        # No three votes are less precise than this.
        protocol |= {"precision": 5, "least_votes": 3} if votes == 4 else {}
        self.study = make_study(pool=pool, lease_seconds=LEASE_SECONDS, seed=0, **protocol)
        self.scene = dict(pool.included_images().values_list("pk", "scene"))
        self.training = set(self.study.training_images.values_list("pk", flat=True))
        held_out = {self.scene[image] for image in self.training}
        rated = [image for image, scene in self.scene.items() if scene not in held_out]
        self.model, start = Model(rated, votes, LEASE_SECONDS), timezone.now()
        self.undo.enter_context(patch.object(timezone, "now", lambda: start + timedelta(seconds=self.model.now)))
        # So that a visit of three takes more than one lease.
        self.undo.enter_context(patch.multiple("beholder.annotations.visits", BATCH=2, LOW_WATER=1))
        self.arrive(leases=True)
        if self.study.votes_per_image == 1:
            self.idle_and_be_replaced()
            self.idle_and_be_replaced()

    def visit(self, number, where=lambda visit: True):
        return pick([visit for visit in self.model.visits if not visit.erased and where(visit)], number)

    def admit(self, ticket, **facts):
        self.model.visits.append(Sitting(Visit.objects.get(pk=ticket.visit_id).rater_id, ticket, **facts))
        return self.model.visits[-1]

    def scenes_seen(self, rater):
        return [self.scene[trial.image] for trial in self.model.trials() if trial.visit.rater == rater]

    def ask(self, visit, *, finish=True, ahead=False):
        """Call `next`. The services choose the images, and the model says what may be chosen and what has a place."""
        model, first = self.model, not visit.started
        stage, sitting, _ = next_stage(visit.ticket, finish=finish, ahead=ahead)
        # A lease that runs short may end overdue leases without waiting for the sweeper.
        if overdue := [other for other in model.overdue() if other is not visit or not visit.finished]:
            active = set(active_visits(self.study.pk).values_list("pk", flat=True))
            standings = {trial.id: trial.standing for trial in sitting.trials}
            lost = any(trial.has_place and standings[trial.id] != "placed" for trial in visit.trials)
            model.end_leases([v for v in overdue if v.ticket.visit_id not in active or (v is visit and lost)])
        unseen = {image for image in model.images if self.scene[image] not in self.scenes_seen(visit.rater)}
        if stage in ("wait", "full"):
            assert first, "`wait` and `full` come only before a visit's first trial"
            held = any(t.has_place and t.score is None and t.image in unseen for t in model.trials())
            if model.state == "open" and not visit.excluded:
                assert not model.on_offer() & unseen, "turned away while there is work"
                assert (stage == "wait") == held
            else:
                assert (stage == "wait") == (model.state == "paused")
            return stage
        assert not first or (model.state == "open" and not visit.excluded)
        dealt = sitting.trials[len(visit.trials) :]
        for trial in dealt:
            model.deal(visit, trial.id, trial.image_id, training=trial.image_id in self.training)
        if (
            dealt
            and model.may_hold_places(visit)
            and any(t.standing == "unplaced" for t in visit.trials[-len(dealt) :])
        ):
            seen = self.scenes_seen(visit.rater)
            assert all(self.scene[image] in seen for image in model.on_offer()), "padded while there is work"
        waiting, rated = visit.unanswered(), sum(not trial.training for trial in visit.trials)
        assert rated <= self.study.per_visit, "leased more than it owes"
        if any(trial.training for trial in waiting):
            assert stage == "training"
        elif waiting or not (finish or visit.finished):
            assert stage == "rating"
        else:
            assert stage == "done"
            assert rated == self.study.per_visit or not unseen, "a short visit is padded"
            visit.finished, visit.lease_end = True, None
        return stage

    def cast(self, trial, score, seq=None):
        self.model.now += 0.001
        try:
            cast_vote(ticket=trial.visit.ticket, trial_id=trial.id, vote=Vote(score=score, seq=seq))
        except VoteIsFinal:
            assert not self.model.vote(trial, score, seq)
        else:
            assert self.model.vote(trial, score, seq)

    def go_through(self, visit, score):
        while (stage := self.ask(visit)) in ("training", "rating"):
            for trial in visit.unanswered():
                self.cast(trial, score)
        return stage

    @rule(leases=st.booleans())
    def arrive(self, leases):
        if self.model.state != "open":
            with pytest.raises(NotAdmitting):
                start_visit(study=self.study)
            return
        visit = self.admit(start_visit(study=self.study))
        if leases:
            self.ask(visit)

    @rule(who=picks)
    def come_back(self, who):
        if not (visit := self.visit(who, lambda visit: not visit.preview)):
            return
        latest = self.visit(0, lambda other: other.rater == visit.rater)
        if not latest.finished:
            assert start_visit(study=self.study, returning=visit.ticket) == latest.ticket
        elif self.model.state == "open":
            again = self.admit(start_visit(study=self.study, returning=visit.ticket), excluded=latest.excluded)
            assert again.rater == visit.rater
            self.ask(again)

    @rule(who=picks, finish=st.booleans(), ahead=st.booleans())
    def lease(self, who, finish, ahead):
        if visit := self.visit(who):
            self.ask(visit, finish=finish, ahead=ahead)

    @rule(who=picks, which=picks, score=scores, seq=seqs)
    def vote(self, who, which, score, seq):
        if visit := self.visit(who, Sitting.unanswered):
            self.cast(pick(visit.unanswered(), which), score, seq)

    @rule(which=picks, sequence=st.lists(seqs, min_size=2, max_size=3))
    def change(self, which, sequence):
        trials = self.model.trials()
        if trial := pick([trial for trial in trials if trial.score] or trials, which):
            for seq in sequence:
                self.cast(trial, (trial.score or 0) % 5 + 1, seq)
                self.the_database_agrees_with_the_model()

    @rule(votes=st.lists(st.tuples(picks, scores, seqs), min_size=2, max_size=6))
    def vote_together(self, votes):
        """As the web server stores votes: a batch in one statement, and what that leaves one by one."""
        if not (trials := self.model.trials()):
            return
        self.model.now += 0.001
        votes = [(pick(trials, which), score, seq) for which, score, seq in votes]
        stored = store_ordinary([Ballot(t.visit.ticket, t.id, Vote(score=score, seq=seq)) for t, score, seq in votes])
        for vote in compress(votes, stored):
            assert self.model.vote(*vote)
        for vote in compress(votes, map(not_, stored)):
            self.cast(*vote)

    @rule(who=picks, score=scores)
    def finish(self, who, score):
        if visit := self.visit(who, lambda visit: not visit.finished):
            self.go_through(visit, score)

    @rule(seconds=st.sampled_from([100, 400, 700]), swept=st.sampled_from([True, True, False]))
    def pass_time(self, seconds, swept):
        self.model.now += seconds
        if swept:
            expire_all_leases()
            self.model.end_leases(self.model.overdue())

    @rule()
    def idle_and_be_replaced(self):
        """The way to surplus votes, which single steps seldom find."""
        self.pass_time(700, swept=True)
        self.arrive(leases=True)

    @rule(order=st.randoms(use_true_random=False), score=scores, meddle=st.sampled_from(["exclude", "withdraw", ""]))
    def answer_late(self, order, score, meddle):
        """Everyone whose lease has ended comes back to vote."""
        late = [v for v in self.model.visits if v.unanswered() and v.lease_end is None and not v.erased]
        order.shuffle(late)
        for visit in late:
            for trial in visit.unanswered()[: 1 + len(self.training)]:
                self.cast(trial, score)
                self.the_database_agrees_with_the_model()
        if meddle and late:
            latest_first = [visit for visit in reversed(self.model.visits) if not visit.erased]
            getattr(self, meddle)(latest_first.index(late[0]))

    @rule(who=picks, score=scores)
    def dawdle(self, who, score):
        """Longer than a lease in all, but with a vote in the middle."""
        self.pass_time(400, swept=True)
        self.vote(who, 0, score, None)
        self.pass_time(400, swept=True)

    @rule(who=picks, after_voting=st.booleans())
    def exclude(self, who, after_voting=False):
        if visit := self.visit(who):
            for trial in visit.unanswered() * after_voting:
                self.cast(trial, 3)
            exclude_visit(visit=Visit.objects.get(pk=visit.ticket.visit_id), reason="careless")
            self.model.exclude(visit)

    @rule(who=picks)
    def lift_exclusion(self, who):
        if visit := self.visit(who, lambda visit: visit.excluded):
            include_visit(visit=Visit.objects.get(pk=visit.ticket.visit_id))
            self.model.include(visit)

    @rule(who=picks)
    def withdraw(self, who):
        if visit := self.visit(who):
            votes = sum(bool(trial.score) for trial in self.model.trials() if trial.visit.rater == visit.rater)
            (record,) = withdraw(rater=Rater.objects.get(pk=visit.rater))
            self.model.withdraw(visit.rater)
            assert record.votes == votes
            for trial in visit.trials[:1]:
                with pytest.raises(UnknownVisit):
                    cast_vote(ticket=visit.ticket, trial_id=trial.id, vote=Vote(score=1))

    @rule()
    def stop_early(self):
        stop_precise_images(self.study, histograms(self.study, Standing.PLACED))
        if self.study.precision:
            self.model.stopped = {image for image in self.model.images if self.model.votes_on(image) == 3}

    @rule(state=st.sampled_from(["open", "open", "open", "paused", "closed"]))
    def set_state(self, state):
        # Little can happen after closing, so a history first gets under way.
        if self.model.state == "closed" or (state == "closed" and len(self.model.visits) < 4):
            return
        {"open": open_study, "paused": pause_study, "closed": close_study}[state](study=self.study)
        self.model.state = state
        if state == "closed":
            self.model.end_leases(self.model.visits)
            short = sum(self.model.votes_on(image) < self.model.target for image in self.model.images)
            assert self.model.stopped or study_progress(self.study).images_short == short

    @rule(rehearse=st.sampled_from([False, False, True]))
    def try_it_out(self, rehearse):
        if rehearse:
            with pytest.raises(Refused):
                next(simulated_visits(self.study, Mix(), seed=0))
            next(simulated_visits(open_rehearsal(self.study), Mix(), seed=0))
            return
        visit = self.admit(start_preview(study=self.study), preview=True)
        for trial in next_stage(visit.ticket)[1].trials:
            self.model.deal(visit, trial.id, trial.image_id, training=trial.image_id in self.training)
        self.cast(visit.trials[-1], 5)

    @rule(score=scores)
    def complete(self, score):
        if self.model.state == "open":
            self.pass_time(700, swept=True)
            while self.go_through(self.admit(start_visit(study=self.study)), score) != "full":
                assert self.model.visits[-1].finished, "told to wait for nobody"
                self.stop_early()
            for image in set(self.model.images) - self.model.stopped:
                assert self.model.votes_on(image) == self.model.target

    @invariant()
    def the_database_agrees_with_the_model(self):
        model, taken = self.model, self.model.taken()
        stored = self.study.trials.values_list("pk", "image", "standing", "score", "seq")
        assert set(stored) == {(t.id, t.image, t.standing, t.score, t.seq) for t in model.trials()}
        quotas = self.study.quotas.values_list("image", "taken", "target", "stopped")
        assert set(quotas) == {(image, taken[image], model.target, image in model.stopped) for image in model.images}
        scored = histograms(self.study, Standing.PLACED)
        votes = Counter({(image, n + 1): count for image, row in scored.items() for n, count in enumerate(row)})
        assert votes == model.counted()

    @invariant()
    def no_rater_sees_a_scene_twice(self):
        seen = [(trial.visit.rater, self.scene[trial.image]) for trial in self.model.trials()]
        assert len(seen) == len(set(seen))


def test_every_history_of_a_study_keeps_the_rules(db):
    pools = [make_pool(2), make_pool(2, kinds=["uglified"]), make_pool(4)]
    effort = settings(
        max_examples=int(os.environ.get("MACHINE_EXAMPLES", 20)),
        stateful_step_count=50,
        derandomize=False,
        suppress_health_check=list(HealthCheck),
    )

    run_state_machine_as_test(seed(int(os.environ.get("MACHINE_SEED", 0)))(lambda: CrowdStudy(pools)), settings=effort)
