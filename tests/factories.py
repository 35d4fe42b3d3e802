"""Real rows and files for tests."""

import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from itertools import count

import numpy as np
from django.db import connection
from django.db.models import Count, F
from django.test import Client
from rest_framework.test import APIClient

from beholder.annotations.arrivals import Arrival, start_visit
from beholder.annotations.leases import expire_all_leases
from beholder.annotations.models import Standing, Trial, Visit
from beholder.annotations.studies import create_study, open_study
from beholder.annotations.visits import next_stage
from beholder.annotations.votes import Vote, cast_vote
from beholder.imaging.encode import encode_stimulus
from beholder.imaging.scenery import landscape
from beholder.platform.accounts import create_token
from beholder.platform.images import add_derived, add_original, store_pixels
from beholder.platform.jobs.running import run_queued
from beholder.platform.models import Kind, Membership, Pool, Project, User
from beholder.platform.pools import add_to_pool
from beholder.platform.projects import default_project
from tests.support import SHARED

numbers = count()


def noise(seed, size=(24, 16)):
    random = np.random.default_rng(seed)
    return (random.integers(0, 64, (*size[::-1], 3)) + random.integers(0, 192, 3)).astype(np.uint8)


def photos(folder, how_many):
    """Files of real photos where the public test data is at hand, and otherwise of generated ones."""
    folder.mkdir(exist_ok=True)
    real = sorted((SHARED / "photos" / "nature").glob("*.jpg"))
    for number in range(how_many):
        content = real[number].read_bytes() if real else encode_stimulus(landscape(number, (900, 600)))
        (folder / f"photo-{number:02}.jpg").write_bytes(content)
    return sorted(folder.iterdir())


def make_pool(scenes, *, kinds=(), project=None):
    """A pool of tiny originals, each with a derived image of each of `kinds`."""
    project = project or default_project()
    pool = Pool.objects.create(project=project, name=f"pool-{next(numbers)}")
    for _ in range(scenes):
        number = next(numbers)
        stored = store_pixels(noise(number))
        original = add_original(project_id=project.pk, stored=stored, name=f"{number}.jpg", provenance={})
        derived = [
            add_derived(source=original, stored=store_pixels(noise(next(numbers))), kind=Kind(kind), provenance={})
            for kind in kinds
        ]
        add_to_pool(pool=pool, images=[original, *derived])
    return pool


def make_study(scenes=4, *, kinds=(), pool=None, opened=True, **settings):
    settings = {"training": 0, "per_visit": 2, "votes_per_image": 2, "name": f"study-{next(numbers)}"} | settings
    study = create_study(pool=pool or make_pool(scenes, kinds=kinds), **settings)
    if opened:
        open_study(study=study)
    return study


def make_member(project, role):
    user = User.objects.create(username=f"{role}-{next(numbers)}")
    if project:
        Membership.objects.create(project=project, user=user, role=role)
    return user


def other_project():
    return Project.objects.create(name=f"project-{next(numbers)}")


def api_of(user):
    return APIClient(headers={"Authorization": f"Bearer {create_token(user=user, name='test')}"})


def browser_of(user):
    client = Client()
    client.force_login(user)
    return client


def run_jobs():
    for queue in ("bulk", "quick"):
        run_queued(queue)


class Person:
    """A rater who calls the services directly."""

    def __init__(self, study, returning=None, **arrival):
        arrival = Arrival(consent=True, **arrival)
        self.ticket = start_visit(study=study, arrival=arrival, returning=returning and returning.ticket)
        self.stage, self.trials = None, []

    @property
    def visit(self):
        return Visit.objects.get(pk=self.ticket.visit_id)

    def next(self, **options):
        self.stage, sitting, _ = next_stage(self.ticket, **options)
        self.trials = [trial.id for trial in sitting.unanswered(self.stage)]
        return self

    def vote(self, trial, score=3, **fields):
        cast_vote(ticket=self.ticket, trial_id=trial, vote=Vote(score=score, **fields))

    def answer(self, score=3):
        for trial in self.trials:
            self.vote(trial, score)
        return self

    def finish(self, score=3):
        while self.next().trials:
            self.answer(score)
        return self

    def idle(self, seconds=601):
        """Let time pass for this visit alone, and sweep."""
        ago = timedelta(seconds=seconds)
        # The votes first: another thread's sweep in between would extend the lease from them.
        Trial.objects.filter(visit=self.ticket.visit_id).update(updated_at=F("updated_at") - ago)
        Visit.objects.filter(pk=self.ticket.visit_id).update(lease_until=F("lease_until") - ago)
        expire_all_leases()
        return self


def counted(study):
    """Counted votes on each image by a recount, after checking that the counters agree with one."""
    placed = study.trials.filter(standing=Standing.PLACED).values_list("image").annotate(Count("pk"))
    waiting = set(study.trials.filter(standing=Standing.SURPLUS).values_list("image", flat=True))
    held, votes = dict(placed), dict(placed.filter(score__isnull=False))
    quotas = list(study.quotas.order_by("image"))
    for quota in quotas:
        assert quota.taken == held.get(quota.image_id, 0)
        assert quota.image_id not in waiting or quota.taken == quota.target
    return [votes.get(quota.image_id, 0) for quota in quotas]


def run_together(work, items):
    """Start `work` on every item at the same moment, each on its own connection."""
    start = threading.Barrier(len(items))

    def run(item):
        try:
            connection.ensure_connection()
            start.wait()
            return work(item)
        finally:
            connection.close()

    with ThreadPoolExecutor(len(items)) as threads:
        return list(threads.map(run, items))
