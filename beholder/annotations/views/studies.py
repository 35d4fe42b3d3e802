from functools import partial
from itertools import count
from math import ceil
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from beholder.annotations import studies
from beholder.annotations.crowd.exits import entry_link
from beholder.annotations.crowd.pace import study_pace
from beholder.annotations.models import Design, Study, StudyState
from beholder.annotations.models.studies import MAX_TRAINING
from beholder.annotations.pairs import sensitivities
from beholder.annotations.progress import study_progress
from beholder.annotations.views.forms import RecruitingForm, StudyForm, WordingForm
from beholder.errors import Refused
from beholder.platform import access
from beholder.platform.models import Job, Pool, Project, Role
from beholder.platform.views.base import page_of, posted, posted_id, project_page, showing_refusal, submit

PILOT_VOTES = 10
ACTIONS = {"open": studies.open_study, "pause": studies.pause_study, "close": studies.close_study}


def study_page(request: HttpRequest, template: str, study: Study, **context: Any) -> HttpResponse:
    is_owner = access.may(access.signed_in(request), study.project_id, Role.OWNER)
    return project_page(request, template, study.project, study=study, is_owner=is_owner, **context)


def new_study(request: HttpRequest, pk: int) -> HttpResponse:
    project = access.fetch(request, Project, Role.CURATOR, pk=pk)
    pool, pilot = project.pools.filter(pk=posted_id(request, "pool")).first(), "pilot" in request.GET
    form = StudyForm(posted(request), project=project, initial=_pilot_of(pool) if pool and pilot else {"pool": pool})
    return submit(form, lambda fields: studies.create_study(**fields)) or project_page(
        request, "annotations/study_form.html", project, form=form, editing=False, pilot=pilot
    )


def _pilot_of(pool: Pool) -> dict[str, Any]:
    """Settings that work as they stand, however small the pool."""
    scenes = pool.included_images().values("scene").distinct().count()
    names = (f"pilot{'' if number == 1 else f'-{number}'}" for number in count(1))
    training = min(studies.DEFAULT_TRAINING, scenes // 4)
    return {
        "name": next(name for name in names if not Study.objects.filter(name=name).exists()),
        "pool": pool,
        "votes_per_image": PILOT_VOTES,
        "training": training,
        "per_visit": max(1, min(Study().per_visit, scenes - training)),
    }


def settings(request: HttpRequest, name: str, part: str) -> HttpResponse:
    study = access.fetch(request, Study, Role.CURATOR, name=name)
    # A form writes what was typed into its instance, valid or not, so it gets a copy.
    make: Any = {
        "settings": partial(StudyForm, project=study.project),
        "recruiting": RecruitingForm,
        "wording": WordingForm,
    }[part]
    form = make(posted(request), instance=Study.objects.get(pk=study.pk))
    return submit(form, lambda fields: studies.change_settings(study=study, **fields)) or study_page(
        request, "annotations/study_form.html", study, form=form, editing=True
    )


def study(request: HttpRequest, name: str) -> HttpResponse:
    study = access.fetch(request, Study, name=name)
    context: dict[str, Any] = {"training": study.training_images.order_by("pk")}
    if study.state == StudyState.DRAFT:
        images = studies.images_to_rate(study).count()
        context["images"] = images
        if study.design != Design.CLASS:
            context["votes"] = votes = images * study.votes_per_image
            context["visits"] = max(ceil(votes / study.per_visit), study.votes_per_image)
        if study.paired:
            context["sensitivities"] = sensitivities(study, studies.images_to_rate(study))
        context["pool_job"] = studies.job_changing(study.pool)
        try:
            context["scenes"] = studies.check_workable(study)
        except Refused as refusal:
            context["obstacle"] = str(refusal)
    else:
        progress = study_progress(study)
        context |= {"progress": progress, "pace": study_pace(study, progress)}
        context["rehearsal"] = Job.objects.about(study).filter(kind="rehearse").first()
        context["withdrawals"] = study.withdrawals.count()
    return study_page(request, "annotations/study.html", study, link=entry_link(study, request), **context)


@require_POST
def change_state(request: HttpRequest, name: str) -> HttpResponse:
    study = access.fetch(request, Study, Role.CURATOR, name=name)
    action = request.POST.get("action", "")
    with showing_refusal(request):
        if action == "delete":
            studies.delete_study(study=study)
            return redirect(study.project)
        if action in ACTIONS:
            ACTIONS[action](study=study)
    return redirect(study)


def training(request: HttpRequest, name: str) -> HttpResponse:
    study = access.fetch(request, Study, Role.CURATOR, name=name)
    pool = study.project.pools.filter(pk=posted_id(request, "pool")).first() or study.pool
    chosen = list(study.training_images.order_by("pk"))
    if request.method == "POST":
        with showing_refusal(request):
            if "count" in request.POST:
                studies.change_draft(study=study, training=posted_id(request, "count"), training_pool=pool)
            else:
                kept = [image for image in chosen if image.pk != posted_id(request, "remove")]
                added = study.project.images.filter(pk=posted_id(request, "add"))
                studies.set_training(study=study, images=[*kept, *added])
        return redirect(request.get_full_path())
    return study_page(
        request,
        "annotations/training.html",
        study,
        chosen=chosen,
        chosen_scenes={image.scene_id for image in chosen},
        pool=pool,
        pools=study.project.pools.order_by("name"),
        page=page_of(request, pool.included_images().order_by("pk")),
        most=MAX_TRAINING,
    )
