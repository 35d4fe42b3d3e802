from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect

from beholder.analytics.releases import requests
from beholder.analytics.releases.models import Release
from beholder.annotations.models import Study
from beholder.annotations.views.studies import study_page
from beholder.platform import access
from beholder.platform.importing.requests import MAX_ZIP_BYTES
from beholder.platform.jobs.queueing import has_worker
from beholder.platform.licences import may_publish
from beholder.platform.models import Project, Role
from beholder.platform.views.base import page_of, posted, posted_id, project_page, showing_refusal, submit
from beholder.scoring.balance_target import parse_shares


class ReleaseForm(forms.ModelForm):
    url = forms.URLField(label="Address or DOI link", required=False, max_length=500, assume_scheme="https")
    shares = forms.CharField(
        label="Splits", required=False, max_length=50, help_text="Train, validation and test, such as 80 10 10."
    )

    class Meta:
        model = Release
        fields = ["title", "version", "creator", "licence", "url", "shares", "description", "measure", "private"]
        widgets = {"description": forms.Textarea({"rows": 3})}


class ImportForm(forms.Form):
    file = forms.FileField(label="The release's ZIP", widget=forms.FileInput({"accept": ".zip"}))
    name = forms.CharField(label="Name of the new pool", required=False, max_length=100, help_text="Optional.")


def study_releases(request: HttpRequest, name: str) -> HttpResponse:
    role = Role.OWNER if "delete" in request.POST else access.role_for(request)
    study, user = access.fetch(request, Study, role, name=name), access.signed_in(request)
    if verb := next((verb for verb in ("delete", "archive") if verb in request.POST), None):
        release = get_object_or_404(study.releases, pk=posted_id(request, verb))
        with showing_refusal(request):
            if verb == "delete":
                requests.delete_release(release=release)
            else:
                requests.queue_archive(release=release, by=user)
        return redirect(request.path)

    def create(fields: dict[str, Any]) -> Release:
        return requests.queue_release(study=study, splits=parse_shares(fields.pop("shares")), **fields, by=user)

    initial = {"title": study.name, "version": requests.next_version(study), "creator": study.project.name}
    if done := submit(form := ReleaseForm(posted(request), initial=initial), create):
        return done
    releases = list(requests.with_withdrawals(study.releases.select_related("job", "study")).order_by("-pk"))
    page = page_of(request, requests.unpublishable(study).only("name", "licence"), 20)
    busy = any(release.job and release.job.unfinished for release in releases)
    return study_page(
        request,
        "analytics/releases.html",
        study,
        form=form,
        releases=releases,
        page=page,
        barred=[(image, may_publish(image.licence)) for image in page],
        busy=busy,
        no_worker=busy and not has_worker("bulk"),
    )


def project_releases(request: HttpRequest, pk: int) -> HttpResponse:
    project = access.fetch(request, Project, access.role_for(request), pk=pk)
    form, user = ImportForm(posted(request), request.FILES or None), access.signed_in(request)
    if done := submit(form, lambda fields: requests.queue_import(project=project, **fields, by=user)):
        return done
    releases = requests.with_withdrawals(project.releases.select_related("job", "study")).order_by("-pk")
    imports = list(project.release_imports.filter(job__isnull=False).select_related("job", "pool").order_by("-pk")[:20])
    busy = any(row.job and row.job.unfinished for row in imports)
    context = {"page": page_of(request, releases, 20), "imports": imports, "form": form, "busy": busy}
    context |= {"no_worker": busy and not has_worker("bulk"), "max_bytes": MAX_ZIP_BYTES}
    return project_page(request, "analytics/project_releases.html", project, **context)
