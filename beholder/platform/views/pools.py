from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from beholder.platform import access
from beholder.platform.importing.requests import DEFAULT_FIT, MAX_FILE_BYTES, MAX_FIT, MAX_ZIP_BYTES
from beholder.platform.jobs.queueing import has_worker
from beholder.platform.models import Image, Job, JobState, Kind, Pool, Problem, Project, Role
from beholder.platform.pools import create_pool, with_counts
from beholder.platform.sending import send_image
from beholder.platform.views.base import page_of, project_page, showing_refusal


@require_POST
def new_pool(request: HttpRequest, pk: int) -> HttpResponse:
    project = access.fetch(request, Project, Role.CURATOR, pk=pk)
    with showing_refusal(request):
        return redirect(create_pool(project=project, name=request.POST.get("name", "")))
    return redirect(project)


def pool(request: HttpRequest, pk: int) -> HttpResponse:
    pool = with_counts(Pool.objects.filter(pk=access.fetch(request, Pool, pk=pk).pk)).get()
    entries = pool.entries.select_related("image").order_by("image_id")
    if (kind := request.GET.get("kind")) in Kind.values:
        entries = entries.filter(image__kind=kind)
    jobs = Job.objects.about(pool).defer("arguments").order_by("pk")
    unfinished = list(jobs.unfinished())
    problems = Problem.objects.filter(job__in=jobs.filter(kind="import")).order_by("-pk")
    return project_page(
        request,
        "platform/pool.html",
        pool.project,
        pool=pool,
        page=page_of(request, entries),
        kinds=Image.objects.filter(entries__pool=pool).values_list("kind", flat=True).distinct().order_by("kind"),
        jobs=[*jobs.filter(state=JobState.FAILED), *unfinished[:3]],
        more_jobs=len(unfinished[3:]),
        busy=bool(unfinished),
        no_worker=any(not has_worker(queue) for queue in {job.queue for job in unfinished}),
        problems=problems[:100],
        problem_count=problems.count(),
        limits={"fit": DEFAULT_FIT, "max_fit": MAX_FIT, "file": MAX_FILE_BYTES, "zip": MAX_ZIP_BYTES},
    )


def image_file(request: HttpRequest, pk: str, form: str) -> HttpResponseBase:
    return send_image(access.fetch(request, Image, pk=pk), form)
