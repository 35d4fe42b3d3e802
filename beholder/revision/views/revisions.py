from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect
from django.urls import reverse

from beholder.errors import Refused
from beholder.neural.settings import MAX_STRENGTH, Settings
from beholder.platform import access
from beholder.platform.jobs.queueing import cancel_job, has_worker, retry_job
from beholder.platform.models import Job, JobState, Kind, Pool, Role
from beholder.platform.sending import send_jpeg
from beholder.platform.views.base import page_of, posted, posted_id, project_page, showing_refusal, submit
from beholder.revision.forms import SettingsForm, StrengthForm
from beholder.revision.models import HEATMAPS, Rendering, Revision
from beholder.revision.requests import queue_rendering, queue_revisions
from beholder.revision.sending import send_rendering
from beholder.revision.waiting import why_waiting

JOBS_SHOWN = 5


def pool_revisions(request: HttpRequest, pk: int) -> HttpResponse:
    pool = access.fetch(request, Pool, access.role_for(request), pk=pk)
    jobs = Job.objects.about(pool).filter(kind="revise").defer("arguments").order_by("pk")
    if request.method == "POST":
        job = get_object_or_404(jobs, pk=posted_id(request, "job"))
        with showing_refusal(request):
            (retry_job if "retry" in request.POST else cancel_job)(job=job)
        return redirect("pool-revisions", pk)
    unfinished = list(jobs.unfinished()[:JOBS_SHOWN])
    ended = jobs.exclude(state__in=[JobState.QUEUED, JobState.RUNNING]).order_by("-finished_at")
    saved = Rendering.objects.filter(image__entries__pool=pool).select_related("image", "revision")
    return project_page(
        request,
        "revision/pool.html",
        pool.project,
        pool=pool,
        jobs=[*unfinished, *ended[:2]],
        busy=bool(unfinished),
        waiting=unfinished and why_waiting(),
        page=page_of(request, saved.order_by("-image_id")),
    )


def new_revisions(request: HttpRequest, pk: int) -> HttpResponse:
    pool = access.fetch(request, Pool, Role.CURATOR, pk=pk)
    form, image = SettingsForm(posted(request), initial=SettingsForm.DEFAULTS), None
    if "image" in request.GET:
        image = get_object_or_404(pool.included_images(), pk=posted_id(request, "image"))
        del form.fields["count"]

    def queue(fields: dict[str, Any]) -> str:
        count, images = fields.pop("count", None), [image.pk] if image else None
        by = access.signed_in(request)
        job = queue_revisions(pool=pool, settings=Settings(**fields), images=images, count=count, by=by)
        if job.state == JobState.DONE:
            messages.info(request, "That has been revised with these settings already, so nothing was added.")
        return reverse("pool-revisions", args=[pk])

    return submit(form, queue) or project_page(
        request,
        "revision/new.html",
        pool.project,
        pool=pool,
        image=image,
        form=form,
        originals=pool.included_images().filter(kind=Kind.ORIGINAL).count(),
        waiting=why_waiting(),
    )


def revision(request: HttpRequest, pk: int) -> HttpResponse:
    revision = access.fetch(request, Revision, access.role_for(request), pk=pk)
    pools = Pool.objects.filter(entries__image=revision.source_id, entries__excluded_because="").order_by("pk")
    if request.method == "POST":
        pool = get_object_or_404(pools, pk=posted_id(request, "pool")) if "save" in request.POST else None
        with showing_refusal(request):
            if not (form := StrengthForm(request.POST)).is_valid():
                raise Refused(f"The strength must be a number above 0 and up to {MAX_STRENGTH}.")
            by = access.signed_in(request)
            return redirect(queue_rendering(revision=revision, **form.cleaned_data, pool=pool, by=by))
        return redirect(revision)
    renderings = revision.renderings.select_related("image", "job")
    if "rendering" in request.GET:
        shown = get_object_or_404(renderings, pk=posted_id(request, "rendering"))
    else:
        shown = renderings.earliest("pk")
    job = shown.job if shown.job and shown.job.state != JobState.DONE else None
    return project_page(
        request,
        "revision/revision.html",
        revision.project,
        revision=revision,
        source=revision.source,
        report=revision.report,
        loss_change=f"{revision.report['held_out_loss_change']:+z.1%}".replace("-", "−"),
        renderings=renderings,
        shown=shown,
        job=job,
        no_worker=job and job.unfinished and not has_worker(job.queue),
        pools=pools,
        heatmaps=HEATMAPS,
        max_strength=MAX_STRENGTH,
    )


def heatmap(request: HttpRequest, pk: str, name: str) -> HttpResponseBase:
    return send_jpeg(access.fetch(request, Revision, pk=pk).heatmap_key(name))


def rendering_picture(request: HttpRequest, pk: int) -> HttpResponseBase:
    return send_rendering(access.fetch(request, Rendering, pk=pk))
