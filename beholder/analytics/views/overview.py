from django.db.models import Min, Sum
from django.http import HttpRequest, HttpResponse

from beholder.platform import access
from beholder.platform.models import Project
from beholder.platform.pools import with_counts
from beholder.platform.views.base import project_page


def project(request: HttpRequest, pk: int) -> HttpResponse:
    project = access.fetch(request, Project, pk=pk)
    return project_page(
        request,
        "analytics/project.html",
        project,
        pools=with_counts(project.pools.order_by("name")).annotate(cover=Min("entries__image")),
        studies=project.studies.select_related("pool").annotate(votes=Sum("scores__n")).order_by("-pk"),
    )
