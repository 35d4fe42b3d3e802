from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_POST

from beholder.analytics.balancing.models import BalancePlan
from beholder.analytics.balancing.plans import apply_plan, queue_plan
from beholder.analytics.exports import queue_export
from beholder.analytics.results import MEASURES
from beholder.annotations.models import Study
from beholder.annotations.views.studies import study_page
from beholder.errors import Refused
from beholder.platform import access
from beholder.platform.jobs.queueing import has_worker
from beholder.platform.models import Image
from beholder.platform.views.base import page_of, posted_id, showing_refusal, submit
from beholder.scoring.balance_target import parse_shares

SHARES = {
    "label": "Target shares",
    "initial": "20 20 20 20 20",
    "max_length": 200,
    "help_text": "One for each bin, from the ugliest.",
}


class PlanForm(forms.ModelForm):
    target = forms.CharField(**SHARES)  # type: ignore[arg-type]

    class Meta:
        model = BalancePlan
        fields = ["target", "size", "votes_per_image", "seed"]


class ApplyForm(forms.Form):
    name = forms.CharField(label="Name of the final study and its pool", max_length=60)
    carry_votes = forms.BooleanField(
        label="Carry the pilot's votes over",
        required=False,
        help_text="Best left off: added ugly images shift how people use the scale.",
    )


class SubsetForm(forms.Form):
    target = forms.CharField(**SHARES)  # type: ignore[arg-type]
    within = forms.FloatField(label="Within percentage points", initial=2, min_value=0, max_value=99)
    seed = forms.IntegerField(initial=0)


def balance(request: HttpRequest, name: str) -> HttpResponse:
    study, user = access.fetch(request, Study, access.role_for(request), name=name), access.signed_in(request)
    plans = study.balance_plans.select_related("job", "final", "pool", "replay__job", "revising").defer("kept")
    plan = get_object_or_404(plans, pk=pk) if (pk := posted_id(request, "plan")) else plans.order_by("pk").last()
    form = PlanForm(request.POST if "propose" in request.POST else None)
    suggested = {"name": name.replace("pilot", "final") if "pilot" in name else f"{name}-final"}
    applying = ApplyForm(request.POST if plan and "apply" in request.POST else None, initial=suggested)

    def propose(fields: dict[str, Any]) -> BalancePlan:
        return queue_plan(study=study, shares=parse_shares(fields.pop("target")), **fields, by=user)

    if done := submit(form, propose) or (plan and submit(applying, lambda it: apply_plan(plan=plan, **it, by=user))):
        return done
    jobs = [job for job in (plan.job, plan.replay and plan.replay.job, plan.revising) if job] if plan else []
    waiting = {job.queue for job in jobs if job.unfinished}
    return study_page(
        request,
        "analytics/balance.html",
        study,
        plan=plan,
        form=form,
        applying=applying,
        subset=SubsetForm(auto_id="subset_%s"),
        jobs=[job for job in jobs if job.kind != "plan-balance" or job.state != "done"],
        busy=bool(waiting),
        no_worker=not all(map(has_worker, waiting)),
        earlier=study.balance_plans.order_by("-pk").values("pk", "created_at", "final__name")[:10],
        **(_proposal(request, plan) if plan and plan.proposal else {}),
    )


def _proposal(request: HttpRequest, plan: BalancePlan) -> dict[str, Any]:
    proposal: Any = plan.proposal
    top = max(*plan.shares, *(share for shares in proposal["shares"].values() for share in shares))
    titles = {
        "observed": f"The pilot, by {MEASURES[proposal['measure']]}",
        "unchanged": "Fresh votes with no plan, by μ",
        "expected": "Fresh votes with the plan, by μ",
    }
    panels = [
        {
            "name": name,
            "title": title,
            "distance": proposal["distance"][name],
            "bins": [
                {"label": label, "percent": 100 * share, "target": 100 * wanted}
                | {"width": f"{95 * share / top:.1f}", "mark": f"{95 * wanted / top:.1f}"}
                for label, share, wanted in zip(proposal["bins"], proposal["shares"][name], plan.shares, strict=True)
            ],
        }
        for name, title in titles.items()
    ]
    page = page_of(request, plan.dropped, 30)
    dropped = Image.objects.filter(pk__in=page.object_list).order_by("pk")
    return {"proposal": proposal, "panels": panels, "page": page, "dropped": dropped}


@require_POST
def subset(request: HttpRequest, name: str) -> HttpResponse:
    # An export only reads, so viewers may make one.
    study, form = access.fetch(request, Study, name=name), SubsetForm(request.POST)
    with showing_refusal(request):
        if not form.is_valid():
            raise Refused(" ".join(f"{field.label}: {error}" for field in form for error in field.errors))
        asked = form.cleaned_data
        choices = {"shares": parse_shares(asked["target"]), "tolerance": asked["within"] / 100, "seed": asked["seed"]}
        queue_export(study=study, images=True, balanced=True, **choices, by=access.signed_in(request))
        return redirect("study-export", name)
    return redirect("study-balance", name)
