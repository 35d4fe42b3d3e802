from typing import Any

from django import forms
from django.conf import settings
from django.contrib.auth import update_session_auth_hash
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.forms import UserCreationForm
from django.contrib.messages import success
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.crypto import constant_time_compare

from beholder.platform import access
from beholder.platform.accounts import (
    create_first_user,
    create_token,
    revoke_token,
    set_email,
    set_password,
    welcome_key,
)
from beholder.platform.attempts import guessing, hashing_turn, remember_browser
from beholder.platform.models import User
from beholder.platform.projects import default_project
from beholder.platform.views.base import posted, posted_id, showing_refusal, submit
from beholder.platform.views.signing_in import PASSWORD_HELP, NewPasswordForm, enter


class NewAccountForm(UserCreationForm):
    class Meta:
        model = User
        fields = ["username", "email"]
        help_texts = {"username": "", "email": "Optional. Reset links go there."}

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["password1"].help_text = PASSWORD_HELP
        self.fields["password2"].help_text = ""
        if not settings.SENDS_EMAIL:
            self.fields["email"].help_text = "Optional."

    @property
    def account(self) -> dict[str, str]:
        fields = self.cleaned_data
        return {"username": fields["username"], "email": fields["email"], "password": fields["password1"]}


class ConfirmedForm(forms.Form):
    """A change that would hand over the account, so an open session is not enough for it."""

    old_password = forms.CharField(
        label="Current password", strip=False, widget=forms.PasswordInput({"autocomplete": "current-password"})
    )
    request: HttpRequest

    def clean_old_password(self) -> None:
        user = access.signed_in(self.request)
        with guessing(self.request, user.username):
            if not user.check_password(self.cleaned_data["old_password"]):
                raise forms.ValidationError("That is not your password.")


class PasswordForm(ConfirmedForm, NewPasswordForm):
    field_order = ["old_password"]

    def __init__(self, request: HttpRequest) -> None:
        self.request = request
        super().__init__(access.signed_in(request), request.POST if "old_password" in request.POST else None)


class EmailForm(ConfirmedForm):
    email = forms.EmailField(label="Email address", max_length=254, required=False)
    field_order = ["email"]

    def __init__(self, request: HttpRequest) -> None:
        self.request = request
        data = request.POST if "contact-old_password" in request.POST else None
        super().__init__(data, prefix="contact", initial={"email": access.signed_in(request).email})


@login_not_required
def welcome(request: HttpRequest, key: str) -> HttpResponse:
    if (expected := welcome_key()) is None:
        return redirect("projects")
    if not constant_time_compare(key, expected):
        raise Http404
    form = NewAccountForm(posted(request))
    if form.is_valid():
        with showing_refusal(request), hashing_turn():
            return enter(request, create_first_user(**form.account), redirect(default_project()))
    return render(request, "platform/welcome.html", {"form": form})


def account(request: HttpRequest) -> HttpResponse:
    user, new_token = access.signed_in(request), None

    def change_password(fields: dict[str, Any]) -> str:
        with hashing_turn():
            update_session_auth_hash(request, set_password(user=user, password=fields["new_password1"]))
        success(request, "Your password is changed, and your other browsers are signed out.")
        return "account"

    def change_email(fields: dict[str, Any]) -> str:
        set_email(user=user, email=fields["email"])
        success(request, "Your email address is saved.")
        return "account"

    form, email_form = PasswordForm(request), EmailForm(request)
    if response := submit(form, change_password) or submit(email_form, change_email):
        remember_browser(response, user.username)
        return response
    if "revoke" in request.POST:
        with showing_refusal(request):
            revoke_token(user=user, token_id=posted_id(request, "revoke"))
        return redirect("account")
    if "token_name" in request.POST:
        with showing_refusal(request):
            new_token = create_token(user=user, name=request.POST["token_name"])
    context = {"form": form, "email_form": email_form, "new_token": new_token, "tokens": user.tokens.order_by("pk")}
    return render(request, "platform/account.html", context | {"sends_email": settings.SENDS_EMAIL})
