from beholder.platform.admin import show_in_admin
from beholder.platform.models import Change, ChangedValue

show_in_admin(Change, "pool", "action", "images", "by_name", "created_at", list_filter=["action"])
show_in_admin(ChangedValue, "change", "image", "field", "before", "after")
