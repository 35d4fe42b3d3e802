from typing import Any

from django import forms
from django.db.models import Count
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from beholder.platform import access
from beholder.platform.accounts import user_named
from beholder.platform.models import Project, Role
from beholder.platform.projects import create_project, set_role
from beholder.platform.views.base import posted, project_page, submit


class NameForm(forms.Form):
    name = forms.CharField(max_length=100)


class MemberForm(forms.Form):
    username = forms.CharField(max_length=150)
    role = forms.ChoiceField(choices=Role.choices, required=False, initial=Role.CURATOR)


def projects(request: HttpRequest) -> HttpResponse:
    form = NameForm(posted(request))
    rows = access.visible(request, Project).annotate(image_count=Count("images")).order_by("name")
    return submit(form, lambda fields: create_project(**fields, owner=access.signed_in(request))) or render(
        request, "platform/projects.html", {"projects": rows, "form": form}
    )


def members(request: HttpRequest, pk: int) -> HttpResponse:
    project = access.fetch(request, Project, Role.OWNER if request.method == "POST" else Role.VIEWER, pk=pk)
    user = access.signed_in(request)

    def change(fields: dict[str, Any]) -> str:
        set_role(project=project, user=user_named(fields["username"]), role=fields["role"] or None)
        return request.path if access.may(user, pk, Role.VIEWER) else "projects"

    form = MemberForm(posted(request))
    return submit(form, change) or project_page(
        request,
        "platform/members.html",
        project,
        members=project.memberships.select_related("user").order_by("user__username"),
        is_owner=access.may(user, pk, Role.OWNER),
        roles=Role.choices,
        form=form,
    )
