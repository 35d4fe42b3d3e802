from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect

from beholder.platform import access
from beholder.platform.models import Image
from beholder.platform.pools import set_exclusion
from beholder.platform.views.base import posted_id, project_page, showing_refusal
from beholder.revision.models import Rendering


def image(request: HttpRequest, pk: int) -> HttpResponse:
    image = access.fetch(request, Image, access.role_for(request), pk=pk)
    if request.method == "POST":
        entry = get_object_or_404(image.entries, pool=posted_id(request, "pool"))
        with showing_refusal(request):
            set_exclusion(entry=entry, reason=request.POST.get("reason", ""))
        return redirect(image)
    return project_page(
        request,
        "analytics/image.html",
        image.project,
        image=image,
        entries=image.entries.select_related("pool"),
        revisable=image.entries.filter(excluded_because="").select_related("pool"),
        revisions=image.revisions.order_by("-pk")[:20],
        rendering=Rendering.objects.filter(image=image).first(),
        scores=image.scores.select_related("study").order_by("study"),
        versions=image.scene.images.exclude(pk=pk).order_by("pk")[:60],
    )
