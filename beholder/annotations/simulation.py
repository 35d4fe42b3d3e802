"""Simulated raters, who go through the same services as people."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import timedelta
from random import Random
from typing import Literal

from django.db import transaction
from django.db.models import F

from beholder.annotations.arrivals import start_visit
from beholder.annotations.leases import end_leases
from beholder.annotations.models import Design, Standing, Study, Visit
from beholder.annotations.pairs import LEFT, RIGHT
from beholder.annotations.places import lock_study
from beholder.annotations.progress import histograms, real_visits
from beholder.annotations.stopping import stop_precise_images
from beholder.annotations.visits import Dealt, next_stage
from beholder.annotations.votes import Vote, cast_vote
from beholder.errors import Refused
from beholder.platform.models import Image, Kind

Manner = Literal["honest", "careless", "vanishing"]

# Made-up centres of each kind's beauty, as shares of the scale. They ignore what an image looks like.
CENTRES = {Kind.BEAUTIFIED.value: 0.72, Kind.UGLIFIED.value: 0.2, Kind.AUTO_UGLIFIED.value: 0.25}
ORDINARY = 0.62
CLASS_SIZE = 25
READING = timedelta(seconds=45)


@dataclass(frozen=True)
class Mix:
    """Shares of the visits; the rest are honest."""

    careless: float = 0
    vanishing: float = 0


def manner_of(mix: Mix, *, seed: int, number: int) -> Manner:
    """How a study's rater of that number behaves."""
    draw = Random(f"manner {seed} {number}").random()
    return "careless" if draw < mix.careless else "vanishing" if draw < mix.careless + mix.vanishing else "honest"


def simulate_raters(*, study: Study, seed: int) -> None:
    """Fill a study with honest raters."""
    for _ in simulated_visits(study, Mix(), seed=seed):
        pass


def simulated_visits(study: Study, mix: Mix, *, seed: int) -> Iterator[int]:
    """Send one rater after another until the study is full, or one class of them. Yields their numbers."""
    if not study.simulated:
        raise Refused("Simulated votes never go into a real study.")
    random = Random(seed)
    images = Image.objects.filter(pk__in=study.quotas.values("image")) | study.training_images.all()
    beauty = {
        pk: random.gauss(CENTRES.get(kind, ORDINARY), 0.16)
        for pk, kind in images.order_by("pk").values_list("pk", "kind")
    }
    beauty |= {int(image): 0.5 + 0.35 * end for image, end in study.training_ends.items()}
    visits = real_visits(study).count()
    # About once for each vote that an image gains, as the scoring job does in a real study.
    between_stops = max(1, len(beauty) // study.per_visit)
    while study.design != Design.CLASS or visits < CLASS_SIZE:
        if study.precision and visits % between_stops == 0:
            stop_precise_images(study, histograms(study, Standing.PLACED))
        if not _visit(study, manner_of(mix, seed=seed, number=visits), beauty, Random(f"{seed} {visits}")):
            return
        yield visits
        visits += 1


@transaction.atomic
def _visit(study: Study, manner: Manner, beauty: dict[int, float], random: Random) -> bool:
    """One rater's whole visit. False if there was no room for them."""
    ticket, bias, spent = start_visit(study=study), random.gauss(0, 0.07), READING
    stamina = random.randrange(study.per_visit) if manner == "vanishing" else 10**9
    this = Visit.objects.filter(pk=ticket.visit_id)
    impressions: dict[int, float] = {}

    def answer(trial: Dealt) -> Vote:
        if manner == "careless":
            return Vote(score=random.randint(1, study.points), response_ms=random.lognormvariate(5.9, 0.5))
        own = impressions.setdefault(trial.image_id, beauty.get(trial.image_id, 0.5) + bias + random.gauss(0, 0.2))
        now = own + random.gauss(0, 0.09)
        felt = round(1 + (study.points - 1) * now)
        if trial.side:
            felt = trial.side if now > ORDINARY else LEFT + RIGHT - trial.side
        return Vote(
            score=trial.expected or min(max(felt, 1), study.points), response_ms=random.lognormvariate(7.8, 0.4)
        )

    while (step := next_stage(ticket))[0] in ("training", "rating"):
        stage, visit, _ = step
        for trial in visit.unanswered(stage):
            if (stamina := stamina - 1) < 0:
                end_leases(lock_study(study.pk), this)
                return True
            cast_vote(ticket=ticket, trial_id=trial.id, vote=(vote := answer(trial)))
            spent += timedelta(milliseconds=vote.response_ms or 0)
    this.update(created_at=F("created_at") - spent)
    return step[0] == "done"
