from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from beholder.platform import access
from beholder.platform.attempts import hashing_turn
from beholder.platform.invitations import accept, accept_as_new, invitation_of
from beholder.platform.models import User
from beholder.platform.views.accounts import NewAccountForm
from beholder.platform.views.base import posted, showing_refusal
from beholder.platform.views.signing_in import enter


@login_not_required
def invitation(request: HttpRequest, key: str) -> HttpResponse:
    """Opening the link changes nothing, since mail scanners open links too."""
    if not (found := invitation_of(key)):
        return render(request, "platform/invitation.html", status=404)
    if isinstance(user := request.user, User):
        if request.method == "POST":
            with showing_refusal(request):
                accept(invitation=found, user=user)
                return redirect(found.project)
        needless = access.may(user, found.project_id, found.role)
        return render(request, "platform/invitation.html", {"invitation": found, "needless": needless})
    form = NewAccountForm(posted(request), initial={"email": found.email})
    if form.is_valid():
        with showing_refusal(request), hashing_turn():
            return enter(request, accept_as_new(invitation=found, **form.account), redirect(found.project))
    return render(request, "platform/invitation.html", {"invitation": found, "form": form})
