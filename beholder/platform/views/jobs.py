from django.apps import apps
from django.db.models import Model
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect

from beholder.platform import access
from beholder.platform.jobs.queueing import cancel_job, has_worker, retry_job
from beholder.platform.models import Job, Project
from beholder.platform.models.jobs import subject_key
from beholder.platform.sending import send_job_file
from beholder.platform.views.base import page_of, project_page, showing_refusal


def jobs(request: HttpRequest, pk: int) -> HttpResponse:
    project = access.fetch(request, Project, pk=pk)
    page = page_of(request, project.jobs.defer("arguments").order_by("-pk"), 30)
    named: list[Model] = [*project.pools.only("project", "name"), *project.studies.only("project", "name")]
    names = {subject_key(row): str(row) for row in named}
    rows = [(job, names.get(job.subject)) for job in page]
    busy = any(job.unfinished for job in page)
    return project_page(request, "platform/jobs.html", project, page=page, rows=rows, busy=busy)


def _subject(job: Job) -> Model | None:
    name = job.subject.partition(":")[0]
    model = next((model for model in apps.get_models() if model._meta.model_name == name), None)
    return model._default_manager.filter(pk=job.subject_id).first() if model else None


def job(request: HttpRequest, pk: int) -> HttpResponse:
    job = access.fetch(request, Job, access.role_for(request), pk=pk)
    if request.method == "POST":
        with showing_refusal(request):
            (retry_job if "retry" in request.POST else cancel_job)(job=job)
        return redirect(job)
    return project_page(
        request,
        "platform/job.html",
        job.project,
        job=job,
        subject=_subject(job),
        no_worker=job.unfinished and not has_worker(job.queue),
        page=page_of(request, job.problems.order_by("pk"), 200),
    )


def download(request: HttpRequest, pk: int) -> HttpResponseBase:
    return send_job_file(access.fetch(request, Job, pk=pk))
