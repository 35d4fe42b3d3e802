from math import ceil
from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_POST

from beholder.annotations import studies
from beholder.annotations.exclusions import exclude_visit, include_visit
from beholder.annotations.models import Design, Study, StudyState
from beholder.annotations.models.studies import MAX_TRAINING
from beholder.annotations.progress import real_visits, study_progress, with_vote_counts
from beholder.errors import Refused
from beholder.platform import access
from beholder.platform.addresses import absolute_url
from beholder.platform.models import Project, Role
from beholder.platform.views.base import page_of, posted, posted_id, project_page, showing_refusal, submit

ACTIONS = {"open": studies.open_study, "pause": studies.pause_study, "close": studies.close_study}
SECTIONS = {
    "Images and votes": ["name pool", "design", "votes_per_image per_visit training"],
    "What raters see": ["title", "consent_text", "instructions", "points low_label high_label", "display"],
    "Finishing and leaving": ["exit_code exit_url", "lease_seconds", "allow_more"],
}


class StudyForm(forms.ModelForm):
    training = forms.IntegerField(
        label="Training images",
        required=False,
        min_value=0,
        max_value=MAX_TRAINING,
        help_text="Empty means 10 for a crowd and none for a class. You can pick them after saving.",
    )

    class Meta:
        model = Study
        fields = ["name", "pool", *Study.PROTOCOL]
        widgets = {
            "design": forms.RadioSelect,
            "consent_text": forms.Textarea({"rows": 9}),
            "instructions": forms.Textarea({"rows": 3}),
        }

    def __init__(self, *args: Any, project: Project, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        pool: Any = self.fields["pool"]
        pool.queryset, pool.empty_label = project.pools.order_by("name"), None
        if self.instance.pk:
            del self.fields["training"]

    def sections(self) -> list[tuple[str, list[list[forms.BoundField]]]]:
        return [
            (title, [[self[name] for name in row.split() if name in self.fields] for row in rows])
            for title, rows in SECTIONS.items()
        ]


def study_page(request: HttpRequest, template: str, study: Study, **context: Any) -> HttpResponse:
    return project_page(request, template, study.project, study=study, **context)


def new_study(request: HttpRequest, pk: int) -> HttpResponse:
    project = access.fetch(request, Project, Role.CURATOR, pk=pk)
    form = StudyForm(posted(request), project=project, initial={"pool": posted_id(request, "pool")})
    return submit(form, lambda fields: studies.create_study(**fields)) or project_page(
        request, "annotations/study_form.html", project, form=form, editing=False
    )


def settings(request: HttpRequest, name: str) -> HttpResponse:
    study = access.fetch(request, Study, Role.CURATOR, name=name)
    # A form writes what was typed into its instance, valid or not, so it gets a copy.
    form = StudyForm(posted(request), project=study.project, instance=Study.objects.get(pk=study.pk))
    return submit(form, lambda fields: studies.change_draft(study=study, **fields)) or study_page(
        request, "annotations/study_form.html", study, form=form, editing=True
    )


def study(request: HttpRequest, name: str) -> HttpResponse:
    study = access.fetch(request, Study, name=name)
    context: dict[str, Any] = {"training": study.training_images.order_by("pk")}
    if study.state == StudyState.DRAFT:
        images = studies.images_to_rate(study).count()
        context["images"] = images
        if study.design == Design.CROWD:
            context["votes"] = votes = images * study.votes_per_image
            context["visits"] = max(ceil(votes / study.per_visit), study.votes_per_image)
        try:
            context["scenes"] = studies.check_workable(study)
        except Refused as refusal:
            context["obstacle"] = str(refusal)
    else:
        context |= {"progress": study_progress(study), "link": absolute_url(study.rating_path, request)}
        context["local_link"] = any(host in context["link"] for host in ("//127.0.0.1", "//localhost", "//[::1]"))
    return study_page(request, "annotations/study.html", study, **context)


@require_POST
def change_state(request: HttpRequest, name: str) -> HttpResponse:
    study = access.fetch(request, Study, Role.CURATOR, name=name)
    action = request.POST.get("action", "")
    with showing_refusal(request):
        if action == "delete":
            studies.delete_draft(study=study)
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


def raters(request: HttpRequest, name: str) -> HttpResponse:
    study = access.fetch(request, Study, access.role_for(request), name=name)
    visits = real_visits(study).order_by("-pk")
    if request.method == "POST":
        visit = get_object_or_404(visits, pk=posted_id(request, "visit"))
        with showing_refusal(request):
            if "reason" in request.POST:
                exclude_visit(visit=visit, reason=request.POST["reason"])
            else:
                include_visit(visit=visit)
        return redirect(request.get_full_path())
    if code := request.GET.get("code", "").strip():
        visits = visits.filter(code__iexact=code, finished_at__isnull=False)
    page = page_of(request, visits.values_list("pk", flat=True), 50)
    shown = with_vote_counts(visits.filter(pk__in=list(page)))
    return study_page(request, "annotations/raters.html", study, page=page, visits=shown, code=code)
