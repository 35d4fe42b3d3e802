"""What a study will cost, for a wanted precision."""

from collections.abc import Mapping
from math import ceil

from pydantic import BaseModel, Field, ValidationError

from beholder.annotations.crowd.extras import extra_count
from beholder.annotations.models import Design, Standing, Study
from beholder.annotations.progress import histograms
from beholder.annotations.studies import images_to_rate
from beholder.errors import Refused
from beholder.scoring.planning import Plan, plan_study


class Assumptions(BaseModel, allow_inf_nan=False):
    precision: float = Field(default=0.3, ge=0.01, le=5, description="Half the 95% interval of an image's mean.")
    seconds_per_vote: float = Field(default=4, gt=0, le=600)
    reading_seconds: float = Field(default=60, ge=0, le=3600, description="For consent and instructions.")
    fee_percent: float = Field(default=0, ge=0, le=500, description="The service's share, on top of the pay.")
    excluded_percent: float = Field(default=5, ge=0, le=90, description="Visits that are paid and then replaced.")
    pilot: str = Field(
        default="", pattern=r"^[\w-]*$", description="A study whose votes show how much these raters disagree."
    )


def read_assumptions(given: Mapping[str, object]) -> Assumptions:
    try:
        return Assumptions.model_validate(given)
    except ValidationError as error:
        raise Refused(" ".join(f"{fault['loc'][0]}: {fault['msg']}." for fault in error.errors())) from None


def plan_for(study: Study, assumed: Assumptions) -> Plan:
    """Budgets at the study's recommended hourly pay, with a fixed quota and with stopping at the precision."""
    if study.paired:
        raise Refused("A paired study has no means to plan for. Its sensitivity says what it can detect.")
    if study.design != Design.CROWD:
        raise Refused("Only the crowd design has a number of votes to plan.")
    pilot = None
    if assumed.pilot:
        usable = study.project.studies.filter(points=study.points, simulated__in={False, study.simulated})
        if not (
            earlier := usable.filter(name=assumed.pilot, opened_at__isnull=False).exclude(design=Design.PAIRS).first()
        ):
            raise Refused(f"This project has no real study “{assumed.pilot}” on the same scale.")
        pilot = list(histograms(earlier, Standing.PLACED).values())
    others = study.training_images.count() + extra_count(study.per_visit, checks=study.checks, repeats=study.repeats)
    return plan_study(
        precision=assumed.precision,
        images=study.quotas.count() or images_to_rate(study).count(),
        votes_per_visit=study.per_visit,
        seconds_per_vote=assumed.seconds_per_vote,
        hourly_pay=float(study.fair_hourly_pay),
        points=study.points,
        overhead_seconds=assumed.reading_seconds + others * assumed.seconds_per_vote,
        fee=assumed.fee_percent / 100,
        excluded=assumed.excluded_percent / 100,
        least=study.least_votes,
        pilot=pilot,
    )


def fair_reward(study: Study, plan: Plan) -> float:
    """For one visit, rounded up to a penny."""
    return ceil(plan.visit_minutes / 60 * float(study.fair_hourly_pay) * 100) / 100
