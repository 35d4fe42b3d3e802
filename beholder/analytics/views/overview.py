from django.db.models import Min, Sum
from django.http import HttpRequest, HttpResponse

from beholder.analytics.path import project_path
from beholder.platform import access
from beholder.platform.jobs.queueing import has_worker
from beholder.platform.models import Project
from beholder.platform.pools import with_counts
from beholder.platform.views.base import project_page

JOBS_SHOWN = 3


def project(request: HttpRequest, pk: int) -> HttpResponse:
    project = access.fetch(request, Project, pk=pk)
    # Scoring runs all through a study, and is nothing to wait for.
    jobs = list(project.jobs.unfinished().exclude(kind="score").defer("arguments").order_by("pk")[:JOBS_SHOWN])
    return project_page(
        request,
        "analytics/project.html",
        project,
        path=project_path(project),
        jobs=[(job, not has_worker(job.queue)) for job in jobs],
        pools=with_counts(project.pools.order_by("name")).annotate(cover=Min("entries__image")),
        studies=project.studies.select_related("pool").annotate(votes=Sum("scores__n")).order_by("-pk"),
    )
