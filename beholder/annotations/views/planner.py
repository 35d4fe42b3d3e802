from dataclasses import asdict

from django.http import HttpRequest, HttpResponse

from beholder.annotations.crowd.budget import Assumptions, fair_reward, plan_for, read_assumptions
from beholder.annotations.models import Study
from beholder.annotations.pairs import sensitivities
from beholder.annotations.studies import images_of
from beholder.annotations.views.studies import study_page
from beholder.errors import Refused
from beholder.platform import access

LABELS = {
    "precision": "Know each mean within ± points",
    "seconds_per_vote": "Seconds for a vote",
    "reading_seconds": "Seconds for consent and instructions",
    "fee_percent": "The service's fee (%)",
    "excluded_percent": "Visits paid but replaced (%)",
}


def planner(request: HttpRequest, name: str) -> HttpResponse:
    study = access.fetch(request, Study, name=name)
    if study.paired:
        found = sensitivities(study, images_of(study))
        return study_page(request, "annotations/planner.html", study, sensitivities=found)
    asked = Assumptions(precision=study.precision or 0.3).model_dump() | request.GET.dict()
    try:
        plan = plan_for(study, read_assumptions(asked))
        budgets = {"The same on every image": asdict(plan.fixed), "Stopping each image early": asdict(plan.stopping)}
        outcome = {"plan": plan, "budgets": budgets, "reward": fair_reward(study, plan)}
    except Refused as refusal:
        outcome = {"obstacle": str(refusal)}
    return study_page(
        request,
        "annotations/planner.html",
        study,
        inputs=[(field, label, asked[field]) for field, label in LABELS.items()],
        pilots=study.project.studies.filter(opened_at__isnull=False, simulated=False, points=study.points),
        pilot=asked["pilot"],
        **outcome,
    )
