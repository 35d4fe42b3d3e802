from typing import Any

from django.contrib.auth import login, update_session_auth_hash
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.forms import AuthenticationForm, BaseUserCreationForm, PasswordChangeForm
from django.contrib.auth.views import LoginView
from django.contrib.messages import success
from django.db import DatabaseError
from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect, render
from django.utils.crypto import constant_time_compare

from beholder.platform import access
from beholder.platform.accounts import create_first_user, create_token, welcome_key
from beholder.platform.models import User
from beholder.platform.projects import default_project
from beholder.platform.views.base import posted, posted_id, showing_refusal, submit


class NewAccountForm(BaseUserCreationForm):
    class Meta:
        model = User
        fields = ["username"]
        help_texts = {"username": ""}

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["password1"].help_text = "At least 10 characters."
        self.fields["password2"].help_text = ""


class SignIn(LoginView):
    template_name = "platform/login.html"
    form_class = AuthenticationForm

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        return super().get_context_data(first_use=not User.objects.exists(), **kwargs)


@login_not_required
def health(request: HttpRequest) -> HttpResponse:
    try:
        User.objects.exists()
    except DatabaseError:
        return JsonResponse({"status": "the database cannot be reached"}, status=503)
    return JsonResponse({"status": "ok"})


@login_not_required
def welcome(request: HttpRequest, key: str) -> HttpResponse:
    if (expected := welcome_key()) is None:
        return redirect("projects")
    if not constant_time_compare(key, expected):
        raise Http404

    def create(fields: dict[str, Any]) -> Any:
        login(request, create_first_user(username=fields["username"], password=fields["password1"]))
        return default_project()

    form = NewAccountForm(posted(request))
    return submit(form, create) or render(request, "platform/welcome.html", {"form": form})


def account(request: HttpRequest) -> HttpResponse:
    user, new_token = access.signed_in(request), None
    form = PasswordChangeForm(user, request.POST if "old_password" in request.POST else None)
    form.fields["old_password"].widget.attrs.pop("autofocus")
    form.fields["new_password1"].help_text = "At least 10 characters."
    form.fields["new_password2"].help_text = ""
    if form.is_valid():
        update_session_auth_hash(request, form.save())
        success(request, "Your password is changed.")
        return redirect("account")
    if "revoke" in request.POST:
        user.tokens.filter(pk=posted_id(request, "revoke")).delete()
        return redirect("account")
    if "token_name" in request.POST:
        with showing_refusal(request):
            new_token = create_token(user=user, name=request.POST["token_name"])
    return render(request, "platform/account.html", {"form": form, "new_token": new_token, "tokens": user.tokens.all()})
