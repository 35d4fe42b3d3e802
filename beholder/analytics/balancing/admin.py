from beholder.analytics.balancing.models import BalancePlan
from beholder.platform.admin import show_in_admin

show_in_admin(
    BalancePlan,
    "study",
    "size",
    "votes_per_image",
    "seed",
    "final",
    "created_at",
    list_select_related=["study", "final"],
)
