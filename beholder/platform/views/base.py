"""What the researchers' pages share."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from django.contrib import messages
from django.core.paginator import Page, Paginator
from django.forms import BaseForm
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from beholder.errors import Refused
from beholder.platform import access
from beholder.platform.models import Project, Role


def project_page(request: HttpRequest, template: str, project: Project, **context: Any) -> HttpResponse:
    user = access.signed_in(request)
    return render(
        request, template, {"project": project, "can_edit": access.may(user, project.pk, Role.CURATOR), **context}
    )


def page_of(request: HttpRequest, rows: Any, size: int = 60) -> Page:
    return Paginator(rows, size).get_page(request.GET.get("page"))


def posted(request: HttpRequest) -> Any:
    """The data to bind a form to: none, unless this is its submission."""
    return request.POST if request.method == "POST" else None


def submit(form: BaseForm, action: Callable[[dict[str, Any]], Any]) -> HttpResponse | None:
    """If the form is valid, pass its data to `action` and go where that returns. A refusal is shown on the form."""
    if form.is_valid():
        try:
            return redirect(action(form.cleaned_data))
        except Refused as refusal:
            form.add_error(None, str(refusal))
    return None


@contextmanager
def showing_refusal(request: HttpRequest) -> Iterator[None]:
    """Show a refusal at the top of the next page."""
    try:
        yield
    except Refused as refusal:
        messages.error(request, str(refusal))


def posted_id(request: HttpRequest, name: str) -> int:
    """The id in a form field, or 0, which matches no row."""
    value = request.POST.get(name, request.GET.get(name, ""))
    return int(value) if value.isdecimal() and len(value) <= 18 else 0
