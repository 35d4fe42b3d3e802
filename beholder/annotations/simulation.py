"""Simulated raters, who go through the same services as people."""

from random import Random

from django.db import transaction

from beholder.annotations.arrivals import start_visit
from beholder.annotations.models import Design, Study, Trial
from beholder.annotations.visits import next_stage
from beholder.annotations.votes import Vote, cast_vote
from beholder.errors import Refused
from beholder.platform.models import Kind

# Made-up centres of each kind's beauty, as shares of the scale. They ignore what an image looks like.
CENTRES = {Kind.BEAUTIFIED.value: 0.72, Kind.UGLIFIED.value: 0.2, Kind.AUTO_UGLIFIED.value: 0.25}
CLASS_SIZE = 25


def simulate_raters(*, study: Study, seed: int) -> None:
    """Send raters until the study is full, or one class of them."""
    if not study.simulated:
        raise Refused("Simulated votes never go into a real study.")
    random = Random(seed)
    beauty = {
        image: random.gauss(CENTRES.get(kind, 0.62), 0.16)
        for image, kind in study.quotas.order_by("image").values_list("image", "image__kind")
    }
    visits = 0
    while (study.design == Design.CROWD or visits < CLASS_SIZE) and _visit(study, beauty, random):
        visits += 1


@transaction.atomic
def _visit(study: Study, beauty: dict[int, float], random: Random) -> bool:
    """One rater's whole visit. False if there was no room for them."""
    ticket, bias = start_visit(study=study), random.gauss(0, 0.07)
    while True:
        stage, visit = next_stage(ticket)
        if stage not in ("training", "rating"):
            return stage == "done"
        unanswered = Trial.objects.filter(pk__in=[trial.id for trial in visit.unanswered(stage)])
        for trial, image in unanswered.values_list("pk", "image"):
            felt = 1 + (study.points - 1) * (beauty.get(image, 0.5) + bias + random.gauss(0, 0.22))
            vote = Vote(score=min(max(round(felt), 1), study.points), response_ms=random.lognormvariate(7.6, 0.4))
            cast_vote(ticket=ticket, trial_id=trial, vote=vote)
