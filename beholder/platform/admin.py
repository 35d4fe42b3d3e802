from typing import Any

from django.contrib import admin
from django.contrib.auth.admin import UserAdmin
from django.contrib.auth.models import Group
from django.db.models import QuerySet
from django.http import HttpRequest

from beholder.platform import models


class ReadOnlyAdmin(admin.ModelAdmin):
    """For rows that only services may write, since counters and stored files depend on them."""

    show_full_result_count = False
    ordering = ["-pk"]

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        # These lists span every project, and hold raters' outside IDs.
        return bool(getattr(request.user, "is_superuser", False))

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False


def show_in_admin(model: Any, *columns: str, **options: Any) -> None:
    admin.site.register(model, ReadOnlyAdmin, list_display=["id", *columns], **options)


# Roles in projects take the place of Django's groups.
admin.site.unregister(Group)
admin.site.register(models.Project, list_display=["name", "created_at"])
admin.site.register(models.Membership, list_display=["user", "project", "role"], list_filter=["role"])


@admin.register(models.User)
class AccountAdmin(UserAdmin):
    actions = ["make_reset_links"]

    def has_reset_permission(self, request: HttpRequest) -> bool:
        return bool(getattr(request.user, "is_superuser", False))

    @admin.action(description="Make a password reset link", permissions=["reset"])
    def make_reset_links(self, request: HttpRequest, users: QuerySet[models.User]) -> None:
        # Every command loads this module, and these would bring in the REST framework.
        from beholder.platform.resets import reset_link
        from beholder.platform.views.base import showing_refusal

        for user in users:
            with showing_refusal(request):
                self.message_user(request, f"Give {user} this link, which works once: {reset_link(user, request)}")


class RevocableAdmin(ReadOnlyAdmin):
    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return admin.ModelAdmin.has_delete_permission(self, request, obj)


admin.site.register(models.ApiToken, RevocableAdmin, list_display=["name", "user", "created_at", "active_at"])
admin.site.register(models.Invitation, RevocableAdmin, list_display=["id", "project", "role", "email", "expires_at"])
admin.site.register(models.Attempt, RevocableAdmin, list_display=["id", "counter", "expires_at"])


show_in_admin(models.Scene, "project")
show_in_admin(models.Image, "name", "kind", "project", "width", "height", list_filter=["kind"], search_fields=["name"])
show_in_admin(models.Pool, "name", "project", "created_at")
show_in_admin(models.PoolEntry, "pool", "image", "excluded_because")
show_in_admin(models.Job, "kind", "subject", "state", "done", "total", "created_at", list_filter=["state"])
show_in_admin(models.Problem, "name", "cause")
show_in_admin(models.SigningKey, "fingerprint")
show_in_admin(models.Worker, "name", "queue", "seen_at")
