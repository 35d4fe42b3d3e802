"""Signing in, with a password or with a reset link."""

from typing import Any

from django import forms
from django.conf import settings
from django.contrib.auth import login
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.forms import AuthenticationForm, SetPasswordForm
from django.contrib.auth.views import LoginView, PasswordResetConfirmView
from django.contrib.messages import success
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import redirect, render

from beholder.platform.attempts import guessing, hashing_turn, remember_browser
from beholder.platform.models import User
from beholder.platform.rates import network_of
from beholder.platform.resets import mail_reset_links, reset_password
from beholder.platform.views.base import posted, submit

PASSWORD_HELP = "At least 10 characters."


class SignInForm(AuthenticationForm):
    def clean(self) -> dict[str, Any]:
        if self.errors:
            return self.cleaned_data
        assert self.request
        with guessing(self.request, self.cleaned_data["username"]):
            return super().clean()


class NewPasswordForm(SetPasswordForm):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["new_password1"].help_text = PASSWORD_HELP
        self.fields["new_password2"].help_text = ""


class ForgotForm(forms.Form):
    email = forms.EmailField(label="Email address", max_length=254, widget=forms.EmailInput({"autofocus": True}))


def enter(request: HttpRequest, user: User, response: HttpResponse) -> HttpResponse:
    """Sign in someone who has just shown their right to the account."""
    login(request, user)
    request.session.clear_expired()
    remember_browser(response, user.username)
    return response


class SignIn(LoginView):
    template_name = "platform/login.html"
    form_class = SignInForm

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        return super().get_context_data(first_use=not User.objects.exists(), **kwargs)

    def form_valid(self, form: Any) -> HttpResponse:
        return enter(self.request, form.get_user(), HttpResponseRedirect(self.get_success_url()))


@login_not_required
def forgot(request: HttpRequest) -> HttpResponse:
    def ask(fields: dict[str, Any]) -> str:
        mail_reset_links(email=fields["email"], network=network_of(request))
        success(request, "If an account has that address, a link is on its way. Look in your spam folder too.")
        return "login"

    form = ForgotForm(posted(request) if settings.SENDS_EMAIL else None)
    context = {"form": form, "sends_email": settings.SENDS_EMAIL}
    return submit(form, ask) or render(request, "platform/forgot.html", context)


class Reset(PasswordResetConfirmView):
    template_name = "platform/reset.html"
    form_class = NewPasswordForm

    def form_valid(self, form: Any) -> HttpResponse:
        with hashing_turn():
            reset_password(user=form.user, password=form.cleaned_data["new_password1"])
        self.request.session.flush()
        success(self.request, "Your password is set. Your other sessions, API tokens and open invitations have ended.")
        return enter(self.request, form.user, redirect("projects"))
