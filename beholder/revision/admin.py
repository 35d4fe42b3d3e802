from beholder.platform.admin import show_in_admin
from beholder.revision import models

show_in_admin(models.Revision, "source", "project", "created_at")
show_in_admin(models.Rendering, "revision", "strength", "image", list_select_related=["revision", "image"])
