from django.contrib import admin

from beholder.analytics.curation import models
from beholder.platform.admin import ReadOnlyAdmin, show_in_admin
from beholder.platform.models import Change, ChangedValue

show_in_admin(Change, "pool", "action", "images", "by_name", "created_at", list_filter=["action"])
show_in_admin(ChangedValue, "change", "image", "field", "before", "after")
show_in_admin(models.CuratedPool, "pool", *models.CuratedPool.SIZES)
admin.site.register(models.Fingerprint, ReadOnlyAdmin, list_display=["image", "version"])
admin.site.register(models.Border, ReadOnlyAdmin, list_display=["image", "left", "top", "width", "height"])
show_in_admin(models.Duplicate, "pool", "group", "image")
admin.site.register(
    models.Screening, ReadOnlyAdmin, list_display=["image", "model", "prompt_version", "margin", "category"]
)
