from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect

from beholder.analytics.curation.checks import queue_crops
from beholder.analytics.curation.selection import REASONS
from beholder.platform import access
from beholder.platform.changes import set_credit
from beholder.platform.licences import LICENCE_NAMES, describe_licence
from beholder.platform.models import Change, ChangedValue, Image
from beholder.platform.pools import set_exclusion
from beholder.platform.views.base import posted_id, project_page, showing_refusal
from beholder.revision.models import Rendering


def image(request: HttpRequest, pk: int) -> HttpResponse:
    image = access.fetch(request, Image, access.role_for(request), pk=pk)
    if request.method == "POST":
        entry = get_object_or_404(image.entries, pool=posted_id(request, "pool"))
        with showing_refusal(request):
            this, by = image.entries.filter(pk=entry.pk), access.signed_in(request)
            match request.POST.get("action"):
                case "crop":
                    queue_crops(pool=entry.pool, entries=this, by=by)
                    return redirect(entry.pool)
                case "credit":
                    set_credit(pool=entry.pool, entries=this, credit=request.POST.dict(), by=by)
                case _:
                    set_exclusion(entry=entry, reason=request.POST.get("reason", ""), by=by)
        return redirect(image)
    return project_page(
        request,
        "analytics/image.html",
        image.project,
        image=image,
        licence=describe_licence(image.licence),
        source_is_link=image.source_url.lower().startswith(("https://", "http://")),
        history=Change.objects.filter(pk__in=ChangedValue.objects.filter(image=image).values("change")).order_by("-pk")[
            :20
        ],
        reasons=REASONS,
        licence_names=LICENCE_NAMES,
        entries=image.entries.select_related("pool"),
        revisable=image.entries.filter(excluded_because="").select_related("pool"),
        revisions=image.revisions.order_by("-pk")[:20],
        rendering=Rendering.objects.filter(image=image).first(),
        scores=image.scores.select_related("study").order_by("study"),
        versions=image.scene.images.exclude(pk=pk).order_by("pk")[:60],
    )
