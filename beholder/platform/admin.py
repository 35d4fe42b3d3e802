from typing import Any

from django.contrib import admin
from django.contrib.auth.admin import UserAdmin
from django.contrib.auth.models import Group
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


class MembershipInline(admin.TabularInline):
    model = models.Membership
    autocomplete_fields = ["user"]
    extra = 1


# Roles in projects take the place of Django's groups.
admin.site.unregister(Group)
admin.site.register(models.User, UserAdmin)
admin.site.register(models.Project, list_display=["name", "created_at"], inlines=[MembershipInline])
admin.site.register(models.Membership, list_display=["user", "project", "role"], list_filter=["role"])


@admin.register(models.ApiToken)
class ApiTokenAdmin(ReadOnlyAdmin):
    list_display = ["name", "user", "created_at"]

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return admin.ModelAdmin.has_delete_permission(self, request, obj)


show_in_admin(models.Scene, "project")
show_in_admin(models.Image, "name", "kind", "project", "width", "height", list_filter=["kind"], search_fields=["name"])
show_in_admin(models.Pool, "name", "project", "created_at")
show_in_admin(models.PoolEntry, "pool", "image", "excluded_because")
show_in_admin(models.Job, "kind", "subject", "state", "done", "total", "created_at", list_filter=["state"])
show_in_admin(models.Problem, "name", "cause")
show_in_admin(models.Worker, "name", "queue", "seen_at")
