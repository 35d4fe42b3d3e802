"""Who may reach which rows. Pages and the API fetch everything that belongs to a project through here."""

from typing import Any, TypeVar

from django.core.exceptions import PermissionDenied
from django.db.models import BigIntegerField, Model, QuerySet
from django.http import Http404, HttpRequest
from django.shortcuts import get_object_or_404

from beholder.platform.models import Project, Role, User

Row = TypeVar("Row", bound=Model)


def signed_in(request: HttpRequest) -> User:
    if not isinstance(request.user, User):
        raise PermissionDenied("Sign in first.")
    return request.user


def visible(request: HttpRequest, model: type[Row]) -> QuerySet[Row]:
    """The rows of the user's projects. `model` is `Project`, or has a `project` field."""
    user = signed_in(request)
    rows = model._default_manager.all()
    if user.is_superuser:
        return rows
    return rows.filter(**{"pk__in" if model is Project else "project__in": user.memberships.values("project")})


def may(user: User, project_id: int, role: str) -> bool:
    """Whether the user has `role`, or a higher one, in the project. Administrators own every project."""
    enough = Role.values[Role.values.index(role) :]
    return user.is_superuser or user.memberships.filter(project=project_id, role__in=enough).exists()


def fetch(request: HttpRequest, model: type[Row], role: Role = Role.VIEWER, **lookup: Any) -> Row:
    """One row. Outsiders get a 404, as if it did not exist, and members below `role` a 403."""
    if any(isinstance(value, int) and value > BigIntegerField.MAX_BIGINT for value in lookup.values()):
        raise Http404
    row = get_object_or_404(visible(request, model), **lookup)
    project_id = row.pk if isinstance(row, Project) else row.serializable_value("project")
    if role != Role.VIEWER and not may(signed_in(request), project_id, role):
        raise PermissionDenied(f"This needs the {role} role in the project.")
    return row


def role_for(request: HttpRequest) -> Role:
    """Viewers read; changing something takes a curator."""
    return Role.VIEWER if request.method in ("GET", "HEAD", "OPTIONS") else Role.CURATOR
