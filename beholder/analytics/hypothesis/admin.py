from beholder.analytics.hypothesis.models import Analysis, Verdict
from beholder.platform.admin import show_in_admin

show_in_admin(Verdict, "study")
show_in_admin(Analysis, "project", "study", "pool", "created_at", list_select_related=["project", "study", "pool"])
