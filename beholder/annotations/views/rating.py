from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from beholder.annotations.arrivals import start_preview
from beholder.annotations.models import Study
from beholder.platform import access
from beholder.platform.models import Role
from beholder.platform.views.base import showing_refusal


@login_not_required
def rate(request: HttpRequest, name: str) -> HttpResponse:
    return _rating_page(request, get_object_or_404(Study, name=name, simulated=False, opened_at__isnull=False))


@require_POST
def preview(request: HttpRequest, name: str) -> HttpResponse:
    study = access.fetch(request, Study, Role.CURATOR, name=name)
    with showing_refusal(request):
        return _rating_page(request, study, preview_token=start_preview(study=study).token)
    return redirect(study)


def _rating_page(request: HttpRequest, study: Study, preview_token: str = "") -> HttpResponse:
    context = {"study": study, "scores": range(1, study.points + 1), "preview_token": preview_token}
    return render(request, "annotations/rate.html", context)
