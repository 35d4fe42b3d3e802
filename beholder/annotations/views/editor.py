"""The observer's page and images. A link grants its own assignments' originals and the campaign's palettes."""

from datetime import timedelta
from typing import get_args

from django.contrib.auth.decorators import login_not_required
from django.db.models import Q
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, render
from django.views.decorators.http import require_safe

from beholder.annotations.models import Assignment, Observer
from beholder.annotations.views.rating import observer_cookie
from beholder.imaging.edits.steps import MIN_CROP, PaletteName
from beholder.platform.models import Image
from beholder.platform.sending import send_jpeg


@login_not_required
@require_safe
def editor(request: HttpRequest, key: str) -> HttpResponse:
    if not (observer := Observer.objects.filter(key=key, revoked=False).select_related("campaign").first()):
        return render(request, "annotations/editor_closed.html", status=404)
    context = {
        "observer": observer,
        "campaign": observer.campaign,
        "palette_names": get_args(PaletteName),
        "palette_images": observer.campaign.palette_images.order_by("pk").values_list("pk", flat=True),
        "min_crop": MIN_CROP,
    }
    response = render(request, "annotations/editor.html", context)
    response.set_cookie(observer_cookie(observer.project_id), "1", timedelta(days=365), path="/rate/", samesite="Lax")
    return response


@login_not_required
@require_safe
def source(request: HttpRequest, key: str, pk: int) -> HttpResponseBase:
    observer = get_object_or_404(Observer, key=key, revoked=False)
    theirs = observer.assignments.filter(~Q(status=Assignment.Status.WITHDRAWN)).values("source")
    return send_jpeg(get_object_or_404(Image.objects.filter(pk__in=theirs), pk=pk).key("stimulus"))


@login_not_required
@require_safe
def palette(request: HttpRequest, key: str, pk: int) -> HttpResponseBase:
    observer = get_object_or_404(Observer, key=key, revoked=False)
    return send_jpeg(get_object_or_404(observer.campaign.palette_images, pk=pk).key("thumbnail"))
