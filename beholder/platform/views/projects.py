from typing import Any

from django import forms
from django.conf import settings
from django.db.models import Count
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from beholder.platform import access
from beholder.platform.accounts import user_named
from beholder.platform.invitations import DAYS, invite, pending, revoke_invitation
from beholder.platform.models import Project, Role
from beholder.platform.projects import create_project, set_role
from beholder.platform.views.base import posted, posted_id, project_page, showing_refusal, submit


class NameForm(forms.Form):
    name = forms.CharField(max_length=100)


class MemberForm(forms.Form):
    username = forms.CharField(max_length=150)
    role = forms.ChoiceField(choices=Role.choices, required=False, initial=Role.CURATOR)


class InvitationForm(forms.Form):
    email = forms.EmailField(max_length=254, required=False, help_text="Optional.")
    role = forms.ChoiceField(choices=Role.choices, initial=Role.CURATOR)


def projects(request: HttpRequest) -> HttpResponse:
    form = NameForm(posted(request))
    rows = access.visible(request, Project).annotate(image_count=Count("images")).order_by("name")
    return submit(form, lambda fields: create_project(**fields, owner=access.signed_in(request))) or render(
        request, "platform/projects.html", {"projects": rows, "form": form}
    )


def members(request: HttpRequest, pk: int) -> HttpResponse:
    project = access.fetch(request, Project, Role.OWNER if request.method == "POST" else Role.VIEWER, pk=pk)
    user, invited = access.signed_in(request), None

    def change(fields: dict[str, Any]) -> str:
        set_role(project=project, user=user_named(fields["username"]), role=fields["role"] or None)
        return request.path if access.may(user, pk, Role.VIEWER) else "projects"

    if "revoke" in request.POST:
        with showing_refusal(request):
            revoke_invitation(project=project, invitation_id=posted_id(request, "revoke"))
        return redirect(request.path)
    invitation_form = InvitationForm(request.POST if "invite" in request.POST else None, prefix="invitation")
    if invitation_form.is_valid():
        with showing_refusal(request):
            invited = invite(project=project, **invitation_form.cleaned_data, by=user, request=request)
            invitation_form = InvitationForm(prefix="invitation")
    form = MemberForm(None if "invite" in request.POST else posted(request))
    is_owner = access.may(user, pk, Role.OWNER)
    return submit(form, change) or project_page(
        request,
        "platform/members.html",
        project,
        members=project.memberships.select_related("user").order_by("user__username"),
        is_owner=is_owner,
        roles=Role.choices,
        form=form,
        invitation_form=invitation_form,
        invited=invited,
        invitations=pending().filter(project=project) if is_owner else [],
        days=DAYS,
        sends_email=settings.SENDS_EMAIL,
    )
