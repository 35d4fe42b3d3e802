from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from beholder.platform import access
from beholder.platform.models import Image, Project, Role
from beholder.platform.pools import create_pool
from beholder.platform.sending import send_image
from beholder.platform.views.base import showing_refusal


@require_POST
def new_pool(request: HttpRequest, pk: int) -> HttpResponse:
    project = access.fetch(request, Project, Role.CURATOR, pk=pk)
    with showing_refusal(request):
        return redirect(create_pool(project=project, name=request.POST.get("name", "")))
    return redirect(project)


def image_file(request: HttpRequest, pk: str, form: str) -> HttpResponseBase:
    return send_image(access.fetch(request, Image, pk=pk), form)
