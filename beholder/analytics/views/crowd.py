from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_POST

from beholder.analytics.rehearsals import open_rehearsal, rehearsal_arguments
from beholder.analytics.releases.requests import releases_holding
from beholder.annotations.crowd.privacy import rater_of_link, withdraw
from beholder.annotations.crowd.wording import PHRASES
from beholder.annotations.models import Study
from beholder.annotations.views.rating import rater_context
from beholder.errors import Refused
from beholder.platform import access
from beholder.platform.jobs.queueing import enqueue
from beholder.platform.models import Role
from beholder.platform.views.base import showing_refusal


@require_POST
def rehearsal(request: HttpRequest, name: str) -> HttpResponse:
    study = access.fetch(request, Study, Role.CURATOR, name=name)
    with showing_refusal(request):
        copy = open_rehearsal(study)
        enqueue(kind="rehearse", subject=copy, arguments=rehearsal_arguments(), by=access.signed_in(request))
        return redirect(copy)
    return redirect(study)


# The secret is in the link and no cookie is involved, so there is no request to forge.
@csrf_exempt
@login_not_required
def withdrawal(request: HttpRequest, signed: str) -> HttpResponse:
    try:
        rater = rater_of_link(signed)
    except Refused as refusal:
        return render(request, "analytics/withdrawal.html", {"words": PHRASES, "refusal": refusal}, status=404)
    if not rater:
        return render(request, "analytics/withdrawal.html", {"words": PHRASES, "erased": True})
    context = rater_context(rater.study)
    if request.method == "POST":
        # Once the rater is erased, nothing leads from them to their releases.
        context["releases"] = list(releases_holding(rater))
        withdraw(rater=rater)
        context["erased"] = True
    return render(request, "analytics/withdrawal.html", context)
